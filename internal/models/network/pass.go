package network

import "github.com/surtune/surtune/internal/models/vec"

// Pass is the memory for one row's way through a network and back, with which
// neither direction allocates. It is not safe for concurrent use.
type Pass struct {
	network              *Network
	units, slopes, first []float32
}

// NewPass returns a pass through n.
func (n *Network) NewPass() *Pass {
	// Whole panels keep the allocator's blocks on the boundaries of cache lines.
	size := roundUp(n.size+4, vec.Panel)
	return &Pass{n, make([]float32, size), make([]float32, size), make([]float32, roundUp(n.Inputs(), 4))}
}

// Forward returns the outputs at x. They are valid until it is called again.
func (p *Pass) Forward(x []float32) []float32 { return p.network.forward(p.units, x) }

// Backward returns the gradient, with respect to the x of the latest Forward, of
// the sum of the outputs times their weights. It is valid until it is called again.
func (p *Pass) Backward(weights []float32) []float32 {
	layers := p.network.layers
	copy(p.slopes[layers[len(layers)-1].at:], weights[:p.network.Outputs()])
	for i := len(layers) - 1; i >= 0; i-- {
		l, into := &layers[i], p.first
		if i > 0 {
			into = layers[i-1].of(p.slopes)
		}
		vec.Dots(into[:len(l.noBias)], p.slopes[l.at:][:roundUp(l.out, 8)], l.back, l.noBias)
		if i > 0 {
			vec.SquareplusSlope(into, layers[i-1].of(p.units), into)
		}
	}
	return p.first[:p.network.Inputs()]
}
