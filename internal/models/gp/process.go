package gp

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/vec"
)

// ErrSingular means that the covariance matrix could not be factorised.
var ErrSingular = errors.New("the covariance matrix is singular")

// Process is a Gaussian process conditioned on rows. Only Add changes it.
type Process struct {
	Mean
	Kernel   Kernel
	x        [][]float64
	factor   matrix
	whitened []float64 // U⁻ᵀy
}

// Condition returns the process with kernel k given y at x. It keeps k and x.
func Condition(k Kernel, x [][]float64, y []float64) (*Process, error) {
	return conditionIn(newMatrix(len(x), len(x)), k, x, y)
}

func conditionIn(factor matrix, k Kernel, x [][]float64, y []float64) (*Process, error) {
	p := &Process{Mean: *NewMean(k, x, nil), Kernel: k, x: x, factor: factor, whitened: slices.Clone(y)}
	columns := p.columns()
	covariances(factor, p.terms, columns, columns, true)
	variance := k.variance()
	for i, row := range x {
		factor.Row(i)[i] = variance + k.Noise(row)
	}
	if !factorize(factor) {
		return nil, ErrSingular
	}
	solveLowerVec(factor, p.whitened)
	p.solveWeights()
	return p, nil
}

func (p *Process) solveWeights() {
	p.Weights = slices.Clone(p.whitened)
	solveUpperVec(p.factor, p.Weights)
}

// WeightsFor gives the weights of the mean through other targets at the same rows, in O(n²).
func (p *Process) WeightsFor(y []float64) []float64 {
	weights := slices.Clone(y)
	solveLowerVec(p.factor, weights)
	solveUpperVec(p.factor, weights)
	return weights
}

// Add conditions on one more row in O(n²).
func (p *Process) Add(x []float64, y float64) error {
	n := len(p.x)
	side := p.crossCovariance(x)
	solveLowerVec(p.factor, side)
	pivot := p.Kernel.variance() + p.Kernel.Noise(x) - floats.Dot(side, side)
	if !(pivot > 0) {
		return ErrSingular
	}
	if n >= p.factor.Stride || (n+1)*p.factor.Stride > len(p.factor.Data) {
		roomy := newMatrix(n+16, n+16)
		for i := range n {
			copy(roomy.Row(i), p.factor.Row(i))
		}
		p.factor = roomy
	}
	p.factor = p.factor.View(0, 0, n+1, n+1)
	for i, v := range side {
		p.factor.Row(i)[n] = v
	}
	p.factor.Row(n)[n] = math.Sqrt(pivot)
	p.whitened = append(p.whitened, (y-floats.Dot(side, p.whitened))/math.Sqrt(pivot))
	p.x = append(slices.Clip(p.x), x)
	p.Mean = *NewMean(p.Kernel, p.x, nil)
	p.solveWeights()
	return nil
}

// Predict returns the mean and the variance of the latent function at x.
func (p *Process) Predict(x []float64) (mean, variance float64) {
	k := p.crossCovariance(x)
	mean = floats.Dot(k, p.Weights)
	solveLowerVec(p.factor, k)
	return mean, max(p.Kernel.variance()-floats.Dot(k, k), 0)
}

// PredictAll is Predict for many rows, several times faster for each.
func (p *Process) PredictAll(x [][]float64, mean, variance []float64) {
	const batch = 128
	n, prior := len(p.x), p.Kernel.variance()
	block := newMatrix(n, min(batch, len(x)))
	for first := 0; first < len(x); first += batch {
		rows := x[first:min(first+batch, len(x))]
		k := block.View(0, 0, n, len(rows))
		covariances(k, p.terms, p.columns(), p.place(rows), false)
		solveLower(p.factor, k)
		m, v := mean[first:][:len(rows)], variance[first:][:len(rows)]
		clear(m)
		clear(v)
		for i := range n {
			row := k.Row(i)
			vec.Axpy(m, p.whitened[i], row)
			vec.MulAddEach(v, row, row)
		}
		for j := range v {
			v[j] = max(prior-v[j], 0)
		}
	}
}

// NegLogPosterior is the negative log of the marginal likelihood times the prior, up to a constant.
func (p *Process) NegLogPosterior() float64 {
	sum := floats.Dot(p.whitened, p.whitened) / 2
	for i := range p.x {
		sum += math.Log(p.factor.Row(i)[i])
	}
	for _, h := range p.Kernel.Params() {
		z := (h.Value - h.Mean) / h.SD
		sum += z * z / 2
	}
	return sum
}

// HoldOut predicts each group of rows from all the others. It returns each
// row's target minus that prediction, and the latent variance there.
// Every row is in one group; nil makes each row its own.
func (p *Process) HoldOut(groups [][]int) (residual, variance []float64) {
	n := len(p.x)
	w := newMatrix(n, n)
	invertFactor(w, p.factor)
	diagonal := make([]float64, n)
	for i := range n {
		vec.MulAddEach(diagonal[:i+1], w.Row(i), w.Row(i))
	}
	residual, variance = make([]float64, n), make([]float64, n)
	for i, d := range diagonal {
		residual[i], variance[i] = p.Weights[i]/d, 1/d
	}
	for _, group := range groups {
		if len(group) > 1 {
			p.holdOutGroup(w, group, residual, variance)
		}
	}
	for i, row := range p.x {
		variance[i] = max(variance[i]-p.Kernel.Noise(row), 0)
	}
	return residual, variance
}

// holdOutGroup uses that the group's block of K⁻¹ is the inverse of its
// covariance given the other rows.
func (p *Process) holdOutGroup(w matrix, group []int, residual, variance []float64) {
	size := len(group)
	picked, block := newMatrix(w.Rows, size), newMatrix(size, size)
	r := make([]float64, size)
	for g, i := range group {
		r[g] = p.Weights[i]
		for row := i; row < w.Rows; row++ {
			picked.Row(row)[g] = w.Row(row)[i]
		}
	}
	addGram(block, 1, picked)
	for g := range size {
		block.Row(g)[g] *= 1 + jitter
	}
	if !factorize(block) {
		for _, i := range group {
			residual[i], variance[i] = math.Sqrt(p.Kernel.variance()), p.Kernel.variance()
		}
		return
	}
	solveLowerVec(block, r)
	solveUpperVec(block, r)
	inverse := picked.View(0, 0, size, size)
	invertFactor(inverse, block)
	v := make([]float64, size)
	for g := range size {
		vec.MulAddEach(v, inverse.Row(g), inverse.Row(g))
	}
	for g, i := range group {
		residual[i], variance[i] = r[g], v[g]
	}
}
