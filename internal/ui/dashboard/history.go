package dashboard

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/dashboard/runlist"
	"github.com/surtune/surtune/internal/ui/dashboard/view"
)

// history is an app and its runs at one moment. It does not change.
type history struct {
	listed engine.App   // as it was last used
	now    current.App  // as a command would find it
	app    engine.App   // the build that is shown
	others []engine.App // the latest other builds
	// barred says why no call would be answered, whatever the models know.
	barred string
	tuning map[string]int // the campaigns under way

	ledger view.Ledger
	entry  stamp

	// What could not be read of the catalog, the spec and the journal.
	unlisted, unsound, unread string
}

// stamp changes when a file does.
type stamp struct{ modified, size int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}
}

// catchUp reads what is new since an older history, which may be nil. It gives that one back if nothing is.
func catchUp(at statedir.App, old *history) *history {
	var h history
	if old != nil {
		h = *old
	}
	if entry := stampOf(at.Entry()); old == nil || entry != h.entry {
		h.entry = entry
		h.open(at)
	}
	h.reopen()
	h.readJournal()
	h.tuning = at.Tuning()
	if old != nil && h.equals(old) {
		return old
	}

	h.chooseBuilds()
	return &h
}

func (h *history) equals(old *history) bool {
	return h.entry == old.entry && h.now.App == old.now.App && h.unsound == old.unsound && h.unread == old.unread &&
		h.ledger.List == old.ledger.List && maps.Equal(h.tuning, old.tuning)
}

// open takes the app from the catalog. Without its spec, the runs can still be listed.
func (h *history) open(at statedir.App) {
	app, err := catalog.Load(at)
	h.listed, h.unlisted = app, ""
	if err != nil {
		h.listed, h.unlisted = engine.App{Spec: spec.Literal(at.Name, "", nil), State: at}, err.Error()
	}
	if errors.Is(err, fs.ErrNotExist) {
		h.unlisted = "its spec is not in this state folder, so only its runs are shown; run `surtune learn SPEC` to add it"
	}
}

// reopen looks at the app's spec, program and deck as they are now.
func (h *history) reopen() {
	app, err := current.Reopen(h.listed, h.now)
	h.now, h.unsound, h.barred = app, "", ""
	if err != nil {
		h.unsound = err.Error() + "; until that is put right, the app is shown as it was last used"
		h.barred = "every call would fail: " + err.Error()
	}

	if s := h.ledger.Spec; s == nil || s.Source != app.Spec.Source {
		h.ledger = emptyLedger(app.App)
	} else if s.Path != app.Spec.Path {
		h.ledger = view.NewLedger(app.Spec, h.ledger.List)
	}
}

func emptyLedger(app engine.App) view.Ledger {
	return view.NewLedger(app.Spec, runlist.New(app.State.Journal(), app.Spec))
}

// runs gives the records that the figures and charts rest on.
func (h *history) runs() []record.Run { return h.ledger.List.Digest }

// shown gives the build that is shown, with its files if they are at hand.
func (h *history) shown() current.App { return current.App{App: h.app, Runner: h.now.Runner} }

func (h *history) readJournal() {
	list, err := h.ledger.List.CatchUp()
	h.unread = ""
	if err != nil {
		h.unread = err.Error()
	} else if list != h.ledger.List {
		h.ledger = view.NewLedger(h.ledger.Spec, list)
	}
}

func (h *history) problems() []string {
	problems := []string{h.unlisted, h.unsound, h.unread}
	if damage := h.ledger.List.Damage; len(damage) > 0 {
		problems = append(problems,
			fmt.Sprintf("%v; that run is left out (damaged lines in all: %d)", damage[0], len(damage)))
	}
	return slices.DeleteFunc(problems, func(p string) bool { return p == "" })
}

// logOf gives up to the last so many bytes of a run's log. The path in the
// record is not followed, since journals come from other people and machines.
func logOf(at statedir.App, run record.Run, most int64) string {
	f, err := os.OpenInRoot(at.LogsFor(run.Status), string(run.ID)+".log")
	if err != nil {
		return "" // only the newest logs are kept
	}
	defer func() { _ = f.Close() }()
	cut := ""
	if _, err := f.Seek(-most, io.SeekEnd); err == nil {
		cut = "…"
	}
	data, _ := io.ReadAll(io.LimitReader(f, most))
	return cut + extract.WithoutEscapes(strings.ToValidUTF8(string(data), "\uFFFD"))
}
