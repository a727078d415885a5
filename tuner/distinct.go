package tuner

import (
	"math"
	"slices"
)

// Gaps between settings, as shares of a knob's range.
const (
	// Beyond nearGap a setting is always worth a trial, since a model may be wrong about it.
	nearGap = 0.1
	// Within leastGap it never is, unless runs are known to be free of noise.
	leastGap = 0.01
)

// resolution tells whether a trial could tell a setting from those that have run or are running.
type resolution struct {
	space  *Space
	model  *searchModel
	inputs []float64
	known  [][]float64
	noise  float64 // the scatter of one run's target
	exact  bool
}

func (s *searchState) resolution(m *searchModel, e *evidence) resolution {
	r := resolution{
		space: &s.space, model: m, inputs: s.options.Inputs, noise: m.loss.noise(), exact: s.options.Exact || e.steady(),
		known: slices.Concat(knobsOf(e.tallies), settingsOf(s.pending)),
	}
	if e.noise.freedom > 0 && m.rate > 0 {
		r.noise = m.rate * e.sd()
	}
	return r
}

// distinct reports whether a setting is far from all known ones, or likely to differ from
// the nearest by more than the noise.
func (r resolution) distinct(knobs []float64) bool {
	nearest, gap := r.nearest(knobs)
	switch {
	case r.exact, gap > nearGap:
		return true
	case r.coincide(knobs, nearest):
		return false
	}
	pair := [][]float64{knobs, nearest}
	x := r.model.withSourceScores(r.model.settings(r.inputs, pair), pair)
	return r.model.loss.difference(x[0], x[1]) > r.noise
}

// coincide reports whether two settings differ only in real knobs, and there by next to nothing.
func (r resolution) coincide(a, b []float64) bool {
	for i := range a {
		if a[i] != b[i] && r.space.Knobs[i].Kind != Real {
			return false
		}
	}
	return r.space.gap(a, b, leastGap) < leastGap
}

// nearest gives the known setting with the least gap to another.
func (r resolution) nearest(knobs []float64) (nearest []float64, gap float64) {
	gap = math.Inf(1)
	for _, other := range r.known {
		if g := r.space.gap(knobs, other, gap); g < gap {
			nearest, gap = other, g
		}
	}
	return nearest, gap
}

// gap gives the largest share of its range by which a knob differs between two
// settings; different items of a list count as the whole. It stops once that reaches enough.
func (s *Space) gap(a, b []float64, enough float64) (gap float64) {
	for i := 0; i < len(a) && gap < enough; i++ {
		switch d := &s.Knobs[i]; {
		case a[i] == b[i]:
		case d.listed():
			gap = max(gap, 1)
		default:
			gap = max(gap, math.Abs(d.position(a[i])-d.position(b[i])))
		}
	}
	return gap
}

// pickDistinct gives the most promising setting that a trial can tell from the known ones.
// If that is not the most promising of all, the search has settled for now, and an item
// of a list that has had no trial comes first. If there is none, it gives the setting
// farthest from the known ones, or nil if even that coincides with one.
func (s *searchState) pickDistinct(a *acquisition, r resolution) []float64 {
	if top := a.settings[a.best(1)[0]]; r.distinct(top) {
		return top
	}

	ranked := likelyValid(a, r)
	if i := slices.IndexFunc(ranked, s.untriedItems(Named, Ordered).usedBy); i >= 0 && r.distinct(ranked[i]) {
		return ranked[i]
	}
	if i := slices.IndexFunc(ranked, r.distinct); i >= 0 {
		return ranked[i]
	}

	farthest := least(ranked, func(knobs []float64) float64 {
		_, gap := r.nearest(knobs)
		return -gap
	})
	if nearest, _ := r.nearest(farthest); r.coincide(farthest, nearest) {
		return nil
	}
	return farthest
}

// likelyValid gives a pool's settings, the most promising first, without those that will probably
// fail, unless all will. Once the search has settled, the unknown is mostly where runs fail.
func likelyValid(a *acquisition, r resolution) [][]float64 {
	chance := r.model.feasibility.chance(r.model.settings(r.inputs, a.settings), nil)
	enough := 0.8 * slices.Max(chance)

	var ranked [][]float64
	for _, i := range a.best(len(a.settings)) {
		if !(chance[i] < enough) {
			ranked = append(ranked, a.settings[i])
		}
	}
	return ranked
}
