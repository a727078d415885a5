//go:build !(amd64 || arm64) || purego

package vec

// Accelerated reports whether the vector forms of the kernels are in use.
func Accelerated() bool { return false }

func mulAdd[T float32 | float64](c Matrix[T], alpha T, a Matrix[T], transposed bool, b Matrix[T]) {
	mulAddPortable(c, alpha, a, transposed, b)
}

func axpy(y []float64, alpha float64, x []float64) { axpyPortable(y, alpha, x) }

func mulAddEach(sum, a, b []float64) { mulAddEachPortable(sum, a, b) }

func distances(dst, point []float64, columns Matrix[float64]) {
	distancesPortable(dst, point, columns)
}

func (d *Decay) apply(value, slope []float64) { d.applyPortable(value, slope) }

func dense(out, in, weights, bias []float32) { densePortable(out, in, weights, bias) }

func denseRows(out, in Matrix[float32], weights, bias []float32) {
	denseRowsByProduct(out, in, weights, bias)
}

func dots(out, in, weights, bias []float32) { dotsPortable(out, in, weights, bias) }

func squareplus(dst, x []float32) { squareplusPortable(dst, x) }

func squareplusSlope(dst, y, g []float32) { squareplusSlopePortable(dst, y, g) }

// BytesAccelerated reports whether the kernels on bytes have vector forms here.
func BytesAccelerated() bool { return false }

func (l *ToBytes) apply(dst []uint8, in []float32, rows int) {
	l.applyByPanel(dst, in, rows)
}

func dotsRows(out, in Matrix[float32], weights, bias []float32) { dotsByRow(out, in, weights, bias) }

func squareplusBytes(dst *[Panel]uint8, x, scale, offset *[Panel]float32) {
	squareplusBytesPortable(dst, x, scale, offset)
}

func (p *bytePanel) apply(out []float32, in []uint8, rows, stride int) {
	p.applyPortable(out, in, rows, stride)
}
