package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/gp"
)

// Bayesian is the default strategy. It fits a Gaussian process to the trials, and
// picks the setting with the highest expected improvement that is likely to be valid.
const Bayesian Strategy = "bayesian"

// bayesianPinned tries the winners of other histories, then a spread of settings, and
// from then on the one with the highest expected improvement.
func bayesianPinned(s *searchState, e *evidence) (Step, bool) {
	if s.transfer == nil || len(s.others) < s.transfer.trials || len(s.others) > s.transfer.trials*5/4 {
		s.transfer = newTransfer(&s.space, s.options.Inputs, s.others)
	}
	p, tried := s.untried(e)
	step := s.pinnedStep(e)

	for _, knobs := range s.transfer.portfolio {
		p.offer(knobs)
		if len(p.settings) > 0 {
			step.Knobs, step.Reason = p.settings[0], "a winner on another machine, build or input"
			return step, true
		}
	}

	if tried < s.initialTrials() || len(e.tallies) < 2 {
		step.Knobs, step.Reason = s.firstLook(p), firstLookReason
		return step, len(p.settings) > 0
	}
	step.Knobs, step.Reason = s.mostPromising(p, e, tried)
	return step, step.Knobs != nil
}

// mostPromising fills an empty pool and picks from it. It gives nil if nothing is worth a trial.
func (s *searchState) mostPromising(p *pool, e *evidence, tried int) (knobs []float64, reason string) {
	// From refineFrom settings on, every second step changes one knob of the best.
	const refineFrom = 14
	leaders := lowest(e.clean, 5, func(t *tally) float64 { return t.all.Mean + e.risk(t) })
	m := s.fitSearchModel()
	a, r := &acquisition{pool: p, promise: s.promise(m, e, leaders)}, s.resolution(m, e)

	if len(leaders) > 0 && tried >= refineFrom && tried%2 == 1 && !s.space.manyKnobs() {
		p.addNeighbours(leaders[0].knobs(), fineDraws)
		if best := a.best(1); len(best) > 0 && r.distinct(p.settings[best[0]]) {
			return p.settings[best[0]], "the most promising change of one knob"
		}
	}

	s.gather(p, leaders)
	if len(p.settings) == 0 {
		return nil, ""
	}
	if p.narrow(s.newNames().usedBy) {
		a.scores = nil
		return s.pickDistinct(a, r), newNameReason
	}
	a.climb()
	return s.pickDistinct(a, r), "the most promising setting"
}

// gather fills the pool with settings near the good ones, and from anywhere.
func (s *searchState) gather(p *pool, leaders []*tally) {
	const mutantsEach, mutantsOfLead, randomValues = 25, 10, 1500
	if len(leaders) > 0 {
		p.addNeighbours(leaders[0].knobs(), coarseDraws)
	} else if s.space.hasDefault() {
		p.addNeighbours(s.space.Default, fineDraws)
	}
	for _, t := range leaders {
		p.addMutants(t.knobs(), mutantsEach)
	}
	for _, knobs := range s.transfer.leads {
		p.offer(knobs)
		p.addMutants(knobs, mutantsOfLead)
	}
	p.addRandom(1 + randomValues/max(len(s.space.Knobs), 6))
}

func knobsOf(tallies []*tally) [][]float64 {
	settings := make([][]float64, len(tallies))
	for i, t := range tallies {
		settings[i] = t.knobs()
	}
	return settings
}

// bayesianOpen picks the setting that promises the most at the first of some inputs.
// An untried name gets one chance, so it runs at whichever of them tells
// settings apart best.
func bayesianOpen(s *searchState, options ...[]float64) (Step, bool) {
	var a *contextModel
	inputs, names := options[0], s.newNames()
	if slices.ContainsFunc(s.all, (*Trial).valid) &&
		len(groupBy(last(s.all, maxContextTrials), byKnobs))+len(s.pending) >= s.initialTrials()+3 {
		// Fitted weights would write off a knob that did nothing at the few inputs where it was tried.
		s.isotropic.loss.prior = prior{scales: gp.Prior{Median: 0.7, Width: 0.6}}
		a = newContextModel(&s.space, s.all, nil, &s.isotropic)
		if names != nil {
			inputs = least(options, func(inputs []float64) float64 { return -a.contrast(inputs) })
		}
	}

	p := s.untriedAt(inputs)
	step := Step{Action: Run, Inputs: inputs, Role: Search, Reason: firstLookReason}
	if a == nil {
		step.Knobs = s.firstLook(p)
		return step, len(p.settings) > 0
	}

	ratings := a.rate(inputs, exploratory)
	leaders := lowest(indices(len(ratings)), 4, func(i int) float64 { return ratings[i].score() })
	for _, i := range leaders {
		p.offer(a.known[i].knobs)
		p.addNeighbours(a.known[i].knobs, fineDraws)
		p.addMutants(a.known[i].knobs, 60)
	}
	p.addRandom(500)
	if len(p.settings) == 0 {
		return Step{}, false
	}
	step.Reason = "the most promising setting at these inputs"
	if p.narrow(names.usedBy) {
		step.Reason = newNameReason
	} else if (s.finished+len(s.pending))%2 == 1 {
		// Left alone, the model would spend most trials on taking its favourites to new inputs.
		p.narrow(untriedAnywhere(slices.Concat(s.here, s.pending)))
	}

	a.assume(s.pending)
	var target float64
	if len(leaders) > 0 {
		best := ratings[leaders[0]]
		target = a.takeAsKnown(inputs, a.known[leaders[0]].knobs) - math.Log(max(best.Chance, 0.1))
		step.Cutoff = s.cutoff(s.secondsFor(a.scale, best.Loss+4*best.Uncertainty))
	}
	f := a.forecast(inputs, p.settings, func(int) float64 { return typicalLimitNoise })
	if len(leaders) == 0 {
		target = slices.Max(f.mean)
	}
	step.Knobs = p.settings[f.bestAugmentedImprovement(target, a.loss.noise())]
	return step, true
}

// untriedAnywhere gives a test for the settings that none of the trials has.
func untriedAnywhere(trials []*Trial) func(knobs []float64) bool {
	tried := map[key]bool{}
	for _, t := range trials {
		tried[keyOf(t.Knobs)] = true
	}
	return func(knobs []float64) bool { return !tried[keyOf(knobs)] }
}
