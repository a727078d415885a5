package tuner

import (
	"math"
	"slices"
)

var spreadMul = parf("spread", 1)
var pow2 = parf("pow2", 0.5)

// search picks an untried setting at the pinned inputs, unless none is left.
func (s *situation) search(e *evidence) (Step, bool) {
	inputs := s.options.Inputs
	if s.sampler == nil {
		s.sampler = newSampler(&s.space, inputs)
	}
	if s.transfer == nil || len(s.others) < s.transfer.trials || len(s.others) > s.transfer.trials*5/4 {
		s.transfer = newTransfer(&s.space, inputs, s.others)
	}
	taken := map[key]bool{}
	for _, t := range slices.Concat(s.pending, filter(s.current, func(t *Trial) bool { return t.Outcome == Lost })) {
		taken[keyOf(t.Knobs)] = true
	}
	p := s.sampler.newPool(s.rng, func(k key) bool { return taken[k] || e.byKey[k] != nil })
	step := Step{Action: Run, Inputs: inputs, Role: Search}
	if best := least(e.clean, e.cautious); best != nil {
		step.Cutoff = s.cutoff(best.seconds.mean)
	}
	tried := len(e.tallies) + len(taken)

	for _, knobs := range s.transfer.portfolio {
		if p.offer(knobs); len(p.settings) > 0 {
			step.Knobs, step.Reason = p.settings[0], "a winner on another machine, build or input"
			return step, true
		}
	}
	if tried < s.starts() || len(e.tallies) < 2 {
		if p.addRandom(20); len(p.settings) == 0 {
			return Step{}, false
		}
		step.Knobs, step.Reason = p.mostNovel(last(slices.Concat(s.here, s.pending), maxModelled)), "a first look around"
		return step, true
	}

	leaders := lowest(e.clean, 5, func(t *tally) float64 { return t.all.mean + e.risk(t) })
	step.Reason = "the most promising setting"
	if len(leaders) > 0 && tried >= par("localFrom", 25) && tried%par("mod", 2) >= par("modfrom", 1) {
		p.addNeighbours(leaders[0].knobs())
		step.Reason = "the most promising change of one knob"
	}
	if len(p.settings) == 0 {
		step.Reason = "the most promising setting"
		if s.gather(p, leaders); s.narrowToNewNames(p) {
			step.Reason = newNameReason
		}
	}
	if len(p.settings) == 0 {
		return Step{}, false
	}
	step.Knobs = s.mostPromising(e, p.settings, leaders)
	return step, true
}

// starts is how many settings are tried before the model takes over.
func (s *situation) starts() int {
	if s.transfer != nil && len(s.transfer.guides) > 0 {
		return par("guidedStarts", 3)
	}
	if n := s.options.Trials; n > 0 {
		return min(max(n/3, 3), par("starts", 6))
	}
	return 6
}

// gather fills the pool with settings near the good ones, and from anywhere.
func (s *situation) gather(p *pool, leaders []*tally) {
	for i, t := range leaders {
		if i < 3 {
			p.addNeighbours(t.knobs())
		}
		p.addMutants(t.knobs(), 60)
	}
	if len(leaders) == 0 && s.space.hasDefault() {
		p.addNeighbours(s.space.Default)
	}
	for _, knobs := range s.transfer.leads {
		p.offer(knobs)
		p.addMutants(knobs, 10)
	}
	p.addRandom(par("random", 700))
}

const newNameReason = "the most promising use of an untried option"

// narrowToNewNames keeps, on every second step, only the candidates that use a
// name which has had no fair trial, and reports whether there are any. Names
// share no order, so a model has no grounds to pass one over unseen.
func (s *situation) narrowToNewNames(p *pool) bool {
	trials := last(slices.Concat(s.here, s.pending), maxModelled)
	if len(trials)%2 == 1 {
		return false
	}
	credit := make([][]int, len(s.space.Knobs))
	for i, d := range s.space.Knobs {
		if d.Kind == Named {
			credit[i] = make([]int, d.Count)
			for _, t := range trials {
				// A bad run may be the fault of another knob, so it takes two.
				if credit[i][int(t.Knobs[i])]++; t.Outcome == Valid || t.Outcome == Pending {
					credit[i][int(t.Knobs[i])]++
				}
			}
		}
	}
	novel := slices.DeleteFunc(slices.Clone(p.settings), func(knobs []float64) bool {
		for i, v := range knobs {
			if credit[i] != nil && credit[i][int(v)] < 2 {
				return false
			}
		}
		return true
	})
	if len(novel) > 0 {
		p.settings = novel
	}
	return len(novel) > 0
}

// mostPromising gives the candidate with the highest expected improvement,
// weighted by its chance of being safely valid.
func (s *situation) mostPromising(e *evidence, candidates [][]float64, leaders []*tally) []float64 {
	trials := thin(s.scale, s.here, maxModelled)
	targets := s.targets(trials)
	m := fitModel(&s.space, trials, targets, s.transfer.guides, s.memory, len(s.here))
	m.assume(s.pending)
	f := m.forecast(s.options.Inputs, candidates, e.limitSD)

	// The mark to beat is the model's value, not a run's, which noise flatters.
	mark := math.Inf(1)
	if s.space.objectives() > 1 || s.options.Exact {
		for i, t := range trials {
			if t.valid() {
				mark = min(mark, targets[i])
			}
		}
	} else if len(leaders) > 0 {
		known := m.forecast(s.options.Inputs, knobsOf(leaders), nil)
		for i, t := range leaders {
			if i == 0 || e.chance(t) > 0.9 {
				mark = min(mark, known.mean[i])
			}
		}
	}
	for i := range f.spread {
		f.spread[i] *= spreadMul
	}
	costs := s.costs(m, trials, candidates)
	return candidates[least(indices(len(candidates)), func(i int) float64 {
		if math.IsInf(mark, 1) {
			return -f.chance[i]
		}
		return -expectedGain(f.mean[i], f.spread[i], mark) * f.chance[i] / costs[i]
	})]
}

func knobsOf(tallies []*tally) [][]float64 {
	settings := make([][]float64, len(tallies))
	for i, t := range tallies {
		settings[i] = t.knobs()
	}
	return settings
}

// targets gives the values that the search minimises.
func (s *situation) targets(trials []*Trial) []float64 {
	if s.space.objectives() > 1 {
		return blend(&s.space, trials, s.rng)
	}
	targets := lossesOf(&s.space, s.scale, trials)
	if len(trials) >= par("sharpFrom", 0) {
		sharpen(targets)
	}
	if w := par("rank", 0); w > 0 {
		sorted := slices.Sorted(slices.Values(targets))
		for i, v := range targets {
			lo, _ := slices.BinarySearch(sorted, v)
			hi, _ := slices.BinarySearch(sorted, math.Nextafter(v, 1e300))
			u := float64(lo+hi) / 2 / float64(len(sorted))
			if w == 1 {
				targets[i] = math.Erfinv(2*u - 1)
			} else {
				targets[i] = math.Log(u + 0.05)
			}
		}
	}
	return targets
}

// sharpen turns log time into speed, in place. Differences among slow settings
// then shrink, and the model spends itself on those among the fast.
func sharpen(losses []float64) {
	best := slices.Min(losses)
	w := parf("w", 1)
	if k := parf("adapt", 0); k > 0 {
		w = k / max(median(losses)-best, 1e-9)
	}
	for i, v := range losses {
		losses[i] = -math.Exp((best - v) * w)
	}
}

// costs gives the divisor of each candidate's promise. Under a time budget it is
// the root of the expected wall time: cheap trials are favoured, but not so far
// that the search never leaves them.
func (s *situation) costs(m *model, trials []*Trial, candidates [][]float64) []float64 {
	costs := make([]float64, len(candidates))
	trials = filter(trials, func(t *Trial) bool { return t.Seconds > 0 && t.Outcome != Failed })
	if !math.IsInf(s.timeLeft, 1) && len(trials) > 1 {
		seconds := make([]float64, len(trials))
		for i, t := range trials {
			seconds[i] = math.Log(t.Seconds)
		}
		costs, _ = s.memory.cost.fit(m.trials(trials), seconds, nil, len(s.here)).predict(m.settings(s.options.Inputs, candidates))
	}
	for i, v := range costs {
		costs[i] = math.Exp(v / 2)
	}
	return costs
}
