package network

import (
	"errors"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/vec"
)

// Quantised is what a network with two hidden layers needs to multiply its
// middle layer, which holds nearly all its weights, in 8 bits. A gob can hold it.
type Quantised struct {
	// Low and High bound the inputs. Between them no byte can overflow.
	Low, High []float32
	// A unit u of the first layer becomes the byte u·Gain + Offset.
	Gain, Offset []float32
	// A unit of the middle layer takes (Weights·bytes)·Scale + Bias.
	Weights     [][]int8
	Scale, Bias []float32
	// Last replaces the last layer, whose large weights of opposite signs would amplify the rounding.
	Last Layer
}

// Quantise approximates three layers for inputs like the rows of x. The caller must measure the error.
func Quantise(layers []Layer, x vec.Matrix[float32]) (*Quantised, error) {
	if len(layers) != 3 || x.Rows == 0 {
		return nil, errors.New("only a network with two hidden layers can be quantised, and on some examples")
	}
	n, err := New(layers)
	if err != nil {
		return nil, err
	}

	y, usual := n.survey(x)
	q := &Quantised{Last: layers[2]}
	q.boundInputs(x)
	q.scaleUnits(layers[0])
	q.roundWeights(layers[1], usual)

	e, err := n.EightBit(q)
	if err != nil {
		return nil, err
	}
	pass := e.NewPass()
	head, err := newHead(layers, x.Rows, func(i int) []float32 { return pass.hidden(x.Row(i), 1) })
	if err != nil {
		return nil, err
	}
	q.Last = head.Fit(y)[2]
	return q, nil
}

// survey gives the outputs for each row of x, and the means of the first layer's units.
func (n *Network) survey(x vec.Matrix[float32]) (y vec.Matrix[float32], means []float64) {
	y, means = vec.NewMatrix[float32](x.Rows, n.Outputs()), make([]float64, n.layers[0].out)
	pass := n.NewPass()
	for i := range x.Rows {
		copy(y.Row(i), pass.Forward(x.Row(i)))
		for k := range means {
			means[k] += float64(pass.units[k]) / float64(x.Rows)
		}
	}
	return y, means
}

func (q *Quantised) boundInputs(x vec.Matrix[float32]) {
	q.Low, q.High = slices.Clone(x.Row(0)), slices.Clone(x.Row(0))
	for i := range x.Rows {
		for k, v := range x.Row(i) {
			q.Low[k], q.High[k] = min(q.Low[k], v), max(q.High[k], v)
		}
	}
}

// scaleUnits spreads the bytes over all the values that each unit can take.
func (q *Quantised) scaleUnits(first Layer) {
	// narrowest keeps the gain of a constant unit finite.
	const narrowest = 1e-4

	for j, bias := range first.Bias {
		ends := []float32{bias, bias}
		for k := range q.Low {
			w := first.Weights[k*len(first.Bias)+j]
			ends[0] += min(w*q.Low[k], w*q.High[k])
			ends[1] += max(w*q.Low[k], w*q.High[k])
		}
		vec.Squareplus(ends, ends)

		gain := math.MaxUint8 / max(ends[1]-ends[0], narrowest)
		q.Gain, q.Offset = append(q.Gain, gain), append(q.Offset, -ends[0]*gain)
	}
}

// roundWeights rounds the middle layer, and sets its biases so that it is exact for the usual inputs.
func (q *Quantised) roundWeights(middle Layer, usual []float64) {
	perByte := make([]float64, len(usual))
	for j, b := range middle.Bias {
		bias := float64(b)
		for k, u := range usual {
			w := float64(middle.Weights[k*len(middle.Bias)+j])
			perByte[k] = w / float64(q.Gain[k])
			bias += w * u
		}

		multiples, step := vec.RoundWeights(perByte)
		for k, u := range usual {
			bias -= step * float64(multiples[k]) * (u*float64(q.Gain[k]) + float64(q.Offset[k]))
		}
		q.Weights = append(q.Weights, multiples)
		q.Scale, q.Bias = append(q.Scale, float32(step)), append(q.Bias, float32(bias))
	}
}

// fits reports whether q has the shape of n.
func (q *Quantised) fits(n *Network) bool {
	if len(n.layers) != 3 {
		return false
	}

	all := func(want int, lengths ...int) bool { return slices.Min(lengths) == want && slices.Max(lengths) == want }
	first, middle := n.layers[0].out, n.layers[1].out
	return all(n.Inputs(), len(q.Low), len(q.High)) && all(first, len(q.Gain), len(q.Offset)) &&
		all(middle, len(q.Weights), len(q.Scale), len(q.Bias)) &&
		!slices.ContainsFunc(q.Weights, func(row []int8) bool { return len(row) != first }) &&
		len(q.Last.Bias) == n.Outputs() && len(q.Last.Weights) == middle*n.Outputs()
}
