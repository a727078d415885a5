// Package offload describes the costly parts of a model as plain numbers, so that
// another device can evaluate them at many points.
package offload

import (
	"encoding/binary"
	"math"

	"github.com/surtune/surtune/internal/models/network"
)

// Device evaluates parts away from the CPU. It is safe for concurrent use.
type Device interface {
	// Evaluate gives a row for each point, with the value of each part.
	// It gives false if that is left to the CPU.
	Evaluate(parts []Part, points Rows) (values Rows, ok bool)
}

// Target is where a batch is predicted: on a Device, or if it is zero on the CPU.
// It is opaque, so that the types below stay out of the lasting API of package models.
type Target struct{ device Device }

// To gives the Target of a device, which may be nil.
func To(d Device) Target { return Target{d} }

// DeviceOf gives the device of a Target, or nil.
func DeviceOf(t Target) Device { return t.device }

// Part is one function of a point. Exactly one of its pointers, or Networks, is set.
type Part struct {
	Networks [][]network.Layer // the mean of their one output
	Forest   *Forest
	Mean     *Mean
	Variance *Variance
	Nearest  *Nearest

	// At is the function as the CPU computes it, and is not sent to the device.
	// It gives NaN where rounding decides between unlike values.
	At func(point []float64) float64
	// Tolerance is how far rounding can move a value of up to 1. It grows with larger ones.
	Tolerance float64
	// Work is what the CPU spends on a point, in floating-point operations of a matrix product.
	Work float64
}

// Agrees reports whether a device's value at a point is the CPU's, up to rounding.
func (p Part) Agrees(point []float64, value float64) bool {
	want := p.At(point)
	return math.IsNaN(want) || math.Abs(value-want) <= p.Tolerance*max(math.Abs(want), 1)
}

// Forest is a sum of regression trees.
type Forest struct {
	Roots []int32 // the first node of each tree
	Nodes []Node
}

// Node is a leaf if Right is 0. Its left child is the next node, and Right counts from the tree's root.
type Node struct {
	Column, Right int32
	Value         float32 // a leaf's value, or the largest input that goes left
}

// Kernel gives the covariance of a point with each training point of a Gaussian process.
type Kernel struct {
	Terms      []Term
	Projection Rows // a row for each axis, whose product with a point is its coordinate there
	Centres    Rows // a row for each training point, with its coordinates
}

// Term is Polynomial(s)·exp(-s), where s is the squared distance along its axes.
type Term struct {
	Axes       int64 // how many it takes, after those of the terms before it
	Root       int64 // 1 if s is the distance, and not its square
	Polynomial [4]float64
}

// Mean is the weighted sum of a point's covariances.
type Mean struct {
	Kernel
	Weights Numbers
}

// Variance is Prior less the squared length of U⁻ᵀk, where k holds a point's covariances.
type Variance struct {
	Kernel
	Factor Rows // U, of which only the upper triangle counts
	Prior  float64
}

// Nearest is Base plus a weighted sum of the values at the training points nearest to a point.
type Nearest struct {
	Kernel
	Values  Numbers // one for each training point
	Weights Numbers // for the nearest, the second nearest, and so on; at most MaxNearest
	Base    float64
}

// MaxNearest is the most training points that a Nearest may weigh.
const MaxNearest = 16

// Rows is a matrix whose rows lie end to end.
type Rows struct {
	Width int
	Data  Numbers
}

// NewRows returns a matrix of zeros.
func NewRows(count, width int) Rows { return Rows{width, make(Numbers, count*width)} }

// Len returns the number of rows.
func (r Rows) Len() int { return len(r.Data) / max(r.Width, 1) }

// Row returns row i, sharing its memory.
func (r Rows) Row(i int) []float64 { return r.Data[i*r.Width:][:r.Width:r.Width] }

// Slice returns the rows from first up to end, sharing their memory.
func (r Rows) Slice(first, end int) Rows { return Rows{r.Width, r.Data[first*r.Width : end*r.Width]} }

// Numbers go into a gob as one block of bytes, many times faster than one by one.
type Numbers []float64

// MarshalBinary implements encoding.BinaryMarshaler.
func (n Numbers) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, []float64(n))
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (n *Numbers) UnmarshalBinary(data []byte) error {
	*n = make(Numbers, len(data)/8)
	_, err := binary.Decode(data, binary.LittleEndian, []float64(*n))
	return err
}
