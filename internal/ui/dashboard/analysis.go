package dashboard

import (
	"fmt"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/ui/dashboard/view"
	"github.com/surtune/surtune/internal/ui/summary"
)

// analysis holds the pages that take a pass over an app's whole history.
type analysis struct {
	of        *history
	snapshots []stamp
	others    map[string]func() *analysis // by fingerprint

	gate      engine.Preview
	card      view.Card
	tuning    view.Tuning
	surrogate view.Surrogate
	starts    view.Starts
	bars      []view.Bar
	// suspects asks the model about every answer, so it waits until a page needs it.
	suspects func() (view.Suspects, error)
}

// analyse gives back the old analysis, which may be nil, unless the runs or the models have changed.
func analyse(h *history, old *analysis) (a *analysis) {
	app, runs := h.app, h.runs()
	a = &analysis{of: h, snapshots: h.snapshots()}
	if old != nil && old.of == h && slices.Equal(old.snapshots, a.snapshots) {
		return old
	}
	a.suspects = sync.OnceValues(func() (view.Suspects, error) {
		all, err := h.ledger.List.All()
		if err != nil {
			return view.Suspects{}, err
		}
		return view.NewSuspects(app, all), nil
	})
	// This runs outside any request, where a panic would end the server and its queue.
	defer func() {
		if cause := recover(); cause != nil {
			a.card = view.Card{
				Name:     app.Spec.Name,
				Problems: []string{fmt.Sprint("a fault in surtune kept its runs from being analysed: ", cause)},
			}
		}
	}()
	a.gate = h.preview()
	sum := summary.Of(app, runs, a.gate.Snapshot, a.gate.Status)
	if sum.Surrogate != nil && a.gate.Behind != "" {
		sum.Surrogate.Open, sum.Surrogate.Gate, sum.Surrogate.Detail = false, "models not ready", a.gate.Behind
	}
	a.card, a.bars = view.NewCard(app, runs, sum), view.Bars(app.Spec.Name, runs)
	if old != nil && old.of.app.Fingerprint == app.Fingerprint {
		a.surrogate = old.surrogate
	}
	a.tuning, a.surrogate = view.NewTuning(h.shown(), runs, sum), view.NewSurrogate(app, runs, sum, a.surrogate)
	a.card.Problems, a.surrogate.Behind = h.problems(), a.gate.Behind != ""
	a.surrogate.Barred, a.card.Unlisted = h.barred != "", h.unlisted != ""
	a.surrogate.Abridged = h.ledger.List.Abridged()
	a.starts = view.NewStarts(app, runs, sum)
	a.addBuilds()
	return a
}
