package vec

// Matrix is a row-major view of Data.
type Matrix[T float32 | float64] struct {
	Rows, Cols, Stride int
	Data               []T
}

// NewMatrix returns a matrix of zeros.
func NewMatrix[T float32 | float64](rows, cols int) Matrix[T] {
	// An odd multiple of eight keeps a column from landing in a few cache sets.
	stride := ((cols+7)/8 | 1) * 8
	return Matrix[T]{rows, cols, stride, make([]T, rows*stride)}
}

// Row returns row i, sharing its memory.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols] }

// View returns the block of the given size whose first element is (i, j).
func (m Matrix[T]) View(i, j, rows, cols int) Matrix[T] {
	return Matrix[T]{rows, cols, m.Stride, m.Data[min(i*m.Stride+j, len(m.Data)):]}
}

// steps gives the distance in Data between rows and between columns.
func (m Matrix[T]) steps(transposed bool) (down, across int) {
	if transposed {
		return 1, m.Stride
	}
	return m.Stride, 1
}
