package main

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// correction is what one observed population said against the prediction, in standard deviations.
type correction struct {
	size float64
	// response is the size to expect, for each of terms, if the true system
	// had that term with a coefficient of 1 and the model lacked it.
	response []float64
}

// filter is an extended Kalman filter over the state and the model's coefficients.
type filter struct {
	model model
	mean  *mat.VecDense // the state, then a coefficient for each of terms
	cov   *mat.Dense
	// lag has a column for each of terms: how far mean would be behind the
	// truth if that term were missing. The corrections so far have hidden the rest.
	lag         *mat.Dense
	corrections []correction
}

func newFilter(m model) *filter {
	const prior = 0.3 // doubt about a coefficient
	n := 2 + len(terms)
	f := &filter{
		model: maps.Clone(m), mean: mat.NewVecDense(n, append([]float64{0, 0}, m.coefficients()...)),
		cov: mat.NewDense(n, n, nil), lag: mat.NewDense(n, len(terms), nil),
	}
	for k, t := range terms {
		if _, has := m[t]; has {
			f.cov.Set(2+k, 2+k, prior*prior)
		}
		f.lag.Set(2+k, k, 1)
	}
	return f
}

func (f *filter) state() state { return state{f.mean.AtVec(0), f.mean.AtVec(1)} }

// follow takes in a series. What was learned about the coefficients carries over to the next.
func (f *filter) follow(series []state) {
	zeros := make([]float64, f.mean.Len())
	for i, v := range series[0] {
		f.mean.SetVec(i, v)
		f.cov.SetRow(i, zeros)
		f.cov.SetCol(i, zeros)
		f.cov.Set(i, i, noise*noise)
		f.lag.SetRow(i, zeros[2:])
	}
	for _, seen := range series[1:] {
		f.predict()
		f.correct(0, seen[0])
		f.correct(1, seen[1])
	}
	for k, t := range terms {
		if _, has := f.model[t]; has {
			f.model[t] = f.mean.AtVec(2 + k)
		}
	}
}

// predict steps the model, and carries the doubts along by finite differences.
func (f *filter) predict() {
	const nudge, wander = 1e-6, 0.005 // wander allows for what no term describes
	x := f.mean.RawVector().Data
	next := advance(state(x), x[2:])
	jacobian := mat.NewDense(len(x), len(x), nil)
	for k, v := range x {
		x[k] += nudge
		moved := advance(state(x), x[2:])
		x[k] = v
		jacobian.Set(k, k, 1)
		jacobian.Set(0, k, (moved[0]-next[0])/nudge)
		jacobian.Set(1, k, (moved[1]-next[1])/nudge)
	}
	copy(x, next[:])
	f.lag.Mul(jacobian, f.lag)
	f.cov.Mul(jacobian, f.cov)
	f.cov.Mul(f.cov, jacobian.T())
	for i := range next {
		f.cov.Set(i, i, f.cov.At(i, i)+wander*wander)
	}
}

// correct moves the state and the coefficients towards an observation of one species.
func (f *filter) correct(i int, seen float64) {
	variance := f.cov.At(i, i) + noise*noise
	pull, surprise := mat.VecDenseCopyOf(f.cov.ColView(i)), seen-f.mean.AtVec(i)
	response := mat.NewVecDense(len(terms), slices.Clone(f.lag.RawRowView(i)))
	f.mean.AddScaledVec(f.mean, surprise/variance, pull)
	f.cov.RankOne(f.cov, -1/variance, pull, pull)
	f.lag.RankOne(f.lag, -1/variance, pull, response)

	sd := math.Sqrt(variance)
	response.ScaleVec(1/sd, response)
	f.corrections = append(f.corrections, correction{surprise / sd, response.RawVector().Data})
}
