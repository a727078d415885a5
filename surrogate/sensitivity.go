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

const (
	// sensitivityPoints gives indices to about 0.01.
	sensitivityPoints = 1024
	// An output has no indices if the model's error makes up more than maxUnexplained of its variance.
	maxUnexplained = 0.2
	// None has any unless there are runsPerInput for each input, across minSpanned of its range.
	runsPerInput = 4
	minSpanned   = 0.6
)

// Sensitivities estimates the model's Sobol indices for each output and each
// input that varies in the space. Inputs are taken to be independent and even
// over their ranges, so the space's constraints play no part. An output is
// left out if the model knows too little of it.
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
	if !s.variesEnough(sp) {
		return nil, nil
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

	for o, doubt := range s.doubts(sp) {
		if doubt > maxUnexplained*variance[o] && variance[o] > 0 {
			byOutput[o] = nil
		}
	}
	return slices.Concat(byOutput...), nil
}

// variesEnough reports whether the valid runs are enough, and vary
// each input enough, to show what it does in the space.
func (s *Surrogate) variesEnough(sp *Space) bool {
	const points = 64
	p, axes := s.state.Problem, s.state.Support.Axes
	inside := make([]float64, len(axes))
	for i := range points {
		for j, v := range p.warp(sp.point(i, 0)) {
			if sp.dimension[j] < 0 || axes[j].Min <= v && v <= axes[j].Max {
				inside[j]++
			}
		}
	}
	return s.state.Runs >= runsPerInput*sp.free && !slices.ContainsFunc(inside, func(n float64) bool {
		return n < minSpanned*points
	})
}

// doubts gives the variance of the model's error over the space for each output, summed over its values.
// The model's spread is calibrated on held-out runs. It takes what it cannot follow for
// noise, so only noise that repeats have measured is taken off.
func (s *Surrogate) doubts(sp *Space) []float64 {
	const points = 128
	p, measured := s.state.Problem, s.NoiseMeasured()
	doubts := make([]float64, len(p.Outputs))
	for i := range points {
		pr := s.model.Predict(p.warp(sp.point(i, 0)))
		means, noises := p.split(pr.Mean), p.split(pr.Noise)
		for o, spreads := range p.split(pr.Spread) {
			out := p.Outputs[o]
			for k, spread := range spreads {
				noise := 0.0
				if measured {
					noise = min(noises[o][k], s.state.Outputs[o].Noise/out.Tolerance*out.allowed(means[o][k]))
				}
				doubts[o] += (spread*spread - noise*noise) / points
			}
		}
	}
	return doubts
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
