package models

import (
	"slices"
)

// head predicts one output as a basis with a stack for each mode's amplitude.
// A number has one mode; a constant has none, and no spread.
type head struct {
	// frame is nil unless a feature moves along the output. The basis and the
	// spread then lie in the frame, and a first stack gives the feature's place.
	frame *frame

	basis  basis
	stacks []stack
	lead   int // the stack whose reference process shapes the spread
	spread *spreadModel

	// Where a device has put the results of around in a point; 0 if it has not.
	latentColumn, nearbyColumn int
}

// estimate is what a head's stacks say at a point.
type estimate struct {
	feature        float64 // its place, if there is a frame
	lead, variance float64 // the lead stack's mean and member variance
}

// compose writes the field that the basis describes to dst.
func (h *head) compose(dst, point []float64) (e estimate) {
	amplitudes := make([]float64, len(h.stacks))
	for k, b := range h.stacks {
		mean, memberVariance := b.at(point)
		amplitudes[k] = mean
		if k == h.lead {
			e.lead, e.variance = mean, memberVariance
		}
	}
	if h.frame != nil {
		e.feature, amplitudes = amplitudes[0]/h.frame.steepness, amplitudes[1:]
	}
	h.basis.compose(dst, amplitudes)
	return e
}

// mean writes the prediction to dst.
func (h *head) mean(dst, point []float64) {
	if h.frame == nil {
		h.compose(dst, point)
		return
	}
	framed := make([]float64, len(h.basis.mean))
	e := h.compose(framed, point)
	copy(dst, h.frame.leave(framed, e.feature))
}

func (h *head) predict(p Prediction, point []float64, novelty float64) {
	m := h.spread
	if m == nil {
		h.mean(p.Mean, point)
		p.setInterval(0)
		return
	}
	if m.reference() == nil {
		p.giveUp()
		return
	}

	composed := p
	if h.frame != nil {
		composed = newPrediction(len(h.basis.mean))
	}
	e := h.compose(composed.Mean, point)
	latent, nearby := h.around(point)
	m.fill(composed, m.sourcesAt(point, latent, e.lead, e.variance), nearby, novelty)
	if h.frame != nil {
		h.frame.leavePrediction(p, composed, e.feature, m.halfWidth)
	}
}

// describe names the kinds of member in the first stack.
func (h *head) describe() []string {
	if len(h.stacks) == 0 {
		return []string{"constant"}
	}
	var names []string
	for _, m := range h.stacks[0] {
		if !slices.Contains(names, m.describe()) {
			names = append(names, m.describe())
		}
	}
	return names
}
