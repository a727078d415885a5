// Package encode puts specs and runs into the plain numbers that the tuner
// and the surrogate work on, and their decisions back into named values.
package encode

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Surrogate translates for the surrogate of one spec.
type Surrogate struct {
	Spec   *spec.Spec
	Layout Layout
}

// Problem states the spec as the surrogate needs it.
func (t Surrogate) Problem() surrogate.Problem {
	p := surrogate.Problem{Risk: t.Spec.Risk, Audit: t.Spec.Audit, NoAudits: t.Spec.Audit == 0}
	for _, v := range t.Spec.Inputs {
		in := surrogate.Input{Name: v.Name, Min: v.Min, Max: v.Max, Log: v.Log, Integer: v.Shape == spec.Integer}
		switch {
		case v.Field:
			in.Width, in.Min, in.Max = t.Layout.Widths[v.Name], math.Inf(-1), math.Inf(1)
		case v.Shape == spec.Free || v.Shape == spec.File:
			in.Levels = max(len(t.Layout.Seen[v.Name]), 1)
		case v.Shape == spec.List && v.Numeric():
			// By rank, which keeps the order and leaves nothing between two choices.
			in.Max, in.Integer = float64(len(v.Choices)-1), true
		case v.Shape == spec.List:
			in.Levels = len(v.Choices)
		}
		p.Inputs = append(p.Inputs, in)
	}
	for _, o := range t.Spec.Tolerated() {
		p.Outputs = append(p.Outputs, surrogate.Output{
			Name: o.Name, Width: t.Layout.Widths[o.Name], Tolerance: o.Tolerance.Amount, Relative: o.Tolerance.Relative,
		})
	}
	return p
}

// ranked gives a list's choices, sorted if they are numbers.
func ranked(v spec.Variable) []record.Value {
	if !v.Numeric() {
		return v.Choices
	}
	return slices.SortedFunc(slices.Values(v.Choices), func(a, b record.Value) int {
		return cmp.Compare(a.Number, b.Number)
	})
}

// Point encodes inputs. An input that is absent, or whose value has no place in
// the layout, gives NaNs, and unknown names the first of these.
func (t Surrogate) Point(inputs record.Values) (x []float64, unknown string) {
	for _, v := range t.Spec.Inputs {
		value, given := inputs[v.Name]
		numbers, place := []float64{value.Number}, 0
		switch {
		case v.Field:
			numbers = field(value)
			given = given && len(numbers) == t.Layout.Widths[v.Name]
		case v.Shape == spec.Free || v.Shape == spec.File:
			place = slices.Index(t.Layout.Seen[v.Name], value.Key())
			numbers[0] = float64(place)
		case v.Shape == spec.List:
			place = slices.IndexFunc(ranked(v), func(c record.Value) bool { return c.Key() == value.Key() })
			numbers[0] = float64(place)
		default:
			given = given && value.Kind == record.KindNumber
		}
		if !given || place < 0 {
			unknown = cmp.Or(unknown, v.Name)
			numbers = slices.Repeat([]float64{math.NaN()}, max(t.Layout.Widths[v.Name], 1))
		}
		x = append(x, numbers...)
	}
	return x, unknown
}

// Inputs decodes a point, taking from pinned the inputs that it holds. It must
// hold all that have no range.
func (t Surrogate) Inputs(x []float64, pinned record.Values) record.Values {
	inputs := make(record.Values, len(t.Spec.Inputs))
	for _, v := range t.Spec.Inputs {
		value, isPinned := pinned[v.Name]
		switch {
		case isPinned:
		case v.Shape == spec.List:
			value = ranked(v)[int(x[0])]
		default:
			value = record.Number(readable(v, x[0]))
		}
		inputs[v.Name], x = value, x[max(t.Layout.Widths[v.Name], 1):]
	}
	return inputs
}

// readable rounds a real input to its step, or to about a millionth of its range, since people
// read these values and some programs take only so many digits.
func readable(v spec.Variable, x float64) float64 {
	if v.Step > 0 {
		return v.Snap(x)
	}

	step := (v.Max - v.Min) / 1e6
	if v.Log {
		step = min(step, x/1e5)
	}
	if v.Shape != spec.Real || step <= 0 || math.Abs(x) < step {
		return x
	}
	digits := int(math.Floor(math.Log10(math.Abs(x))) - math.Ceil(math.Log10(step)))
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', max(digits, 0), 64), 64)
	return min(max(rounded, v.Min), v.Max)
}

// Outputs gives names to a vector that is laid out like a result.
func (t Surrogate) Outputs(y []float64) record.Quantities {
	outputs := record.Quantities{}
	for _, o := range t.Spec.Tolerated() {
		width := t.Layout.Widths[o.Name]
		outputs[o.Name], y = y[:width:width], y[width:]
	}
	return outputs
}

// Space gives the part of the inputs' ranges that `where` allows, with the pinned inputs held.
func (t Surrogate) Space(pinned record.Values, seed uint64) (*surrogate.Space, error) {
	x, _ := t.Point(pinned)
	place := 0
	for _, v := range t.Spec.Inputs {
		value, given := pinned[v.Name]
		if (given || v.Shape != spec.List && !v.Numeric()) && math.IsNaN(x[place]) {
			return nil, spec.BadCall("%s=%s is not among its values (%s)", v.Name, value.Text, v.Range())
		}
		place += max(t.Layout.Widths[v.Name], 1)
	}
	var allowed func([]float64) bool
	if len(t.Spec.Where) > 0 {
		allowed = func(x []float64) bool { return t.Spec.Admits(t.Inputs(x, pinned)) }
	}
	space, err := surrogate.NewSpace(t.Problem().Inputs, x, allowed, seed)
	if err == nil && allowed != nil {
		space.SetReserve(func() [][]float64 { return t.reserve(pinned, seed) })
	}
	return space, err
}

// Unranged adds to the pinned inputs the default of each input that has no range or,
// if no run had it, its latest value.
func (t Surrogate) Unranged(pinned record.Values) record.Values {
	all := record.Values{}
	for _, v := range t.Spec.Inputs {
		if value, ok := pinned[v.Name]; ok {
			all[v.Name] = value
		} else if seen := t.Layout.Seen[v.Name]; v.Default != nil && slices.Contains(seen, v.Default.Key()) {
			all[v.Name] = *v.Default
		} else if len(seen) > 0 {
			all[v.Name] = record.Text(seen[len(seen)-1])
		}
	}
	return all
}
