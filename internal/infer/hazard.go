package infer

import (
	"math"
	"slices"
)

// hazards says where runs go wrong. Measurements exist, so inputs at which the
// simulator gives none cannot explain them.
type hazards struct{ valid, failed [][]float64 }

// newHazards takes a failure amid valid runs for a mishap, until another joins it.
func newHazards(valid, failed [][]float64) hazards {
	const neighbours = 3
	h := hazards{valid: valid}
	for i, f := range failed {
		gap := math.Inf(1)
		for j, other := range failed {
			if j != i {
				gap = min(gap, squaredDistance(f, other))
			}
		}
		nearer := slices.DeleteFunc(slices.Clone(valid), func(v []float64) bool { return squaredDistance(f, v) > gap })
		if len(nearer) < neighbours {
			h.failed = append(h.failed, f)
		}
	}
	return h
}

// chance estimates the probability of a valid run, by a vote weighted by inverse distance.
func (h hazards) chance(features []float64) float64 {
	if len(h.failed) == 0 {
		return 1
	}
	votes := func(runs [][]float64) (sum float64) {
		for _, r := range runs {
			sum += 1 / square(square(squaredDistance(features, r)+1e-12))
		}
		return sum
	}
	valid := votes(h.valid)
	return valid / (valid + votes(h.failed))
}

// logWeight is the log of the factor on the prior. It gives the doubtful zone
// between valid and failed runs the benefit of the doubt, so that runs explore it.
func (h hazards) logWeight(features [][]float64) float64 {
	const doubtful, hopeless = 0.3, 0.03
	chance := doubtful
	for _, f := range features {
		chance = min(chance, h.chance(f))
	}
	if chance < hopeless {
		return math.Inf(-1)
	}
	return 2 * math.Log(chance/doubtful)
}
