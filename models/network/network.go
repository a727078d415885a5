// Package network holds trained feed-forward networks as plain weights and
// evaluates them. Training is in package train, which is far heavier to link.
package network

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/models/vec"
)

// Layer maps len(Weights)/len(Bias) values to len(Bias) values.
type Layer struct {
	Weights []float32 // row-major, a row for each input
	Bias    []float32
}

// Task describes one network to train by least squares.
type Task struct {
	X, Y   vec.Matrix[float32] // a row for each example, scaled to about unit size
	Hidden []int               // widths of the hidden layers
	Steps  int                 // minibatches
	Batch  int                 // examples in each
	Decay  float64             // weight decay for each unit of learning rate
	Seed   uint64
}

// Trainer trains networks. The same task gives the same layers, and Train is
// safe for concurrent use.
type Trainer interface {
	Train(Task) ([]Layer, error)
}

// Network is a stack of layers with vec.Squareplus between them.
// It is safe for concurrent use.
type Network struct {
	layers []packed
	widest int
}

// packed is a layer in the layout of vec.Dense, padded with zeros.
type packed struct {
	in, out       int
	weights, bias []float32
}

// New checks that the layers fit together and packs them for prediction.
func New(layers []Layer) (*Network, error) {
	if len(layers) == 0 {
		return nil, errors.New("a network needs a layer")
	}
	n := &Network{}
	for i, l := range layers {
		out := len(l.Bias)
		if out == 0 || len(l.Weights)%out != 0 || i > 0 && len(l.Weights) != out*len(layers[i-1].Bias) {
			return nil, fmt.Errorf("layer %d: %d weights and %d biases do not fit", i, len(l.Weights), out)
		}
		if slices.ContainsFunc(l.Weights, notFinite) || slices.ContainsFunc(l.Bias, notFinite) {
			return nil, fmt.Errorf("layer %d: a weight is not finite", i)
		}
		in, padded := len(l.Weights)/out, (out+vec.Panel-1)/vec.Panel*vec.Panel
		p := packed{in, out, make([]float32, in*padded), make([]float32, padded)}
		copy(p.bias, l.Bias)
		for first := 0; first < out; first += vec.Panel {
			for k := range in {
				copy(p.weights[first*in+k*vec.Panel:][:vec.Panel], l.Weights[k*out+first:(k+1)*out])
			}
		}
		n.layers, n.widest = append(n.layers, p), max(n.widest, padded)
	}
	return n, nil
}

func notFinite(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }

// Inputs returns the length of the rows that Predict takes.
func (n *Network) Inputs() int { return n.layers[0].in }

// Outputs returns the length of the rows that Predict gives.
func (n *Network) Outputs() int { return n.layers[len(n.layers)-1].out }

// Predict writes the outputs at x to dst. It allocates nothing for layers up to 256 wide.
func (n *Network) Predict(dst, x []float32) {
	var stack [2 * 256]float32
	scratch := stack[:]
	if 2*n.widest > len(scratch) {
		scratch = make([]float32, 2*n.widest)
	}
	for i := range n.layers {
		l := &n.layers[i]
		out := scratch[i%2*n.widest:][:len(l.bias)]
		vec.Dense(out, x[:l.in], l.weights, l.bias)
		if i < len(n.layers)-1 {
			vec.Squareplus(out, out)
		}
		x = out[:l.out]
	}
	copy(dst, x)
}
