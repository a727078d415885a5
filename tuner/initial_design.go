package tuner

import "slices"

const firstLookReason = "a first look around"

// initialTrials is how many settings are tried before the model takes over.
func (s *searchState) initialTrials() int {
	const withTransfer, few, withManyKnobs = 2, 3, 12
	if s.transfer != nil && len(s.transfer.sourceModels) > 0 {
		return withTransfer
	}

	usual := 4
	if s.space.manyKnobs() {
		usual = withManyKnobs
	}
	if n := s.options.Trials; n > 0 {
		return min(max(n/4, few), usual)
	}
	return usual
}

// firstLook fills an empty pool at random, and gives the setting that shares the fewest values
// with the trials so far, which spreads the first trials like a Latin hypercube. It leans
// to powers of two, and to the ends of a list, which show a knob's effect best.
func (s *searchState) firstLook(p *pool) []float64 {
	const draws, endBonus = 150, 0.25
	p.addRandom(draws)
	trials := last(slices.Concat(s.here, s.pending), maxModelled)

	return least(p.settings, func(knobs []float64) float64 {
		leaning := s.space.oddSizes(knobs) - endBonus*s.space.atEnds(knobs)
		return p.sharedValues(knobs, trials) + float64(len(trials)+1)*leaning
	})
}

// sharedValues counts how often an active knob of a setting has about the value that it had in a trial.
func (p *pool) sharedValues(knobs []float64, trials []*Trial) (shared float64) {
	for i, v := range knobs {
		if p.space.Active != nil && !p.space.Active(p.inputs, knobs, i) {
			continue
		}
		d := &p.space.Knobs[i]
		position := d.position(v)
		for _, t := range trials {
			if gap := position - d.position(t.Knobs[i]); gap == 0 || d.Kind != Named && gap*gap < 0.01 {
				shared++
			}
		}
	}
	return shared
}

// atEnds sums, over the ordered lists, how near a setting is to an end: 0 in the middle, and 1 there.
func (s *Space) atEnds(knobs []float64) (sum float64) {
	for i, v := range knobs {
		if d := &s.Knobs[i]; d.Kind == Ordered {
			offset := 2*d.position(v) - 1
			sum += offset * offset
		}
	}
	return sum
}
