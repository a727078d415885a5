package stats

import (
	"slices"

	"gonum.org/v1/gonum/interp"
)

// Resample reads a curve at other places, by Akima's cubics, which do not ring beside a step. The
// curve has its values at the places in from, which rise strictly, and is level beyond its ends.
func Resample(values, from, to []float64) []float64 {
	if len(values) == 1 {
		return slices.Repeat(values, len(to))
	}

	var curve interp.AkimaSpline
	_ = curve.Fit(from, values) // it has no error to give
	resampled := make([]float64, len(to))
	for i, place := range to {
		resampled[i] = curve.Predict(place)
	}
	return resampled
}
