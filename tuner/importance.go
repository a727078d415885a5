package tuner

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// importance gives each knob's total effect on the modelled loss: how much the
// loss moves when that knob alone takes its value from another trial.
func (s *situation) importance() []float64 {
	const minSettings, pairs = 6, 400
	trials := thin(s.scale, s.here, maxModelled)
	if len(groupBy(trials, byKnobs)) < minSettings {
		return nil
	}
	m := fitModel(&s.space, trials, lossesOf(s.scale, trials), nil, &memory{}, len(trials))
	if !(m.loss.skill() > minSkill) {
		return nil
	}
	rng := rand.New(rand.NewPCG(s.options.Seed, 0))
	distinct := groupBy(trials, byKnobs)
	shares := make([]float64, len(s.space.Knobs))
	for i := range shares {
		var before, after [][]float64
		for range pairs {
			t := distinct[rng.IntN(len(distinct))][0]
			knobs := slices.Clone(t.Knobs)
			knobs[i] = distinct[rng.IntN(len(distinct))][0].Knobs[i]
			if s.space.settle(t.Inputs, knobs) {
				before, after = append(before, m.append(nil, t.Inputs, t.Knobs, 0)), append(after, m.append(nil, t.Inputs, knobs, 0))
			}
		}
		a, _ := m.loss.predict(before)
		b, _ := m.loss.predict(after)
		shares[i] = squaredDistance(a, b) / float64(max(len(a), 1))
	}
	total := floats.Sum(shares)
	if !(total > 0) {
		return nil
	}
	floats.Scale(1/total, shares)
	return shares
}
