package server

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/store/atomicfile"
)

// Specs that differ only in their ranges, limits or tolerances share a history, and each has its own
// snapshots. The one last learned also lies where a state folder usually has it, for the dashboard.

// cachedQuestions bounds the snapshots of one history that are kept decoded.
const cachedQuestions = 8

// giveModels leads an app to the snapshots for its spec.
func (h *history) giveModels(app *engine.App) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.loaded == nil {
		h.adoptSnapshots()
	}

	question := snapshot.Question(app.Spec)
	if h.loaded == nil || h.loaded[question] == nil && len(h.loaded) == cachedQuestions {
		h.loaded = map[string]*snapshot.Cache{}
	}
	if h.loaded[question] == nil {
		h.loaded[question] = &snapshot.Cache{}
	}
	app.State.Question, app.Loaded = question, h.loaded[question]
}

// adoptSnapshots takes over those that an earlier release or another command has learned.
func (h *history) adoptSnapshots() {
	entries, _ := os.ReadDir(h.state.Snapshots()) // there are none before the first learning
	for _, e := range entries {
		path := filepath.Join(h.state.Snapshots(), e.Name())
		if snap, err := snapshot.Load(path); err == nil {
			state := h.state
			state.Question = snap.Question
			_ = os.Link(path, state.Snapshot(snap.Fingerprint)) // it is there already, or is learned anew
		}
	}
}

// showSnapshot makes the app's snapshot, if it has one, that of its history.
func (a serverApp) showSnapshot() error {
	data, err := os.ReadFile(a.State.Snapshot(a.Fingerprint))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return atomicfile.Cache(a.state.Snapshot(a.Fingerprint), data)
}
