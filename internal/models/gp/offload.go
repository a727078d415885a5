package gp

import (
	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/offload"
)

// Offload describes the covariances with the rows, for points of so many columns.
func (m *Mean) Offload(columns int) offload.Kernel {
	axes := 0
	for _, g := range m.terms {
		axes += len(g.axes)
	}
	k := offload.Kernel{Projection: offload.NewRows(axes, columns), Centres: offload.NewRows(len(m.Weights), axes)}

	next := 0
	for _, g := range m.terms {
		term := offload.Term{Axes: int64(len(g.axes)), Polynomial: g.decay.Value}
		if g.decay.Root {
			term.Root = 1
		}
		k.Terms = append(k.Terms, term)

		for a, axis := range g.axes {
			projection := k.Projection.Row(next)
			projection[axis.Column] = g.rates[a]
			for _, mix := range axis.Mixes {
				projection[mix.Column] += g.rates[a] * mix.Weight.Value
			}
			for i, coordinate := range g.columns.Row(a) {
				k.Centres.Row(i)[next] = coordinate
			}
			next++
		}
	}
	return k
}

// MeanPart describes At, for points of so many columns.
func (m *Mean) MeanPart(columns int) offload.Part {
	k, variance := m.Offload(columns), 0.0
	for _, t := range k.Terms {
		variance += t.Polynomial[0]
	}
	return offload.Part{
		Mean: &offload.Mean{Kernel: k, Weights: m.Weights},
		At:   m.At,
		// The weights of a smooth process are large, and cancel.
		Tolerance: 1e-9 + 1e-13*variance*floats.Norm(m.Weights, 1),
		Work:      sweepWork(k),
	}
}

// VariancePart describes the variance that Predict gives, for points of so many columns.
func (p *Process) VariancePart(columns int) offload.Part {
	k, n, prior := p.Offload(columns), len(p.x), p.Kernel.variance()
	factor := offload.NewRows(n, n)
	for i := range n {
		copy(factor.Row(i)[i:], p.factor.Row(i)[i:])
	}
	return offload.Part{
		Variance: &offload.Variance{Kernel: k, Factor: factor, Prior: prior},
		At: func(point []float64) float64 {
			_, variance := p.Predict(point)
			return variance
		},
		Tolerance: 1e-9 * prior,
		// Solving for one point is limited by memory, to a quarter of the rate of a matrix product.
		Work: sweepWork(k) + 4*float64(n*n),
	}
}

// sweepWork is the cost of one point's covariances.
func sweepWork(k offload.Kernel) float64 {
	const perAxis, perDecay = 8, 100
	return float64(k.Centres.Len() * (perAxis*k.Centres.Width + perDecay*len(k.Terms)))
}
