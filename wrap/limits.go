package wrap

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
)

// intervalCheck tests conditions straight from the user's structs, by the spec's
// interval arithmetic. Evaluating a formula would cost microseconds, and allocate.
type intervalCheck struct {
	conditions []boundCondition
	// room is how many intervals the largest condition needs.
	room int
}

// boundCondition is a condition, and where the value of each of its names lies.
type boundCondition struct {
	*formula.Formula
	operands []operand
}

// operand is an input, an output or, if it is neither, a fixed interval.
type operand struct {
	input *field
	// output has a field for each of the output's numbers.
	output fields
	fixed  formula.Interval
}

func (s *shape) intervalCheck(conditions []spec.Condition) (check intervalCheck) {
	for _, c := range conditions {
		bound, room := boundCondition{Formula: c.Formula}, len(c.Names())
		for i, fixed := range s.spec.Intervals(c.Formula, nil) {
			o := operand{input: s.inputs.named(c.Names()[i]), fixed: fixed}
			if output := s.outputs.named(c.Names()[i]); output != nil {
				o.output = fields{*output}.scalars()
			}
			bound.operands, room = append(bound.operands, o), room+len(o.output)
		}
		check.conditions, check.room = append(check.conditions, bound), max(check.room, room)
	}
	return check
}

func (fs fields) named(name string) *field {
	if i := slices.IndexFunc(fs, func(f field) bool { return f.name == name }); i >= 0 {
		return &fs[i]
	}
	return nil
}

// holds reports whether the conditions surely hold, with each output anywhere
// within its bound. The bound is nil for a real result.
func (check *intervalCheck) holds(room []formula.Interval, in, out, bound unsafe.Pointer) bool {
	for _, c := range check.conditions {
		values, rest := room[:len(c.operands)], room[len(c.operands):]
		for i := range c.operands {
			switch o := &c.operands[i]; {
			case o.input != nil:
				values[i] = o.input.interval(in)
			case o.output != nil:
				values[i], rest = o.output.interval(rest, out, bound), rest[len(o.output):]
			default:
				values[i] = o.fixed
			}
		}
		if !c.Enclose(values).Holds() {
			return false
		}
	}
	return true
}

// interval encloses an input.
func (f *field) interval(in unsafe.Pointer) formula.Interval {
	switch {
	case f.isNumber() && !f.indexed:
		return formula.Around(f.number(in), 0)
	case f.kind == reflect.Bool:
		return formula.Exactly(record.Value{Kind: record.KindBool, Text: f.text(in)})
	}
	return formula.Exactly(f.value(in))
}

// interval encloses the numbers of one output.
func (fs fields) interval(room []formula.Interval, out, bound unsafe.Pointer) formula.Interval {
	for i := range fs {
		by := 0.0
		if bound != nil {
			by = fs[i].number(bound)
		}
		room[i] = formula.Around(fs[i].number(out), by)
	}
	return formula.Field(room[:len(fs)])
}
