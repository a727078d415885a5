// Package network holds trained feed-forward networks as plain weights and
// evaluates them. Training is in package train, which is far heavier to link.
package network

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/models/vec"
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
	size   int       // of all layers' padded outputs
	blocks sync.Pool // of *[]float32, for PredictRows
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
		p := pack(l, i > 0 && i == len(layers)-1 && out <= vec.Panel/2)
		p.at = n.size
		n.layers, n.size = append(n.layers, p), n.size+len(p.bias)
	}
	return n, nil
}

func notFinite(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }

// Inputs returns the length of the rows that Predict takes.
func (n *Network) Inputs() int { return n.layers[0].in }

// Outputs returns the length of the rows that Predict gives.
func (n *Network) Outputs() int { return n.layers[len(n.layers)-1].out }

// Predict writes the outputs at x to dst. It allocates nothing for up to 512 units in all.
func (n *Network) Predict(dst, x []float32) {
	var stack [512]float32
	units := stack[:]
	if n.size > len(units) {
		units = make([]float32, n.size)
	}
	copy(dst, n.forward(units, x))
}

// forward fills units with the values of every layer, and gives those of the last.
func (n *Network) forward(units, x []float32) []float32 {
	for i := range n.layers {
		l := &n.layers[i]
		out := l.of(units)
		l.apply(out, x)
		if i < len(n.layers)-1 {
			vec.Squareplus(out, out)
		}
		x = out
	}
	return x[:n.Outputs()]
}

// blockRows is how many rows pass through the layers together. Their values
// and a panel of weights then stay in the caches.
const blockRows = 48

// PredictRows is Predict for each of the rows that x holds end to end, and is
// faster for each.
func (n *Network) PredictRows(dst, x []float32) {
	block, _ := n.blocks.Get().(*[]float32)
	if block == nil {
		block = new(make([]float32, blockRows*n.size))
	}
	defer n.blocks.Put(block)
	for rows := range slices.Chunk(x, blockRows*n.Inputs()) {
		in := rowsOf(rows, len(rows)/n.Inputs(), n.Inputs())
		for i := range n.layers {
			l := &n.layers[i]
			out := rowsOf((*block)[l.at*blockRows:], in.Rows, len(l.bias))
			l.applyRows(out, in)
			if i < len(n.layers)-1 {
				vec.Squareplus(out.Data, out.Data)
			}
			in = out
		}
		for i := range in.Rows {
			dst = dst[copy(dst[:n.Outputs()], in.Row(i)):]
		}
	}
}

// rowsOf views the start of data as rows that lie end to end.
func rowsOf(data []float32, rows, cols int) vec.Matrix[float32] {
	return vec.Matrix[float32]{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}
