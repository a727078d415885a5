package network

import (
	"math"
	"math/rand/v2"
	"testing"
)

func randomLayers(r *rand.Rand, widths ...int) []Layer {
	var layers []Layer
	for i, out := range widths[1:] {
		l := Layer{make([]float32, widths[i]*out), make([]float32, out)}
		for _, values := range [][]float32{l.Weights, l.Bias} {
			for j := range values {
				values[j] = float32(r.NormFloat64() / math.Sqrt(float64(widths[i])))
			}
		}
		layers = append(layers, l)
	}
	return layers
}

// forward is the obvious twin of Predict.
func forward(layers []Layer, x []float64) []float64 {
	for i, l := range layers {
		out := make([]float64, len(l.Bias))
		for j := range out {
			out[j] = float64(l.Bias[j])
			for k, v := range x {
				out[j] += v * float64(l.Weights[k*len(out)+j])
			}
			if i < len(layers)-1 {
				out[j] = (out[j] + math.Hypot(out[j], 0.5)) / 2
			}
		}
		x = out
	}
	return x
}

func TestPackedPredictionMatchesThePlainOne(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, widths := range [][]int{{3, 1}, {3, 7, 65, 2}, {3, 256, 128, 3}, {3, 300, 70}} {
		layers := randomLayers(r, widths...)
		n, err := New(layers)
		if err != nil {
			t.Fatal(err)
		}
		x, got := []float32{0.5, -1, 2}, make([]float32, n.Outputs())
		if allocations := testing.AllocsPerRun(3, func() { n.Predict(got, x) }); allocations > 0 && widths[1] <= 256 {
			t.Errorf("%v: %g allocations", widths, allocations)
		}
		for j, want := range forward(layers, []float64{0.5, -1, 2}) {
			if math.Abs(float64(got[j])-want) > 1e-5 {
				t.Errorf("%v: output %d is %g, want %g", widths, j, got[j], want)
			}
		}
	}
}

func TestUnfitLayersAreRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for name, layers := range map[string][]Layer{
		"none":     nil,
		"mismatch": append(randomLayers(r, 2, 3), randomLayers(r, 4, 1)...),
		"NaN":      {{[]float32{float32(math.NaN())}, []float32{0}}},
	} {
		if _, err := New(layers); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestRowsAndSlopesMatchThePlainNetwork(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, widths := range [][]int{{1, 1}, {2, 7, 65, 2}, {5, 256, 128, 3}, {3, 64, 12}, {4, 300, 70}} {
		layers := randomLayers(r, widths...)
		n, err := New(layers)
		if err != nil {
			t.Fatal(err)
		}
		const rows = blockRows + 11
		x, y := randomLayers(r, 1, rows*n.Inputs())[0].Bias, make([]float32, rows*n.Outputs())
		n.PredictRows(y, x)
		weights, pass := randomLayers(r, 1, n.Outputs())[0].Bias, n.NewPass()
		for i := range rows {
			row := make([]float64, n.Inputs())
			for k := range row {
				row[k] = float64(x[i*len(row)+k])
			}
			at := forward(layers, row)
			for j, want := range at {
				if got := y[i*len(at)+j]; math.Abs(float64(got)-want) > 1e-5 {
					t.Fatalf("%v: output %d of row %d is %g, want %g", widths, j, i, got, want)
				}
			}
			const step = 1e-7
			k, want := i%len(row), 0.0
			row[k] += step
			for j, moved := range forward(layers, row) {
				want += float64(weights[j]) * (moved - at[j]) / step
			}
			pass.Forward(x[i*len(row):])
			if got := pass.Backward(weights)[k]; math.Abs(float64(got)-want) > 1e-4 {
				t.Fatalf("%v: slope %d of row %d is %g, want %g", widths, k, i, got, want)
			}
		}
	}
}
