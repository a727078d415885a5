//go:build !purego

package vec

import "golang.org/x/sys/cpu"

// Accelerated reports whether the vector forms of the kernels are in use.
// GODEBUG=cpu.asimd=off turns them off.
func Accelerated() bool { return cpu.ARM64.HasASIMD }

// BytesAccelerated reports whether the kernels on bytes have vector forms here.
// They need the dot products of Armv8.2.
func BytesAccelerated() bool { return cpu.ARM64.HasASIMDDP && Accelerated() }

func dense(out, in, weights, bias []float32) {
	if !Accelerated() || len(in) == 0 || len(out) < Panel {
		densePortable(out, in, weights, bias)
		return
	}
	denseSIMD(out, in, weights, bias)
}

func denseRows(out, in Matrix[float32], weights, bias []float32) {
	denseRowsByProduct(out, in, weights, bias)
}

func squareplus(dst, x []float32) {
	n := vectorPart(len(dst))
	if n > 0 {
		squareplusSIMD(dst[:n], x)
	}
	squareplusPortable(dst[n:], x[n:])
}

func (l *ToBytes) apply(dst []uint8, in []float32, rows int) {
	l.applyByPanel(dst, in, rows)
}

func dotsRows(out, in Matrix[float32], weights, bias []float32) { dotsByRow(out, in, weights, bias) }

func (p *bytePanel) apply(out []float32, in []uint8, rows, stride int) {
	if !BytesAccelerated() {
		p.applyPortable(out, in, rows, stride)
		return
	}
	bytePanelSIMD(p, &out[0], &in[0], rows, stride)
}
