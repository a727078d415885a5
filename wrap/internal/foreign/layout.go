package foreign

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// maxValues bounds the numbers of one output.
const maxValues = 1 << 20

// Layout says where an app's values lie in rows.
type Layout struct {
	// Inputs, Knobs and Outputs are the lengths of the rows.
	Inputs, Knobs, Outputs int

	spec    *spec.Spec
	lengths []int  // of each output
	indexed []bool // for each input, whether a row holds the place of its choice
}

// newLayout asks length for the number of values of each output, by its place in the spec.
func newLayout(s *spec.Spec, length func(output int) int) (*Layout, error) {
	l := &Layout{Inputs: len(s.Inputs), Knobs: len(s.Knobs), spec: s}
	for _, v := range s.Inputs {
		l.indexed = append(l.indexed, isIndexed(v))
	}

	for i, o := range s.Outputs {
		n := length(i)
		if n < 1 || n > maxValues {
			return nil, errorf(BadCall, "output %s is said to have %d values; it may have 1 to %d", o.Name, n, maxValues)
		}
		l.lengths, l.Outputs = append(l.lengths, n), l.Outputs+n
	}
	return l, nil
}

func isIndexed(v spec.Variable) bool { return v.Shape == spec.List && !v.Numeric() }

// check refuses inputs that stand for no value.
func (l *Layout) check(in hook.Row) error {
	for i, x := range in {
		v := &l.spec.Inputs[i]
		switch {
		case !(math.Abs(x) <= math.MaxFloat64):
			return errorf(BadCall, "input %s is %v, which is not a finite number", v.Name, x)
		case v.Shape == spec.Integer && x != math.Trunc(x):
			return errorf(BadCall, "input %s is %v, which is not a whole number", v.Name, x)
		case l.indexed[i] && (x != math.Trunc(x) || x < 0 || int(x) >= len(v.Choices)):
			return errorf(BadCall, "input %s is %v; give the place of one of %s, from 0", v.Name, x, v.Range())
		}
	}
	return nil
}

// values gives the values of inputs that have been checked.
func (l *Layout) values(in hook.Row) record.Values {
	values := record.Values{}
	for i, v := range l.spec.Inputs {
		values[v.Name] = record.Number(in[i])
		if l.indexed[i] {
			values[v.Name] = v.Choices[int(in[i])]
		}
	}
	return values
}

// words gives inputs as a command line has them.
func (l *Layout) words(in hook.Row) (words []string) {
	values := l.values(in)
	for _, v := range l.spec.Inputs {
		words = append(words, v.Name+"="+values[v.Name].Text)
	}
	return words
}

// row lays out a run's outputs or bounds. Those that it lacks are NaN.
func (l *Layout) row(quantities record.Quantities) (row hook.Row, err error) {
	for i, o := range l.spec.Outputs {
		q, given := quantities[o.Name]
		switch {
		case !given:
			q = slices.Repeat(record.Quantity{math.NaN()}, l.lengths[i])
		case len(q) != l.lengths[i]:
			return nil, errorf(BadCall, "output %s has %d values, and there is room for %d; give its length when opening %s",
				o.Name, len(q), l.lengths[i], l.spec.Name)
		}
		row = append(row, q...)
	}
	return row, nil
}

// sameRows reports whether rows mean the same under another spec.
func (l *Layout) sameRows(other *spec.Spec) bool {
	return slices.EqualFunc(l.spec.Inputs, other.Inputs, func(a, b spec.Variable) bool {
		return a.Name == b.Name && isIndexed(a) == isIndexed(b) && (!isIndexed(a) || slices.Equal(a.Choices, b.Choices))
	}) && slices.EqualFunc(l.spec.Outputs, other.Outputs, func(a, b spec.Output) bool { return a.Name == b.Name })
}
