package server

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
)

// An edit to a spec's command starts a new history. The name passes to that one, and the old one keeps its key.

// versionNote is the file that holds the key of the history that a user's spec last stood for.
func (s *Server) versionNote(user string, of *spec.Spec) string {
	return s.path(filepath.Join("specs", spec.Digest(user, of.Name, of.Dir, filepath.Base(of.Path))))
}

func (s *Server) noteVersion(user string, app serverApp) error {
	path := s.versionNote(user, app.Spec)
	if old, _ := os.ReadFile(path); string(old) == app.Key() { // with none, it is written
		return nil
	}
	return atomicfile.Write(path, []byte(app.Key()))
}

// superseded reports whether the app's spec has since been edited into another history.
func (a App) superseded() bool {
	key, err := os.ReadFile(a.server.versionNote(a.registered.User, a.Spec))
	return err == nil && string(key) != a.Key
}

// bearer gives the key of the app that a name stands for, among those whose specs have it, or "" if that is unclear.
// A spec that was named to `serve` comes before the administrator's others, but not before a user's own.
func bearer(apps []App) string {
	if len(apps) > 1 {
		apps = slices.DeleteFunc(slices.Clone(apps), func(a App) bool { return !a.served && a.superseded() })
	}
	if slices.ContainsFunc(apps, func(a App) bool { return a.served }) {
		apps = slices.DeleteFunc(apps, func(a App) bool { return !a.served && a.registered.User == "" })
	}

	if len(apps) != 1 {
		return ""
	}
	return apps[0].Key
}
