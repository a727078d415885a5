package blend

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/vec"
)

// stretch is how many numbers of each run are in memory at a time. All of them should fit a processor's cache.
const stretch = 1 << 11

// sum adds up the runs' numbers, a stretch at a time. It goes run by run, in loops that the processor can overlap.
type sum struct {
	rows   [][]float64 // by run
	terms  []term      // the runs that count, beside the nearest
	lo, hi []float64   // the range of each number over those and the nearest
	logs   []float64
	inLogs []int // the numbers that are summed in logs
}

type term struct {
	row    []float64
	weight float64
}

func newSum(runs int) *sum {
	s := &sum{lo: make([]float64, stretch), hi: make([]float64, stretch), logs: make([]float64, stretch)}
	for range runs {
		s.rows = append(s.rows, make([]float64, stretch))
	}
	return s
}

// predict fills out with the numbers of b from index on, and with NaN where the nearest run's is to stay.
// Each stays as near to the runs' range as that is wide, and is positive if its column and all of them are.
func (s *sum) predict(out []float64, b *block, index int, weights []float64) error {
	if err := b.read(s.rows, index, len(out)); err != nil {
		return err
	}

	s.terms, s.inLogs = s.terms[:0], s.inLogs[:0]
	for run, w := range weights {
		if run > 0 && w != 0 {
			s.terms = append(s.terms, term{s.rows[run][:len(out)], w})
		}
	}
	s.addUp(out)

	for i, v := range out {
		column := b.ColumnOf(index + i)
		lo, hi, signed := s.lo[i], s.hi[i], b.Columns[column].Negative
		switch {
		case !varies(lo, hi, v, s.whole(i), &b.Columns[column]):
			out[i] = math.NaN()
		case lo > 0 && !signed && (!b.linear[column] || v <= 0):
			s.inLogs = append(s.inLogs, i)
		case signed:
			out[i] = clamp(v, 2*lo-hi, 2*hi-lo)
		default:
			out[i] = clamp(v, max(2*lo-hi, 0), 2*hi-lo)
		}
	}

	s.addUpLogs(out)
	return nil
}

// addUp sets out to the plain weighted sum, in which the nearest run has the weight that the others leave.
// It also finds each number's range.
func (s *sum) addUp(out []float64) {
	near, lo, hi := s.rows[0][:len(out)], s.lo[:len(out)], s.hi[:len(out)]
	copy(lo, near)
	copy(hi, near)
	clear(out)

	left := 1.0
	for _, t := range s.terms {
		vec.Axpy(out, t.weight, t.row)
		left -= t.weight
		for i, v := range t.row {
			if v < lo[i] {
				lo[i] = v
			} else if v > hi[i] {
				hi[i] = v
			}
		}
	}
	vec.Axpy(out, left, near)
}

func (s *sum) addUpLogs(out []float64) {
	near, logs := s.rows[0], s.logs[:len(s.inLogs)]
	clear(logs)
	for _, t := range s.terms {
		for j, i := range s.inLogs {
			a, b := t.row[i], near[i]
			if z := (a - b) / (a + b); math.Abs(z) < seriesRange {
				logs[j] += t.weight * logSeries(z)
			} else {
				logs[j] += t.weight * math.Log(a/b)
			}
		}
	}

	for j, i := range s.inLogs {
		lo, hi := s.lo[i], s.hi[i]
		out[i] = clamp(near[i]*math.Exp(logs[j]), lo*lo/hi, hi*hi/lo)
	}
}

// seriesRange is the size of z up to which logSeries is right to 14 digits.
const seriesRange = 0.15

// logSeries gives log(a/b) from z = (a-b)/(a+b). Neighbouring runs differ
// little, and math.Log on each of their numbers takes most of a prediction's time.
func logSeries(z float64) float64 {
	q := z * z
	return z * (2 + q*(2./3+q*(2./5+q*(2./7+q*(2./9+q*(2./11+q*(2./13+q*(2./15))))))))
}

// whole reports whether the i-th number is whole in every run.
func (s *sum) whole(i int) bool {
	return isWhole(s.rows[0][i]) && !slices.ContainsFunc(s.terms, func(t term) bool { return !isWhole(t.row[i]) })
}

func isWhole(v float64) bool { return v == math.Trunc(v) }

func clamp(v, lo, hi float64) float64 { return min(max(v, lo), hi) }
