package program

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/process"
	"github.com/surtune/surtune/internal/spec"
)

// Fingerprint gives a digest of all that the outputs depend on besides inputs
// and knobs. Its ingredients must stay as they are: a change would keep every
// stored run from answering.
func (r Runner) Fingerprint() (string, error) {
	d, err := collect(r.Spec, r.State.Root)
	if err != nil {
		return "", err
	}
	f := &ingredients{Runner: r, env: os.Environ(), lines: []string{r.Spec.Recipe(), fmt.Sprint("typed ", r.Typed)}}
	for _, e := range r.Spec.Env {
		f.env = append(f.env, e.Name+"="+e.Value.String())
	}
	for _, it := range d.items {
		// `files: ['*']` takes in the spec, whose meaning is in the recipe already.
		if it.mode.IsRegular() && it.source != filepath.Join(r.Spec.Dir, filepath.Base(r.Spec.Path)) {
			f.addFile("file "+it.name, it.source)
		}
	}
	for _, c := range append(slices.Clone(r.Spec.Setup), r.Spec.Run) {
		f.addCommand(c)
	}
	for _, entry := range r.Spec.Depends {
		if err := f.addDependency(entry); err != nil {
			return "", err
		}
	}
	slices.Sort(f.lines)
	return spec.Digest(slices.Compact(f.lines)...), nil
}

// ingredients gathers a line for each thing that goes into a fingerprint.
type ingredients struct {
	Runner
	env   []string
	lines []string
}

func (f *ingredients) addCommand(c spec.Command) {
	for i, w := range c.All() {
		if slices.Contains(w.Names(), spec.Seed) {
			continue // a name that differs in every run is not an input file
		}
		isPath := i == len(c.Words) // the file after <
		for _, word := range spellings(f.Spec, w.Template) {
			f.addWord(word, isPath || i == 0 && strings.Contains(word, "/"))
			// Names also hide in --mesh=/data/a.msh and in sh -c 'lmp -in ./deck'.
			for _, inner := range strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("= \t\n;|&<>()'\",", r) }) {
				if inner != word {
					f.addWord(inner, false)
				}
			}
		}
	}
}

// addWord takes in the files or the program that a word may name.
func (f *ingredients) addWord(word string, isPath bool) {
	base := f.Spec.Dir
	if f.Typed {
		base = f.Dir
	}
	if !isPath && !relative(word) && !filepath.IsAbs(word) {
		if word != "" && word[0] != '-' && !strings.ContainsAny(word, "*/") {
			if path, err := process.LookPath(word, base, f.env); err == nil {
				f.addFile("program "+word, path)
			}
		}
		return
	}
	device := slices.ContainsFunc([]string{"/dev/", "/proc/", "/sys/"}, func(p string) bool { return strings.HasPrefix(word, p) })
	if device && !strings.HasPrefix(word, "/dev/shm/") || filepath.Base(word) == "*" || written(f.Spec, word) {
		return
	}
	for _, path := range find(base, word) {
		info, err := os.Stat(path)
		// In the caller's folder a word may as well name a result, and nothing is answered there.
		if err == nil && info.Mode().IsRegular() && (!f.Typed || info.Mode()&0o111 != 0) {
			f.addFile("word "+word+" "+filepath.Base(path), path)
		}
	}
}

// addFile takes in a file's content and, for a program, that of its libraries.
func (f *ingredients) addFile(label, path string) {
	var sum string
	info, err := os.Stat(path)
	if err != nil {
		return // it has just gone, and the run will say so
	}
	if info.Mode()&0o111 != 0 {
		sum, err = f.Hasher.Program(path, f.env)
	} else {
		sum, _, err = f.Hasher.File(path)
	}
	if err != nil {
		// A program may be executable and yet unreadable.
		sum = fmt.Sprint("unread ", info.Size(), info.ModTime().UnixNano())
	}
	f.lines = append(f.lines, label+" "+sum)
}

func (f *ingredients) addDependency(entry spec.Entry) error {
	if name := strings.Trim(entry.Text, "${}"); strings.HasPrefix(entry.Text, "$") && spec.IsName(name) {
		value, set := os.LookupEnv(name)
		f.lines = append(f.lines, fmt.Sprintf("variable %s %t %q", name, set, value))
		return nil
	}
	paths := find(f.Spec.Dir, os.ExpandEnv(entry.Text))
	if len(paths) == 0 {
		path, err := process.LookPath(entry.Text, f.Spec.Dir, f.env)
		if err != nil {
			return f.Spec.Errorf(entry.Line, "depends: %q is no file beside the spec and no program on PATH; correct it or remove it", entry.Text)
		}
		paths = []string{path}
	}
	for _, path := range paths {
		label := "depends " + entry.Text + " " + filepath.Base(path)
		if isFile(path) {
			f.addFile(label, path)
			continue
		}
		sum, err := f.Hasher.Tree(path)
		if err != nil {
			return f.Spec.Errorf(entry.Line, "depends: %v", err)
		}
		f.lines = append(f.lines, "tree "+entry.Text+" "+sum)
	}
	return nil
}
