package surrogate

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Answered is an answer that a surrogate gave. Mean has NaN for values that are no longer known.
type Answered struct{ X, Mean []float64 }

// errorAt gives the error of the answer's known values in tolerances, if y is the truth.
func (a Answered) errorAt(p Problem, y []float64) float64 {
	mean := slices.Clone(a.Mean)
	for j, v := range mean {
		if math.IsNaN(v) {
			mean[j] = y[j]
		}
	}
	return p.worstError(mean, y)
}

// Doubt is what the runs say of an earlier answer.
type Doubt int

const (
	// Undoubted means that nothing speaks against the answer.
	Undoubted Doubt = iota
	// Confirmed means that a run at the same inputs agrees with it.
	Confirmed
	// Refuted means that such a run does not.
	Refuted
	// FarFromModel means that today's model puts it out of tolerance, or within one spread of that.
	FarFromModel
	// NearMiss means that a model was far off at a run, and no run that it got right lies between the two.
	NearMiss
)

const (
	// A run surprises a model that is off by the tolerance and by surpriseBounds times its bound.
	surpriseBounds = 2
	// maxSurprises bounds the work of Doubts. The largest count.
	maxSurprises = 64
	// missCells times the answers that there are for each run are the most that one miss
	// puts in doubt. With many inputs, nothing lies between any two points.
	missCells = 16
)

// Doubts says what the history, and s as today's model, say of each of some answers.
// All must come from the simulator that s knows.
func (s *Surrogate) Doubts(history []Observation, answers []Answered) []Doubt {
	p := s.state.Problem
	history = p.usable(history)
	latest := map[string]Observation{}
	for _, o := range history {
		latest[keyOf(o.X)] = o
	}

	doubts := make([]Doubt, len(answers))
	open := map[int][]float64{} // the warped points of the answers that were not run
	refuted := map[string]bool{}
	for i, a := range answers {
		if !p.isPoint(a.X) || len(a.Mean) != p.values() {
			continue
		}

		run, wasRun := latest[keyOf(a.X)]
		switch {
		case !wasRun:
			open[i] = p.warp(a.X)
		case !run.Valid || a.errorAt(p, run.Y) > 1:
			doubts[i], refuted[keyOf(a.X)] = Refuted, true
		case finite(a.Mean):
			doubts[i] = Confirmed
		}
	}

	misses, hits := s.sortRuns(history, refuted)
	for _, miss := range misses {
		for _, i := range s.state.Support.beside(miss, hits, open, missCells*len(answers)/len(history)+1) {
			doubts[i] = NearMiss
		}
	}

	for i, w := range open {
		if s.model != nil && s.contradicts(answers[i], w) {
			doubts[i] = FarFromModel
		}
	}
	return doubts
}

// contradicts reports whether, by the model of s, the answer at w may well be out of tolerance.
// A model that nearly agrees with it is no evidence against it, however unsure.
func (s *Surrogate) contradicts(a Answered, w []float64) bool {
	const nearly = 0.5
	p := s.state.Problem
	err := a.errorAt(p, s.model.Mean(w))
	return err > 1 || err > nearly && err+slices.Max(p.spreadsOf(s.predict(w))) > 1
}

// sortRuns gives the warped points of the runs that surprised a model most, and of those that it got right.
func (s *Surrogate) sortRuns(history []Observation, refuted map[string]bool) (misses, hits [][]float64) {
	type surprise struct {
		w    []float64
		size float64
	}

	p := s.state.Problem
	var surprises []surprise
	for _, o := range history {
		switch size, hit := s.surpriseAt(o); {
		case refuted[keyOf(o.X)]:
			surprises = append(surprises, surprise{p.warp(o.X), math.Inf(1)})
		case size > 1:
			surprises = append(surprises, surprise{p.warp(o.X), size})
		case hit:
			hits = append(hits, p.warp(o.X))
		}
	}

	slices.SortStableFunc(surprises, func(a, b surprise) int { return cmp.Compare(b.size, a.size) })
	for _, miss := range surprises[:min(len(surprises), maxSurprises)] {
		misses = append(misses, miss.w)
	}
	return misses, evenly(hits, maxPoints)
}

// surpriseAt gives a run's error as a multiple of the least that is a surprise, and reports
// whether it was within tolerance. A run with no forecast has its held-out prediction.
func (s *Surrogate) surpriseAt(o Observation) (size float64, hit bool) {
	st := &s.state
	c, forecast := st.Problem.compare(o)
	switch {
	case forecast && o.Forecast.Epoch != st.Epoch:
		return 0, false
	case forecast && !o.Valid && c.check:
		return math.Inf(1), false
	case !forecast:
		t := s.siteAt(st.Problem.warp(o.X))
		if t == nil {
			return 0, false
		}
		c.errs, c.spreads = t.Errs, t.Spreads
	}

	for out, err := range c.errs {
		least := max(1, surpriseBounds*st.Problem.normalScale()*c.spreads[out])
		if c.check {
			least = 1
		}
		size = max(size, err/least)
	}
	return size, c.errs != nil && slices.Max(c.errs) <= 1
}

// beside gives the keys of at most n points that share with the miss a ball, of any size, that
// holds no hit. Those are its Delaunay neighbours. A second regime of the simulator that
// fills a ball or a half-space can reach no others, however far it extends.
//
// Inversion about the miss turns the balls through it into half-spaces. A neighbour
// then lies outside the convex hull of the hits, and the farthest outside come first.
//
// To bound the work it takes the nearest points, and tries each against the nearest hits first.
func (sup support) beside(miss []float64, hits [][]float64, points map[int][]float64, n int) []int {
	const nearHits, examined, fullyExamined = 32, 4096, 512
	invert := func(w []float64) []float64 {
		step, d := stepBetween(miss, w), sup.distance(miss, w)
		for j, ax := range sup.Axes {
			step[j] *= ax.Weight / (d * d)
		}
		return step
	}

	// The origin stands for all that is infinitely far.
	hull := [][]float64{make([]float64, len(miss))}
	for _, i := range sup.nearestFirst(miss, slices.All(hits)) {
		if !slices.Equal(hits[i], miss) {
			hull = append(hull, invert(hits[i]))
		}
	}

	var neighbours []int
	clearance := map[int]float64{}
	for rank, i := range sup.nearestFirst(miss, maps.All(points)) {
		if rank >= max(examined, 4*n) || len(clearance) >= max(fullyExamined, 4*n) {
			break
		}
		x := invert(points[i])
		if distanceFromHull(hull[:min(len(hull), nearHits+1)], x) == 0 {
			continue
		}

		clearance[i] = distanceFromHull(hull, x)
		if clearance[i] > 0 {
			neighbours = append(neighbours, i)
		}
	}
	slices.SortFunc(neighbours, func(a, b int) int { return cmp.Or(cmp.Compare(clearance[b], clearance[a]), a-b) })
	return neighbours[:min(n, len(neighbours))]
}

// nearestFirst gives the keys of some points, in the order of their distance from w.
func (sup support) nearestFirst(w []float64, points iter.Seq2[int, []float64]) []int {
	type ranked struct {
		key      int
		distance float64
	}
	var all []ranked
	for key, point := range points {
		all = append(all, ranked{key, sup.distance(w, point)})
	}
	slices.SortFunc(all, func(a, b ranked) int { return cmp.Or(cmp.Compare(a.distance, b.distance), a.key-b.key) })

	keys := make([]int, len(all))
	for i, r := range all {
		keys[i] = r.key
	}
	return keys
}

// distanceFromHull gives a lower bound on the distance of x from the convex hull of some
// points, by Gilbert's algorithm. It is 0 unless a plane was found that separates them.
func distanceFromHull(points [][]float64, x []float64) (distance float64) {
	const steps = 30
	nearest, away, edge := slices.Clone(points[0]), make([]float64, len(x)), make([]float64, len(x))
	for range steps {
		floats.SubTo(away, x, nearest)
		farthest, reach := points[0], math.Inf(-1)
		for _, point := range points {
			if r := floats.Dot(away, point); r > reach {
				farthest, reach = point, r
			}
		}
		if gap := (floats.Dot(away, x) - reach) / floats.Norm(away, 2); gap > distance {
			distance = gap
		}

		floats.SubTo(edge, farthest, nearest)
		share := floats.Dot(away, edge) / floats.Dot(edge, edge)
		if !(share > 0) {
			break
		}
		floats.AddScaled(nearest, min(share, 1), edge)
	}
	return distance
}
