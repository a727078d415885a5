//go:build !purego

package vec

import "golang.org/x/sys/cpu"

// Accelerated reports whether the vector forms of the kernels are in use.
// GODEBUG=cpu.avx2=off turns them off.
func Accelerated() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }

// wide reports whether the AVX-512 forms are in use. GODEBUG=cpu.avx512f=off turns them off.
func wide() bool { return cpu.X86.HasAVX512F && Accelerated() }

func dense(out, in, weights, bias []float32) {
	switch {
	case !Accelerated() || len(in) == 0 || len(out) < Panel:
		densePortable(out, in, weights, bias)
	case wide():
		denseAVX512(out, in, weights, bias)
	default:
		denseSIMD(out, in, weights, bias)
	}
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

// dotsAVX512 computes four outputs of at least one row, from a multiple of 16 inputs. Strides count values.
//
//go:noescape
func dotsAVX512(out, in, weights, bias *float32, rows, inputs, outStride, inStride int)

func dotsRows(out, in Matrix[float32], weights, bias []float32) {
	if !wide() || out.Rows == 0 || in.Cols == 0 || in.Cols%16 != 0 {
		dotsByRow(out, in, weights, bias)
		return
	}

	// The assembly checks no bounds, so the last rows are checked here.
	_, _ = out.Row(out.Rows-1), in.Row(out.Rows-1)
	for j := 0; j+4 <= out.Cols; j += 4 {
		dotsAVX512(&out.Data[j], &in.Data[0], &weights[j*in.Cols], &bias[j], out.Rows, in.Cols, out.Stride, in.Stride)
	}
}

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
		squareplusSIMD(dst[:n], x)
	}
	squareplusPortable(dst[n:], x[n:])
}
