package network

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func uniformRows(r *rand.Rand, values int, reach float32) []float32 {
	x := make([]float32, values)
	for i := range x {
		x[i] = reach * (2*r.Float32() - 1)
	}
	return x
}

// quantised gives a random network, and its 8-bit form for inputs up to 2.
func quantised(t *testing.T, r *rand.Rand, widths ...int) (*Network, *Quantised, *EightBit) {
	t.Helper()
	const examples = 400
	layers := randomLayers(r, widths...)
	q, err := Quantise(layers, rowsOf(uniformRows(r, examples*widths[0], 2), examples, widths[0]))
	if err != nil {
		t.Fatal(err)
	}

	n, _ := New(layers)
	e, err := n.EightBit(q)
	if err != nil {
		t.Fatal(err)
	}
	return n, q, e
}

func TestEightBitsStayCloseToTheNetwork(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, widths := range [][]int{{1, 7, 9, 1}, {5, 130, 65, 3}, {2, 64, 20, 40}} {
		n, _, e := quantised(t, r, widths...)
		const rows = blockRows + 5
		x := uniformRows(r, rows*n.Inputs(), 1.9)
		want, got := make([]float32, rows*n.Outputs()), make([]float32, rows*n.Outputs())
		n.PredictRows(want, x)
		e.PredictRows(got, x)

		var singly []float32
		pass := e.NewPass()
		for row := range slices.Chunk(x, n.Inputs()) {
			singly = append(singly, pass.Forward(row)...)
		}

		var first []float64
		for row := range slices.Chunk(want, n.Outputs()) {
			first = append(first, float64(row[0]))
		}
		allowed := 0.1 * stat.StdDev(first, nil)
		for i := range want {
			if !(math.Abs(float64(got[i]-want[i])) < allowed && math.Abs(float64(singly[i]-want[i])) < allowed) {
				t.Fatalf("%v: value %d is %g in a batch and %g alone, want %g ± %g",
					widths, i, got[i], singly[i], want[i], allowed)
			}
		}
		if slices.Equal(got, want) {
			t.Errorf("%v: the batch did not go through 8 bits", widths)
		}
	}
}

func TestRowsBeyondTheExamplesKeepSinglePrecision(t *testing.T) {
	n, _, e := quantised(t, rand.New(rand.NewPCG(3, 4)), 2, 8, 8, 1)
	x, want, got := []float32{0, 0, 1, -30}, make([]float32, 2), make([]float32, 2)
	n.PredictRows(want, x)
	e.PredictRows(got, x)
	if !slices.Equal(got, want) || !e.Covers(x[:2]) || e.Covers([]float32{0, float32(math.NaN())}) {
		t.Errorf("got %v, want %v; or the range is wrong", got, want)
	}
}

func TestUnfitEightBitWeightsAreRefused(t *testing.T) {
	n, q, _ := quantised(t, rand.New(rand.NewPCG(5, 6)), 2, 8, 8, 1)
	q.Weights[3] = q.Weights[3][1:]
	if _, err := n.EightBit(q); err == nil {
		t.Error("no error")
	}
}
