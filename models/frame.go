package models

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"github.com/surtune/surtune/internal/models/stats"
)

// frame holds a curve so that a front or a pulse which moves along it stands still. A window
// around that feature moves with it, and the parts on either side stretch to keep the ends fixed.
// Places and lengths are counted in the curve's values.
type frame struct {
	width       int     // of the curve
	first, last float64 // how far the feature may go
	reach       float64 // of the window, to either side
	steepness   float64 // the size of the change in the curve when the feature moves by one
}

// windowDensity is how many values the window has for each of the curve's, so
// that it can hold a sharp feature whichever way that falls between them.
const windowDensity = 2

// newFrame fits a frame to the places where the feature was in some curves.
func newFrame(curves [][]float64, places []float64) *frame {
	f := &frame{width: len(curves[0])}
	before, after := floats.Min(places), float64(f.width-1)-floats.Max(places)
	f.reach = 0.7 * min(before, after)
	f.first, f.last = (before+3*f.reach)/4, float64(f.width-1)-(after+3*f.reach)/4

	for _, curve := range curves {
		f.steepness += floats.Distance(curve[1:], curve[:f.width-1], 2) / float64(len(curves))
	}
	return f
}

// featurePlaces finds the centre of what is steep in each curve, apart from what is steep in all.
func featurePlaces(curves [][]float64) []float64 {
	slopes := make([][]float64, len(curves))
	for i, curve := range curves {
		for j := range curve[1:] {
			slopes[i] = append(slopes[i], math.Abs(curve[j+1]-curve[j]))
		}
	}
	fixed := make([]float64, len(slopes[0]))
	for j := range fixed {
		fixed[j] = floats.Min(columnOf(slopes, j))
	}

	places := make([]float64, len(curves))
	for i, slope := range slopes {
		floats.Sub(slope, fixed)
		steepest, total := max(floats.Max(slope), tiny), 0.0
		for j, s := range slope {
			weight := square(max(s/steepest-0.15, 0)) + tiny
			places[i], total = places[i]+weight*(float64(j)+0.5), total+weight
		}
		places[i] /= total
	}
	return places
}

// valid reports whether the window stays within the curve.
func (f *frame) valid() bool {
	const margin = 1e-3
	return f.reach > margin && f.first > f.reach+margin && f.first <= f.last &&
		f.last+f.reach+margin < float64(f.width-1) && f.steepness > 0
}

// corners gives the places in the frame of the curve's start, the window's edges and the curve's end.
func (f *frame) corners() []float64 {
	before := math.Ceil(f.last - f.reach)
	window := math.Ceil(2 * f.reach * windowDensity)
	after := math.Ceil(float64(f.width-1) - f.first - f.reach)
	return []float64{0, before, before + window, before + window + after}
}

// size gives the number of values in the frame.
func (f *frame) size() int { return int(f.corners()[3]) + 1 }

// places gives where each of the frame's values lies on a curve whose feature is at the given place.
func (f *frame) places(feature float64) []float64 {
	if !(feature > f.first) {
		feature = f.first
	}
	feature = min(feature, f.last)

	var stretch interp.PiecewiseLinear
	_ = stretch.Fit(f.corners(), []float64{0, feature - f.reach, feature + f.reach, float64(f.width - 1)}) // never fails
	places := make([]float64, f.size())
	for j := range places {
		places[j] = stretch.Predict(float64(j))
	}
	return places
}

func (f *frame) curvePlaces() []float64 {
	return floats.Span(make([]float64, f.width), 0, float64(f.width-1))
}

// enter gives a curve as the frame holds it.
func (f *frame) enter(curve []float64, feature float64) []float64 {
	return stats.Resample(curve, f.curvePlaces(), f.places(feature))
}

// leave is the inverse of enter.
func (f *frame) leave(framed []float64, feature float64) []float64 {
	return stats.Resample(framed, f.places(feature), f.curvePlaces())
}

// leavePrediction fills p from a prediction in the frame, whose intervals have the given half-width.
func (f *frame) leavePrediction(p, framed Prediction, feature, halfWidth float64) {
	from, to := f.places(feature), f.curvePlaces()
	copy(p.Mean, stats.Resample(framed.Mean, from, to))

	// Straight lines keep a size from falling below zero.
	var spread, noise interp.PiecewiseLinear
	_, _ = spread.Fit(from, framed.Spread), noise.Fit(from, framed.Noise) // they never fail
	for j, place := range to {
		p.Spread[j], p.Noise[j] = spread.Predict(place), noise.Predict(place)
	}
	p.setInterval(halfWidth)
}
