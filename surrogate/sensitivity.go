package surrogate

import (
	"errors"
	"slices"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/stats"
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
	// No output has indices unless there are runsPerInput for each input, across minSpanned of its range.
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

	a := s.meansOver(func(i int) []float64 { return sp.point(i, 0) })
	b := s.meansOver(func(i int) []float64 { return sp.point(i, sp.free) })
	byOutput := make([][]Sensitivity, len(p.Outputs))
	for j, d := range sp.dimension {
		if d < 0 {
			continue
		}

		mixed := s.meansOver(func(i int) []float64 {
			x := sp.point(i, 0)
			x[j] = sp.columns[j].fromUnit(sp.sequence.at(i, sp.free+d))
			return x
		})
		for o, out := range p.Outputs {
			index := Sensitivity{Output: out.Name, Input: sp.columns[j].Name}
			index.First, index.Total = stats.SobolIndices(a[o], b[o], mixed[o])
			byOutput[o] = append(byOutput[o], index)
		}
	}

	for o, doubt := range s.doubts(sp) {
		if stats.TooPoorForSobol(doubt, summedVariance(a[o])) {
			byOutput[o] = nil
		}
	}
	return slices.Concat(byOutput...), nil
}

// meansOver gives, for each output, a row of the model's means for each of sensitivityPoints points.
func (s *Surrogate) meansOver(point func(i int) []float64) [][][]float64 {
	p := s.state.Problem
	rows := make([][][]float64, len(p.Outputs))
	for i := range sensitivityPoints {
		for o, values := range p.split(s.model.Mean(p.warp(point(i)))) {
			rows[o] = append(rows[o], values)
		}
	}
	return rows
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

// summedVariance adds up the variances of the rows' columns.
func summedVariance(rows [][]float64) (variance float64) {
	for k := range rows[0] {
		m := stats.MomentsOf(network.Column(rows, k))
		variance += m.Squares / m.N
	}
	return variance
}
