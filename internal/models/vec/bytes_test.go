package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestToBytesRoundsAndSaturates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 9 {
		width, rows := Panel*(1+trial%3), 1+trial/3
		inputs := 1 + trial
		values, _ := padded[float32](r, 5, inputs*width)
		in := values.Row(4)
		weights, bias, scale, offset := values.Row(0), values.Row(1)[:width], values.Row(2), values.Row(3)
		for k := range width {
			scale[k], offset[k] = 150*scale[k], 128+100*offset[k]
		}
		scale[0], scale[1] = 1e6, -1e6

		got, units := slices.Repeat([]uint8{7}, rows*width+1), make([]float32, width)
		(&ToBytes{inputs, weights, bias, scale, offset}).Apply(got, in, rows)
		for i := range rows {
			densePortable(units, in[i*inputs:][:inputs], weights, bias)
			squareplusPortable(units, units)
			for k, u := range units {
				want := min(max(u*scale[k]+offset[k], 0), 255)
				if b := got[i*width+k]; math.Abs(float64(float32(b)-want)) > 0.53 {
					t.Fatalf("%d×%d: byte %d of row %d is %d, want %g", rows, width, k, i, b, want)
				}
			}
		}
		if got[rows*width] != 7 {
			t.Fatalf("%d×%d: the byte past the end was written", rows, width)
		}
	}
}

// The first row of inputs and the outputs whose weights have one sign bring the 16-bit sums to their limits.
func TestByteLayerMatchesPlainSumsAndNeverOverflows(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for trial := range 6 {
		inputs, outputs, rows := Panel*(1+trial%3), Panel*(1+trial%2), 1+trial
		weights, scale, bias := make([][]int8, outputs), make([]float32, outputs), make([]float32, outputs)
		for j := range weights {
			exact := make([]float64, inputs)
			for k := range exact {
				exact[k] = []float64{r.NormFloat64(), 1, -1, r.Float64(), 0}[j%5]
			}
			weights[j], _ = RoundWeights(exact)
			scale[j], bias[j] = 2e-6*r.Float32(), r.Float32()
		}
		in := slices.Repeat([]uint8{255}, rows*inputs)
		for k := range in[inputs:] {
			in[inputs+k] = uint8(r.Uint32())
		}

		layer := NewByteLayer(weights, scale, bias)
		plain := func(m Matrix[float32]) {
			for i := range rows {
				for j := range outputs {
					sum := 0
					for k, w := range weights[j] {
						sum += int(w) * int(in[i*inputs+k])
					}
					m.Data[i*outputs+j] = float32(sum)*scale[j] + bias[j]
				}
			}
			squareplusPortable(m.Row(0), m.Row(0))
		}
		twins(t, r, 1, rows*outputs, 1e-4, func(m Matrix[float32]) { layer.Apply(m.Data, in, rows) }, plain)
		twins(t, r, rows, Panel, 1e-4,
			func(m Matrix[float32]) { layer.panels[0].apply(m.Data, in, rows, m.Stride) },
			func(m Matrix[float32]) { layer.panels[0].applyPortable(m.Data, in, rows, m.Stride) })
	}
}
