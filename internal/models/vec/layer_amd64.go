//go:build !purego

package vec

import "golang.org/x/sys/cpu"

// wide reports whether the AVX-512 forms are in use. GODEBUG=cpu.avx512f=off turns them off.
func wide() bool { return cpu.X86.HasAVX512F && Accelerated() }

// denseAVX needs at least one input and one panel.
//
//go:noescape
func denseAVX(out, in, weights, bias []float32)

func dense(out, in, weights, bias []float32) {
	if !Accelerated() || len(in) == 0 || len(out) < Panel {
		densePortable(out, in, weights, bias)
		return
	}
	if wide() {
		denseAVX512(out, in, weights, bias)
		return
	}
	denseAVX(out, in, weights, bias)
}

//go:noescape
func denseAVX512(out, in, weights, bias []float32)

// tileRows is the number of rows of one panel that tileAVX512 computes.
const tileRows = 6

// tileAVX512 needs at least one input. Strides count values.
//
//go:noescape
func tileAVX512(out, in, weights, bias *float32, inputs, outStride, inStride int)

func denseRows(out, in Matrix[float32], weights, bias []float32) {
	if !wide() || in.Cols == 0 {
		denseRowsByProduct(out, in, weights, bias)
		return
	}
	whole := out.Rows - out.Rows%tileRows
	for p := 0; p+Panel <= out.Cols; p += Panel {
		for i := 0; i < whole; i += tileRows {
			// The assembly checks no bounds, so the last rows are checked here.
			_, _ = out.Row(i+tileRows-1), in.Row(i+tileRows-1)
			tileAVX512(&out.Row(i)[p], &in.Row(i)[0], &weights[p*in.Cols], &bias[p], in.Cols, out.Stride, in.Stride)
		}
	}
	for i := whole; i < out.Rows; i++ {
		dense(out.Row(i), in.Row(i), weights, bias)
	}
}

// dotsAVX needs at least four outputs and eight inputs.
//
//go:noescape
func dotsAVX(out, in, weights, bias []float32)

func dots(out, in, weights, bias []float32) {
	if !Accelerated() || len(in) == 0 || len(in)%8 != 0 || len(out) == 0 || len(out)%4 != 0 {
		dotsPortable(out, in, weights, bias)
		return
	}
	dotsAVX(out, in, weights, bias)
}

// vectorPart returns how many of n float32 values the assembly takes.
func vectorPart(n int) int {
	if !Accelerated() {
		return 0
	}
	return n &^ 7
}

//go:noescape
func squareplusAVX(dst, x []float32)

// squareplusAVX512 needs a multiple of 16 values.
//
//go:noescape
func squareplusAVX512(dst, x []float32)

func squareplus(dst, x []float32) {
	if wide() && len(dst) > 0 && len(dst)%16 == 0 {
		squareplusAVX512(dst, x)
		return
	}
	n := vectorPart(len(dst))
	if n > 0 {
		squareplusAVX(dst[:n], x)
	}
	squareplusPortable(dst[n:], x[n:])
}

//go:noescape
func squareplusSlopeAVX(dst, y, g []float32)

func squareplusSlope(dst, y, g []float32) {
	n := vectorPart(len(dst))
	if n > 0 {
		squareplusSlopeAVX(dst[:n], y, g)
	}
	squareplusSlopePortable(dst[n:], y[n:], g[n:])
}
