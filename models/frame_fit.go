package models

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A shorter curve has no room for a feature to move in, and fewer runs cannot show that it does.
const (
	minFramedWidth = 16
	minFramedRuns  = 10
)

// findFrame gives a frame in which the curves need far fewer modes, and their features' places, or nil.
func (f headFit) findFrame() (*frame, []float64) {
	if len(f.truth[0]) < minFramedWidth || f.base.groups < minFramedRuns {
		return nil, nil
	}
	places := featurePlaces(f.truth)
	fr := newFrame(f.truth, places)
	if floats.Max(places)-floats.Min(places) < 1 || !fr.valid() {
		return nil, nil
	}

	const modes, rows = 3, 200
	curves := f.truth[:min(len(f.truth), rows)]
	var framed [][]float64
	for i, curve := range curves {
		framed = append(framed, fr.enter(curve, places[i]))
	}
	if f.beyondModes(framed, modes)/math.Sqrt(float64(fr.size())/float64(fr.width)) > f.beyondModes(curves, modes)/2 {
		return nil, nil
	}
	return fr, places
}

// beyondModes gives the norm of what the first principal modes leave of some fields.
func (f headFit) beyondModes(fields [][]float64, modes int) float64 {
	b, size := newBasis(fields, modes, 0, f.base.random), 0.0
	for _, field := range fields {
		_, rest := b.project(field)
		size = math.Hypot(size, floats.Norm(rest, 2))
	}
	return size
}

// fitFramed learns where the feature is, and then the curve in the frame that follows it.
func (f headFit) fitFramed(fr *frame, places []float64) (head, error) {
	// In this unit, the errors of the place compare with those of the modes.
	floats.Scale(fr.steepness, places)
	place, err := f.search(places, f.base.work/4, 0)
	if err != nil {
		return head{}, err
	}

	// The learned place is smoother than the measured one, and is what a prediction will have.
	inner := f
	inner.truth, inner.heldOut = make([][]float64, len(f.truth)), newPredictions(len(f.heldOut), fr.size())
	inner.previous = f.previous[min(len(f.previous), 1):]
	for i, curve := range f.truth {
		learned, _ := place.stack.at(f.base.x[i])
		inner.truth[i] = fr.enter(curve, learned/fr.steepness)
	}
	b, choices, err := inner.fitModes()
	if err != nil {
		return head{}, err
	}
	inner.composeHeldOut(b, choices)

	// The spread is calibrated in the frame, on errors that include those of the place and of resampling.
	for i, g := range f.base.group {
		mean, feature := inner.heldOut[g].Mean, place.heldOut[g]/fr.steepness
		miss := floats.SubTo(make([]float64, fr.width), f.truth[i], fr.leave(mean, feature))
		floats.AddTo(inner.truth[i], mean, fr.enter(miss, feature))
	}
	h, err := inner.newHead(b, append([]choice{place}, choices...))
	if err != nil {
		return h, err
	}

	// Far from the runs, the feature may be anywhere.
	h.frame, h.spread.sizes = fr, slices.Repeat([]float64{floats.Max(sizesOf(f.truth))}, fr.size())
	for g, p := range f.heldOut {
		fr.leavePrediction(p, inner.heldOut[g], place.heldOut[g]/fr.steepness, h.spread.halfWidth)
	}
	return h, nil
}
