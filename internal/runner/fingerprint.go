package runner

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
)

// Coverage is a fingerprint, with the paths that went into it.
type Coverage struct {
	Fingerprint string
	Sums        map[string]string // the digest of each file, program and folder
	Skipped     []string          // folders that the spec names, but that are too wide to hash unasked

	texts map[string]bool // see hashInputs.texts
	lines []string        // that were hashed
}

// Paths lists what the fingerprint covers.
func (c Coverage) Paths() []string { return slices.Sorted(maps.Keys(c.Sums)) }

// Changed lists the paths that are new, gone or different in later.
func (c Coverage) Changed(later Coverage) []string {
	paths := slices.Concat(c.Paths(), later.Paths())
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return c.Sums[path] == later.Sums[path] })
}

func (c Coverage) covers(path string) bool {
	return slices.ContainsFunc(c.Paths(), func(covered string) bool { return within(covered, path) })
}

// Fingerprint gives a digest of all that the outputs depend on besides inputs and knobs.
func (r Runner) Fingerprint() (string, error) {
	c, err := r.Coverage()
	return c.Fingerprint, err
}

// Coverage takes the fingerprint. What goes into it must stay as it is: a
// change would keep every stored run from answering.
func (r Runner) Coverage() (Coverage, error) {
	d, err := collect(r.Spec, r.State.Root)
	if err != nil {
		return Coverage{}, err
	}
	f := &hashInputs{finder: r.finder(), sums: map[string]string{}, texts: map[string]bool{}}
	f.lines = []string{r.Spec.Recipe(), fmt.Sprint("typed ", r.Typed)}
	if err := f.addFrames(d); err != nil {
		return Coverage{}, err
	}
	for _, it := range d.items {
		// `files: ['*']` takes in the spec, whose meaning is in the recipe already.
		if it.mode.IsRegular() && it.source != filepath.Join(r.Spec.Dir, filepath.Base(r.Spec.Path)) {
			f.addFile("file "+it.name, it.source)
			f.texts[it.source] = false
		}
	}
	f.addImage()
	f.addModules()
	for _, entry := range r.Spec.Depends {
		if err := f.addDependency(entry); err != nil {
			return Coverage{}, err
		}
	}
	for _, p := range specTexts(r.Spec) {
		for _, text := range expansions(r.Spec, p.Template) {
			f.addReferences(f.references(p, text))
			f.addVariables(text)
		}
	}
	// A choice may reach the program through a template.
	for _, v := range slices.Concat(r.Spec.Inputs, r.Spec.Knobs) {
		for _, choice := range v.Choices {
			if filepath.IsAbs(choice.Text) {
				f.addReferences(f.paths(choice.Text))
			}
		}
	}
	slices.Sort(f.lines)
	f.lines = slices.Compact(f.lines)
	sum := spec.Digest(f.lines...)
	if r.WatchesReads() {
		sum = r.Reads(sum).Fingerprint()
	}
	return Coverage{sum, f.sums, f.skipped, f.texts, f.lines}, nil
}

// hashInputs gathers a line for each thing that goes into a fingerprint.
type hashInputs struct {
	finder
	lines   []string
	sums    map[string]string
	skipped []string
	// allFolders takes in named folders even if every call of the app runs.
	allFolders bool
	// texts holds the files that may name others, and for each whether it is
	// used where it lies, so that the files beside it are within its reach.
	texts map[string]bool
}

func (f *hashInputs) add(label, path, sum string) {
	f.lines, f.sums[path] = append(f.lines, label+" "+sum), sum
}

func (f *hashInputs) addReferences(references []reference) {
	for _, m := range references {
		switch {
		case m.folder:
			f.addFolder(m)
		case m.installed && !f.Typed:
			// An installed script is often a shim. What it starts counts, but not all that this in turn names.
			for _, m := range append(f.called(m.path), m) {
				f.addContent(m.label, m.path)
			}
		default:
			f.addFile(m.label, m.path)
		}
	}
}

// addVariables takes in the variables that a word leaves to a shell, as in sh -c 'sim $STEPS'.
func (f *hashInputs) addVariables(word string) {
	_ = os.Expand(word, func(name string) string {
		if value, set := process.Getenv(f.Env, name); set && !f.Typed && !f.setsItself(name) {
			f.lines = append(f.lines, fmt.Sprintf("variable %s %t %q", name, set, value))
		}
		return ""
	})
}

// addFile takes in a file's content and, for a program, that of its libraries.
// For a script it also takes in the code that the script names.
func (f *hashInputs) addFile(label, path string) {
	f.addContent(label, path)
	if _, searched := f.texts[path]; searched || f.Typed {
		return
	}
	f.texts[path] = true
	for _, m := range f.called(path) {
		if m.installed {
			f.addContent(m.label, m.path)
		} else {
			f.addFile(m.label, m.path)
		}
	}
}

func (f *hashInputs) addContent(label, path string) {
	sum, seen := f.sums[path]
	if seen {
		f.add(label, path, sum)
		return
	}
	info, err := os.Stat(path)
	if err != nil {
		return // it has just gone, and the run will say so
	}
	if executable(info) {
		sum, err = f.resolver.Program(path, f.env)
	} else {
		sum, err = f.resolver.File(path)
	}
	if err != nil {
		// A program may be executable and yet unreadable.
		sum = fmt.Sprint("unread ", info.Size(), info.ModTime().UnixNano())
	}
	f.add(label, path, sum)
}

// A folder that a word names is hashed up to this size. Beyond it, it is more
// likely a scratch space or an installation than a case.
const (
	maxFolderEntries = 1000
	maxFolderBytes   = 1 << 30
)

// addFolder takes in a named folder, if the app may be answered. It may as well
// be a folder for results, which would cost any other app its tuning for nothing.
func (f *hashInputs) addFolder(m reference) {
	if f.Typed || !f.Spec.SkipsRuns() && !f.allFolders || slices.Contains(f.skipped, m.path) {
		return
	}
	if _, seen := f.sums[m.path]; seen {
		return
	}
	if !within(m.path, f.Spec.Dir) && !within(m.path, string(f.State.Root)) && smallFolder(m.path) {
		if sum, err := f.Hasher.Tree(m.path); err == nil {
			f.add(m.label, m.path, sum)
			return
		}
	}
	f.skipped = append(f.skipped, m.path)
}

func smallFolder(dir string) bool {
	entries, size := 0, int64(0)
	var visit func(string) bool
	visit = func(dir string) bool {
		children, err := os.ReadDir(dir)
		for _, child := range children {
			info, err := os.Stat(filepath.Join(dir, child.Name()))
			if err != nil || child.Name() == ".git" {
				continue
			}
			entries, size = entries+1, size+info.Size()
			if entries > maxFolderEntries || size > maxFolderBytes || info.IsDir() && !visit(filepath.Join(dir, child.Name())) {
				return false
			}
		}
		return err == nil
	}
	return visit(dir)
}

func (f *hashInputs) addDependency(entry spec.Entry) error {
	if name := strings.Trim(entry.Text, "${}"); strings.HasPrefix(entry.Text, "$") && spec.IsName(name) {
		value, set := process.Getenv(f.Env, name)
		f.lines = append(f.lines, fmt.Sprintf("variable %s %t %q", name, set, value))
		f.addReferences(f.references(specText{variable: name}, value))
		return nil
	}
	name := os.Expand(entry.Text, func(name string) string { value, _ := process.Getenv(f.Env, name); return value })
	paths := find(f.Spec.Dir, name)
	if len(paths) == 0 {
		path := f.resolver.LookPath(name, f.Spec.Dir, f.env)
		if path == "" || strings.Contains(name, "/") {
			return f.Spec.Errorf(entry.Line,
				"depends: %q is no file beside the spec and no program on PATH; correct it or remove it", entry.Text)
		}
		paths = []string{path}
	}
	for _, path := range paths {
		if isFile(path) {
			f.addFile("depends "+entry.Text+" "+filepath.Base(path), path)
			continue
		}
		sum, err := f.Hasher.Tree(path)
		if err != nil {
			return f.Spec.Errorf(entry.Line, "depends: %v", err)
		}
		f.add("tree "+entry.Text, path, sum)
	}
	return nil
}

func executable(info fs.FileInfo) bool { return info.Mode()&0o111 != 0 }

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
