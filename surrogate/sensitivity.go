package surrogate

import (
	"errors"
	"slices"
)

// Sensitivity holds the Sobol indices of one output to one input: the share of
// the output's variance that the input causes by itself (First), and together
// with others (Total). For a field, the variances of its values are summed.
type Sensitivity struct {
	Output, Input string
	First, Total  float64
}

// sensitivityPoints gives indices to about 0.01.
const sensitivityPoints = 1024

// Sensitivities estimates the model's Sobol indices for each output and each
// input that varies in the space. Inputs are taken to be independent and even
// over their ranges, so the space's constraints play no part.
//
// It uses the estimators of Saltelli (2010) and Jansen (1999), at a cost of
// about a thousand predictions for each input.
func (s *Surrogate) Sensitivities(sp *Space) ([]Sensitivity, error) {
	if s == nil || s.model == nil {
		return nil, errors.New("there is no model yet; run a sweep first")
	}
	p := s.state.Problem
	if !p.isPoint(sp.point(0, 0)) {
		return nil, errors.New("the space does not have the surrogate's inputs")
	}
	at := func(x []float64) [][]float64 { return p.split(s.model.Mean(p.warp(x))) }
	// Centring on the mean keeps a large offset out of the first-order sums.
	ya, yb := make([][][]float64, sensitivityPoints), make([][][]float64, sensitivityPoints)
	for i := range ya {
		ya[i], yb[i] = at(sp.point(i, 0)), at(sp.point(i, sp.free))
	}
	centre, variance := moments(slices.Concat(ya, yb))

	byOutput := make([][]Sensitivity, len(p.Outputs))
	for j, d := range sp.dimension {
		if d < 0 {
			continue
		}
		first, total := make([]float64, len(p.Outputs)), make([]float64, len(p.Outputs))
		for i := range ya {
			x := sp.point(i, 0)
			x[j] = sp.columns[j].fromUnit(sp.sequence.at(i, sp.free+d))
			for o, values := range at(x) {
				for k, v := range values {
					step := v - ya[i][o][k]
					first[o] += (yb[i][o][k] - centre[o][k]) * step / sensitivityPoints
					total[o] += step * step / 2 / sensitivityPoints
				}
			}
		}
		for o, out := range p.Outputs {
			index := Sensitivity{Output: out.Name, Input: sp.columns[j].Name}
			if variance[o] > 0 {
				index.Total = min(total[o]/variance[o], 1)
				index.First = min(max(first[o]/variance[o], 0), index.Total)
			}
			byOutput[o] = append(byOutput[o], index)
		}
	}
	return slices.Concat(byOutput...), nil
}

// moments gives the mean of each value of each output, and each output's
// variance summed over its values.
func moments(results [][][]float64) (means [][]float64, variances []float64) {
	for o := range results[0] {
		mean, squares := make([]float64, len(results[0][o])), 0.0
		for i, y := range results {
			for k, v := range y[o] {
				step := v - mean[k]
				mean[k] += step / float64(i+1)
				squares += step * (v - mean[k])
			}
		}
		means, variances = append(means, mean), append(variances, squares/float64(len(results)))
	}
	return means, variances
}
