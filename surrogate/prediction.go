package surrogate

import (
	"math"

	"github.com/surtune/surtune/internal/models/network"
)

// Prediction is a distilled network's result for one point, with the buffers to
// compute it. It serves one goroutine, which fills in X and passes it to [Gate.Look].
type Prediction = Glance

// Glance is the first name of [Prediction].
type Glance struct {
	X []float64
	// Mean and Bound are laid out like a result.
	Mean, Bound []float64
	// Edge says that X lies in the margin beyond the data.
	Edge bool
	// Rough lets a look answer in 8 bits, where the network can. That is faster, and
	// the bound counts the rounding, but the answers are not one smooth function of X.
	Rough bool

	network           *Distilled
	pass              *network.Pass
	rough             *roughPass // nil unless the network can answer in 8 bits
	warped, spreads   []float64
	features, weights []float32

	// counts is of the calls that this goroutine has made to the surrogate counted.
	counts  callCounts
	counted *Surrogate
	// latest is this goroutine's latest call, but for its twins. Its X is not warped.
	latest servedCall
}

// NewGlance is the first name of [NewPrediction].
func NewGlance(p Problem) *Prediction { return NewPrediction(p) }

// NewPrediction gives an empty prediction for the points of a problem.
func NewPrediction(p Problem) *Prediction {
	places, values := len(p.columns()), p.values()
	// The padding keeps the predictions of two processors out of one cache line.
	all := make([]float64, 3*places+4*values+len(p.Outputs)+16)[8:]
	take := func(n int) (part []float64) {
		part, all = all[:n:n], all[n:]
		return part
	}
	return &Prediction{
		X:       take(places),
		warped:  take(places),
		Mean:    take(values),
		Bound:   take(values),
		spreads: take(len(p.Outputs)),
		latest:  servedCall{X: take(places), Mean: take(values), Bound: take(values), Twins: math.MaxInt},
	}
}

// countsOf gives the counts of the calls to s, which start again with each new surrogate.
func (at *Prediction) countsOf(s *Surrogate) *callCounts {
	if at.counted != s {
		at.counted, at.counts = s, callCounts{}
	}
	return &at.counts
}

// followsLatest reports whether X is a twin of the latest call. It mostly looks at one input only.
func (at *Prediction) followsLatest(g *Gate) bool {
	moved := false
	for j, v := range at.X {
		from := at.latest.X[j]
		if !(math.Abs(v-from) <= g.limits[j].twinStep(from)) {
			return false
		}
		moved = moved || v != from
	}
	return moved && at.latest.Twins < maxTwins+2*len(at.X)
}

// leadIn gives the latest call if X is its twin.
func (at *Prediction) leadIn(g *Gate) lead {
	if !at.followsLatest(g) {
		return lead{}
	}
	call := at.latest
	call.X = g.s.state.Problem.warp(call.X)
	return lead{&call, true}
}

// remember notes how the call at X was served.
func (at *Prediction) remember(v Verdict) {
	l := &at.latest
	copy(l.X, at.X)
	l.Reason, l.Twins = v.Reason, 0
	if f := v.Forecast; v.Reason == Vouched {
		copy(l.Mean, v.Mean)
		copy(l.Bound, v.Bound)
		l.Model, l.Epoch, l.Repeat = f.Model, f.Epoch, f.Repeat
	}
}

// answer evaluates net at the prediction's warped point, roughly if it may, and reports
// whether every bound is within its tolerance.
func (at *Prediction) answer(net *Distilled, outputs []Output) bool {
	if !at.Rough || net.eightBit == nil {
		return at.predict(net, outputs)
	}

	at.encode(net)
	if z := at.rough.forward(at.features, at.pass); z != nil && at.decode(z, outputs, true) {
		return true
	}
	at.rough.forget()
	return at.decode(at.pass.Forward(at.features), outputs, false)
}

// predict is answer in single precision.
func (at *Prediction) predict(net *Distilled, outputs []Output) bool {
	at.encode(net)
	return at.decode(at.pass.Forward(at.features), outputs, false)
}

// encode sets the features for net from the warped point.
func (at *Prediction) encode(net *Distilled) {
	if at.network != net {
		at.network, at.pass, at.rough = net, net.network.NewPass(), newRoughPass(net)
		at.features = make([]float32, len(net.Features), len(net.Features)+32)
		at.weights = make([]float32, net.network.Outputs(), net.network.Outputs()+32)
	}
	net.encode(at.features, at.warped)
}

// decode turns the network's outputs into means and bounds, and reports whether every bound is within its tolerance.
func (at *Prediction) decode(z []float32, outputs []Output, rounded bool) bool {
	net, within, j := at.network, true, 0
	for o := range outputs {
		out, w := &outputs[o], &net.Widths[o]
		at.spreads[o] = w.spread(z[len(net.Values)+o])
		if rounded {
			at.spreads[o] += w.Rounding
		}
		width := w.Scale * at.spreads[o]
		within = within && width <= 1
		for end := j + out.size(); j < end; j++ {
			mean := net.Values[j].of(z[j])
			bound := width * out.Tolerance
			if out.Relative {
				bound *= math.Abs(mean)
			}
			at.Mean[j], at.Bound[j] = mean, bound
		}
	}
	return within
}

// Gradient sets dst, which is laid out like a point, to the gradient at X of the
// sum of the means times their weights. It is 0 for named inputs. The latest
// look must have been vouched for.
func (at *Prediction) Gradient(dst, weights []float64) {
	net := at.network
	if at.Rough {
		at.pass.Forward(at.features)
	}

	// The weights are normalised, since the outputs' units may not fit a float32.
	slope := func(j int) float64 {
		if net.Values[j].Log {
			return weights[j] * net.Values[j].Scale * at.Mean[j]
		}
		return weights[j] * net.Values[j].Scale
	}
	largest := math.SmallestNonzeroFloat64
	for j := range net.Values {
		largest = max(largest, math.Abs(slope(j)))
	}
	for j := range net.Values {
		at.weights[j] = float32(slope(j) / largest)
	}
	clear(dst)
	for i, d := range at.pass.Backward(at.weights) {
		if f := &net.Features[i]; f.Level < 0 {
			dst[f.Place] = float64(d) * f.Scale * largest
			if f.Log {
				dst[f.Place] /= at.X[f.Place]
			}
		}
	}
}
