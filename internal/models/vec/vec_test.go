package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const (
	sentinel = 12345
	margin   = 17
)

// padded returns a random matrix, and the memory that holds it among sentinels.
func padded[T float32 | float64](r *rand.Rand, rows, cols int) (Matrix[T], []T) {
	stride := cols + r.IntN(4)
	memory := slices.Repeat([]T{sentinel}, rows*stride+2*margin)
	m := Matrix[T]{rows, cols, stride, memory[margin:]}
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = T(r.Float64()*2 - 1)
		}
	}
	return m, memory
}

// twins runs both forms of a kernel on copies of one destination.
func twins[T float32 | float64](
	t *testing.T, r *rand.Rand, rows, cols int, tolerance float64, fast, portable func(Matrix[T]),
) {
	t.Helper()
	m, got := padded[T](r, rows, cols)
	want := slices.Clone(got)
	fast(m)
	m.Data = want[margin:]
	portable(m)
	for i := range got {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("%d×%d: element %d is %g, its twin %g", rows, cols, i-margin, got[i], want[i])
		}
	}
}

func testProduct[T float32 | float64](t *testing.T, tolerance float64) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 400 {
		m, n, k := r.IntN(15), r.IntN(40), r.IntN(12)
		if trial < 2 {
			m, n, k = 7+trial, 513+r.IntN(40), 129+r.IntN(20) // more than one block each way
		}
		transposed := trial%2 == 1
		a, _ := padded[T](r, m, k)
		if transposed {
			a, _ = padded[T](r, k, m)
		}
		b, _ := padded[T](r, k, n)
		twins(t, r, m, n, tolerance,
			func(c Matrix[T]) { mulAdd(c, -0.7, a, transposed, b) },
			func(c Matrix[T]) { mulAddPortable(c, -0.7, a, transposed, b) })
	}
}

func TestProductMatchesItsTwin(t *testing.T) {
	testProduct[float32](t, 1e-4)
	testProduct[float64](t, 1e-12)
}

func TestProductOfKnownMatrices(t *testing.T) {
	a := Matrix[float64]{2, 2, 2, []float64{1, 2, 3, 4}}
	c := Matrix[float64]{2, 2, 2, make([]float64, 4)}
	MulAdd(c, 1, a, a)
	MulAddT(c, 100, a, a)
	if want := []float64{1007, 1410, 1415, 2022}; !slices.Equal(c.Data, want) {
		t.Errorf("got %v, want %v", c.Data, want)
	}
}

func TestElementwiseKernelsMatchTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for n := range 70 {
		in, _ := padded[float64](r, 5, n)
		point := []float64{0.3, -1, 2, 0, 0.5}[:n%6]
		twins(t, r, 1, n, 1e-14,
			func(m Matrix[float64]) { Axpy(m.Row(0), 0.3, in.Row(0)) },
			func(m Matrix[float64]) { axpyPortable(m.Row(0), 0.3, in.Row(0)) })
		twins(t, r, 1, n, 1e-14,
			func(m Matrix[float64]) { MulAddEach(m.Row(0), in.Row(0), in.Row(1)) },
			func(m Matrix[float64]) { mulAddEachPortable(m.Row(0), in.Row(0), in.Row(1)) })
		twins(t, r, 1, n, 1e-14,
			func(m Matrix[float64]) { Distances(m.Row(0), point, in) },
			func(m Matrix[float64]) { distancesPortable(m.Row(0), point, in) })
	}
}

func TestDecayMatchesItsTwinToRounding(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for n := range 200 {
		d := Decay{[4]float64{1, 1, 0.4, 0.07}, [3]float64{-0.1, -0.2, -0.3}, n%3 == 0}
		arguments := make([]float64, n)
		for i := 1; i < n; i++ {
			arguments[i] = math.Exp(4 * r.NormFloat64())
		}
		twins(t, r, 2, n, 1e-15,
			func(m Matrix[float64]) { copy(m.Row(0), arguments); d.Apply(m.Row(0), m.Row(1)) },
			func(m Matrix[float64]) { copy(m.Row(0), arguments); d.applyPortable(m.Row(0), m.Row(1)) })
	}
}

func TestDenseMatchesItsTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for inputs := range 20 {
		outputs := Panel * (inputs % 4)
		in, _ := padded[float32](r, 3, max(inputs, 1)*max(outputs, 1))
		twins(t, r, 1, outputs, 1e-5,
			func(m Matrix[float32]) { Dense(m.Row(0), in.Row(0)[:inputs], in.Row(1), in.Row(2)) },
			func(m Matrix[float32]) { densePortable(m.Row(0), in.Row(0)[:inputs], in.Row(1), in.Row(2)) })
	}
}

func TestSquareplusMatchesItsTwinAndItsSlope(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for n := range 40 {
		in, _ := padded[float32](r, 2, n)
		twins(t, r, 2, n, 1e-6, func(m Matrix[float32]) {
			Squareplus(m.Row(0), in.Row(0))
			SquareplusSlope(m.Row(1), m.Row(0), in.Row(1))
		}, func(m Matrix[float32]) {
			squareplusPortable(m.Row(0), in.Row(0))
			for i, x := range in.Row(0) {
				m.Row(1)[i] = in.Row(1)[i] * (1 + x/float32(math.Sqrt(float64(x*x+0.25)))) / 2
			}
		})
	}
}

func TestRowsAndDotsMatchTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for n := range 20 {
		in, _ := padded[float32](r, n, 8*(n%5))
		values, _ := padded[float32](r, 2, 32*2*Panel)
		weights, bias := values.Row(0), values.Row(1)
		twins(t, r, n, 2*Panel, 1e-5, func(m Matrix[float32]) { DenseRows(m, in, weights, bias) }, func(m Matrix[float32]) {
			for i := range n {
				densePortable(m.Row(i), in.Row(i), weights, bias)
			}
		})
		twins(t, r, n, 4*(n%4), 1e-5, func(m Matrix[float32]) { DotsRows(m, in, weights, bias) }, func(m Matrix[float32]) {
			for i := range n {
				dotsPortable(m.Row(i), in.Row(i), weights, bias)
			}
		})
	}
}
