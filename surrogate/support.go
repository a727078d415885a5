package surrogate

import (
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

const (
	// margin is how far beyond the data a value may lie, as a share of the
	// data's span. Even a full sweep stops a little short of the range's ends.
	margin = 0.05
	// widestGap is the widest stretch without runs, as a share of an input's
	// span, across which a model may interpolate. Three even values are too few.
	widestGap = 0.4
	// reachFactor times the distance that nearly all points have to their nearest
	// neighbour is the farthest a call may be from any design point.
	reachFactor = 2
	// minSpaced points are needed to speak of their spacing.
	minSpaced = 8
	// fieldMargin is wider than margin, since a new field is likely to set a
	// record in one of its many values.
	fieldMargin = 0.5
)

// support describes where the valid runs are.
type support struct {
	Axes []axis // one for each place in a point
	// Reach is how far a valid run speaks for its surroundings, and FailedReach
	// how far a failed one does. Sweeps leave those sparse.
	Reach, FailedReach float64
}

type axis struct {
	// Seen lists the stretches of warped values that count as covered.
	Seen [][2]float64
	// Weight turns a difference into a distance. For a named input it is the
	// distance between any two levels.
	Weight float64
	Named  bool
	// Min and Max are the extreme values of a number. A field has no such edge.
	Min, Max float64
}

func newSupport(p Problem, samples []*sample) support {
	var valid, swept, failed []designPoint
	for _, m := range samples {
		if m.Valid > 0 {
			valid = append(valid, m.designPoint)
		} else {
			failed = append(failed, m.designPoint)
		}
		if m.Valid > 0 && m.swept {
			swept = append(swept, m.designPoint)
		}
	}
	var sup support
	for _, in := range p.Inputs {
		first, widest := len(sup.Axes), 0.0
		var values [][]float64
		for j := range in.size() {
			column := make([]float64, len(valid))
			for i, s := range valid {
				column[i] = s.X[first+j]
			}
			slices.Sort(column)
			values = append(values, slices.Compact(column))
			if len(valid) > 0 {
				widest = max(widest, values[j][len(values[j])-1]-column[0])
			}
		}
		for _, column := range values {
			sup.Axes = append(sup.Axes, newAxis(in, column, widest))
		}
	}
	// Calls that crowd into one corner do not take away what a sweep has covered.
	sup.Reach = max(margin, reachFactor*sup.spacing(valid), reachFactor*sup.spacing(swept))
	sup.FailedReach = max(sup.Reach, reachFactor*sup.spacing(failed))
	return sup
}

// spacing gives the distance within which nearly all the points have a neighbour.
func (sup support) spacing(points []designPoint) float64 {
	if len(points) < minSpaced {
		return 0
	}
	var gaps []float64
	for _, s := range evenly(points, 300) {
		// The nearest design point is s itself.
		gaps = append(gaps, sup.nearest(points, s.X, 2, -1, nil)[1].distance)
	}
	return stats.Quantile(gaps, 0.95)
}

// newAxis describes the sorted, distinct values of one place in a point. The
// values of a field share one span, as they share a unit.
func newAxis(in Input, values []float64, span float64) axis {
	a := axis{Named: in.Levels > 0, Weight: 1, Min: math.Inf(-1), Max: math.Inf(1)}
	if in.isNumber() && len(values) > 0 {
		a.Min, a.Max = values[0], values[len(values)-1]
	}
	if span > 0 && !a.Named {
		a.Weight = 1 / (span * math.Sqrt(float64(in.size())))
	}
	bridge := widestGap * span
	if in.isStepped() {
		bridge = 0
	} else if in.Width > 1 {
		bridge = span
	}
	for i, v := range values {
		if i == 0 || v-values[i-1] > bridge {
			a.Seen = append(a.Seen, [2]float64{v, v})
		}
		a.Seen[len(a.Seen)-1][1] = v
	}
	for i, s := range a.Seen {
		// Each stretch earns its own margin, so one stray run widens no other.
		slack := margin * (s[1] - s[0])
		if in.Width > 1 {
			slack = fieldMargin * span
		}
		a.Seen[i] = [2]float64{s[0] - slack, s[1] + slack}
	}
	return a
}

// uncovered says how the point x, warped as w, lies outside the declared range
// or the values that were run. It gives "" if it does not.
func (sup support) uncovered(p Problem, x, w []float64) string {
	for j, in := range p.columns() {
		if in.excludes(x[j]) {
			return fmt.Sprintf("%s=%g is outside its declared range, %g to %g", in.Name, x[j], in.Min, in.Max)
		}
		if sup.Axes[j].covers(w[j]) {
			continue
		}
		if !in.isNumber() || in.isStepped() { // a step may be the place of a choice, and not its value
			return fmt.Sprintf("no valid run has had such a value of %s", in.Name)
		}
		return fmt.Sprintf("no valid run has been near %s=%g", in.Name, x[j])
	}
	return ""
}

func (a *axis) covers(v float64) bool {
	return slices.ContainsFunc(a.Seen, func(s [2]float64) bool { return s[0] <= v && v <= s[1] })
}

// covered gives the total length of the stretches.
func (a *axis) covered() (length float64) {
	for _, s := range a.Seen {
		length += s[1] - s[0]
	}
	return length
}

// separation gives the greatest difference between two warped points in any place, as
// a share of the stretches covered there. It is infinite for a place that has none.
func (sup support) separation(a, b []float64) (greatest float64) {
	for j := range sup.Axes {
		if a[j] != b[j] {
			greatest = max(greatest, math.Abs(a[j]-b[j])/sup.Axes[j].covered())
		}
	}
	return greatest
}

// extrapolates reports whether w lies beyond the data in some input.
func (sup support) extrapolates(w []float64) bool {
	for j, a := range sup.Axes {
		if w[j] < a.Min || w[j] > a.Max {
			return true
		}
	}
	return false
}

func (sup support) distance(a, b []float64) float64 {
	sum := 0.0
	for j := range sup.Axes {
		ax := &sup.Axes[j]
		d := a[j] - b[j]
		if ax.Named && d != 0 {
			d = 1
		}
		d *= ax.Weight
		sum += d * d
	}
	return math.Sqrt(sum)
}

type neighbour struct {
	index    int
	distance float64
}

// nearest gives up to k points, the nearest to x first. It passes over the design point
// at index skip and, if keep is not nil, those that keep rejects.
func (sup support) nearest(points []designPoint, x []float64, k, skip int, keep func(*designPoint) bool) []neighbour {
	near := make([]neighbour, 0, k+1)
	for i := range points {
		if i == skip || keep != nil && !keep(&points[i]) {
			continue
		}
		d := sup.distance(points[i].X, x)
		at := len(near)
		for at > 0 && d < near[at-1].distance {
			at--
		}
		if at < k {
			near = slices.Insert(near, at, neighbour{i, d})
			near = near[:min(k, len(near))]
		}
	}
	return near
}
