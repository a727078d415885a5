package tuner

import (
	"math"
	"math/rand/v2"
	"slices"
)

// propose plans the experiments of exploring calls, which cannot afford a model:
// a batch of new settings, and a tried one that may deserve the trust.
func propose(space Space, history []Trial, finished []*Trial) (proposals [][]float64, challenger []float64) {
	const batch, enough = 6, 8
	recent := last(filter(finished, func(t *Trial) bool { return t.Source == 0 }), 2*batch)
	inputs := recent[len(recent)-1].Inputs
	c := &Campaign{space: space, options: Options{Seed: uint64(len(finished)), Inputs: inputs}}
	s := c.stateOf(history, math.Inf(1))
	e := newEvidence(&space, s.scale, s.here)
	steady := 2*len(filter(recent, func(t *Trial) bool { return c.covers(t.Inputs) })) > len(recent)

	if decided := e.judge(&space, false); steady && len(e.clean) > 0 {
		inUse := decided.best
		if !decided.trusted {
			inUse = e.base
		}
		fastest := least(e.clean, func(t *tally) float64 { return t.losses().Mean + e.risk(t) })
		if fastest != inUse && fastest.all.N < enough {
			challenger = fastest.knobs()
		} else if !decided.trusted && decided.best.all.N < enough {
			challenger = decided.best.knobs()
		}
	} else if slices.ContainsFunc(finished, (*Trial).valid) && !steady {
		a := newContextModel(&space, finished, nil, &c.usual)
		if knobs := a.choose(inputs, exploratory); !slices.Equal(knobs, a.choose(inputs, conservative)) {
			challenger = knobs
		}
	}

	for i := range batch {
		var step Step
		var ok bool
		if steady {
			step, ok = bayesianPinned(s, e)
		} else {
			step, ok = bayesianOpen(s, recent[len(recent)-1-i%len(recent)].Inputs)
		}
		if ok {
			proposals = append(proposals, step.Knobs)
			s.pending = append(s.pending, &Trial{Inputs: step.Inputs, Knobs: step.Knobs})
		}
	}
	return proposals, challenger
}

// experiment gives the setting of an exploring call, or nil if there is none to try.
func (st *stored) experiment(
	space *Space, inputs, trusted []float64, later []*Trial, w *callMonitor, rng *rand.Rand,
) ([]float64, string) {
	const repeatsPerPolicy = 3
	runs := map[key]int{}
	for _, t := range later {
		if t.Outcome != Lost {
			runs[keyOf(t.Knobs)]++
		}
	}
	worthwhile := func(knobs []float64, most int) ([]float64, bool) {
		knobs, ok := space.adapt(inputs, knobs)
		return knobs, ok && runs[keyOf(knobs)] < most && !slices.Equal(knobs, trusted) && w.trouble(knobs) == ""
	}

	var untried [][]float64
	for _, proposal := range st.Proposals {
		if knobs, ok := worthwhile(proposal, 1); ok {
			untried = append(untried, knobs)
		}
	}
	if knobs, ok := worthwhile(st.Challenger, repeatsPerPolicy); ok && (len(untried) == 0 || rng.IntN(2) == 0) {
		return knobs, "exploring: a promising setting again"
	}
	if len(untried) > 0 {
		// Calls that start together share one policy, so they must not all take the first.
		return untried[min(rng.IntN(len(untried)), rng.IntN(len(untried)))], "exploring: a promising new setting"
	}
	if st.Planned && len(st.Proposals) == 0 {
		return nil, ""
	}

	p := (&sampler{space: space, inputs: inputs}).newPool(rng, func(k key) bool { return runs[k] > 0 })
	if space.Settings != nil {
		p.sampler = newSampler(space, inputs)
	}
	p.addNeighbours(trusted, fineDraws)
	p.addMutants(trusted, 20)
	for _, i := range rng.Perm(len(p.settings)) {
		if knobs, ok := worthwhile(p.settings[i], 1); ok {
			return knobs, "exploring: a setting near the trusted one"
		}
	}
	return nil, ""
}
