package encode

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	// A field is no curve if it is shorter, or has fewer different lengths.
	minCurve, minLengths = 6, 3
	// usualShare of the runs set a curve's width. A field that has one length in so many keeps that length.
	usualShare = 0.9
	// maxRefinement bounds how many times finer than a run's own points a curve is resampled.
	maxRefinement = 32
)

// Curve says how an output whose length varies is resampled: at evenly
// spaced points, from the start to the end of its axis in each run.
type Curve struct {
	// Axis names the output that holds the places of its values. If it is empty, they are taken to be evenly spaced.
	Axis string
}

// addCurves resamples those of the ragged outputs that can be, given the valid runs.
// Outputs whose lengths go together share an axis and a width, so that their values still pair up.
func (l *Layout) addCurves(s *spec.Spec, valid []record.Run) {
	for _, name := range slices.Sorted(maps.Keys(l.Ragged)) {
		if _, ragged := l.Ragged[name]; !ragged || !isCurve(name, valid) {
			continue
		}

		together := slices.DeleteFunc(slices.Clone(s.Outputs), func(o spec.Output) bool {
			return slices.ContainsFunc(valid, func(r record.Run) bool { return len(r.Outputs[o.Name]) != len(r.Outputs[name]) })
		})
		curve := Curve{Axis: axisAmong(together, valid)}
		together = slices.DeleteFunc(together, func(o spec.Output) bool { return o.Tolerance.Amount == 0 })
		width, ok := curve.width(together, valid)
		if !ok {
			continue
		}

		for _, o := range together {
			l.Curves[o.Name], l.Widths[o.Name] = curve, width
			delete(l.Ragged, o.Name)
		}
	}
}

func isCurve(name string, runs []record.Run) bool {
	counts := map[int]float64{}
	for _, r := range runs {
		counts[len(r.Outputs[name])]++
	}
	return len(counts) >= minLengths && slices.Min(slices.Collect(maps.Keys(counts))) >= minCurve &&
		slices.Max(slices.Collect(maps.Values(counts))) < usualShare*float64(len(runs))
}

// axisAmong picks the axis of some fields, or gives "". It rises in every run. Of
// several that do, it has the most ends that never move, and failing that no tolerance.
func axisAmong(fields []spec.Output, runs []record.Run) string {
	rising := slices.DeleteFunc(slices.Clone(fields), func(o spec.Output) bool {
		return slices.ContainsFunc(runs, func(r record.Run) bool { return !rises(r.Outputs[o.Name]) })
	})
	if len(fields) < 2 || len(rising) == 0 {
		return ""
	}

	movingEnds := func(o spec.Output) int {
		starts, ends := map[float64]bool{}, map[float64]bool{}
		for _, r := range runs {
			q := r.Outputs[o.Name]
			starts[q[0]], ends[q[len(q)-1]] = true, true
		}
		return min(len(starts), 2) + min(len(ends), 2)
	}
	return slices.MinFunc(rising, func(a, b spec.Output) int {
		return cmp.Or(movingEnds(a)-movingEnds(b), cmp.Compare(a.Tolerance.Amount, b.Tolerance.Amount))
	}).Name
}

func rises(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if !(values[i] > values[i-1]) {
			return false
		}
	}
	return len(values) > 1
}

// width gives the number of points that keeps the detail of most runs' outputs, if there is one. It
// is one more than a power of two, so that it seldom changes, and forecasts stay comparable.
func (c Curve) width(outputs []spec.Output, runs []record.Run) (int, bool) {
	needs := make([]float64, len(runs))
	for i, r := range runs {
		width := 2
		for _, o := range outputs {
			own := len(r.Outputs[o.Name])
			for width < own || width <= maxRefinement*own && !c.keepsDetail(r, o, width) {
				width = 2*width - 1
			}
			if width > maxRefinement*own {
				needs[i] = math.Inf(1)
			}
		}
		needs[i] = max(needs[i], float64(width))
	}

	need := stats.Quantile(needs, usualShare)
	return int(min(need, math.MaxInt32)), !math.IsInf(need, 1)
}

// keepsDetail reports whether straight lines through a resampled curve pass close by the run's own values.
func (c Curve) keepsDetail(r record.Run, o spec.Output, width int) bool {
	own, even := c.places(r, o.Name, width)
	if even == nil {
		return false
	}

	var lines interp.PiecewiseLinear
	_ = lines.Fit(even, stats.Resample(r.Outputs[o.Name], own, even)) // it has no error to give
	// A share of a value near zero would ask for endless points.
	floor := floats.Norm(r.Outputs[o.Name], math.Inf(1)) / 10
	for i, v := range r.Outputs[o.Name] {
		if math.Abs(lines.Predict(own[i])-v) > o.Tolerance.At(max(math.Abs(v), floor))/4 {
			return false
		}
	}
	return true
}

// places gives those of a run's values and of the resampled ones, or nil if the run has no fitting axis.
func (c Curve) places(r record.Run, name string, width int) (own, even []float64) {
	n := len(r.Outputs[name])
	own = r.Outputs[c.Axis]
	if c.Axis == "" && n > 1 {
		own = floats.Span(make([]float64, n), 0, 1)
	}
	if len(own) != n || !rises(own) {
		return nil, nil
	}

	even = floats.Span(make([]float64, width), own[0], own[n-1])
	if !rises(even) {
		return nil, nil
	}
	return own, even
}

// field gives an output of a run as the surrogate learns it.
func (l Layout) field(r record.Run, name string) []float64 {
	curve, resampled := l.Curves[name]
	if !resampled {
		return r.Outputs[name]
	}
	return curve.resample(r, name, l.Widths[name])
}

// resample gives an output at so many evenly spaced points, or nil if the run has no fitting axis.
func (c Curve) resample(r record.Run, name string, width int) []float64 {
	own, even := c.places(r, name, width)
	if even == nil {
		return nil
	}
	return stats.Resample(r.Outputs[name], own, even)
}

// Resampled says which outputs an answer gives at other points than a run does, or gives "".
func (l Layout) Resampled() string {
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(l.Curves)) {
		if axis := l.Curves[name].Axis; axis != name {
			notes = append(notes, fmt.Sprintf("%s varies in length, and is answered at %d points evenly spaced along %s",
				name, l.Widths[name], cmp.Or(axis, "its rows")))
		}
	}
	return strings.Join(notes, "; ")
}
