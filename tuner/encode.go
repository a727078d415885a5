package tuner

import (
	"math"
	"slices"
)

// maxLabels bounds the features spent on the names of one input, or on sources.
const maxLabels = 8

// axis turns one input into features. It is fitted to a history, since an input
// need not declare its values. Its fields are exported to be stored in a policy.
type axis struct {
	Input  int
	Line   Dimension // places a number
	Labels []float64 // not nil for an input whose values are names
}

// axesOf gives an axis for each input that varies among the trials.
func axesOf(space *Space, trials []*Trial) []axis {
	var axes []axis
	for i, d := range space.Inputs {
		var values []float64
		seen := map[float64]bool{}
		for _, t := range slices.Backward(trials) {
			if v := t.Inputs[i]; !math.IsNaN(v) && !math.IsInf(v, 0) && !seen[v] {
				values, seen[v] = append(values, v), true
			}
		}
		if len(values) < 2 {
			continue
		}
		a := axis{Input: i, Line: d}
		if d.Kind == Named {
			a.Labels = values[:min(len(values), maxLabels)]
		} else if undeclared(&d) {
			a.Line = Dimension{Min: slices.Min(values), Max: slices.Max(values)}
		}
		a.Line.Log = a.Line.Log || spansRatios(&a.Line)
		axes = append(axes, a)
	}
	return axes
}

// spansRatios reports whether an input's range is wide enough to be a size, which
// acts through ratios whether or not the range says so.
func spansRatios(d *Dimension) bool { return !d.listed() && d.Min > 0 && d.Max >= 5*d.Min }

// nameWeight puts two different names as far apart as the ends of a range.
const nameWeight = math.Sqrt2 / 2

func appendName(x []float64, same bool) []float64 {
	if same {
		return append(x, nameWeight)
	}
	return append(x, 0)
}

func appendInputs(x []float64, axes []axis, inputs []float64) []float64 {
	for i := range axes {
		a := &axes[i]
		if a.Labels == nil {
			x = append(x, min(max(a.Line.position(inputs[a.Input]), -3), 4))
		}
		for _, label := range a.Labels {
			x = appendName(x, inputs[a.Input] == label)
		}
	}
	return x
}

// encoder turns inputs, knobs and a source into features of about unit range.
type encoder struct {
	knobs   []Dimension
	levels  [][][]float64 // for each Ordered knob, the features of each level
	axes    []axis
	sources []int // other than 0
}

// levelFeatures gives each level its rank. In a list where only some levels are
// powers of two it also marks those, since hardware tends to favour them.
func levelFeatures(d *Dimension) [][]float64 {
	features, marked := make([][]float64, len(d.Levels)), d.mixesPowers()
	for n, level := range d.Levels {
		features[n] = []float64{d.position(float64(n))}
		switch {
		case marked && powerOfTwo(level):
			features[n] = append(features[n], 0.5)
		case marked:
			features[n] = append(features[n], 0)
		}
	}
	return features
}

func newEncoder(space *Space, trials []*Trial) *encoder {
	e := &encoder{knobs: space.Knobs, axes: axesOf(space, trials)}
	for i := range space.Knobs {
		e.levels = append(e.levels, levelFeatures(&space.Knobs[i]))
	}
	if len(groupBy(trials, bySource)) > 1 {
		for _, t := range slices.Backward(trials) {
			if t.Source != 0 && len(e.sources) < maxLabels && !slices.Contains(e.sources, t.Source) {
				e.sources = append(e.sources, t.Source)
			}
		}
	}
	return e
}

// contextual reports whether anything but the knobs varies.
func (e *encoder) contextual() bool { return len(e.axes)+len(e.sources) > 0 }

func (e *encoder) append(x, inputs, knobs []float64, source int) []float64 {
	x = appendInputs(x, e.axes, inputs)
	for _, s := range e.sources {
		x = appendName(x, s == source)
	}
	for i, v := range knobs {
		switch d := &e.knobs[i]; {
		case d.size() < 2:
		case d.Kind == Ordered:
			x = append(x, e.levels[i][int(v)]...)
		case d.Kind == Named && d.Count > 2:
			for n := range d.Count {
				x = appendName(x, n == int(v))
			}
		default:
			x = append(x, d.position(v))
		}
	}
	return x
}

// trials gives a row of features for each trial.
func (e *encoder) trials(trials []*Trial) [][]float64 {
	rows := make([][]float64, len(trials))
	for i, t := range trials {
		rows[i] = e.append(nil, t.Inputs, t.Knobs, t.Source)
	}
	return rows
}

// settings gives a row for each setting, run here at the given inputs.
func (e *encoder) settings(inputs []float64, settings [][]float64) [][]float64 {
	rows := make([][]float64, len(settings))
	width := 0
	for i, knobs := range settings {
		rows[i] = e.append(make([]float64, 0, width+maxSourceModels), inputs, knobs, 0)
		width = len(rows[i])
	}
	return rows
}
