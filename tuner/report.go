package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// Result sums up the valid runs of one setting.
type Result struct {
	Inputs, Knobs []float64
	// Objectives are typical values: geometric means where all values are positive.
	Objectives []float64
	Runs       int
	Seconds    float64 // mean wall time, or 0 if unknown
	// Speedup is the factor by which it beats the default, with a 95% interval.
	// It is nil without a valid default, or if the objective is not always positive.
	Speedup *Interval
}

// Interval is an estimate and the range in which the truth probably lies.
type Interval struct{ Value, Low, High float64 }

// Report is what a history shows about a campaign's inputs.
type Report struct {
	Verdict Verdict
	// Best is the winner. It is the default if there is no gain, and nil if
	// nothing is valid. With open inputs it is the setting chosen most often.
	Best *Result
	// Trusted says that a Policy learned from this history uses Best. It is false
	// only for a best setting that is neither confirmed nor clearly ahead.
	Trusted bool
	// Baseline is the default; nil unless it ran and was always valid.
	Baseline *Result
	// Rival is, if there is no gain, the setting that came closest; it may be nil.
	Rival *Result
	// Margin is the chance that a new run of Best keeps its limits, judged by
	// how far inside them it lies and how much they vary.
	Margin float64
	// Seconds is the wall time of all the campaign's trials.
	Seconds float64
	// Payback is how many calls save that much time; 0 if Best saves none.
	Payback int
	// Gains tells what each knob is worth in which Best differs from the default. It needs Options.Ablate.
	Gains []KnobGain
	// Long says that Best and Baseline were measured on the long runs of Options.LongRuns.
	Long bool
	// Importance is each knob's share of the variation of the objective, as a model
	// sees it. It is nil if the trials are too few, or no knob shows an effect.
	Importance []float64
	// ImportanceIntervals gives the same shares with their 95% intervals.
	ImportanceIntervals []Interval
	// Front is the Pareto front, if there are several objectives and no open inputs.
	Front []Result
	// Across gives, for open inputs, the choice at some points of their range
	// with its predicted objective.
	Across []Result
}

// Report judges a history.
func (c *Campaign) Report(history []Trial) Report {
	s := c.stateOf(history, math.Inf(1))
	var r Report
	if len(c.options.Open) > 0 {
		r = s.reportOpen()
	} else {
		r = s.reportPinned()
	}
	for _, t := range s.current {
		r.Seconds += t.Seconds
	}
	if r.Best != nil && r.Baseline != nil && r.Trusted && r.Best.Seconds > 0 && r.Baseline.Seconds > r.Best.Seconds {
		r.Payback = int(math.Ceil(r.Seconds / (r.Baseline.Seconds - r.Best.Seconds)))
	}
	r.ImportanceIntervals = s.importance()
	for _, share := range r.ImportanceIntervals {
		r.Importance = append(r.Importance, share.Value)
	}
	return r
}

// Best gives the best setting so far, or nil if none is valid. It fits no model,
// so a progress line can ask after every trial. With open inputs it is the
// setting that was confirmed most often, and nil before that stage.
func (c *Campaign) Best(history []Trial) *Result {
	s := c.stateOf(history, math.Inf(1))
	if len(c.options.Open) > 0 {
		return s.favourite()
	}
	e, runs, _ := decidingEvidence(&c.space, s.scale, s.here, s.long)
	return s.result(e, runs, e.orConfirmed(least(e.clean, e.pessimisticLoss)))
}

func (s *searchState) reportPinned() Report {
	e, runs, long := decidingEvidence(&s.space, s.scale, s.here, s.long)
	decided := e.judge(&s.space, s.options.Exact)
	r := Report{Verdict: decided.verdict, Trusted: decided.trusted, Best: s.result(e, runs, decided.best), Long: long}
	if decided.best != nil {
		r.Margin = e.chance(decided.best)
	}
	if decided.best != nil && s.options.Ablate && s.space.objectives() == 1 {
		r.Gains = s.space.gains(decided.best.knobs(), e, newEvidence(&s.space, s.scale, s.here))
	}
	if e.baseValid() {
		r.Baseline = s.result(e, runs, e.base)
	}
	if decided.verdict == NoGain {
		r.Rival = s.result(e, runs, decided.challenger)
	}
	if s.space.objectives() > 1 {
		var results []Result
		scales := s.scales()
		for _, runs := range groupBy(s.here, byKnobs) {
			if !slices.ContainsFunc(runs, func(t *Trial) bool { return !t.valid() }) {
				results = append(results, summary(scales, runs))
			}
		}
		r.Front = front(&s.space, results)
	}
	return r
}

// result describes a setting by the same runs that its speed-up rests on.
func (s *searchState) result(e *evidence, runs []*Trial, t *tally) *Result {
	if t == nil {
		return nil
	}
	r := summary(s.scales(), filter(runs, func(run *Trial) bool {
		return run.valid() && slices.Equal(run.Knobs, t.knobs())
	}))
	switch {
	case t == e.base && t.fresh.N > 1, t != e.base && t.fresh.N > 0:
		r.Objectives[0] = s.scale.objective(t.fresh.Mean)
	case t.losses().Squares > 0:
		r.Objectives[0] = s.scale.objective(t.losses().Mean)
	}
	if t.all.Squares == 0 {
		r.Objectives[0] = t.first.objective(0)
	}
	if t == e.base {
		r.Speedup = s.scale.speedup(gain{})
	} else if e.baseValid() {
		g := e.gain(t)
		if s.options.Exact {
			g.halfWidth = 0
		}
		r.Speedup = s.scale.speedup(g)
	}
	return &r
}

func (s scale) speedup(g gain) *Interval {
	if !s.Log {
		return nil
	}
	return &Interval{math.Exp(g.mean), math.Exp(g.mean - g.halfWidth), math.Exp(g.mean + g.halfWidth)}
}

func (s *searchState) scales() []scale {
	scales := []scale{s.scale}
	for j := 1; j < s.space.objectives(); j++ {
		scales = append(scales, newScale(&s.space, s.here, j))
	}
	return scales
}

// summary averages valid runs, and names the setting and inputs of the first.
func summary(scales []scale, runs []*Trial) Result {
	r := Result{Inputs: slices.Clone(runs[0].Inputs), Knobs: slices.Clone(runs[0].Knobs), Runs: len(runs)}
	for j, sc := range scales {
		var m stats.Moments
		for _, t := range runs {
			m.Add(sc.loss(t))
		}
		if m.Squares == 0 {
			// A value that never varies is given as measured, free of rounding.
			r.Objectives = append(r.Objectives, runs[0].objective(j))
		} else {
			r.Objectives = append(r.Objectives, sc.objective(m.Mean))
		}
	}
	for _, t := range runs {
		r.Seconds += t.Seconds / float64(len(runs))
	}
	return r
}
