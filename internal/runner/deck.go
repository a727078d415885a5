package runner

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/rewrite"
	"github.com/surtune/surtune/internal/store/statedir"
)

const (
	templateSuffix = ".tmpl"
	resultsFolder  = "results"
)

// deck is the spec's `files`, found on the disk.
type deck struct {
	spec  *spec.Spec
	items []item
	taken map[string]int // the place in items of each name
	skip  []string       // folders that are ours, not the user's
}

// item is one file or folder to put into a run's folder.
type item struct {
	name     string // relative to that folder
	source   string
	mode     fs.FileMode
	template *spec.Template
	edits    []spec.Edit
}

// collect finds the files of a spec and compiles the templates among them.
func collect(s *spec.Spec, root statedir.Root) (*deck, error) {
	d := &deck{spec: s, taken: map[string]int{}, skip: []string{string(root)}}
	if len(s.Keep) > 0 {
		d.skip = append(d.skip, filepath.Join(s.Dir, resultsFolder))
	}
	for _, entry := range s.Files {
		sources := find(s.Dir, entry.Text)
		if len(sources) == 0 {
			sources = find(s.Dir, entry.Text+templateSuffix)
		}
		if len(sources) == 0 {
			return nil, s.Errorf(entry.Line, "files: nothing matches %q in %s; correct the name or remove it", entry.Text, s.Dir)
		}
		for _, source := range sources {
			if err := d.add(entry, d.nameOf(source), source, nil); err != nil {
				return nil, err
			}
		}
	}
	return d, cmp.Or(d.addEdits(), d.checkWarm(), d.checkOriginals())
}

// nameOf gives the name that a file or folder of the user's has in a run's folder.
func (d *deck) nameOf(source string) string {
	name, err := filepath.Rel(d.spec.Dir, source)
	if err != nil || !filepath.IsLocal(name) {
		return filepath.Base(source) // from outside the spec's folder: there is no layout to keep
	}
	return name
}

// find gives the paths that a name or glob stands for, starting from dir.
func find(dir, pattern string) []string {
	path, glob := pattern, pattern
	if !filepath.IsAbs(pattern) {
		path, glob = filepath.Join(dir, pattern), filepath.Join(escapeGlob(dir), pattern)
	}
	if _, err := os.Lstat(path); err == nil {
		return []string{filepath.Clean(path)}
	}
	if !strings.ContainsAny(pattern, "*?[") {
		return nil
	}
	paths, _ := filepath.Glob(glob) // a malformed glob matches nothing
	return paths
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(path)
}

// add takes in a file, or a folder with all below it. Links are followed, so
// that a run cannot write through one into the user's own files.
func (d *deck) add(entry spec.Entry, name, source string, above []fs.FileInfo) error {
	if fingerprint.Ignored(filepath.Base(source)) || slices.Contains(d.skip, source) || rewrite.IsBackup(source) {
		return nil
	}
	if d.earlierResult(entry, name) {
		return nil
	}
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return d.spec.Errorf(entry.Line, "files: %v", err)
	case info.Mode().IsRegular():
		return d.addFile(entry, item{name: name, source: source, mode: info.Mode()})
	case !info.IsDir():
		return d.spec.Errorf(entry.Line, "files: %s is neither a file nor a folder", source)
	case slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		return d.spec.Errorf(entry.Line, "files: %s links to a folder above itself; remove the link or list less", source)
	}
	d.items = append(d.items, item{name: name, source: source, mode: info.Mode()})
	children, err := os.ReadDir(source)
	if err != nil {
		return d.spec.Errorf(entry.Line, "files: %v", err)
	}
	for _, child := range children {
		if err := d.add(entry, filepath.Join(name, child.Name()), filepath.Join(source, child.Name()),
			append(above, info)); err != nil {
			return err
		}
	}
	return nil
}

// earlierResult reports whether a glob or . under `files` merely happens to take in
// what `produces` names in full. Each call's result would then change the fingerprint.
func (d *deck) earlierResult(entry spec.Entry, name string) bool {
	return (strings.ContainsAny(entry.Text, "*?[") || filepath.Clean(entry.Text) == ".") &&
		slices.ContainsFunc(d.spec.Produces, func(e spec.Entry) bool { return filepath.Clean(e.Text) == name })
}

func (d *deck) addFile(entry spec.Entry, it item) error {
	if name, isTemplate := strings.CutSuffix(it.name, templateSuffix); isTemplate &&
		filepath.Base(it.name) != templateSuffix {
		content, err := os.ReadFile(it.source)
		if err != nil {
			return d.spec.Errorf(entry.Line, "files: %v", err)
		}
		t, err := d.spec.ParseTemplate(filepath.Join(filepath.Dir(d.spec.Path), it.name), content)
		if err != nil {
			return err
		}
		it.name, it.template = name, &t
	}
	i, taken := d.taken[it.name]
	switch {
	case !taken:
		d.taken[it.name] = len(d.items)
		d.items = append(d.items, it)
	case it.source == d.items[i].source+templateSuffix:
		d.items[i] = it // a template wins over an old rendering beside it
	case it.source != d.items[i].source && it.source+templateSuffix != d.items[i].source:
		return d.spec.Errorf(entry.Line, "files: %s and %s would both be copied as %s; rename one", d.items[i].source,
			it.source, it.name)
	}
	return nil
}

// copyOf gives the name in a run's folder of what is copied from source.
func (d *deck) copyOf(source string) (string, bool) {
	for _, it := range d.items {
		if it.source == source || it.template != nil && it.source == source+templateSuffix {
			return it.name, true
		}
	}
	return "", false
}

// UnusedKnobs lists the knobs that nothing hands to the program.
func UnusedKnobs(s *spec.Spec, root statedir.Root) ([]spec.Variable, error) {
	d, err := collect(s, root)
	if err != nil {
		return nil, err
	}
	used := d.usedNames()
	return slices.DeleteFunc(slices.Clone(s.Knobs), func(k spec.Variable) bool {
		return slices.Contains(used, k.Name) || slices.Contains(used, k.Switch.List)
	}), nil
}

// usedNames lists the names whose values reach the program.
func (d *deck) usedNames() (used []string) {
	s := d.spec
	for _, c := range append(slices.Clone(s.Setup), s.Run) {
		for _, w := range c.All() {
			used = append(used, w.Names()...)
		}
	}
	for _, e := range s.Env {
		used = append(used, e.Value.Names()...)
	}
	for _, e := range s.Edits {
		used = append(used, e.Value.Names()...)
	}
	used = append(used, s.ResourceNames()...)
	for _, it := range d.items {
		if it.template != nil {
			used = append(used, it.template.Names()...)
		}
	}
	for _, k := range s.Knobs {
		if k.When != nil {
			used = append(used, k.When.Names()...)
		}
	}
	return used
}
