package network

import (
	"errors"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/models/vec"
)

// EightBit evaluates a quantised network. Its outputs are rough: they differ from
// the network's by a noise that changes from point to point. It is safe for concurrent use.
type EightBit struct {
	network   *Network
	low, high []float32
	first     vec.ToBytes
	middle    vec.ByteLayer
	last      packed
	blocks    sync.Pool // of *EightBitPass with room for blockRows, for PredictRows
}

// EightBit packs what Quantise gave for the layers of n.
func (n *Network) EightBit(q *Quantised) (*EightBit, error) {
	if !q.fits(n) {
		return nil, errors.New("the 8-bit weights do not fit the network")
	}

	first := &n.layers[0]
	padded := func(values []float32) []float32 {
		return slices.Concat(values, make([]float32, len(first.bias)-len(values)))
	}
	e := &EightBit{network: n, low: q.Low, high: q.High}
	e.first = vec.ToBytes{
		Inputs: first.in, Weights: first.weights, Bias: first.bias, Scale: padded(q.Gain), Offset: padded(q.Offset),
	}
	e.middle, e.last = vec.NewByteLayer(q.Weights, q.Scale, q.Bias), pack(q.Last, n.layers[2].narrow)
	return e, nil
}

// Covers reports whether the rows that x holds end to end lie within the range of the examples.
func (e *EightBit) Covers(x []float32) bool {
	for k, low := range e.low {
		high := e.high[k]
		for i := k; i < len(x); i += len(e.low) {
			if !(x[i] >= low && x[i] <= high) {
				return false
			}
		}
	}
	return true
}

// EightBitPass is the memory for rows on their way through an EightBit. It is not safe for concurrent use.
type EightBitPass struct {
	*EightBit
	second, outputs []float32
	bytes           []uint8
}

// NewPass returns a pass for one row at a time.
func (e *EightBit) NewPass() *EightBitPass { return e.newPass(1) }

func (e *EightBit) newPass(rows int) *EightBitPass {
	return &EightBitPass{
		EightBit: e,
		bytes:    make([]uint8, rows*len(e.first.Bias)),
		second:   make([]float32, rows*len(e.network.layers[1].bias)),
		outputs:  make([]float32, roundUp(rows*len(e.last.bias), vec.Panel)),
	}
}

// Forward returns the outputs at x, which must be covered. They are valid until it is called again.
func (p *EightBitPass) Forward(x []float32) []float32 {
	p.last.apply(p.outputs[:len(p.last.bias)], p.hidden(x, 1))
	return p.outputs[:p.last.out]
}

// hidden gives the last layer's inputs for the rows that x holds end to end.
func (p *EightBitPass) hidden(x []float32, rows int) []float32 {
	p.first.Apply(p.bytes, x, rows)
	p.middle.Apply(p.second, p.bytes, rows)
	return p.second
}

// PredictRows is [Network.PredictRows] in 8 bits. A block of rows that is not covered goes through the network itself.
func (e *EightBit) PredictRows(dst, x []float32) {
	p, _ := e.blocks.Get().(*EightBitPass)
	if p == nil {
		p = e.newPass(blockRows)
	}
	defer e.blocks.Put(p)

	for block := range slices.Chunk(x, blockRows*len(e.low)) {
		if e.Covers(block) {
			p.forwardRows(dst, block)
		} else {
			e.network.PredictRows(dst, block)
		}
		dst = dst[len(block)/len(e.low)*e.last.out:]
	}
}

func (p *EightBitPass) forwardRows(dst, x []float32) {
	rows := len(x) / len(p.low)
	outputs := rowsOf(p.outputs, rows, len(p.last.bias))
	p.last.applyRows(outputs, rowsOf(p.hidden(x, rows), rows, len(p.network.layers[1].bias)))
	for i := range rows {
		copy(dst[i*p.last.out:][:p.last.out], outputs.Row(i))
	}
}
