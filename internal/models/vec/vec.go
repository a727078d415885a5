// Package vec holds the numeric kernels that the models spend their time in.
// Each has an AVX2+FMA form and a NEON form, used where the processor has those
// instructions, and a portable twin; those of networks also have an AVX-512 form.
// All agree up to rounding.
//
// The kernels trust their callers: operands must have matching sizes.
package vec

// MulAdd adds alpha·a·b to c.
func MulAdd[T float32 | float64](c Matrix[T], alpha T, a, b Matrix[T]) {
	mulAdd(c, alpha, a, false, b)
}

// MulAddT adds alpha·aᵀ·b to c.
func MulAddT[T float32 | float64](c Matrix[T], alpha T, a, b Matrix[T]) {
	mulAdd(c, alpha, a, true, b)
}

// Axpy adds alpha·x to y.
func Axpy(y []float64, alpha float64, x []float64) { axpy(y, alpha, x[:len(y)]) }

// MulAddEach adds a[i]·b[i] to each sum[i].
func MulAddEach(sum, a, b []float64) { mulAddEach(sum, a[:len(sum)], b[:len(sum)]) }

// Distances sets dst[j] to the squared distance from point to column j.
func Distances(dst, point []float64, columns Matrix[float64]) { distances(dst, point, columns) }

// Decay is a pair of functions of the form polynomial(s)·exp(-s), which covers
// the Matérn and Gaussian covariances and their derivatives.
type Decay struct {
	Value [4]float64 // coefficients, the constant first
	Slope [3]float64
	Root  bool // s is the square root of the argument, not the argument
}

// farthest caps s, so that products of results never become subnormal, which is slow.
const farthest = 100

// Apply replaces each non-negative argument in value by the first function of
// it, and writes the second to slope.
func (d *Decay) Apply(value, slope []float64) { d.apply(value, slope[:len(value)]) }

// Panel is the number of outputs that Dense computes at once.
const Panel = 64

// Dense sets out to in·W + bias. The length of out is a multiple of Panel, and
// weights holds W as one row-major block for each Panel of its columns.
func Dense(out, in, weights, bias []float32) {
	dense(out, in, weights[:len(in)*len(out)], bias[:len(out)])
}

// DenseRows is Dense for each row of in. Weights are read once for several rows.
func DenseRows(out, in Matrix[float32], weights, bias []float32) {
	denseRows(out, in, weights[:in.Cols*out.Cols], bias[:out.Cols])
}

// Dots sets out to W·in + bias, where weights holds W row by row. The length of
// out is a multiple of 4, and that of in a multiple of 8. It suits few outputs.
func Dots(out, in, weights, bias []float32) {
	dots(out, in, weights[:len(in)*len(out)], bias[:len(out)])
}

// DotsRows is Dots for each row of in.
func DotsRows(out, in Matrix[float32], weights, bias []float32) {
	dotsRows(out, in, weights[:in.Cols*out.Cols], bias[:out.Cols])
}

// MulAddPortable is MulAdd as processors without the vector instructions run it.
func MulAddPortable[T float32 | float64](c Matrix[T], alpha T, a, b Matrix[T]) {
	mulAddPortable(c, alpha, a, false, b)
}

// Squareplus sets dst to (x + √(x²+1/4))/2, a smooth rectifier: simulations are
// mostly smooth, and it costs no exponential.
func Squareplus(dst, x []float32) { squareplus(dst, x[:len(dst)]) }

// SquareplusSlope sets dst to g times the slope of Squareplus where its value is y.
func SquareplusSlope(dst, y, g []float32) { squareplusSlope(dst, y[:len(dst)], g[:len(dst)]) }
