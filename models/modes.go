package models

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	maxOutputModes = 96
	// slightMode is the share of a field's error below which a mode is not worth having.
	slightMode = 0.02
)

// fitModes learns one mode after another, until they stop being predictable one by one.
// The rest are interpolated if that helps, so a field that needs them all is learned at full rank.
func (f headFit) fitModes() (basis, []choice, error) {
	const patience = 4
	// An amplitude's zero is arbitrary, and a curve about it can blow a small overshoot up.
	f.base.unwarped = true
	s := f.base.sample
	all := newBasis(f.truth, min(maxOutputModes, max(s.groups-1, 1)), 1e-12, f.base.random)
	amplitudes := make([][]float64, len(f.truth))
	for i, field := range f.truth {
		amplitudes[i], _ = all.project(field)
	}

	kept := basis{mean: all.mean}
	var choices []choice
	var others []mode
	idle, unexplained := 0, 0.0
	for k, shape := range all.modes {
		values := columnOf(amplitudes, k)
		size := stat.PopStdDev(values, nil)
		if isConstant(values) || size < slightMode*unexplained {
			break
		}
		if idle >= patience || k >= max(s.groups*2/3, 1) {
			others = append(others, mode{shape, values})
			continue
		}

		if k >= 8 {
			f.base.effort = Quick
		}
		// These shares of the work sum to about one over the most modes.
		c, err := f.search(values, f.base.work*0.3/float64(k+3), len(choices))
		if err != nil {
			return kept, nil, err
		}
		if k > 0 && c.rmse(s) >= 0.95*size {
			idle, others = idle+1, append(others, mode{shape, values})
			continue
		}
		idle, unexplained = 0, math.Hypot(unexplained, c.rmse(s))
		kept.modes, choices = append(kept.modes, shape), append(choices, c)
	}
	return f.withInterpolated(kept, choices, others)
}

// mode is a shape of a field, with its amplitude in each row.
type mode struct{ shape, values []float64 }

// withInterpolated adds more modes, each with a spline, if together they lower the held-out error.
// Alone, none seems predictable: a minor mode belongs to a few rows, and is lost when they are held out.
func (f headFit) withInterpolated(b basis, choices []choice, more []mode) (basis, []choice, error) {
	if len(more) == 0 || len(f.truth) > min(f.base.groups, maxReferenceRows) {
		return b, choices, nil
	}
	splines, err := f.base.newSplines()
	if err != nil {
		return b, nil, err
	}

	full, all := basis{b.mean, slices.Clone(b.modes)}, slices.Clone(choices)
	for _, m := range more {
		full.modes, all = append(full.modes, m.shape), append(all, splines.through(m.values))
	}

	f.composeHeldOut(b, choices)
	without := f.typicalError()
	f.composeHeldOut(full, all)
	if f.typicalError() < 0.95*without {
		return full, all, nil
	}
	return b, choices, nil
}

// typicalError is the geometric mean of the rows' held-out errors. The few rows beside
// a gap do not decide it, as they would a sum of squares: holding one out doubles the gap.
func (f headFit) typicalError() float64 { return stat.GeometricMean(f.heldOutErrors(), nil) }

// composeHeldOut sets the held-out means from those of the modes.
func (f headFit) composeHeldOut(b basis, choices []choice) {
	amplitudes := make([]float64, len(choices))
	for g, p := range f.heldOut {
		for k, c := range choices {
			amplitudes[k] = c.heldOut[g]
		}
		b.compose(p.Mean, amplitudes)
		if len(p.Mean) > 1 {
			f.chargeForBasis(b, choices, g)
		}
		p.setInterval(0)
	}
}

// chargeForBasis corrects a held-out field for the help that its own row gave
// the basis: without the row, the modes would leave more of it unexplained.
func (f headFit) chargeForBasis(b basis, choices []choice, g int) {
	leverage := 1 / float64(len(f.truth))
	for _, c := range choices {
		leverage += square(c.values[g] / c.norm)
	}
	_, rest := b.project(f.truth[g])
	floats.AddScaled(f.heldOut[g].Mean, 1-1/(1-min(leverage, 0.75)), rest)
}
