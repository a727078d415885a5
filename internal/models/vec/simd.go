//go:build (amd64 || arm64) && !purego

package vec

import (
	"math"
	"unsafe"
)

// The functions without a body are in AVX2 on amd64, and in NEON on arm64.

// strip describes up to stripRows rows of a product. Distances are in bytes.
type strip struct {
	a, b, c          unsafe.Pointer
	rows, depth      int
	width            int
	across           int
	bStride, cStride int
	offsets          [stripRows]int // of each row of a; missing rows repeat the first
}

const stripRows = 6

//go:noescape
func strip32(s *strip, alpha float32)

//go:noescape
func strip64(s *strip, alpha float64)

func mulAdd[T float32 | float64](c Matrix[T], alpha T, a Matrix[T], transposed bool, b Matrix[T]) {
	if !Accelerated() {
		mulAddPortable(c, alpha, a, transposed, b)
		return
	}
	if c.Rows == 0 || c.Cols == 0 || b.Rows == 0 {
		return
	}
	down, across := a.steps(transposed)
	// The assembly checks no bounds, so the last element of each operand is checked here.
	_, _, _ = a.Data[(c.Rows-1)*down+(b.Rows-1)*across], b.Data[(b.Rows-1)*b.Stride+c.Cols-1],
		c.Data[(c.Rows-1)*c.Stride+c.Cols-1]

	// A block of b stays in the second-level cache while every strip passes over it.
	const blockDepth, blockBytes = 128, 2048
	size := int(unsafe.Sizeof(alpha))
	s := strip{across: across * size, bStride: b.Stride * size, cStride: c.Stride * size}
	for k := 0; k < b.Rows; k += blockDepth {
		s.depth = min(blockDepth, b.Rows-k)
		for j := 0; j < c.Cols; j += blockBytes / size {
			s.b, s.width = unsafe.Pointer(&b.Data[k*b.Stride+j]), min(blockBytes, (c.Cols-j)*size)
			for i := 0; i < c.Rows; i += stripRows {
				if rows := min(stripRows, c.Rows-i); rows != s.rows {
					s.rows, s.offsets = rows, [stripRows]int{}
					for r := range rows {
						s.offsets[r] = r * down * size
					}
				}
				s.a, s.c = unsafe.Pointer(&a.Data[i*down+k*across]), unsafe.Pointer(&c.Data[i*c.Stride+j])
				if size == 4 {
					strip32(&s, float32(alpha))
				} else {
					strip64(&s, float64(alpha))
				}
			}
		}
	}
}

//go:noescape
func axpySIMD(y []float64, alpha float64, x []float64)

func axpy(y []float64, alpha float64, x []float64) {
	if !Accelerated() {
		axpyPortable(y, alpha, x)
		return
	}
	axpySIMD(y, alpha, x)
}

//go:noescape
func mulAddEachSIMD(sum, a, b []float64)

func mulAddEach(sum, a, b []float64) {
	if !Accelerated() {
		mulAddEachPortable(sum, a, b)
		return
	}
	mulAddEachSIMD(sum, a, b)
}

// distancesSIMD needs at least 16 columns and one coordinate.
//
//go:noescape
func distancesSIMD(dst, point, columns []float64, stride int)

func distances(dst, point []float64, columns Matrix[float64]) {
	if !Accelerated() || len(dst) < 16 || len(point) == 0 {
		distancesPortable(dst, point, columns)
		return
	}
	distancesSIMD(dst, point, columns.Data[:(len(point)-1)*columns.Stride+len(dst)], columns.Stride)
}

// expTable holds the constants of decaySIMD: the cap, the reduction of -s to
// n·ln 2 + r, and the Taylor series of exp(r), good to 2e-16 for |r| ≤ ln 2 / 2.
var expTable = [...]float64{
	farthest, -math.Log2E, 3 << 51, -0x1.62e42fefa39efp-1, -0x1.abc9e3b39803fp-56,
	1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040,
	1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1,
}

// decaySIMD needs a multiple of eight values.
//
//go:noescape
func decaySIMD(d *Decay, value, slope []float64, table *float64)

func (d *Decay) apply(value, slope []float64) {
	if !Accelerated() {
		d.applyPortable(value, slope)
		return
	}
	whole := len(value) &^ 7
	decaySIMD(d, value[:whole], slope, &expTable[0])
	if whole < len(value) {
		var v, s [8]float64
		copy(v[:], value[whole:])
		decaySIMD(d, v[:], s[:], &expTable[0])
		copy(value[whole:], v[:])
		copy(slope[whole:], s[:])
	}
}
