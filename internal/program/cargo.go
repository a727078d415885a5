package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
)

// Cargo lists what a worker on another machine must be sent: the spec's `files`,
// and all else that the spec reaches by a relative path. What it names by an
// absolute path, or finds on PATH, is expected there.
func (r Runner) Cargo() ([]string, error) {
	d, err := collect(r.Spec, r.State.Root)
	if err != nil {
		return nil, err
	}
	coverage, err := r.Coverage()
	if err != nil {
		return nil, err
	}
	// A folder that holds the spec would take the state and every result along.
	paths := slices.DeleteFunc(coverage.Paths(), func(path string) bool { return !within(r.Spec.Dir, path) })
	for _, it := range d.items {
		if it.mode.IsRegular() || emptyFolder(it.source) {
			paths = append(paths, it.source)
		}
	}
	for _, entry := range r.Spec.Depends {
		if !filepath.IsAbs(entry.Text) && !strings.HasPrefix(entry.Text, "$") {
			paths = append(paths, find(r.Spec.Dir, entry.Text)...)
		}
	}
	f := r.finder()
	for _, p := range phrases(r.Spec) {
		for _, text := range spellings(r.Spec, p.Template) {
			for _, m := range f.mentions(p, text) {
				if !m.installed && !strings.HasPrefix(m.label, "word /") && (!m.folder || smallFolder(m.path)) {
					paths = append(paths, m.path)
				}
			}
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return within(path, r.Spec.Dir) || within(path, string(r.State.Root)) })
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func emptyFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}

// Variables gives the variables under `depends:` as NAME=VALUE, or NAME if unset.
func (r Runner) Variables() (env []string) {
	for _, entry := range r.Spec.Depends {
		name := strings.Trim(entry.Text, "${}")
		if !strings.HasPrefix(entry.Text, "$") || !spec.IsName(name) {
			continue
		}
		if value, set := os.LookupEnv(name); set {
			name += "=" + value
		}
		env = append(env, name)
	}
	return env
}

// KeptFolder is where a run's kept files go, for a spec in dir.
func KeptFolder(dir string, id record.ID) string {
	return filepath.Join(dir, resultsFolder, string(id))
}
