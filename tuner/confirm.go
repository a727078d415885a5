package tuner

import (
	"math"
	"slices"
)

// reserve is how many of a campaign's trials are kept for confirming.
func reserve(horizon int) int {
	if horizon < 4 {
		return 0
	}
	return min((3*horizon+3)/10, 8+horizon/12, 24)
}

func isConfirmation(t *Trial) bool { return t.Role == Confirmation }

// closing reports whether only the reserve of trials or of time is left, given
// the seconds that confirming takes.
func (s *searchState) closing(reserved int, seconds float64) bool {
	if h := s.horizon(); h > 0 && h-len(s.current) <= reserved {
		return true
	}
	return s.timeLeft <= min(1.3*seconds/float64(len(s.pending)+1), 0.4*(s.timeLeft+s.spent()))
}

// confirm gives a step that tests the leader, if one is due. That is so near the end of
// the budget, or when the space has run out. The leader first loses the knobs that do
// not pay, and what is left is measured afresh.
func (s *searchState) confirm(e *evidence, exhausted bool) (Step, bool) {
	const fewestRuns, enoughRuns = 2, 6
	leader := least(e.candidates(), e.pessimisticLoss)
	if leader == nil {
		return Step{}, false
	}

	runs := 10
	if h := s.horizon(); h > 0 && !exhausted {
		runs = reserve(h)
	}
	needed, seconds := s.needs(e, leader, runs)
	if !exhausted && !s.searchIsOver(e, leader, runs) {
		return s.probe(e)
	}

	leader = s.leader(e, runs)
	if e.steady() || !s.hasRoom(needed+1, seconds) {
		leader = e.orConfirmed(leader)
	}
	if s.confirmations(leader) == 0 && slices.ContainsFunc(s.pending, isShortSearch) {
		return Step{Action: Wait, Reason: "the leader is not known until the running trials end"}, true
	}

	long, _ := s.longReserve(e, leader)
	if h := s.horizon(); h > 0 && long == 0 {
		needed = min(needed, enoughRuns, max(h/5, fewestRuns))
	}
	step, leader, due := s.ablate(e, leader, needed, seconds)
	switch {
	case due:
		return step, true
	case long > 0:
		step = s.confirmOnLongRuns(e, leader)
		// A cap that was raised since leaves room to search on.
		return step, step.Action == Run || exhausted || len(s.pending) > 0 || s.hasLittleLeft(e, leader, runs)
	}
	return s.repeat(e, leader, runs)
}

func isShortSearch(t *Trial) bool { return !t.Long && (t.Role == Search || t.Role == Baseline) }

// needs gives the trials and the seconds that it takes to confirm a leader.
func (s *searchState) needs(e *evidence, leader *tally, runs int) (trials int, seconds float64) {
	trials, seconds = s.longReserve(e, leader)
	if trials > 0 {
		return trials, seconds
	}

	ours, theirs := quotas(e, leader, runs)
	seconds = float64(ours+1) * leader.seconds.Mean
	if theirs > 0 {
		seconds += float64(theirs) * e.base.seconds.Mean
	}
	return ours + theirs, seconds
}

// searchIsOver reports whether the leader's tests are due or under way.
func (s *searchState) searchIsOver(e *evidence, leader *tally, runs int) bool {
	begun := slices.ContainsFunc(s.closingTrials(), func(t *Trial) bool { return t.Long || t.Role == Ablation })
	return begun || s.hasLittleLeft(e, leader, runs)
}

// hasLittleLeft reports whether the budget has shrunk to what the leader's tests take.
func (s *searchState) hasLittleLeft(e *evidence, leader *tally, runs int) bool {
	const mostOfBudget = 0.45
	trials, seconds := s.needs(e, leader, runs)
	tests := s.ablationReserve(leader)
	trials = max(runs, min(trials+tests, int(mostOfBudget*float64(s.horizon()))))
	return s.closing(trials, seconds+2*float64(tests)*leader.seconds.Mean)
}

// repeat gives a fresh run of the leader or of the default, if one is due.
func (s *searchState) repeat(e *evidence, leader *tally, runs int) (Step, bool) {
	ours, theirs := quotas(e, leader, runs)
	step := Step{Action: Run, Inputs: s.options.Inputs, Role: Confirmation}
	made := s.confirmations(leader)
	if theirs > 0 && made > 0 && e.base.seconds.Mean < s.timeLeft {
		// The default's runs are spread among the leader's, so that both meet the same load.
		if n := s.confirmations(e.base); n < theirs && n*ours < made*theirs {
			step.Knobs, step.Reason = e.base.knobs(), "the default again, beside the leader"
			return step, true
		}
	}
	if made >= ours && slices.ContainsFunc(s.pending, isConfirmation) {
		// If the leader fails after all, the next one needs what is left of the reserve.
		return Step{Action: Wait, Reason: "the leader's confirmations are still running"}, true
	}
	step.Knobs, step.Reason = leader.knobs(), "the leader again, on a fresh seed"
	return step, made < ours
}

// quotas shares a number of runs between the leader and the default.
func quotas(e *evidence, leader *tally, runs int) (ours, theirs int) {
	const enough = 8
	steady := e.steady()
	safe := e.chance(leader) > 0.999
	switch {
	case !e.baseValid() && safe && (steady || len(leader.excess) == 0):
		return min(runs, 3), 0
	case !e.baseValid():
		return min(runs, enough), 0
	case steady && safe:
		return 1, 1
	case e.base.all.Mean-leader.all.Mean > 5*e.sd() && e.base.all.Mean-leader.all.Mean > math.Ln2:
		// One more slow run rules out a fluke; further ones would only cost time.
		return min(max(runs-1, 1), enough/2), min(runs-1, 1)
	}
	return (runs + 1) / 2, runs / 2
}

// confirmations counts a setting's confirmations in this campaign, pending or not.
func (s *searchState) confirmations(t *tally) int {
	n := 0
	for _, trial := range s.current {
		if trial.Role == Confirmation && slices.Equal(trial.Knobs, t.knobs()) {
			n++
		}
	}
	return n
}

// leader picks the setting to confirm. A few noisy runs rank settings poorly, so
// the model's view, which draws on their neighbours, counts too. A setting that
// is partly confirmed keeps an edge that grows as the runs left get fewer.
func (s *searchState) leader(e *evidence, runs int) *tally {
	const modelError = 0.07
	best := lowest(e.candidates(), 12, func(t *tally) float64 { return t.losses().Mean + e.risk(t) })
	expected := s.expectedLosses(knobsOf(best))

	late := 0.0
	if h := s.horizon(); h > 0 {
		late = max(1-float64(h-len(s.current))/float64(runs), 0)
	}
	return best[least(indices(len(best)), func(i int) float64 {
		t := best[i]
		m := t.losses()
		weight := m.N / (m.N + math.Pow(e.sd()/modelError, 2))
		score := weight*m.Mean + (1-weight)*expected[i] + e.risk(t)
		return score + 3*late*e.sd()/math.Sqrt(1+float64(s.confirmations(t)))
	})]
}

// expectedLosses gives the losses of some settings under the model that ranks finalists.
func (s *searchState) expectedLosses(settings [][]float64) (losses []float64) {
	trials := thin(s.scale, s.here, maxModelled)
	targets, w := speedsOf(s.scale, trials)
	fitted := fitModel(&s.space, trials, targets, nil, &s.finals, s.finished)
	for _, mean := range fitted.forecast(s.options.Inputs, settings, nil).mean {
		losses = append(losses, w.undo(mean))
	}
	return losses
}

// probe repeats a fast setting that lies near a limit, once in mid
// search. That shows how much the limited output varies between seeds, and so
// how wide a margin the rest of the search must keep.
func (s *searchState) probe(e *evidence) (Step, bool) {
	const after = 10
	if len(e.tallies) < after ||
		slices.ContainsFunc(s.pending, func(t *Trial) bool { return e.byKey[keyOf(t.Knobs)] != nil }) {
		return Step{}, false
	}
	fastest := least(e.clean, func(t *tally) float64 { return t.all.Mean })
	for i, m := range fastest.excess {
		if m.N == 1 && e.limitNoise[i].freedom == 0 && e.chance(fastest) < 0.95 && !s.probed() {
			return Step{Action: Run, Inputs: s.options.Inputs, Knobs: fastest.knobs(), Role: Search,
				Reason: "the fastest setting again, to see how much a limited output varies"}, true
		}
	}
	return Step{}, false
}

// probed reports whether the search has repeated a setting.
func (s *searchState) probed() bool {
	searches := filter(s.current, func(t *Trial) bool { return t.Role == Search })
	return len(groupBy(searches, byKnobs)) < len(searches)
}
