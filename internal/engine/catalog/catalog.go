// Package catalog keeps a copy of each app's spec in the state folder, so that
// an app can be opened by its name alone.
package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

const format = 1

// ErrNewer marks an entry that a later release wrote.
var ErrNewer = errors.New("from a newer surtune; upgrade this one")

// Entry is an app as it was last used.
type Entry struct {
	Format      int            `json:"format"`
	Name        string         `json:"name"`
	Path        string         `json:"path,omitempty"` // of the spec, as the user wrote it
	Dir         string         `json:"dir"`
	Spec        string         `json:"spec,omitempty"` // its text; empty for a command that has none
	Fingerprint string         `json:"fingerprint"`
	Machine     record.Machine `json:"machine"`
}

// Of gives an app's entry.
func Of(app engine.App) Entry {
	s := app.Spec
	return Entry{
		Format:      format,
		Name:        s.Name,
		Path:        s.Path,
		Dir:         s.Dir,
		Spec:        s.Source,
		Fingerprint: app.Fingerprint,
		Machine:     app.Machine,
	}
}

// App gives the app of an entry, with its state in the given place.
func (e Entry) App(at statedir.App) (app engine.App, err error) {
	app = engine.App{State: at, Fingerprint: e.Fingerprint, Machine: e.Machine}
	if e.Format > format {
		return app, fmt.Errorf("the entry of %s has format %d, %w", e.Name, e.Format, ErrNewer)
	}
	if e.Spec == "" {
		app.Spec = spec.Literal(e.Name, e.Dir, nil)
		return app, nil
	}
	app.Spec, err = spec.Parse(e.Path, e.Dir, []byte(e.Spec))
	if err == nil {
		app.Spec.Name = e.Name
	}
	return app, err
}

// History gives the name under which a server keeps the app's runs. It covers
// the command and the names of the inputs, so that two specs with one name do
// not mix, but no range, limit, tolerance or file.
func (e Entry) History() (string, error) {
	app, err := e.App(statedir.App{})
	if err != nil {
		return "", err
	}
	var parts []string
	for _, v := range app.Spec.Inputs {
		parts = append(parts, v.Name)
	}
	slices.Sort(parts)
	return spec.SafeName(e.Name) + "-" + spec.Digest(append(parts, app.Spec.Recipe())...)[:8], nil
}

// IsHistory reports whether a name has the form of those that History gives.
func IsHistory(name string) bool {
	_, digest, found := strings.Cut(name[max(len(name)-9, 0):], "-")
	return found && len(digest) == 8 && strings.Trim(digest, "0123456789abcdef") == ""
}

// Save records the app, unless its entry is already as it would be.
func Save(app engine.App) error {
	data, err := json.Marshal(Of(app))
	if err != nil {
		return err
	}
	if OnServer(app) {
		err = write(app.State.BuildEntry(spec.SafeName(app.Fingerprint)), data)
	}
	return errors.Join(err, write(app.State.Entry(), data))
}

func write(path string, data []byte) error {
	if old, _ := os.ReadFile(path); bytes.Equal(old, data) {
		return nil
	}
	return atomicfile.WriteShared(path, data)
}

// Load opens an app by its name. The error is fs.ErrNotExist if it has no
// entry, as when only its journal was copied here.
func Load(at statedir.App) (engine.App, error) { return load(at, at.Entry()) }

func load(at statedir.App, path string) (engine.App, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return engine.App{}, err
	}
	var e Entry
	if err := json.Unmarshal(data, &e); err != nil && e.Format <= format {
		return engine.App{}, fmt.Errorf("%s is damaged: %w; the next run or `surtune learn` of its spec writes it again",
			path, err)
	}
	if e.movedTo(at) {
		e.Dir = at.Root.Project()
	}
	return e.App(at)
}

// movedTo reports whether the entry was written in another project folder, which has since been moved or copied.
func (e Entry) movedTo(at statedir.App) bool {
	project := at.Root.Project()
	if project == "" || project == e.Dir || at.Name != e.Name && !at.IsReplica() { // a server's apps lie with its clients
		return false
	}
	if e.Path != "" {
		return exists(filepath.Join(project, filepath.Base(e.Path)))
	}
	return !exists(e.Dir) || exists(filepath.Join(e.Dir, statedir.FolderName))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
