package tuner

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/surtune/surtune/models/gp"
)

// fitter remembers the hyperparameters of one regression between steps, since
// fitting them costs far more than using them.
type fitter struct {
	hyper *gp.Hyper
	at    int // how many trials the history had at the last fit
}

// regression is a Gaussian process around an optional linear trend. The trend
// carries effects such as "twice the size, four times the time" into regions
// without data, where a bare process would fall back to the overall mean.
type regression struct {
	process *gp.Process // nil if the data are all alike, or too few
	trend   []float64   // a slope per feature; may be nil
	trended []float64   // the trend at each fitted row
	level   float64
}

// fit regresses y on x, which were picked from a history of the given length.
func (f *fitter) fit(x [][]float64, y []float64, trend []float64, history int) *regression {
	r := &regression{trend: trend}
	rest := make([]float64, len(y))
	for i := range y {
		r.trended = append(r.trended, r.trendAt(x[i]))
		rest[i] = y[i] - r.trended[i]
	}
	m := momentsOf(rest)
	r.level = m.mean
	if len(y) < 2 || len(x[0]) == 0 || m.squares == 0 {
		return r
	}
	if f.hyper != nil && len(f.hyper.Scales) != len(x[0]) {
		f.hyper = nil
	}
	var err error
	if f.hyper != nil && history >= f.at && float64(history) < 1.12*float64(f.at) {
		r.process, err = gp.Condition(x, rest, *f.hyper)
	} else if r.process, err = gp.Fit(x, rest, fitOptions(f.hyper)); err == nil {
		hyper := r.process.Hyper()
		f.hyper, f.at = &hyper, history
	}
	if err != nil {
		// With no process, the search goes on at random.
		r.process, f.hyper = nil, nil
	}
	return r
}

func fitOptions(start *gp.Hyper) gp.Options {
	o := gp.Options{Start: start}
	if start != nil {
		o.Steps = 4
	}
	return o
}

// trendAt sums the trend over x, which may be only the leading features.
func (r *regression) trendAt(x []float64) float64 {
	if r.trend == nil {
		return 0
	}
	return floats.Dot(r.trend[:len(x)], x)
}

// heldOut predicts each of the fitted targets from the others.
func (r *regression) heldOut() []float64 {
	mean, _ := r.process.LeaveOneOut()
	floats.Add(mean, r.trended)
	return mean
}

// predict gives the mean and the spread of the noise-free value at each row.
func (r *regression) predict(x [][]float64) (mean, spread []float64) {
	mean, spread = make([]float64, len(x)), make([]float64, len(x))
	if r.process != nil {
		r.process.PredictAll(x, mean, spread)
	}
	for i := range x {
		if r.process == nil {
			mean[i], spread[i] = r.level, 1e-9
		}
		mean[i] += r.trendAt(x[i])
	}
	return mean, spread
}

func (r *regression) noise() float64 {
	if r.process == nil {
		return 0
	}
	return r.process.NoiseSD()
}

// assume adds a running trial at its expected value, which keeps the search
// from crowding around it.
func (r *regression) assume(x []float64) {
	if r.process != nil {
		mean, _ := r.predict([][]float64{x})
		// A point that cannot be added lies on top of another, and changes nothing.
		_ = r.process.Add(x, mean[0]-r.trendAt(x))
	}
}

// ridge gives the slopes of a linear fit, pulled towards prior by penalty.
func ridge(x [][]float64, y, prior []float64, penalty float64) []float64 {
	if len(x) < 2 || len(x[0]) == 0 {
		return prior
	}
	width := len(x[0])
	if prior == nil {
		prior = make([]float64, width)
	}
	centre, row := make([]float64, width), make([]float64, width)
	for i := range x {
		floats.AddScaled(centre, 1/float64(len(x)), x[i])
	}
	gram, right := mat.NewSymDense(width, nil), mat.NewVecDense(width, floats.ScaleTo(make([]float64, width), penalty, prior))
	for j := range width {
		gram.SetSym(j, j, penalty)
	}
	v := mat.NewVecDense(width, row)
	for i := range x {
		floats.SubTo(row, x[i], centre)
		gram.SymRankOne(gram, 1, v)
		right.AddScaledVec(right, y[i], v)
	}
	var factor mat.Cholesky
	if !factor.Factorize(gram) || factor.SolveVecTo(v, right) != nil || math.IsNaN(floats.Sum(row)) {
		return prior
	}
	return row
}
