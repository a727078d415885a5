package models

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// spansDecades reports whether the values differ so much in size that plain
// errors would let the largest of them decide alone.
func (s *search) spansDecades(w warp) bool {
	least, most := math.Inf(1), 0.0
	for _, v := range s.values {
		least, most = min(least, w.stretch(v)), max(most, w.stretch(v))
	}
	return most > 300*least
}

// stackWeights returns the weights, none negative and summing to one, that minimise
// the cross-validated error on the given rows, and that error. Shrinkage is the
// share of each error taken to be its candidate's own in future, which spreads
// the weight among close candidates.
func (s *search) stackWeights(candidates []candidate, rows []int, shrinkage float64) (weights []float64, loss float64) {
	residuals := s.residuals(candidates, rows)
	winsorize(residuals)

	gram := make([][]float64, len(candidates))
	for a := range residuals {
		for b := range residuals {
			gram[a] = append(gram[a], floats.Dot(residuals[a], residuals[b]))
		}
		gram[a][a] *= 1 + shrinkage
	}
	return minimizeOnSimplex(gram)
}

// residuals returns each candidate's cross-validated errors on some rows, scaled to about unit size.
func (s *search) residuals(candidates []candidate, rows []int) [][]float64 {
	w := s.reference.warp
	relative := s.negligible == 0 && s.spansDecades(w)
	residuals := make([][]float64, len(candidates))
	for c := range candidates {
		for _, i := range rows {
			unit := w.scale * math.Abs(w.unit)
			if relative {
				unit = w.stretch(s.values[i])
			}
			residual := (candidates[c].heldOut[s.group[i]] - s.values[i]) / unit
			residuals[c] = append(residuals[c], min(max(residual, -1e50), 1e50))
		}
	}
	return residuals
}

// minimizeOnSimplex lowers wᵀ·gram·w greedily, from the best single candidate. Weights
// move in twentieths, which leaves out members that would barely help.
func minimizeOnSimplex(gram [][]float64) (weights []float64, loss float64) {
	const parts = 20
	best := 0
	for a := range gram {
		if gram[a][a] < gram[best][best] {
			best = a
		}
	}
	shares := make([]float64, len(gram))
	shares[best], loss = parts, gram[best][best]

	for {
		from, to, gain := 0, 0, 1e-3*loss
		for a := range shares {
			for b := range shares {
				change := 2*(floats.Dot(gram[b], shares)-floats.Dot(gram[a], shares)) + gram[a][a] + gram[b][b] - 2*gram[a][b]
				change /= parts * parts
				if shares[a] > 0 && -change > gain {
					from, to, gain = a, b, -change
				}
			}
		}
		if from == to || gain >= loss {
			floats.Scale(1.0/parts, shares)
			return shares, loss
		}
		shares[from]--
		shares[to]++
		loss -= gain
	}
}

// winsorize shrinks the residuals on rows that every candidate misses by far, so that
// one freak run does not choose the model.
func winsorize(residuals [][]float64) {
	least := make([]float64, len(residuals[0]))
	for i := range least {
		least[i] = math.Inf(1)
		for _, m := range residuals {
			least[i] = min(least[i], math.Abs(m[i]))
		}
	}
	limit := 3 * slices.Sorted(slices.Values(least))[len(least)*19/20]
	for i, v := range least {
		if v > limit && limit > 0 {
			for _, m := range residuals {
				m[i] *= limit / v
			}
		}
	}
}

// choice is the outcome of a search.
type choice struct {
	stack                   stack
	reference               kernelFit
	values                  []float64 // for each row
	norm                    float64   // of the values
	heldOut, memberVariance []float64 // for each group
}

func (s *search) choose() choice {
	// More members are safer, but make a model slower to refit and to ask.
	shrinkage := 0.0
	if s.effort == Thorough {
		shrinkage = 0.4
	}
	weights, _ := s.stackWeights(s.candidates, indices(len(s.x)), shrinkage)
	var chosen []candidate
	for i, c := range s.candidates {
		c.weight = weights[i]
		if c.weight > 0 {
			chosen = append(chosen, c)
		}
	}
	slices.SortStableFunc(chosen, func(a, b candidate) int { return cmp.Compare(b.weight, a.weight) })
	result := choice{
		reference:      s.reference,
		values:         s.values,
		norm:           floats.Norm(s.values, 2),
		heldOut:        make([]float64, s.groups),
		memberVariance: make([]float64, s.groups),
	}
	for _, c := range chosen {
		result.stack = append(result.stack, c.member)
	}
	values := make([]float64, len(chosen))
	for g := range s.groups {
		for i, c := range chosen {
			values[i] = c.cautious[g]
		}
		result.heldOut[g], result.memberVariance[g] = result.stack.combine(values)
	}
	return result
}

// rmse returns the root mean square of the cross-validated errors.
func (c choice) rmse(s *sample) float64 {
	return floats.Distance(c.values, pick(c.heldOut, s.group), 2) / math.Sqrt(float64(len(c.values)))
}
