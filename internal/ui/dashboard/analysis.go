package dashboard

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/ui/dashboard/view"
	"github.com/surtune/surtune/internal/ui/summary"
)

// analysis holds the pages that take a pass over an app's history.
type analysis struct {
	of        *history
	snapshots []stamp
	others    map[string]func() *analysis // by fingerprint

	gate   engine.Preview
	card   view.Card
	starts view.Starts
	bars   []view.Bar

	tuning    lazy[view.Tuning]
	surrogate lazy[view.Surrogate]
	// lastSurrogate is that page as it last was for this build, which spares the next a refit.
	lastSurrogate *atomic.Pointer[view.Surrogate]
	// suspects reads every run, and asks the model about every answer.
	suspects func() (view.Suspects, error)
}

// lazy is a page that is worked out only if someone looks at it.
type lazy[T any] struct {
	value func() T
	asked atomic.Bool
}

func (l *lazy[T]) get() T {
	l.asked.Store(true)
	if l.value == nil { // the analysis failed, as its card says
		return *new(T)
	}
	return l.value()
}

// follow works the page out at once if someone has the old one open, so that their next poll need not wait.
func (l *lazy[T]) follow(old *lazy[T]) {
	if old.asked.Load() {
		l.value()
	}
}

// analyse gives back the old analysis, which may be nil, unless the runs or the models have changed.
func analyse(h *history, old *analysis) (a *analysis) {
	app, runs := h.app, h.runs()
	a = &analysis{of: h, snapshots: h.snapshots(), lastSurrogate: new(atomic.Pointer[view.Surrogate])}
	if old != nil && old.of == h && slices.Equal(old.snapshots, a.snapshots) {
		return old
	}
	if old != nil && old.of.app.Fingerprint == app.Fingerprint {
		a.lastSurrogate = old.lastSurrogate
	}
	a.suspects = sync.OnceValues(a.findSuspects)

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
	a.card.Problems, a.card.Unlisted = h.problems(), h.unlisted != ""
	a.starts = view.NewStarts(app, runs, sum)
	a.addBuilds()

	a.tuning.value = sync.OnceValue(func() view.Tuning { return view.NewTuning(h.shown(), runs, sum) })
	a.surrogate.value = sync.OnceValue(func() view.Surrogate { return a.surrogatePage(sum) })
	if old != nil {
		a.tuning.follow(&old.tuning)
		a.surrogate.follow(&old.surrogate)
	}
	return a
}

func (a *analysis) surrogatePage(sum summary.App) view.Surrogate {
	h := a.of
	page := view.NewSurrogate(h.app, h.runs(), sum, a.lastSurrogate.Load())
	page.Behind, page.Barred, page.Abridged = a.gate.Behind != "", h.barred != "", h.ledger.List.Abridged()
	a.lastSurrogate.Store(&page)
	return page
}

func (a *analysis) findSuspects() (view.Suspects, error) {
	all, err := a.of.ledger.List.All()
	if err != nil {
		return view.Suspects{}, err
	}
	return view.NewSuspects(a.of.app, all), nil
}
