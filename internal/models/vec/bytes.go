package vec

import "math"

// The kernels of a network that multiplies in 8 bits. Their rows lie end to end in plain
// slices, since passing a Matrix would cost as much as a small layer.

// ToBytes is a hidden layer that takes floats and gives bytes.
type ToBytes struct {
	Inputs        int
	Weights, Bias []float32 // as for Dense
	Scale, Offset []float32 // as long as Bias
}

// Apply sets each row of dst to Squareplus(in·W + bias)·scale + offset, rounded and held
// between 0 and 255. There is at least one row and one input.
func (l *ToBytes) Apply(dst []uint8, in []float32, rows int) {
	l.apply(dst[:rows*len(l.Bias)], in[:rows*l.Inputs], rows)
}

// applyByPanel is Apply in two steps for each panel of each row.
func (l *ToBytes) applyByPanel(dst []uint8, in []float32, rows int) {
	var sums [Panel]float32
	for i := range rows {
		for p := 0; p < len(l.Bias); p += Panel {
			Dense(sums[:], in[i*l.Inputs:][:l.Inputs], l.Weights[p*l.Inputs:], l.Bias[p:])
			squareplusBytes((*[Panel]uint8)(dst[i*len(l.Bias)+p:]), &sums, (*[Panel]float32)(l.Scale[p:]),
				(*[Panel]float32)(l.Offset[p:]))
		}
	}
}

func squareplusBytesPortable(dst *[Panel]uint8, x, scale, offset *[Panel]float32) {
	var y [Panel]float32
	squareplusPortable(y[:], x[:])
	for k, v := range y {
		dst[k] = uint8(min(max(math.RoundToEven(float64(v*scale[k]+offset[k])), 0), math.MaxUint8))
	}
}

const (
	// quad is how many inputs share a 32-bit lane.
	quad = 4
	// chunk is how many inputs x86 takes at once. It sums them in two 16-bit halves,
	// one for the first pair of each quad and one for the second.
	chunk = 4 * quad
)

// RoundWeights gives the weights of one output as multiples of a step. The step is the
// least that keeps every 16-bit sum of a ByteLayer from overflowing, whatever its inputs.
func RoundWeights(weights []float64) (multiples []int8, step float64) {
	// Rounding adds up to a half to each weight in a sum.
	const limit = math.MaxInt16/math.MaxUint8 - chunk/4

	for from := 0; from < len(weights); from += chunk {
		var positive, negative [2]float64
		for k, w := range weights[from:min(from+chunk, len(weights))] {
			positive[k/2%2] += max(w, 0)
			negative[k/2%2] -= min(w, 0)
		}
		step = max(step, max(positive[0], positive[1], negative[0], negative[1])/limit)
	}

	multiples = make([]int8, len(weights))
	if step > 0 {
		for k, w := range weights {
			multiples[k] = int8(math.Round(w / step))
		}
	}
	return multiples, step
}

// ByteLayer is a hidden layer whose inputs and weights are bytes.
type ByteLayer struct{ panels []bytePanel }

// bytePanel is the part of a ByteLayer for Panel of its outputs.
type bytePanel struct {
	scale, bias [Panel]float32
	// middle holds the sums for inputs of 128. NEON multiplies signed bytes, so it starts from these.
	middle [Panel]int32
	// weights has a block for each quad of inputs, in which each output has a quad of weights.
	weights []int8
}

// NewByteLayer packs a layer with a row of weights for each output, each from RoundWeights.
// Its inputs and outputs are padded to multiples of Panel.
func NewByteLayer(weights [][]int8, scale, bias []float32) ByteLayer {
	panels := make([]bytePanel, (len(weights)+Panel-1)/Panel)
	for j, row := range weights {
		p, lane := &panels[j/Panel], j%Panel
		if lane == 0 {
			p.weights = make([]int8, (len(row)+Panel-1)/Panel*Panel*Panel)
		}

		p.scale[lane], p.bias[lane] = scale[j], bias[j]
		for k, w := range row {
			p.weights[weightAt(k, lane)] = w
			p.middle[lane] += 128 * int32(w)
		}
	}
	return ByteLayer{panels}
}

func weightAt(input, output int) int { return (input/quad*Panel+output)*quad + input%quad }

// Apply sets each row of out to Squareplus((W·in)·scale + bias). There is at least one row.
// The root in Squareplus may have only 14 good bits.
func (l ByteLayer) Apply(out []float32, in []uint8, rows int) {
	stride := len(l.panels) * Panel
	// The assembly checks no bounds, so the slices are cut to size here.
	out, in = out[:rows*stride], in[:rows*len(l.panels[0].weights)/Panel]
	for i := range l.panels {
		l.panels[i].apply(out[i*Panel:], in, rows, stride)
	}
}

func (p *bytePanel) applyPortable(out []float32, in []uint8, rows, stride int) {
	inputs := len(p.weights) / Panel
	for i := range rows {
		row := out[i*stride:][:Panel]
		for j := range row {
			var sum int32
			for k, v := range in[i*inputs:][:inputs] {
				sum += int32(v) * int32(p.weights[weightAt(k, j)])
			}
			row[j] = float32(sum)*p.scale[j] + p.bias[j]
		}
		squareplusPortable(row, row)
	}
}
