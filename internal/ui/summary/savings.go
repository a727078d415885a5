package summary

import (
	"maps"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// Savings sets what surtune has spared the user against what it has cost.
type Savings struct {
	// TuningSaved is what calls at tuned inputs would have taken more with the default knobs.
	TuningSaved float64 `json:"tuning_saved_seconds"`
	TuningCost  float64 `json:"tuning_cost_seconds"`
	TunedCalls  int     `json:"tuned_calls,omitempty"`

	Calls int `json:"calls"`
	// Avoided is what the answered calls would have taken, at the mean time of a real run.
	Avoided float64 `json:"avoided_seconds"`
	// Speedup is the time to run every call, over that of all training runs,
	// real calls, audits, learning and look-ups.
	Speedup float64 `json:"effective_speedup,omitempty"`
	// BreakEven is how many more answers would bring Speedup up to 1. It is 0 if
	// none are needed, or if none would do, since a look-up takes as long as a run.
	BreakEven int `json:"answers_to_break_even,omitempty"`

	// Saved is what tuned knobs, answers, replays and warm starts have spared together, and
	// Invested what trials, sweeps and learning have used.
	Saved    Effort `json:"saved,omitzero"`
	Invested Effort `json:"invested,omitzero"`

	Routes Routes `json:"routes"`

	// Payoff follows Speedup as the calls came in, and Repaid is the number of
	// calls from which it has stayed at 1 or above; 0 if it is below.
	Payoff []Payoff `json:"-"`
	Repaid int      `json:"-"`

	// Course follows the routes' savings as the runs came in. Its last stage agrees with Routes.
	Course []Stage `json:"-"`

	tuned   map[record.ID]float64 // the seconds spared by each record that is credited to a campaign
	meanRun float64               // the seconds that an answer spares
}

// Payoff is the effective speed-up after some number of calls.
type Payoff struct {
	Calls   int     `json:"calls"`
	Speedup float64 `json:"speedup"`
}

// Effort is what runs use.
type Effort struct {
	// CoreSeconds is CPU time or, where that is not measured, wall time on every core of the allocation.
	CoreSeconds float64 `json:"core_seconds"`
	Joules      float64 `json:"joules,omitempty"` // 0 if not measured
}

// effortOf gives the effort of one of the calls that a record stands for.
func effortOf(run record.Run) Effort {
	e := Effort{CoreSeconds: run.Elapsed()}
	if run.CPUSeconds != nil {
		e.CoreSeconds = *run.CPUSeconds
	} else if run.Source == record.FromRun {
		e.CoreSeconds *= float64(max(run.Machine.Cores, 1))
	}
	if run.Joules != nil {
		e.Joules = *run.Joules
	}
	return e
}

func (e *Effort) add(other Effort, times int) {
	e.CoreSeconds += other.CoreSeconds * float64(times)
	e.Joules += other.Joules * float64(times)
}

// average is the mean cost of some runs. Its energy is that of those which have a measure.
type average struct {
	sum            Effort
	seconds        float64
	calls, metered int
}

func (a *average) add(run record.Run) {
	a.sum.add(effortOf(run), run.Calls())
	a.seconds += run.Elapsed() * float64(run.Calls())
	a.calls += run.Calls()
	if run.Joules != nil {
		a.metered += run.Calls()
	}
}

func (a average) effort() Effort {
	return Effort{a.sum.CoreSeconds / float64(max(a.calls, 1)), a.sum.Joules / float64(max(a.metered, 1))}
}

func isCall(run record.Run) bool { return run.Purpose == record.Call && run.Status != record.Lost }

func sameValues(a, b record.Values) bool {
	return maps.EqualFunc(a, b, func(a, b record.Value) bool { return a.Key() == b.Key() })
}

func (v *Savings) addTuning(s *spec.Spec, t *Tuning, runs []record.Run) {
	v.TuningCost += t.Source.Seconds
	if t.Source.Verdict != tuner.Gain || t.Source.Baseline == nil || len(t.Inputs) < len(s.Inputs) {
		return
	}
	if v.tuned == nil {
		v.tuned = map[record.ID]float64{}
	}
	var defaults average
	for _, run := range runs {
		if run.Status == record.OK && run.Machine == t.Trials[0].Machine && sameValues(run.Knobs, t.Baseline.Knobs) &&
			sameValues(run.Inputs, t.Inputs) && !run.Start.IsWarm() {
			defaults.add(run)
		}
	}
	usual, last := defaults.effort(), t.Trials[len(t.Trials)-1]
	for _, run := range runs {
		after := run.Position().After(last.Position()) && run.Machine == last.Machine
		made := isCall(run) && run.Source == record.FromRun && run.Status == record.OK && run.Seconds != nil
		_, counted := v.tuned[run.ID]
		if !after || !made || run.Start.IsWarm() || counted || !sameValues(run.Inputs, t.Inputs) {
			continue
		}
		v.tuned[run.ID] = (t.Source.Baseline.Seconds - run.Elapsed()) * float64(run.Calls())
		v.TunedCalls += run.Calls()
		v.TuningSaved += v.tuned[run.ID]
		used := effortOf(run)
		spared := Effort{CoreSeconds: usual.CoreSeconds - used.CoreSeconds}
		if defaults.metered > 0 && run.Joules != nil {
			spared.Joules = usual.Joules - used.Joules
		}
		v.Saved.add(spared, run.Calls())
	}
}

func (v *Savings) addSurrogate(runs []record.Run, learning float64) {
	counts := func(run record.Run) bool {
		return !run.Purpose.Tuning() && run.Source != record.FromCache && run.Seconds != nil
	}
	var valid average
	for _, run := range runs {
		if counts(run) && run.Source == record.FromRun && run.Status == record.OK && !run.Short {
			valid.add(run)
		}
	}
	var answers average
	mean, usual, spent := valid.seconds/float64(max(valid.calls, 1)), valid.effort(), learning
	for _, run := range runs {
		if !counts(run) {
			continue
		}
		spent += run.Elapsed() * float64(run.Calls())
		if run.Source == record.FromSurrogate && mean > 0 {
			answers.add(run)
			v.Saved.add(Effort{usual.CoreSeconds - effortOf(run).CoreSeconds, usual.Joules}, run.Calls())
		}
		if isCall(run) {
			v.Calls += run.Calls()
		}
		if v.Calls > 0 && mean > 0 {
			v.follow(float64(v.Calls) * mean / spent)
		}
	}
	v.meanRun, v.Avoided = mean, float64(answers.calls)*mean
	if gain := mean - answers.seconds/float64(max(answers.calls, 1)); v.Speedup > 0 && v.Speedup < 1 && gain > 0 {
		v.BreakEven = int(min(math.Ceil((spent-float64(v.Calls)*mean)/gain), math.MaxInt32))
	}
}

// follow notes the speed-up as it stands after the calls so far.
func (v *Savings) follow(speedup float64) {
	v.Speedup, v.Payoff = speedup, append(v.Payoff, Payoff{v.Calls, speedup})
	if speedup < 1 {
		v.Repaid = 0
	} else if v.Repaid == 0 {
		v.Repaid = v.Calls
	}
}

func (v *Savings) addInvestment(runs []record.Run, snap *snapshot.Snapshot) {
	if snap != nil {
		v.Invested.CoreSeconds = snap.Learning
	}
	for _, run := range runs {
		if run.Source == record.FromCache {
			continue
		}
		if run.Purpose.Tuning() || slices.Contains([]record.Purpose{
			record.Fill, record.Refine, record.Listed, record.Seek, record.Check, record.Reference,
		}, run.Purpose) {
			v.Invested.add(effortOf(run), run.Calls())
		}
	}
}
