package uncertainty

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/models"
)

const (
	minValid = 4
	// maxLearned bounds the runs of one level that a model learns from. The latest are kept.
	maxLearned = 1000
)

// emulator stands in for the simulator at one level of fidelity. As in Kennedy and
// O'Hagan (2000), it is a multiple of the next coarser level plus a model of the rest.
type emulator struct {
	problem *Problem
	coarser *emulator // nil for the coarsest
	gains   []float64 // the multiple, for each value
	rest    *models.Model
	runs    int
	// noisy tells the values that differed between runs at one point. For the others,
	// what a model takes for noise is its own misfit.
	noisy []bool
}

// forecast holds a row of values for each point.
type forecast struct {
	values [][]float64
	errs   [][]float64 // the standard error of each value
}

// learn fits the levels from the coarsest up, and passes over those with too few valid runs.
func (p *Problem) learn(runs []Run, effort models.Effort) (*emulator, error) {
	var e *emulator
	for level := range p.Truth + 1 {
		valid := where(runs, func(r Run) bool { return r.Level == level && r.Outputs != nil })
		if len(valid) < minValid && level == p.Truth {
			return nil, ErrTooFewValid
		} else if len(valid) < minValid {
			continue
		}

		e = &emulator{problem: p, coarser: e, noisy: scattering(runs, p.width())}
		options := models.Options{Seed: p.Seed, Effort: effort, Previous: p.latest.modelAt(e.depth())}
		if err := e.fit(valid[max(0, len(valid)-maxLearned):], options); err != nil {
			return nil, err
		}
	}
	p.latest = e
	return e, nil
}

// depth counts the levels up to this one.
func (e *emulator) depth() int {
	if e == nil {
		return 0
	}
	return 1 + e.coarser.depth()
}

func (e *emulator) modelAt(depth int) *models.Model {
	switch {
	case e == nil:
		return nil
	case e.depth() == depth:
		return e.rest
	}
	return e.coarser.modelAt(depth)
}

// scattering tells the values in which a repeated run differs from the run that it repeats.
func scattering(runs []Run, width int) []bool {
	noisy := make([]bool, width)
	valid := where(runs, func(r Run) bool { return r.Outputs != nil })
	for _, again := range where(valid, func(r Run) bool { return r.Role == Repeat }) {
		for _, r := range where(valid, func(r Run) bool {
			return r.Level == again.Level && slices.Equal(r.Point, again.Point)
		}) {
			for k := range noisy {
				noisy[k] = noisy[k] || r.Outputs[k] != again.Outputs[k]
			}
		}
	}
	return noisy
}

func (e *emulator) fit(runs []Run, options models.Options) (err error) {
	p := e.problem
	data := models.Data{Outputs: p.Outputs}
	for _, in := range p.Inputs {
		input := models.Input{Name: in.Name}
		for level := range in.Levels {
			input.Levels = append(input.Levels, strconv.Itoa(level))
		}
		data.Inputs = append(data.Inputs, input)
	}
	var points [][]float64
	for _, r := range runs {
		points = append(points, r.Point)
		data.X, data.Y = append(data.X, p.features(r.Point)), append(data.Y, slices.Clone(r.Outputs))
	}

	if e.coarser != nil {
		coarse := e.coarser.means(points)
		for k := range p.width() {
			e.gains = append(e.gains, gain(data.X, column(coarse, k), column(data.Y, k)))
		}
		for i, y := range data.Y {
			floats.Mul(coarse[i], e.gains)
			floats.Sub(y, coarse[i])
		}
	}

	e.runs = len(runs)
	e.rest, err = models.Fit(data, options)
	return err
}

// gain gives the multiple of the coarse values that best explains the fine ones. With
// runs enough, it allows for a bias that is linear in the features.
func gain(features [][]float64, coarse, fine []float64) float64 {
	columns := [][]float64{slices.Clone(coarse)}
	if d := len(features[0]); len(fine) >= 2*(d+1) {
		for j := range d {
			columns = append(columns, column(features, j))
		}
	}
	scale := stat.StdDev(coarse, nil)
	if !(scale > 0) {
		return 0
	}

	rows := make([][]float64, len(fine))
	for _, c := range columns {
		sd := max(stat.StdDev(c, nil), math.SmallestNonzeroFloat64)
		for i := range rows {
			rows[i] = append(rows[i], (c[i]-c[0])/sd)
		}
	}
	return stats.Ridge(rows, fine, nil, 1e-6).Slopes[0] / scale
}

// means gives the expected values at some points.
func (e *emulator) means(points [][]float64) [][]float64 { return e.predict(points, nil).values }

// predict gives what a run would at each point. With a source of randomness, the
// values include a draw of the program's own scatter.
func (e *emulator) predict(points [][]float64, random *rand.Rand) forecast {
	f := forecast{make([][]float64, len(points)), make([][]float64, len(points))}
	width := 2 * stats.NormalCritical(0.1) // of a model's interval, in standard errors
	for i, y := range e.rest.PredictAll(e.problem.featuresOf(points), offload.To(e.problem.Device)) {
		f.values[i], f.errs[i] = y.Mean, y.Spread
		for k, spread := range y.Spread {
			err := (y.Hi[k] - y.Lo[k]) / width
			if e.noisy[k] && spread > 0 {
				err *= math.Sqrt(max(0, 1-y.Noise[k]*y.Noise[k]/(spread*spread)))
			}
			if e.noisy[k] && random != nil {
				scatter := y.Noise[k] * random.NormFloat64()
				y.Mean[k] += scatter
				err = math.Hypot(err, scatter/math.Sqrt(2*float64(e.runs))) // the scatter's size is an estimate too
			}
			f.errs[i][k] = err
		}
	}

	if e.coarser != nil {
		coarse := e.coarser.predict(points, nil)
		for i := range points {
			for k, gain := range e.gains {
				f.values[i][k] += gain * coarse.values[i][k]
				f.errs[i][k] = math.Hypot(f.errs[i][k], gain*coarse.errs[i][k])
			}
		}
	}
	return f
}
