package summary

import (
	"slices"
	"time"

	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Routes splits the time saved by the way in which it was saved. A route that was never taken is absent.
type Routes struct {
	Replay    Route `json:"replay,omitzero"`
	Answer    Route `json:"answer,omitzero"`
	WarmStart Route `json:"warm_start,omitzero"`
	Tuning    Route `json:"tuning,omitzero"`
}

// Route sets what one way of serving calls has spared against all that it has cost.
type Route struct {
	Calls    int     `json:"calls"`
	Spared   float64 `json:"spared_seconds"`
	Overhead float64 `json:"overhead_seconds"`
	// Saved is Spared less Overhead. It is below 0 until the route has paid off.
	Saved float64 `json:"saved_seconds"`
}

// Stage is what the routes had saved by some time.
type Stage struct {
	At    time.Time
	Saved [4]float64 // in the order of Routes
}

func (r *Routes) stageAt(t time.Time) Stage {
	return Stage{t, [4]float64{r.Replay.Saved, r.Answer.Saved, r.WarmStart.Saved, r.Tuning.Saved}}
}

func (r *Route) credit(calls int, seconds float64) {
	r.Calls, r.Spared, r.Saved = r.Calls+calls, r.Spared+seconds, r.Saved+seconds
}

func (r *Route) charge(seconds float64) {
	r.Overhead, r.Saved = r.Overhead+seconds, r.Saved-seconds
}

// addRoutes follows addTuning and addSurrogate. Answers says that the app has a surrogate, and then a snapshot.
func (v *Savings) addRoutes(runs []record.Run, answers bool, snap *snapshot.Snapshot) {
	learner, made := v.Routes.learnerOf(runs, answers, snap), Count(runs).Total()

	last := Stage{}
	for _, run := range runs {
		v.addRun(run, answers)
		// Only the sum of the learning time is known, so each real run bears a like share.
		if learner != nil && run.Source == record.FromRun {
			learner.charge(snap.Learning * float64(run.Calls()) / float64(made))
		}

		if stage := v.Routes.stageAt(run.Position()); stage.Saved != last.Saved {
			v.Course, last = append(v.Course, stage), stage
		}
	}
}

// learnerOf gives the route whose overhead the learning is, or nil.
func (r *Routes) learnerOf(runs []record.Run, answers bool, snap *snapshot.Snapshot) *Route {
	switch {
	case answers:
		return &r.Answer
	case snap != nil && slices.ContainsFunc(runs, func(run record.Run) bool { return run.Start != "" }):
		return &r.WarmStart
	}
	return nil
}

func (v *Savings) addRun(run record.Run, answers bool) {
	if route := v.Routes.payerOf(run, answers); route != nil {
		route.charge((run.Elapsed() + run.SetupSeconds) * float64(run.Calls()))
	}
	if run.Cache != nil {
		v.Routes.Replay.charge(run.Cache.Storing)
	}
	if spared, found := v.tuned[run.ID]; found {
		v.Routes.Tuning.credit(run.Calls(), spared)
	}

	switch {
	case run.Source == record.FromSurrogate:
		v.Routes.Answer.credit(run.Calls(), v.meanRun*float64(run.Calls()))
	case run.Source == record.FromCache && run.Cache != nil:
		v.addReplay(run)
	case run.Start != "":
		v.addStart(run)
	}
}

// addStart counts a run of an app with `warm`. A cold one has an overhead too, since its state is stored.
func (v *Savings) addStart(run record.Run) {
	v.Routes.WarmStart.charge(run.Warm.Overhead)
	if !run.Start.IsWarm() || run.Status != record.OK || run.Seconds == nil {
		return
	}

	v.Routes.WarmStart.credit(1, run.Warm.ColdSeconds-run.Elapsed())
	if run.Warm.ColdCPUSeconds > 0 && run.CPUSeconds != nil {
		v.Saved.CoreSeconds += run.Warm.ColdCPUSeconds - *run.CPUSeconds
	}
}

func (v *Savings) addReplay(run record.Run) {
	v.Routes.Replay.credit(1, run.Cache.Spared.Elapsed()+run.Cache.SparedSetup)

	spared := effortOf(record.Run{Source: record.FromRun, Machine: run.Machine, Cost: run.Cache.Spared})
	spared.CoreSeconds -= effortOf(run).CoreSeconds
	v.Saved.add(spared, 1)
}

// payerOf gives the route whose overhead a record's time is, or nil for a run that a caller needed anyway.
func (r *Routes) payerOf(run record.Run, answers bool) *Route {
	swept := slices.Contains([]record.Purpose{record.Fill, record.Refine, record.Listed}, run.Purpose)
	switch {
	case run.Source == record.FromCache, run.Cache != nil && run.Cache.Audit:
		return &r.Replay
	case run.Purpose == record.Reference && run.Start != "" && run.Campaign == "":
		return &r.WarmStart
	case run.Purpose.Tuning(), run.Purpose == record.Reference, run.Purpose == record.Explore && run.Status != record.OK:
		return &r.Tuning
	case run.Source == record.FromSurrogate, run.Decision.Refusal == surrogate.Audited.String(), swept && answers:
		return &r.Answer
	}
	return nil
}
