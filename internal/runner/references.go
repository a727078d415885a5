package runner

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// specText is a part of a spec that may name files: a word of a command, or the
// value of a variable.
type specText struct {
	spec.Template
	program, stdin bool   // the first word, or the one after <
	script         bool   // a word of a script
	entered        bool   // a folder that a script changes to, and may well write in
	variable       string // whose value it is
}

func specTexts(s *spec.Spec) []specText {
	var all []specText
	for _, c := range append(slices.Clone(s.Setup), s.Run) {
		if sc := c.Script(); sc != nil {
			all = append(all, scriptTexts(sc)...)
			c.Words = c.Words[:1] // bash
		}
		for i, w := range c.All() {
			all = append(all, specText{Template: w.Template, program: i == 0, stdin: i == len(c.Words)})
		}
	}
	for _, e := range s.Env {
		all = append(all, specText{Template: e.Value, variable: e.Name})
	}
	return all
}

// maxExpansions bounds how many combinations of choices one word is tried with.
const maxExpansions = 256

// unique stands for the seed. No file has it in its name, just as none that
// differs in every run is an input.
const unique = "\x00"

// expansions gives what a word can come out as: each choice of a list in turn,
// and a * for any other expression.
func expansions(s *spec.Spec, t spec.Template) []string {
	chosen := []map[string]string{{spec.Seed: unique}}
	for _, name := range t.Names() {
		v := s.Knob(name)
		if v == nil {
			v = s.Input(name)
		}
		if v == nil || v.Shape != spec.List || len(chosen)*len(v.Choices) > maxExpansions {
			continue
		}
		var wider []map[string]string
		for _, earlier := range chosen {
			for _, choice := range v.Choices {
				next := maps.Clone(earlier)
				next[name] = choice.Text
				wider = append(wider, next)
			}
		}
		chosen = wider
	}
	var words []string
	for _, choices := range chosen {
		words = append(words, t.Fill(func(expression string) string {
			if text, ok := choices[expression]; ok {
				return text
			}
			return "*"
		}))
	}
	return words
}

// reference is something on the disk that a text names.
type reference struct {
	label, path string
	folder      bool
	installed   bool // found through PATH
}

// finder finds what texts name, as a run would.
type finder struct {
	Runner
	base string // where relative paths start
	env  []string

	resolver *fingerprint.Resolver
}

func (r Runner) finder() finder {
	f := finder{Runner: r, base: r.Spec.Dir, resolver: r.Hasher.Resolver()}
	if r.Typed {
		f.base = r.Dir
	}
	values := make([]string, len(r.Spec.Env))
	for i, e := range r.Spec.Env {
		values[i] = e.Value.String()
	}
	f.env, _ = r.environment(context.Background(), values) // the run will say that a module is missing
	return f
}

// setsItself reports whether a run's value of a variable is not the caller's.
func (f finder) setsItself(name string) bool {
	return slices.Contains([]string{"PWD", "OLDPWD", "SHLVL", "_"}, name) || f.setsVariable(name)
}

// substitute replaces $NAME, as a shell within the run would. An unknown one, such as a
// script's $HERE, is taken for the folder where relative paths start.
func (f finder) substitute(text string) string {
	return os.Expand(text, func(name string) string {
		name, other, hasOther := strings.Cut(name, ":-")
		value, _ := process.Getenv(f.env, name)
		switch {
		case hasOther && value == "":
			return other
		case value == "", name == "PWD":
			return "."
		}
		return value
	})
}

// references gives what a specText names when it comes out as text.
func (f finder) references(p specText, text string) []reference {
	switch {
	case slices.Contains([]string{"PATH", "LD_LIBRARY_PATH", "HOME", "TMPDIR"}, p.variable):
		return nil // what a run takes from the first two is found by its name
	case p.entered:
		return nil
	case p.stdin, p.program && strings.Contains(text, "/"):
		return f.paths(text)
	case p.variable != "":
		text = strings.ReplaceAll(text, ":", " ")
	}
	// Names also hide in --mesh=/data/a.msh and in sh -c 'lmp -in ./deck'.
	var found []reference
	for _, word := range slices.Compact(append([]string{text}, tokens(f.substitute(text))...)) {
		if relative(word) || filepath.IsAbs(word) {
			found = append(found, f.paths(word)...)
		} else {
			found = append(found, f.onPath(word)...)
		}
	}
	return found
}

// tokens cuts text into the names that it may hold, less those that follow a >.
func tokens(text string) []string {
	separates := func(r rune) bool { return strings.ContainsRune("= \t\r\n;|&<()'\"`,", r) }
	var names []string
	for i, part := range strings.Split(text, ">") {
		fields := strings.FieldsFunc(part, separates)
		if i > 0 && len(fields) > 0 {
			fields = fields[1:]
		}
		for _, field := range fields {
			names = append(names, strings.TrimPrefix(field, "@"))
		}
	}
	return names
}

func (f finder) onPath(word string) []reference {
	// A container has programs of its own.
	if f.Spec.Container != nil || word == "" || word[0] == '-' || strings.ContainsAny(word, "*/ "+unique) {
		return nil
	}
	// Inputs give new numbers in every call, and no number is a program that a call chooses.
	if _, err := strconv.ParseFloat(word, 64); err == nil && f.resolver.Transient {
		return nil
	}

	path := f.resolver.LookPath(word, f.base, f.env)
	if path == "" {
		return nil
	}
	return []reference{{label: "program " + word, path: path, installed: true}}
}

func device(path string) bool {
	return !strings.HasPrefix(path, "/dev/shm/") &&
		slices.ContainsFunc([]string{"/dev", "/proc", "/sys"}, func(dir string) bool {
			return within(dir, path)
		})
}

// installedPath reports whether a path lies where a container has files of its own.
func installedPath(path string) bool {
	return slices.ContainsFunc([]string{"/bin", "/sbin", "/lib", "/lib64", "/usr", "/etc"}, func(dir string) bool {
		return within(dir, path)
	})
}

// paths gives the files and folders that a path or glob stands for.
func (f finder) paths(word string) []reference {
	if device(word) || filepath.Base(word) == "*" || word == "/" || written(f.Spec, word) {
		return nil
	}
	if f.Spec.Container != nil && filepath.IsAbs(word) && installedPath(word) {
		return nil
	}
	var found []reference
	for _, path := range find(f.base, word) {
		info, err := os.Stat(path)
		switch {
		case err != nil, info.Mode()&fs.ModeSticky != 0: // a shared scratch space, such as /tmp
		case f.Typed && !executable(info): // it may as well be a result, and nothing is answered here
		case info.Mode().IsRegular() || info.IsDir():
			found = append(found, reference{label: "word " + word + " " + filepath.Base(path), path: path, folder: info.IsDir()})
		}
	}
	return found
}

// Unseen gives a file or program that these inputs put into the command and
// that the fingerprint misses, or "". No surrogate may answer such a call,
// since nothing would notice a change to that file.
func (r Runner) Unseen(inputs record.Values) string {
	at, err := r.Spec.At(inputs, nil)
	if err != nil {
		return "" // the run will say so
	}
	at.SetSeed(1)
	f := r.finder()
	f.resolver.Transient = true
	var named []string
	for _, p := range specTexts(r.Spec) {
		if !slices.ContainsFunc(p.Names(), func(name string) bool { return name != spec.Seed }) {
			continue
		}
		text, _ := r.Spec.Render(p.Template, at) // likewise
		for _, m := range f.references(p, text) {
			if !isInput(inputs, m.path) {
				named = append(named, m.path)
			}
		}
	}
	if len(named) == 0 {
		return ""
	}
	coverage, _ := r.Coverage() // after an error it covers nothing
	if i := slices.IndexFunc(named, func(path string) bool { return !coverage.covers(path) }); i >= 0 {
		return named[i]
	}
	return ""
}

// MustRun says why a call at these inputs can be neither answered nor replayed, or gives "".
func (r Runner) MustRun(inputs record.Values) string {
	if !r.Spec.SkipsRuns() {
		return ""
	}
	if path := r.Unseen(inputs); path != "" {
		return "a change to " + path + " would go unseen; list it under `depends:`, or give its input `file: true`"
	}
	if name := r.namesResult(inputs); name != "" {
		return name + " names a file that the program may write"
	}
	if name, twin := r.twinWithNeighbours(inputs); name != "" {
		return name + " equals " + twin + ", and the program reads files beside that one; to tell them apart, " +
			"give the whole folder as the input"
	}
	return ""
}

func isInput(inputs record.Values, path string) bool {
	for _, v := range inputs {
		// A path with a space in it also comes in pieces.
		if v.File != nil && (within(v.File.Path, path) || strings.HasPrefix(v.File.Path, path+" ")) {
			return true
		}
	}
	return false
}
