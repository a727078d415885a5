package blend

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/surtune/surtune/internal/format/numfile"
	"github.com/surtune/surtune/internal/models/interpolant"
)

// A sample is so many windows of so many neighbouring numbers, spread evenly over the files.
const windows, windowLen = 64, 12

// sample is some of the numbers that vary between the runs, on which an interpolant is judged.
type sample struct {
	series []series
	scales map[*block]float64 // how much the numbers of a block vary
}

// series is one number over the runs.
type series struct {
	block    *block
	column   int
	values   []float64
	positive bool
}

func takeSample(files map[string]*file, runs int) (*sample, error) {
	var shared []*block
	total := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, b := range files[name].blocks {
			if !slices.Contains(b.starts, numfile.Absent) {
				shared, total = append(shared, b), total+b.Len
			}
		}
	}

	s, rows := &sample{scales: map[*block]float64{}}, newSum(runs).rows
	stride, index := max(total/windows, windowLen), 0
	for _, b := range shared {
		for ; index < b.Len; index += stride {
			n := min(windowLen, b.Len-index)
			if err := b.read(rows, index, n); err != nil {
				return nil, err
			}
			s.add(b, rows, index, n)
		}

		index -= b.Len
		if stride == windowLen { // the files are small enough to take whole
			index = 0
		}
	}
	return s, nil
}

func (s *sample) add(b *block, rows [][]float64, index, n int) {
	for i := range n {
		values := make([]float64, len(rows))
		for run, row := range rows {
			values[run] = row[i]
		}

		column := b.ColumnOf(index + i)
		lo, hi := slices.Min(values), slices.Max(values)
		whole := !slices.ContainsFunc(values, func(v float64) bool { return !isWhole(v) })
		if !varies(lo, hi, floats.Sum(values), whole, &b.Columns[column]) {
			continue
		}

		positive := lo > 0 && !b.Columns[column].Negative
		s.series = append(s.series, series{block: b, column: column, values: values, positive: positive})
		s.scales[b] = max(s.scales[b], hi-lo)
	}
}

// changes gives how far each run lies from the nearest. Logarithms are scaled
// to the number's own unit, so that errors compare either way.
func (v series) changes(inLogs bool) []float64 {
	changes, near := make([]float64, len(v.values)), v.values[0]
	for run, value := range v.values {
		changes[run] = value - near
		if inLogs {
			changes[run] = near * math.Log(value/near)
		}
	}
	return changes
}

// matrix gives a row for each run and a column for each series, or nil if there is none.
func (s *sample) matrix(inLogs bool) *mat.Dense {
	if len(s.series) == 0 {
		return nil
	}

	m := mat.NewDense(len(s.series[0].values), len(s.series), nil)
	for j, v := range s.series {
		changes := v.changes(inLogs && v.positive)
		floats.Scale(1/s.scales[v.block], changes)
		m.SetCol(j, changes)
	}
	return m
}

// fit fits one interpolant to the numbers as they are, and one to the logs of
// the positive ones. It gives the better, and marks the columns that this one
// predicts better without logs.
func (s *sample) fit(points [][]float64, target []float64) interpolant.Interpolant {
	model := interpolant.Fit(points, target, s.matrix(false))
	if !slices.ContainsFunc(s.series, func(v series) bool { return v.positive }) {
		return model
	}

	misses := s.misses(model)
	other := interpolant.Fit(points, target, s.matrix(true))
	if theirs := s.misses(other); theirs.least() < misses.least() {
		model, misses = other, theirs
	}

	for p, miss := range misses {
		p.block.linear[p.column] = miss.plain < miss.inLogs
	}
	return model
}

// place is a column of a block.
type place struct {
	block  *block
	column int
}

// misses holds leave-one-out errors, with and without logs.
type misses map[place]struct{ plain, inLogs float64 }

func (m misses) least() float64 {
	total := 0.0
	for _, miss := range m {
		total += min(miss.plain, miss.inLogs)
	}
	return total
}

func (s *sample) misses(model interpolant.Interpolant) misses {
	var plain, inLogs mat.Dense
	leaveOneOut := model.LeaveOneOut()
	plain.Mul(leaveOneOut, s.matrix(false))
	inLogs.Mul(leaveOneOut, s.matrix(true))

	m := misses{}
	for j, v := range s.series {
		miss := m[place{v.block, v.column}]
		miss.plain += mat.Norm(plain.ColView(j), 1)
		miss.inLogs += mat.Norm(inLogs.ColView(j), 1)
		m[place{v.block, v.column}] = miss
	}
	return m
}
