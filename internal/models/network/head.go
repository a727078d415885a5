package network

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/surtune/surtune/internal/models/vec"
)

// Head fits the last layer of a network by exact least squares, which gradient
// descent only approaches.
type Head struct {
	body   []Layer
	hidden vec.Matrix[float64] // the last layer's inputs for each example, and a 1
	gram   mat.Cholesky
}

// Distil trains a network on another model's predictions, which are free of noise.
// It gives the head, whose Fit for the task's Y or for other targets completes the network.
func Distil(trainer Trainer, task Task) (*Head, error) {
	layers, err := trainer.Train(task)
	if err != nil {
		return nil, err
	}
	return NewHead(layers, task.X)
}

// NewHead passes the examples through all of at least two layers but the last.
func NewHead(layers []Layer, x vec.Matrix[float32]) (*Head, error) {
	body, err := New(layers[:len(layers)-1])
	if err != nil {
		return nil, err
	}

	pass := body.NewPass()
	return newHead(layers, x.Rows, func(i int) []float32 {
		units := pass.Forward(x.Row(i))
		vec.Squareplus(units, units)
		return units
	})
}

// newHead takes the last layer's inputs for each example from a function.
func newHead(layers []Layer, examples int, hidden func(i int) []float32) (*Head, error) {
	width := len(layers[len(layers)-2].Bias)
	h := &Head{body: layers[:len(layers)-1], hidden: vec.NewMatrix[float64](examples, width+1)}
	for i := range examples {
		row := h.hidden.Row(i)
		for k, v := range hidden(i)[:width] {
			row[k] = float64(v)
		}
		row[width] = 1
	}

	gram := vec.Matrix[float64]{
		Rows: width + 1, Cols: width + 1, Stride: width + 1, Data: make([]float64, (width+1)*(width+1)),
	}
	vec.MulAddT(gram, 1, h.hidden, h.hidden)
	// The ridge keeps the weights small enough for sums in single precision.
	const ridge = 1e-8
	for k := range gram.Rows {
		gram.Row(k)[k] += ridge * float64(examples)
	}
	if !h.gram.Factorize(mat.NewSymDense(gram.Rows, gram.Data)) {
		return nil, errors.New("the network's hidden values are not finite")
	}
	return h, nil
}

// Fit returns the layers with a last one that best gives y, a row for each example.
func (h *Head) Fit(y vec.Matrix[float32]) []Layer {
	targets := vec.NewMatrix[float64](y.Rows, y.Cols)
	for i := range y.Rows {
		for j, v := range y.Row(i) {
			targets.Row(i)[j] = float64(v)
		}
	}
	moments := vec.Matrix[float64]{
		Rows: h.hidden.Cols, Cols: y.Cols, Stride: y.Cols, Data: make([]float64, h.hidden.Cols*y.Cols),
	}
	vec.MulAddT(moments, 1, h.hidden, targets)
	var solution mat.Dense
	// The only error is a warning of the condition number, which the ridge bounds.
	_ = h.gram.SolveTo(&solution, mat.NewDense(moments.Rows, moments.Cols, moments.Data))
	var all []float32
	for _, v := range solution.RawMatrix().Data {
		all = append(all, float32(v))
	}
	cut := len(all) - y.Cols
	return append(slices.Clone(h.body), Layer{Weights: all[:cut:cut], Bias: all[cut:]})
}
