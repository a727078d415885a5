package tuner

import (
	"math"
	"slices"
)

// Short runs rank settings cheaply, but they overrate start-up and can hide an error
// that grows. So the few leaders and the default meet again in long runs, which
// then decide alone. No model learns from those, since their scale is another.

const (
	// finalists is how many settings get a long run, and mostLongRuns bounds all those runs.
	finalists, mostLongRuns = 3, 9
	// fewestLongRuns are those of the default and the finalists, and one to confirm.
	fewestLongRuns = finalists + 2
)

// splitLong parts the short trials from the long ones. Of the latter it leaves out
// those of earlier campaigns, which may have had another length.
func splitLong(trials []*Trial) (short, long []*Trial) {
	if !slices.ContainsFunc(trials, func(t *Trial) bool { return t.Long }) {
		return trials, nil
	}

	for _, t := range trials {
		switch {
		case t.Long:
			long = append(long, t)
		case t.Role == Baseline:
			short, long = append(short, t), nil
		default:
			short = append(short, t)
		}
	}
	return short, long
}

// longEvidence gives what long runs show, and the runs that it rests on. A setting that
// has failed in a short run stays barred, and short repeats help to tell the noise.
func longEvidence(space *Space, brief *evidence, short, long []*Trial) (*evidence, []*Trial) {
	runs := slices.Concat(long, filter(short, func(t *Trial) bool {
		same := func(l *Trial) bool { return slices.Equal(l.Knobs, t.Knobs) }
		return !t.valid() && (space.isDefault(t.Knobs) || slices.ContainsFunc(long, same))
	}))

	e := newEvidence(space, brief.scale, runs)
	e.noise.squares += brief.noise.squares
	e.noise.freedom += brief.noise.freedom
	return e, runs
}

// decidingEvidence gives the evidence that picks the winner, its runs, and whether those are long.
func decidingEvidence(space *Space, sc scale, short, long []*Trial) (_ *evidence, runs []*Trial, isLong bool) {
	brief := newEvidence(space, sc, short)
	if !slices.ContainsFunc(long, func(t *Trial) bool { return !space.isDefault(t.Knobs) }) {
		return brief, short, false
	}

	e, runs := longEvidence(space, brief, short, long)
	return e, runs, true
}

// longReserve is how many trials and seconds are kept for long runs. Both are 0 if the campaign has no room for them.
func (s *searchState) longReserve(e *evidence, leader *tally) (runs int, seconds float64) {
	const fewestTrials, mostOfBudget = 12, 0.35
	runs = mostLongRuns
	if h := s.horizon(); h > 0 {
		runs = min(max(h/4, fewestLongRuns), runs)
	}

	seconds = fewestLongRuns * leader.seconds.Mean
	if e.baseValid() {
		seconds += e.base.seconds.Mean
	}
	seconds *= s.options.LongRuns

	begun := slices.ContainsFunc(s.closingTrials(), func(t *Trial) bool { return t.Long })
	tight := s.horizon() > 0 && s.horizon() < fewestTrials || seconds > mostOfBudget*(s.timeLeft+s.spent())
	if s.options.LongRuns == 0 || s.space.objectives() > 1 || tight && !begun {
		return 0, 0
	}
	return runs, seconds
}

// confirmOnLongRuns gives the next long run, or ends the campaign.
func (s *searchState) confirmOnLongRuns(brief *evidence, leader *tally) Step {
	e, _ := longEvidence(&s.space, brief, s.here, s.long)
	run := func(knobs []float64, role Role, reason string) Step {
		return Step{Action: Run, Inputs: s.options.Inputs, Knobs: knobs, Role: role, Long: true, Reason: reason}
	}
	untried := func(knobs []float64) bool {
		return e.byKey[keyOf(knobs)] == nil &&
			!slices.ContainsFunc(s.pending, func(t *Trial) bool { return slices.Equal(t.Knobs, knobs) })
	}

	if brief.baseValid() && untried(s.space.Default) {
		return run(s.space.Default, Baseline, "the default, on a long run")
	}
	for _, t := range s.finalistsOf(brief, e, leader) {
		if untried(t.knobs()) {
			step := run(t.knobs(), Search, "a leader of the short runs, on a long one")
			step.Cutoff = s.pinnedStep(e).Cutoff
			return step
		}
	}

	done := Step{Reason: "the leaders have been compared on long runs"}
	best := least(e.candidates(), e.pessimisticLoss)
	if len(s.pending) > 0 || best == nil {
		return done
	}
	if t := e.dueAgain(best); t != nil {
		return run(t.knobs(), Confirmation, "a long run again, on a fresh seed")
	}

	// The ablation has explained only the leader of the short runs.
	for _, i := range s.space.changed(best.knobs()) {
		knobs, allowed := s.space.putBack(best.first, i)
		if s.options.Ablate && best != e.byKey[keyOf(leader.knobs())] && allowed && untried(knobs) {
			step := run(knobs, Ablation, "the leader with one knob put back, on a long run")
			step.Cutoff = s.cutoff(ablationPatience * best.seconds.Mean)
			return step
		}
	}
	return done
}

// finalistsOf gives the leader and the next best of the short runs, but none that has failed
// in a long one, or that is all but the same as a better one.
func (s *searchState) finalistsOf(brief, long *evidence, leader *tally) (chosen []*tally) {
	standing := slices.DeleteFunc(brief.candidates(), func(t *tally) bool {
		later := long.byKey[keyOf(t.knobs())]
		return later != nil && later.bad > 0 && later.lastBad.Outcome != Stopped
	})
	ranked := lowest(standing, maxModelled, func(t *tally) float64 {
		switch {
		case t == leader:
			return math.Inf(-1)
		case t.first.Role == Ablation: // little else than the leader
			return math.Inf(1)
		}
		return t.all.Mean + brief.risk(t)
	})

	for _, t := range ranked {
		twin := func(other *tally) bool { return s.space.alike(t.knobs(), other.knobs()) }
		if len(chosen) < finalists && !slices.ContainsFunc(chosen, twin) {
			chosen = append(chosen, t)
		}
	}
	return chosen
}

// alike reports whether two settings differ only in numbers, and by a twentieth of their ranges at most.
func (s *Space) alike(a, b []float64) bool {
	return !slices.ContainsFunc(indices(len(a)), func(i int) bool {
		d := &s.Knobs[i]
		return a[i] != b[i] && (d.listed() || math.Abs(d.position(a[i])-d.position(b[i])) > 0.05)
	})
}

// dueAgain gives the setting, best or the default, that needs another long run, or nil.
// Such runs are dear, so a wide lead gets few.
func (e *evidence) dueAgain(best *tally) *tally {
	ours, theirs := 3.0, 2.0
	switch {
	case e.steady():
		ours, theirs = 1, 0
	case !e.baseValid(), math.Abs(e.scale.loss(e.base.first)-e.scale.loss(best.first)) > max(5*e.sd(), 0.4):
		ours, theirs = 2, 0
	}

	switch {
	case theirs > 0 && e.base.fresh.N < min(theirs, best.fresh.N):
		return e.base
	case best.fresh.N < ours:
		return best
	}
	return nil
}
