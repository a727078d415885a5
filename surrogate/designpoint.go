package surrogate

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// maxPoints and maxValues bound a surrogate's size and the cost of learning.
	maxPoints = 2000
	maxValues = 1 << 20
	minKept   = 200
	// minRepeats runs of one point give it a mean and a spread of its own, which
	// from manyRepeats on are better than a model's.
	minRepeats  = 3
	manyRepeats = 8
)

// designPoint is a point that has been run, once or more.
type designPoint struct {
	X               []float64 // warped
	Valid, Failures int
	// Mean and SD describe the valid runs. They are stored from minRepeats on.
	Mean, SD []float64
	// Errs and Spreads hold, for each output and in tolerances, the error and
	// the spread of a prediction that was made without this design point. They are nil
	// if there is none.
	Errs, Spreads []float64
}

// sample is a design point with what is needed of it only while learning.
type sample struct {
	designPoint
	key   string
	mean  []float64
	runs  [][]float64 // the valid results
	swept bool
	// point is X before it was warped, and active says that a sweep chose it.
	point  []float64
	active bool
}

func keyOf(x []float64) string {
	key := make([]byte, 0, 8*len(x))
	for _, v := range x {
		// Adding zero makes -0 and +0 one value.
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v+0))
	}
	return string(key)
}

// gather groups runs by point, in order of first appearance. A model that saw
// each repeat as a row would be validated against copies of its training data.
func (p Problem) gather(runs []Observation) []*sample {
	var samples []*sample
	byKey := map[string]*sample{}
	var extent box
	for _, o := range runs {
		extent.add(p.warp(o.X))
	}

	for _, o := range runs {
		x := p.warp(o.X)
		key := keyOf(x)
		s := byKey[key]
		if s == nil && p.twinsLatest(samples, o, x, extent) {
			continue
		}
		if s == nil {
			s = &sample{designPoint: designPoint{X: x}, key: key, point: slices.Clone(o.X), active: o.Origin == Active}
			byKey[key], samples = s, append(samples, s)
		}
		s.swept = s.swept || o.swept()
		if o.Valid {
			s.Valid++
			s.runs = append(s.runs, o.Y)
		} else {
			s.Failures++
		}
	}
	size := 1
	for _, s := range samples {
		s.summarise()
		size = max(size, len(s.X)+2*len(s.mean))
	}
	return thin(samples, min(maxPoints, max(minKept, maxValues/size)))
}

// twinsLatest reports whether the run o, at the warped point w, says no more than one
// of the latest samples. Each twin would flatter the validation of the others.
func (p Problem) twinsLatest(samples []*sample, o Observation, w []float64, extent box) bool {
	return o.Valid && slices.ContainsFunc(samples[max(0, len(samples)-maxServed):], func(m *sample) bool {
		return m.Valid > 0 && extent.alike(m.X, w, twinRadius) && p.worstError(m.runs[0], o.Y) <= twinChange
	})
}

func (s *sample) summarise() {
	if s.Valid == 0 {
		return
	}
	// Welford's update leaves identical runs with their exact value.
	s.mean = make([]float64, len(s.runs[0]))
	squares := make([]float64, len(s.mean))
	for i, y := range s.runs {
		for j, v := range y {
			step := v - s.mean[j]
			s.mean[j] += step / float64(i+1)
			squares[j] += step * (v - s.mean[j])
		}
	}
	if s.Valid >= minRepeats {
		for j := range squares {
			squares[j] = math.Sqrt(squares[j] / float64(s.Valid-1))
		}
		s.Mean, s.SD = s.mean, squares
	}
}

// thin keeps at most limit samples: the latest half of that, which is where
// calls are now, and an even selection of the others, so that no region is
// forgotten. Swept and much repeated points are the last to go.
func thin(samples []*sample, limit int) []*sample {
	if len(samples) <= limit {
		return samples
	}
	cut := len(samples) - limit/2
	var prized, plain []*sample
	for _, s := range samples[:cut] {
		if s.swept || s.Valid >= minRepeats {
			prized = append(prized, s)
		} else {
			plain = append(plain, s)
		}
	}
	room := limit - limit/2
	prized = evenly(prized, max(room*3/4, room-len(plain)))
	return slices.Concat(prized, evenly(plain, room-len(prized)), samples[cut:])
}

// evenly gives at most n of the items, evenly spaced.
func evenly[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	kept := make([]T, n)
	for i := range kept {
		kept[i] = items[i*len(items)/n]
	}
	return kept
}

// hasEnoughRepeats reports whether a design point's own runs predict the next one there.
func (s *designPoint) hasEnoughRepeats(haveModel bool) bool {
	return s.Valid >= manyRepeats || s.Valid >= minRepeats && !haveModel
}

// repeatScale turns the standard deviation of n runs into a bound on the next
// run's distance from their mean.
func repeatScale(n int, risk float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile(1-risk/2) * math.Sqrt(1+1/float64(n))
}

// hasRun reports whether the point x is one of the points.
func (s *Surrogate) hasRun(x []float64) bool { return s.siteAt(s.state.Problem.warp(x)) != nil }

// siteAt gives the design point at the warped point w, or nil.
func (s *Surrogate) siteAt(w []float64) *designPoint {
	for i := range s.state.Sites {
		if slices.Equal(s.state.Sites[i].X, w) {
			return &s.state.Sites[i]
		}
	}
	return nil
}
