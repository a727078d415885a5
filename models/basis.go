package models

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/surtune/surtune/internal/models/vec"
)

// basis describes fields as their mean plus a few orthonormal modes.
type basis struct {
	mean  []float64
	modes [][]float64
}

// newBasis finds at most rank principal modes of the fields, and drops those
// that hold less than the given share of the variance. It uses subspace
// iteration, whose cost is linear in both the rows and the width.
func newBasis(fields [][]float64, rank int, share float64, r *rand.Rand) basis {
	n, width := len(fields), len(fields[0])
	b := basis{mean: slices.Clone(fields[0])}
	// Averaging differences keeps the mean of a constant value exact.
	for _, f := range fields {
		for j, v := range f {
			b.mean[j] += (v - fields[0][j]) / float64(n)
		}
	}
	centred, size := vec.NewMatrix[float64](n, width), 0.0
	for i, f := range fields {
		size = math.Hypot(size, floats.Norm(floats.SubTo(centred.Row(i), f, b.mean), 2))
	}
	if size < tiny {
		return b
	}
	floats.Scale(1/size, centred.Data)

	span := min(rank+10, n, width)
	mixing, modes := vec.NewMatrix[float64](n, span), vec.NewMatrix[float64](width, span)
	for i := range mixing.Data {
		mixing.Data[i] = r.NormFloat64()
	}
	var svd mat.SVD
	for range 4 {
		clear(modes.Data)
		vec.MulAddT(modes, 1, centred, mixing)
		if !svd.Factorize(dense(modes), mat.SVDThinU) {
			return b
		}
		svd.UTo(dense(modes))
		clear(mixing.Data)
		vec.MulAdd(mixing, 1, centred, modes)
	}
	// Each pass multiplies by the covariance, so these values are variances.
	for k, variance := range svd.Values(nil)[:min(rank, span)] {
		if variance > share {
			b.modes = append(b.modes, mat.Col(nil, k, dense(modes)))
		}
	}
	return b
}

// dense shares m's memory with gonum.
func dense(m vec.Matrix[float64]) *mat.Dense {
	return mat.NewDense(m.Rows, m.Stride, m.Data).Slice(0, m.Rows, 0, m.Cols).(*mat.Dense)
}

// project returns a field's amplitude in each mode, and what the modes leave of it.
func (b basis) project(field []float64) (amplitudes, rest []float64) {
	rest = floats.SubTo(make([]float64, len(field)), field, b.mean)
	amplitudes = make([]float64, len(b.modes))
	for k, mode := range b.modes {
		amplitudes[k] = floats.Dot(rest, mode)
		vec.Axpy(rest, -amplitudes[k], mode)
	}
	return amplitudes, rest
}

// compose sets field to the mean plus the modes at the given amplitudes.
func (b basis) compose(field, amplitudes []float64) {
	copy(field, b.mean)
	for k, a := range amplitudes {
		vec.Axpy(field, a, b.modes[k])
	}
}
