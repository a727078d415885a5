package surrogate

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/vec"
)

// A rough answer is one that a distilled network computes in 8 bits.

// maxRounding, in tolerances, is the error that 8 bits must stay under at every probe.
const maxRounding = 0.1

// quantise lets net give rough answers, if they are faster and close enough to its others.
// The rows of x are the features that it was trained on.
func (d distillation) quantise(net *Distilled, x vec.Matrix[float32]) error {
	if !vec.BytesAccelerated() {
		return nil
	}
	q, err := network.Quantise(net.Layers, x)
	if err != nil {
		return err
	}
	eightBit, err := net.network.EightBit(q)
	if err != nil {
		return err
	}

	rounding := d.rounding(net, eightBit)
	if slices.Max(rounding) < maxRounding {
		net.Quantised, net.eightBit = q, eightBit
		for o, worst := range rounding {
			net.Widths[o].Rounding = worst
		}
	}
	return nil
}

// rounding gives the most by which 8 bits move each output at a vouched probe, in tolerances.
func (d distillation) rounding(net *Distilled, eightBit *network.EightBit) []float64 {
	p := d.state.Problem
	at, pass, worst := NewPrediction(p), eightBit.NewPass(), make([]float64, len(p.Outputs))
	for _, pr := range slices.Concat(d.probes, d.heldOut) {
		copy(at.warped, pr.w)
		at.encode(net)
		if !pr.vouched() || !eightBit.Covers(at.features) {
			continue
		}

		at.decode(pass.Forward(at.features), p.Outputs, false)
		for o, moved := range d.deviations(at, net, pr.w, slices.Clone(at.Mean)) {
			worst[o] = max(worst[o], moved)
		}
	}
	return worst
}

// closeFeatures is closeRadius for a feature, which is standardised and so spans about √12.
const closeFeatures = 3.5 * closeRadius

// roughPass gives one goroutine's rough answers. An optimiser subtracts the answers to close calls,
// and rounding would swamp the difference. So a call close to the one before it is computed in
// single precision, and shifted by the rounding of the answer that their chain began with.
type roughPass struct {
	eightBit *network.EightBitPass
	previous []float32 // the features of the latest call
	// rounded holds the network's outputs, if the latest call was computed in 8 bits.
	rounded []float32
	// shift has a place for each of the network's Values, and shifted says that it applies.
	shift   []float32
	shifted bool
}

// newRoughPass gives nil if net gives no rough answers.
func newRoughPass(net *Distilled) *roughPass {
	if net.eightBit == nil {
		return nil
	}
	return &roughPass{
		eightBit: net.eightBit.NewPass(),
		previous: slices.Repeat([]float32{math.MaxFloat32}, len(net.Features)),
		shift:    make([]float32, len(net.Values)),
	}
}

// forward gives the network's outputs with their rounding, or nil if they should have none.
func (r *roughPass) forward(features []float32, exact *network.Pass) (z []float32) {
	switch {
	case r.isClose(features):
		z = r.follow(features, exact)
	case r.eightBit.Covers(features):
		z = r.eightBit.Forward(features)
		r.rounded = z
	}
	copy(r.previous, features)
	return z
}

func (r *roughPass) isClose(features []float32) bool {
	for i, v := range features {
		if step := v - r.previous[i]; step*step > closeFeatures*closeFeatures {
			return false
		}
	}
	return true
}

// follow is forward for a call that is close to the latest.
func (r *roughPass) follow(features []float32, exact *network.Pass) []float32 {
	if r.rounded != nil {
		for j, v := range exact.Forward(r.previous)[:len(r.shift)] {
			r.shift[j] = r.rounded[j] - v
		}
		r.rounded, r.shifted = nil, true
	}
	if !r.shifted {
		return nil
	}

	z := exact.Forward(features)
	for j, shift := range r.shift {
		z[j] += shift
	}
	return z
}

// forget notes that the latest call was answered without rounding.
func (r *roughPass) forget() { r.rounded, r.shifted = nil, false }
