// Package train trains networks with gorgonia. It is apart from the rest of
// models so that programs which only predict need not link gorgonia.
package train

import (
	"errors"
	"fmt"
	"math"

	"github.com/surtune/surtune/internal/models/network"
)

// Trainer is a network.Trainer; the zero value is ready. Its first use makes
// our matrix product gorgonia's for the whole process.
type Trainer struct{}

// Train runs Adam with decoupled weight decay, at a rate that warms up and then
// falls to zero.
func (Trainer) Train(t network.Task) (layers []network.Layer, err error) {
	s, err := network.NewSchedule(t)
	if err != nil {
		return nil, err
	}
	defer func() {
		if fault := recover(); fault != nil {
			layers, err = nil, fmt.Errorf("gorgonia: %v", fault)
		}
	}()
	g, err := newGraph(s, t.Batch)
	if err != nil {
		return nil, fmt.Errorf("gorgonia: %w", err)
	}
	defer func() { err = errors.Join(err, g.machine.Close()) }()

	optimisers := make([]adam, len(g.gradients))
	for step := range t.Steps {
		for b := range t.Batch {
			row := s.NextExample()
			copy(g.x[b*len(g.x)/t.Batch:], t.X.Row(row))
			copy(g.y[b*len(g.y)/t.Batch:], t.Y.Row(row))
		}
		if err := g.machine.RunAll(); err != nil {
			return nil, fmt.Errorf("gorgonia: %w", err)
		}

		size, keep := s.Step(step)
		for i, l := range s.Layers {
			optimisers[2*i].step(l.Weights, floats(g.gradients[2*i].Value()), size, keep)
			optimisers[2*i+1].step(l.Bias, floats(g.gradients[2*i+1].Value()), size, 1)
		}
		g.machine.Reset()
	}
	return s.Trained(), nil
}

// adam holds the running moments of one tensor's gradient. gorgonia's own
// solver allocates several tensors on every step.
type adam struct{ mean, square []float32 }

func (a *adam) step(weights, gradient []float32, size, keep float32) {
	if a.mean == nil {
		a.mean, a.square = make([]float32, len(weights)), make([]float32, len(weights))
	}
	mean, square := a.mean[:len(weights)], a.square[:len(weights)]
	for i, g := range gradient[:len(weights)] {
		// The small constants keep the moments of an idle weight from going subnormal, which is slow.
		m := network.MeanMemory*mean[i] + (1-network.MeanMemory)*g + 1e-20
		s := network.SquareMemory*square[i] + (1-network.SquareMemory)*g*g + 1e-16
		mean[i], square[i] = m, s
		weights[i] = keep*weights[i] - size*m/float32(math.Sqrt(float64(s)))
	}
}
