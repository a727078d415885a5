package network

import "github.com/surtune/surtune/internal/models/vec"

// packed is a layer in the layouts of the vector kernels, padded with zeros.
type packed struct {
	in, out int
	at      int // where its values start among those of all layers
	// narrow says that weights is laid out for vec.Dots, and not for vec.Dense.
	narrow        bool
	weights, bias []float32
	// back has a row for each input, and takes slopes from the outputs to the inputs.
	back, noBias []float32
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func pack(l Layer, narrow bool) packed {
	p := packed{in: len(l.Weights) / len(l.Bias), out: len(l.Bias), narrow: narrow}
	rows, padded := p.in, roundUp(p.out, vec.Panel)
	if narrow {
		rows, padded = roundUp(p.in, 8), roundUp(p.out, 4)
	}
	p.weights, p.bias = make([]float32, rows*padded), make([]float32, padded)
	p.noBias = make([]float32, roundUp(p.in, 4))
	p.back = make([]float32, len(p.noBias)*roundUp(p.out, 8))
	copy(p.bias, l.Bias)
	for i, w := range l.Weights {
		k, j := i/p.out, i%p.out
		p.back[k*roundUp(p.out, 8)+j] = w
		if narrow {
			p.weights[j*rows+k] = w
		} else {
			p.weights[(j/vec.Panel*rows+k)*vec.Panel+j%vec.Panel] = w
		}
	}
	return p
}

// of gives the layer's part of the values of all layers.
func (l *packed) of(units []float32) []float32 { return units[l.at:][:len(l.bias)] }

func (l *packed) apply(out, in []float32) {
	if l.narrow {
		vec.Dots(out, in[:roundUp(l.in, 8)], l.weights, l.bias)
	} else {
		vec.Dense(out, in[:l.in], l.weights, l.bias)
	}
}

func (l *packed) applyRows(out, in vec.Matrix[float32]) {
	if l.narrow {
		in.Cols = roundUp(l.in, 8)
		vec.DotsRows(out, in, l.weights, l.bias)
	} else {
		in.Cols = l.in
		vec.DenseRows(out, in, l.weights, l.bias)
	}
}
