package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/dev/ort"
	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/vec"
	"github.com/surtune/surtune/internal/study/onnx"
)

// benchONNX times networks in our kernels and in onnxruntime, through its C
// interface. onnxruntime also gets each network with ReLU, which it can fuse, and we also run it in 8 bits.
func benchONNX(e env) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	dir, err := os.MkdirTemp("", "surtune-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program, err := ort.Build("internal/dev/bench/c/onnxspeed.c", dir)
	if errors.Is(err, ort.ErrMissing) {
		return fmt.Errorf("%w: %w", errUnavailable, err)
	} else if err != nil {
		return err
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "network\trows\tours, µs a row\tonnxruntime\tratio\twith ReLU\tratio\tours in 8 bits\tReLU's ratio")
	for _, widths := range [][]int{{5, 256, 128, 3}, {5, 64, 64, 3}, {5, 1024, 1024, 3}} {
		for _, rows := range []int{1, 64, 1024} {
			t, err := raceONNX(program, widths, rows)
			if err != nil {
				return err
			}
			fmt.Fprintf(w, "%v\t%d\t%.3g\t%.3g\t%.2fx\t%.3g\t%.2fx\t%.3g\t%.2fx\n", widths, rows, t.ours,
				t.same, t.same/t.ours, t.rectified, t.rectified/t.ours, t.eightBit, t.rectified/t.eightBit)
		}
	}
	return w.Flush()
}

// onnxTimes holds the microseconds a row of our network, in float32 and in 8 bits, and those
// of onnxruntime for the same network and for its twin with ReLU.
type onnxTimes struct{ ours, eightBit, same, rectified float64 }

// raceONNX gives the least times of several turns.
func raceONNX(program string, widths []int, rows int) (times onnxTimes, err error) {
	var layers []network.Layer
	var same, rectified onnx.Graph
	end, in, out := onnx.Input, widths[0], widths[len(widths)-1]
	for i, n := range widths[1:] {
		l := network.Layer{Weights: uniformValues[float32](widths[i] * n), Bias: uniformValues[float32](n)}
		layers = append(layers, l)
		if i > 0 {
			end = rectified.Op("Relu", end)
		}
		end = rectified.Op("Gemm", end, rectified.Floats(l.Weights, widths[i], n), rectified.Floats(l.Bias))
	}
	net, err := network.New(layers)
	if err != nil {
		return times, err
	}
	files := [][]byte{same.Encode(in, out, same.Layers(onnx.Input, layers), nil), rectified.Encode(in, out, end, nil)}
	x, y, pass := slices.Repeat([]float32{0.25}, rows*in), make([]float32, rows*out), net.NewPass()
	ours := func() { net.PredictRows(y, x) }
	if rows == 1 {
		ours = func() { copy(y, pass.Forward(x)) }
	}
	rough, err := eightBitCall(net, layers, x)
	if err != nil {
		return times, err
	}

	times = onnxTimes{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)}
	keep := func(least *float64, seconds float64) { *least = min(*least, seconds*1e6/float64(rows)) }
	for range 3 {
		keep(&times.ours, secondsPerCall(ours))
		keep(&times.eightBit, secondsPerCall(rough))
		for i, file := range files {
			path := filepath.Join(filepath.Dir(program), "model.onnx")
			if err := os.WriteFile(path, file, 0o666); err != nil {
				return times, err
			}
			printed, err := exec.Command(program, path, strconv.Itoa(rows), strconv.Itoa(in), strconv.Itoa(out)).CombinedOutput()
			var seconds, first float64
			if _, unread := fmt.Sscan(string(printed), &seconds, &first); err != nil || unread != nil {
				return times, fmt.Errorf("onnxruntime: %w: %s", errors.Join(err, unread), printed)
			}
			if i == 0 && math.Abs(first-float64(y[0])) > 1e-3*max(math.Abs(first), 1) {
				return times, fmt.Errorf("onnxruntime gives %g where we give %g", first, y[0])
			}
			keep([]*float64{&times.same, &times.rectified}[i], seconds)
		}
	}
	return times, nil
}

// eightBitCall gives a function that predicts the rows of x in 8 bits, with the check of their range.
func eightBitCall(net *network.Network, layers []network.Layer, x []float32) (func(), error) {
	const examples = 2048
	in := net.Inputs()
	q, err := network.Quantise(layers,
		vec.Matrix[float32]{Rows: examples, Cols: in, Stride: in, Data: uniformValues[float32](examples * in)})
	if err != nil {
		return nil, err
	}
	e, err := net.EightBit(q)
	if err != nil {
		return nil, err
	}

	y, pass := make([]float32, len(x)/in*net.Outputs()), e.NewPass()
	if len(x) > in {
		return func() { e.PredictRows(y, x) }, nil
	}
	return func() {
		if e.Covers(x) {
			copy(y, pass.Forward(x))
		}
	}, nil
}
