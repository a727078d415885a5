package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"text/tabwriter"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/vec"
)

// benchKernel times our matrix product and network beside gonum, on one thread.
func benchKernel(e env) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !vec.Accelerated() {
		fmt.Fprintln(e.out, "This processor has neither AVX2+FMA nor NEON, so ours is the portable kernel.")
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "GFLOP/s\tours\tgonum\tportable\tours/gonum")
	for _, n := range []int{64, 256, 1000} {
		productRow(w, "float32", n, gonum.Implementation{}.Sgemm)
		productRow(w, "float64", n, gonum.Implementation{}.Dgemm)
	}
	ours, theirs, err := forwardSeconds(5, 256, 128, 3)
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "\nµs\tours\tgonum\tgonum/ours")
	fmt.Fprintf(w, "one row, 5-256-128-3 network\t%.2f\t%.2f\t%.1fx\n", ours*1e6, theirs*1e6, theirs/ours)
	return w.Flush()
}

// secondsPerCall repeats f until it has used enough CPU time to measure.
func secondsPerCall(f func()) float64 {
	for calls := 1; ; calls *= 2 {
		spent := cpuTime(func() {
			for range calls {
				f()
			}
		})
		if spent > 100*time.Millisecond {
			return spent.Seconds() / float64(calls)
		}
	}
}

func uniformValues[T float32 | float64](n int) []T {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	values := make([]T, n)
	for i := range values {
		values[i] = T(r.Float64() - 0.5)
	}
	return values
}

type gemm[T float32 | float64] func(
	tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int,
)

func productRow[T float32 | float64](w *tabwriter.Writer, kind string, n int, theirs gemm[T]) {
	matrix := func() vec.Matrix[T] {
		return vec.Matrix[T]{Rows: n, Cols: n, Stride: n, Data: uniformValues[T](n * n)}
	}
	a, b, c := matrix(), matrix(), matrix()
	rate := func(f func()) float64 { return 2e-9 * float64(n*n*n) / secondsPerCall(f) }
	ours := rate(func() { vec.MulAdd(c, 1, a, b) })
	peer := rate(func() { theirs(blas.NoTrans, blas.NoTrans, n, n, n, 1, a.Data, n, b.Data, n, 1, c.Data, n) })
	portable := rate(func() { vec.MulAddPortable(c, 1, a, b) })
	fmt.Fprintf(w, "%s product, n=%d\t%.1f\t%.1f\t%.1f\t%.1fx\n", kind, n, ours, peer, portable, ours/peer)
}

// forwardSeconds times one row through a network, packed and by gonum's Sgemv.
func forwardSeconds(widths ...int) (ours, theirs float64, err error) {
	var layers []network.Layer
	values := [][]float32{uniformValues[float32](widths[0])}
	for i, out := range widths[1:] {
		layers = append(layers, network.Layer{
			Weights: uniformValues[float32](widths[i] * out), Bias: uniformValues[float32](out),
		})
		values = append(values, make([]float32, out))
	}
	n, err := network.New(layers)
	if err != nil {
		return 0, 0, err
	}
	ours = secondsPerCall(func() { n.Predict(values[len(layers)], values[0]) })
	theirs = secondsPerCall(func() {
		for i, l := range layers {
			in, out := values[i], values[i+1]
			copy(out, l.Bias)
			gonum.Implementation{}.Sgemv(blas.Trans, len(in), len(out), 1, l.Weights, len(out), in, 1, 1, out, 1)
			if i < len(layers)-1 {
				vec.Squareplus(out, out)
			}
		}
	})
	return ours, theirs, nil
}
