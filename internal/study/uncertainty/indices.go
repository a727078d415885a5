package uncertainty

import (
	"fmt"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/propagation"
)

const (
	// indexPoints gives indices to better than 0.01.
	indexPoints = 4096
	// maxExcluded is the probability that constraints and failures may take before
	// the factors no longer count as independent.
	maxExcluded = 0.02
)

// addIndices adds the Sobol indices to r, and a warning for those that would mislead.
func (p *Problem) addIndices(r *propagation.Result, e *emulator, s *population, tooPoor []bool) {
	if excluded := s.barred + r.Failing; excluded > maxExcluded {
		r.Warnings = append(r.Warnings, fmt.Sprintf("there are no Sobol indices: they need independent inputs, "+
			"and constraints or failed runs rule out %.0f%% of the combinations", 100*min(excluded, 1)))
		return
	}

	d := len(p.Factors)
	sequence := newScores(2*d, p.Seed)
	a := make([][]float64, p.affordable(min(indexPoints, p.samples())))
	b := make([][]float64, len(a))
	for i := range a {
		z := sequence.at(i)
		a[i], b[i] = p.pointAt(z[:d]), p.pointAt(z[d:])
	}

	byOutput := make([][]propagation.Index, len(p.Outputs))
	ya, yb := p.split(e.means(a)), p.split(e.means(b))
	for _, factor := range p.Factors {
		for o, mixed := range p.split(e.means(mix(a, b, factor.Places))) {
			index := propagation.Index{Output: p.Outputs[o].Name, Input: factor.Name}
			index.First, index.Total = stats.SobolIndices(ya[o], yb[o], mixed)
			byOutput[o] = append(byOutput[o], index)
		}
	}

	for o, out := range p.Outputs {
		if tooPoor[o] {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the model of %s is too poor for Sobol indices, "+
				"and its other figures are rough; raise --trials", out.Name))
			continue
		}
		r.Sensitivity = append(r.Sensitivity, byOutput[o]...)
	}
}

// mix gives the points of a, with some places taken from those of b.
func mix(a, b [][]float64, places []int) [][]float64 {
	mixed := make([][]float64, len(a))
	for i := range a {
		mixed[i] = slices.Clone(a[i])
		for _, j := range places {
			mixed[i][j] = b[i][j]
		}
	}
	return mixed
}

// split cuts rows of values into the rows of each output.
func (p *Problem) split(rows [][]float64) [][][]float64 {
	parts := make([][][]float64, len(p.Outputs))
	for _, row := range rows {
		for o, out := range p.Outputs {
			parts[o], row = append(parts[o], row[:out.Width]), row[out.Width:]
		}
	}
	return parts
}
