package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// acquisition scores the settings of a pool by what a trial of each promises.
type acquisition struct {
	*pool
	promise func(settings [][]float64) []float64 // higher is better
	scores  []float64                            // of the pool's first settings
}

// best gives the places of the n most promising settings, best first.
func (a *acquisition) best(n int) []int {
	if len(a.scores) < len(a.settings) {
		a.scores = append(a.scores, a.promise(a.settings[len(a.scores):])...)
	}
	return lowest(indices(len(a.scores)), n, func(i int) float64 { return -a.scores[i] })
}

// climb adds settings of ever higher promise, starting from the best so far.
// With many knobs, a pool that is only drawn comes nowhere near the highest.
func (a *acquisition) climb() {
	const rounds = 4
	for range rounds {
		from := a.best(1)[0]
		a.addNeighbours(a.settings[from], coarseDraws)
		if a.best(1)[0] == from {
			return
		}
		a.combineChanges(from)
	}
}

// combineChanges adds the settings that make the best two, three, four and so on
// of the changes that raise a setting's promise.
func (a *acquisition) combineChanges(from int) {
	start, combined := a.settings[from], slices.Clone(a.settings[from])
	better := slices.DeleteFunc(indices(len(a.scores)), func(i int) bool { return !(a.scores[i] > a.scores[from]) })
	for _, i := range lowest(better, len(better), func(i int) float64 { return -a.scores[i] }) {
		for knob, v := range a.settings[i] {
			if v != start[knob] && combined[knob] == start[knob] {
				combined[knob] = v
				a.offer(combined)
			}
		}
	}
}

// promise gives a function that scores settings by their expected improvement, weighted by
// their chance of being safely valid, by what is believed of them beforehand, and by their cost.
func (s *searchState) promise(m *searchModel, e *evidence, leaders []*tally) func([][]float64) []float64 {
	// The doubt about odd sizes fades as the campaign's own trials accrue.
	const oddDoubt = 20
	doubt := oddDoubt / float64(len(m.trials))
	target, costs := s.toBeat(m, e, leaders), s.costs(m)

	return func(settings [][]float64) []float64 {
		f := m.forecast(s.options.Inputs, settings, e.limitSD)
		if math.IsInf(target, 1) {
			return f.chance
		}
		scores := s.transfer.priorWeights(settings, s.finished)
		for i, cost := range costs(settings) {
			belief := math.Exp(-doubt * s.space.oddSizes(settings[i]))
			scores[i] *= expectedImprovement(f.mean[i], m.inflation*f.spread[i], target) * f.chance[i] * belief / cost
		}
		return scores
	}
}

// toBeat gives the target of the best setting so far, or +Inf if none is valid.
// Where there may be noise it is the model's value, and not a run's, which noise flatters.
func (s *searchState) toBeat(m *searchModel, e *evidence, leaders []*tally) float64 {
	target := math.Inf(1)
	if s.space.objectives() > 1 || s.options.Exact {
		for i, t := range m.trials {
			if t.valid() && m.targets[i] < target {
				target = m.targets[i]
			}
		}
		return target
	}

	known := m.forecast(s.options.Inputs, knobsOf(leaders), nil)
	for i, t := range leaders {
		if i == 0 || e.chance(t) > 0.9 {
			target = min(target, known.mean[i])
		}
	}
	return target
}

// costs gives a function for the divisor of each setting's promise. Under a time budget it
// is the root of the expected wall time: cheap trials are favoured, but not so far that
// the search never leaves them.
func (s *searchState) costs(m *searchModel) func([][]float64) []float64 {
	trials := filter(m.trials, func(t *Trial) bool { return t.Seconds > 0 && t.Outcome != Failed })
	if math.IsInf(s.timeLeft, 1) || len(trials) < 2 {
		return func(settings [][]float64) []float64 { return slices.Repeat([]float64{1}, len(settings)) }
	}

	seconds := make([]float64, len(trials))
	for i, t := range trials {
		seconds[i] = math.Log(t.Seconds)
	}
	cost := s.usual.cost.fit(m.encoder.trials(trials), seconds, nil, s.finished)
	return func(settings [][]float64) []float64 {
		costs, _ := cost.predict(m.settings(s.options.Inputs, settings))
		for i, v := range costs {
			costs[i] = math.Exp(v / 2)
		}
		return costs
	}
}

// bestAugmentedImprovement gives the place of the setting with the highest expected improvement on the
// target. A gain counts only as far as one noisy run would narrow the uncertainty about it
// (the augmented expected improvement of Huang and others, 2006).
func (f forecast) bestAugmentedImprovement(target, noise float64) int {
	// A setting meets only a few of the inputs, so the search is more exploratory than at fixed ones.
	const openInflation = 2
	return least(indices(len(f.mean)), func(i int) float64 {
		narrowing := 1 - noise/max(math.Hypot(noise, f.spread[i]), 1e-12)
		return -expectedImprovement(f.mean[i], openInflation*f.spread[i], target) * narrowing * f.chance[i]
	})
}

// expectedImprovement is the mean amount by which a normal value falls below best.
func expectedImprovement(mean, spread, best float64) float64 {
	spread = max(spread, 1e-12)
	z := (best - mean) / spread
	return spread * max(z*stats.NormalCDF(z)+stats.NormalPDF(z), 1e-200)
}
