package tuner

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/internal/models/gp"
	"github.com/surtune/surtune/internal/models/stats"
)

// refitGrowth is the factor by which a history grows between fits.
const refitGrowth = 1.12

// fitter remembers the hyperparameters of one regression between steps, since
// fitting them costs far more than using them.
type fitter struct {
	prior  prior
	kernel *gp.Kernel
	at     int // how many trials the history had at the last fit
}

// regression is a Gaussian process around an optional linear trend. The trend
// carries effects such as "twice the size, four times the time" into regions
// without data, where a bare process would fall back to one level.
type regression struct {
	process     *gp.Process // nil if the data are all alike, or too few
	refined     *gp.Mean    // if not nil, a mean from more rows than the process has
	trend       []float64   // a slope per feature; may be nil
	targets     []float64
	level, unit float64 // the process models (target - trend - level) / unit
}

// fit regresses y on x, which were picked from a history of the given length.
func (f *fitter) fit(x [][]float64, y []float64, trend []float64, history int) *regression {
	const tolerance = 0.02
	r := &regression{trend: trend, targets: y, unit: 1}
	rest := r.standardised(x, y)
	m := stats.MomentsOf(rest)
	r.level = m.Mean
	if len(y) < 2 || len(x[0]) == 0 || !(m.Squares > 0) || math.IsInf(m.Squares, 0) {
		return r
	}
	r.level += f.prior.pessimism * (slices.Max(rest) - m.Mean)
	r.unit = math.Sqrt(m.Squares / m.N)

	start, steps := f.start(len(x[0]), history)
	fitted, err := gp.Fit(start, x, r.standardised(x, y), steps, tolerance)
	if err != nil {
		// With no process, the search goes on at random.
		f.kernel = nil
		return r
	}
	r.process = fitted.Process
	if steps > 0 {
		f.kernel, f.at = &fitted.Kernel, history
	}
	return r
}

// start gives the kernel from which a fit starts, and how many Newton steps it may take.
func (f *fitter) start(features, history int) (k gp.Kernel, steps int) {
	const coldSteps, sparseSteps, warmSteps, sparseMemory = 25, 8, 4, 0.3
	k = f.prior.kernel(features)
	if f.kernel == nil || len(f.kernel.Terms[0].Axes) != features {
		return k, coldSteps
	}
	if history >= f.at && float64(history) < refitGrowth*float64(f.at) {
		return *f.kernel, 0
	}

	kept, steps := 1.0, warmSteps
	if f.prior.sparse {
		kept, steps = sparseMemory, sparseSteps
	}
	earlier := f.kernel.Params()
	for i, p := range k.Params() {
		p.Value += kept * (earlier[i].Value - p.Value)
	}
	return k, steps
}

// standardised gives the values that the process models.
func (r *regression) standardised(x [][]float64, y []float64) []float64 {
	values := make([]float64, len(y))
	for i := range y {
		values[i] = (y[i] - r.trendAt(x[i]) - r.level) / r.unit
	}
	return values
}

func (r *regression) trendAt(x []float64) float64 {
	if r.trend == nil {
		return 0
	}
	return floats.Dot(r.trend, x)
}

// refine takes the mean from more rows than a fit or a spread could afford.
func (r *regression) refine(x [][]float64, y []float64) {
	if r.process == nil {
		return
	}
	wider, err := gp.Condition(r.process.Kernel, x, r.standardised(x, y))
	if err == nil {
		r.refined = &wider.Mean
	}
}

// skill is the correlation between the targets and the prediction of each from
// the others. It is NaN or near 0 if the features explain nothing.
func (r *regression) skill() float64 {
	if r.process == nil {
		return 0
	}
	residuals, _ := r.process.HoldOut(nil)
	predicted := floats.AddScaledTo(make([]float64, len(residuals)), r.targets, -r.unit, residuals)
	return stat.Correlation(predicted, r.targets, nil)
}

// predict gives the mean and the spread of the noise-free value at each row.
func (r *regression) predict(x [][]float64) (mean, spread []float64) {
	mean, spread = make([]float64, len(x)), make([]float64, len(x))
	if r.process != nil {
		r.process.PredictAll(x, mean, spread)
	}
	for i := range x {
		if r.refined != nil {
			mean[i] = r.refined.At(x[i])
		}
		mean[i], spread[i] = r.trendAt(x[i])+r.level+r.unit*mean[i], r.unit*math.Sqrt(spread[i])
		if r.process == nil {
			spread[i] = 1e-9
		}
	}
	return mean, spread
}

// difference gives the root mean square of the difference between the noise-free values at two rows.
func (r *regression) difference(a, b []float64) float64 {
	if r.process == nil {
		return 0
	}
	var mean [2]float64
	var cov [4]float64
	r.process.PredictJoint([][]float64{a, b}, mean[:], cov[:])
	expected := r.unit*(mean[0]-mean[1]) + r.trendAt(a) - r.trendAt(b)
	return math.Hypot(expected, r.unit*math.Sqrt(max(cov[0]+cov[3]-2*cov[1], 0)))
}

func (r *regression) noise() float64 {
	if r.process == nil {
		return 0
	}
	return r.unit * math.Exp(r.process.Kernel.LogNoise.Value/2)
}

// assume adds a point at its expected value, but no lower than lowest.
func (r *regression) assume(x []float64, lowest float64) {
	if r.process != nil {
		rows := [][]float64{x}
		mean, _ := r.predict(rows)
		// A point that cannot be added lies on top of another, and changes nothing.
		_ = r.process.Add(x, r.standardised(rows, []float64{max(mean[0], lowest)})[0])
	}
}

// trendOf gives the slopes of a linear trend in y.
func trendOf(x [][]float64, y []float64) []float64 {
	return stats.Ridge(x, y, nil, trendPenalty).Slopes
}
