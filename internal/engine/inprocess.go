package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// An in-process app is a function in a running program. It makes too many calls to
// read the journal for each, so it loads what is known once in a while and
// keeps that in memory.

const inProcessMark = "go-"

// InProcessFingerprint gives the fingerprint of a function that its user calls version.
func InProcessFingerprint(s *spec.Spec, version string) string {
	return inProcessMark + spec.Digest(version, s.Recipe())
}

// InProcess reports whether the app is a function.
func (a App) InProcess() bool { return strings.HasPrefix(a.Fingerprint, inProcessMark) }

// Distils reports whether the app's surrogate is worth distilling, since its answers start no process.
func (a App) Distils() bool { return a.InProcess() || a.State.Library().Exists() }

// View is what was known about an app at one moment.
type View struct {
	app App
	k   knowledge
}

// Load loads the snapshot and catches up with the journal, as each call of a binary does.
func (a App) Load() View { return View{a, a.load(nil)} }

// LearningDue reports whether the models have fallen behind the journal.
func (v View) LearningDue() bool { return v.app.due(v.k, record.Run{}) }

// DistillingDue reports whether the surrogate was learned before it was worth distilling.
func (v View) DistillingDue() bool {
	return v.k.snapshot != nil && !v.k.snapshot.Distils && v.app.Distils()
}

// Gate gives the gate after all known runs, or nil and the reason why there is none.
func (v View) Gate() (gate *surrogate.Gate, missing string) {
	if v.k.behind != "" {
		return nil, v.k.behind
	}
	return v.k.snapshot.Surrogate.Gate(v.app.since(v.k).Runs), ""
}

// Horizon says how far the history was known. Runs that the view's gate judges follow it.
func (v View) Horizon() record.Horizon { return v.k.horizon }

// Predates reports whether there is a snapshot, and no known run can be trusted to
// have started after t. One that lies in the future comes from a wrong clock.
func (v View) Predates(t time.Time) bool {
	if v.k.snapshot == nil {
		return false
	}

	own := slices.DeleteFunc(slices.Clone(v.k.later), func(r record.Run) bool {
		return r.Fingerprint != v.app.Fingerprint
	})
	latest := v.k.snapshot.Horizon().With(own...).Latest
	return latest.Before(t) || latest.After(time.Now())
}

// recentRuns is how many of the latest runs a Chooser watches.
const recentRuns = 64

// Chooser picks the knobs of calls without touching the disk. It never changes.
type Chooser struct {
	app    App
	policy snapshot.Policy
	recent []record.Run
}

// Chooser gives the policy of the snapshot or, if trials have been made since,
// one that it learns on the spot.
func (v View) Chooser() *Chooser {
	k := v.k
	tried := slices.ContainsFunc(k.later, func(r record.Run) bool {
		return r.Purpose.Tuning() || r.Purpose == record.Explore
	})
	// A replica holds only the latest runs, and its server soon learns from those.
	if (tried || k.behind != "") && !v.app.State.IsReplica() {
		k = knowledge{}
	}
	policy, later, _ := v.app.policy(k)
	return (&Chooser{app: v.app, policy: policy}).After(later...)
}

// Defaults gives a chooser that knows nothing.
func (a App) Defaults() *Chooser {
	policy, _ := a.LearnPolicy(nil) // only runs can be at fault
	return &Chooser{app: a, policy: policy}
}

// After gives the chooser once more runs are known.
func (c *Chooser) After(runs ...record.Run) *Chooser {
	recent := slices.Concat(c.recent, runs)
	return &Chooser{app: c.app, policy: c.policy, recent: slices.Clone(recent[max(0, len(recent)-recentRuns):])}
}

// Choose plans a real run. With explore it tries new knobs, if it knows any worth trying.
func (c *Chooser) Choose(inputs record.Values, explore bool) (Plan, error) {
	a := c.app
	p := Plan{Run: a.NewRun(record.Call, inputs)}
	if broken := a.Spec.ForbidsInputs(inputs); broken != nil {
		return p, fmt.Errorf("%s breaks the constraint %s", spec.Describe(a.Spec.Inputs, inputs), broken.Formula)
	}
	// The caller has made the draw.
	drawn := *a.Spec
	drawn.Explore, a.Spec = 1, &drawn
	call := Call{Inputs: inputs, MayRetry: explore, Random: rand.New(rand.NewPCG(rand.Uint64(), 0))}
	err := a.chooseKnobs(&p, call, knowledge{
		snapshot: &snapshot.Snapshot{Policies: []snapshot.Policy{c.policy}}, later: c.recent,
	})
	return p, err
}
