package train

import (
	"fmt"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/surtune/surtune/internal/models/network"
)

var (
	// building guards the construction of graphs, which races inside gorgonia.
	building sync.Mutex
	useBLAS  sync.Once
)

// graph computes the gradient of a network's mean squared error on one batch.
// The slices are the memory of its tensors.
type graph struct {
	machine   gorgonia.VM
	x, y      []float32
	gradients gorgonia.Nodes // of the weights, then the bias, of each layer
}

// newGraph builds a network on the memory of the schedule's layers.
func newGraph(s *network.Schedule, batch int) (*graph, error) {
	building.Lock()
	defer building.Unlock()
	useBLAS.Do(func() { gorgonia.Use(fastBLAS{}) })

	expression, count := gorgonia.NewGraph(), 0
	// gorgonia merges nodes that have the same shape and name.
	matrix := func(rows int, data []float32) *gorgonia.Node {
		count++
		value := tensor.New(tensor.WithShape(rows, len(data)/rows), tensor.WithBacking(data))
		return gorgonia.NewMatrix(expression, tensor.Float32, gorgonia.WithShape(value.Shape()...),
			gorgonia.WithName(fmt.Sprint("m", count)), gorgonia.WithValue(value))
	}
	g := &graph{x: make([]float32, batch*s.Widths[0]), y: make([]float32, batch*s.Widths[len(s.Layers)])}
	// A bias is added as a product with ones, which is faster than broadcasting.
	ones := matrix(batch, slices.Repeat([]float32{1}, batch))
	h := matrix(batch, g.x)
	var learned gorgonia.Nodes
	for i, l := range s.Layers {
		weights, bias := matrix(s.Widths[i], l.Weights), matrix(1, l.Bias)
		learned = append(learned, weights, bias)
		if i > 0 {
			h = gorgonia.Must(gorgonia.ApplyOp(activation{}, h))
		}
		h = gorgonia.Must(gorgonia.Add(gorgonia.Must(gorgonia.Mul(h, weights)), gorgonia.Must(gorgonia.Mul(ones, bias))))
	}
	// The residual is the gradient of half the squared error, so the loss itself is never needed.
	residual := gorgonia.Must(gorgonia.Sub(h, matrix(batch, g.y)))
	var err error
	g.gradients, err = gorgonia.Backpropagate(gorgonia.Nodes{h}, gorgonia.Nodes{residual}, learned)
	if err != nil {
		return nil, err
	}
	g.machine = gorgonia.NewTapeMachine(expression)
	return g, nil
}
