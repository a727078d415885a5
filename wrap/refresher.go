package wrap

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/learner/retrain"
	"github.com/surtune/surtune/wrap/internal/hook"
)

const (
	pollPeriod  = 250 * time.Millisecond
	retryPeriod = 10 * time.Second
	// restFactor times the length of a piece of background work passes before the
	// next, unless real runs cost more meanwhile.
	restFactor = 20
	// auditDiscount lessens what audits count for there: learning does not spare them.
	auditDiscount = 10
)

// refresher keeps a function's models fresh in the background: it has them
// learned, and swaps in whatever any learner publishes.
type refresher struct {
	app   *app
	shape *shape
	gate  *gate
	adopt func(*engine.Chooser)

	retraining *retrain.Loop
	// news says that the policy has trials or failures to learn from.
	news atomic.Bool

	mu       sync.Mutex                           // one piece of work at a time; it guards the fields below
	learn    func(engine.App, func(string)) error // nil if none is linked, or a server learns
	files    []string                             // of the journal, when last seen
	snapshot os.FileInfo
	loaded   time.Duration // the age at which they were last read

	stop, stopped chan struct{}
	stopping      sync.Once
}

func startRefresher(a *app, s *shape, g *gate, adopt func(*engine.Chooser)) *refresher {
	r := &refresher{app: a, shape: s, gate: g, adopt: adopt, stop: make(chan struct{}), stopped: make(chan struct{})}
	r.retraining = retrain.New(retrain.Config{
		Clock: retrain.SystemClock{}, Rest: restFactor, Turn: &r.mu,
		Warn: func(err error) { a.warn("state", "the models could not be learned: %v", err) },
	})
	if a.off {
		close(r.stopped)
		return r
	}

	if a.syncer == nil {
		r.learn = hook.Learn
	}
	r.refresh(true)
	go r.poll()
	return r
}

// spend counts a real run towards the next learning.
func (r *refresher) spend(took time.Duration, audit bool) {
	if audit {
		took /= auditDiscount
	}
	r.retraining.Credit(took)
}

// pause holds back learning during a campaign, which learns once at its end. It
// waits for any that is under way, since that would disturb the timings.
func (r *refresher) pause() (resume func()) { return r.retraining.Pause() }

// poll watches the state folder, and asks for learning whenever the journal has grown.
func (r *refresher) poll() {
	defer close(r.stopped)
	for wait, first := pollPeriod, true; ; first = false {
		select {
		case <-r.stop:
			return
		case <-time.After(wait):
		}

		r.mu.Lock()
		start := age()
		grown := r.refresh(false)
		wait = max(pollPeriod, restFactor*(age()-start))
		r.mu.Unlock()

		if grown || first {
			r.retraining.Request(r.learning())
		}
	}
}

// learning is the job that learns the models and swaps them in. It runs under mu.
func (r *refresher) learning() retrain.Job {
	return retrain.Job{
		Due: r.due,
		Learn: func() error {
			err := r.learn(r.app.App, func(message string) { r.app.warn(message, "%s", message) })
			if r.refresh(false) {
				r.retraining.Request(r.learning())
			}
			return err
		},
	}
}

func (r *refresher) due() bool {
	switch {
	case r.learn == nil:
		return false
	case r.app.InProcess():
		return r.app.Load().LearningDue()
	}
	return r.app.Load().DistillingDue() // a program's runs set off a learner of their own
}

// refresh takes in what has changed in the state folder. The gate has seen this
// program's own runs already, so only a new snapshot or another program's runs replace it.
// It reports whether the journal has grown.
func (r *refresher) refresh(all bool) (grown bool) {
	var ours, foreign bool
	news := r.news.Swap(false)
	if news {
		_ = r.app.journal.flush() // a failure has been warned of
	}
	r.files, ours, foreign = r.app.journal.survey(r.files)

	info, _ := os.Stat(r.app.State.Snapshot(r.app.Fingerprint)) // nil if there is none
	// What kept the gate away may have passed, such as a file server that was out of reach.
	again := info != nil && r.shape.tolerant() && r.gate.current.Load() == nil && age() > r.loaded+retryPeriod
	all = all || again || !sameFile(info, r.snapshot)
	// The first model may come long after the start, and from a namesake's runs.
	first := r.snapshot == nil && info != nil
	r.snapshot = info
	if !all && !foreign && !news {
		return ours
	}

	m := r.app.Load()
	r.gate.horizon.Store(new(m.Horizon()))
	if (r.loaded == 0 || first) && r.app.InProcess() && m.Predates(built(r.app.source)) {
		r.gate.unproven.Store(rebuildAudits)
	}
	r.loaded = age()
	if r.shape.tolerant() && (all || foreign) {
		g, missing := m.Gate()
		if g != nil && !g.Surrogate().Problem().Equal(r.shape.problem) {
			g = nil // no run was valid yet, so the length of the arrays was unknown
		}
		if g == nil && missing != "" && len(r.files) > 0 && r.learn == nil && r.app.syncer == nil && r.app.InProcess() {
			r.app.warn("behind", "no call is answered until `surtune learn %s` has run, or package wrap/learn is imported: %s",
				r.app.Spec.Name, missing)
		}
		r.gate.replace(g)
	}
	if len(r.shape.knobs) > 0 {
		r.adopt(m.Chooser())
	}
	return ours || foreign
}

func sameFile(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime())
}

// catchUp stores all runs, has them learned, and swaps in the result.
func (r *refresher) catchUp(ctx context.Context) {
	stored := r.app.journal.flush() == nil
	if stored {
		r.retraining.Do(r.learning())
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if stored && r.app.syncer != nil {
		r.app.syncer.fetch(ctx, true)
	}
	r.refresh(true)
}

// close learns what is due, so that the next start begins with it.
func (r *refresher) close() {
	r.stopping.Do(func() {
		close(r.stop)
		<-r.stopped
		r.retraining.Request(r.learning())
		r.retraining.Close()
	})
}
