package wrap

import (
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/surtune/surtune/internal/formula"
	"github.com/surtune/surtune/internal/spec"
)

// screen is a quick test that conditions hold. Evaluating a formula costs
// microseconds, but most compare a field with a number. Whatever the screen
// does not pass is judged by the spec itself.
type screen struct {
	comparisons []comparison
	// blind says that some condition is of another form, so nothing passes.
	blind bool
}

type comparison struct {
	small, large operand
	orEqual      bool
}

// operand is an input, an output or, with neither, a constant.
type operand struct {
	input, output *field
	constant      float64
}

func (s *shape) screen(conditions []spec.Condition) (sc screen) {
	var names []formula.Name
	for _, f := range slices.Concat(s.inputs, s.outputs) {
		names = append(names, formula.Name{Name: f.name, Type: formula.Numeric})
	}
	for _, c := range conditions {
		left, right := c.Sides(names)
		small, smallOK := s.operand(left)
		large, largeOK := s.operand(right)
		sc.comparisons = append(sc.comparisons, comparison{small, large, strings.Contains(c.String(), "=")})
		sc.blind = sc.blind || !smallOK || !largeOK
	}
	return sc
}

func (s *shape) operand(side *formula.Formula) (operand, bool) {
	if side == nil {
		return operand{}, false
	}
	find := func(fs fields) *field {
		if i := slices.IndexFunc(fs, func(f field) bool { return f.name == side.String() && f.isNumber() && f.length == 0 }); i >= 0 {
			return &fs[i]
		}
		return nil
	}
	if o := (operand{input: find(s.inputs), output: find(s.outputs)}); o.input != nil || o.output != nil {
		return o, true
	}
	x, err := strconv.ParseFloat(side.String(), 64)
	return operand{constant: x}, err == nil && len(side.Names()) == 0
}

// among lists the conditions that mention nothing but the given fields.
func among(conditions []spec.Condition, fs fields) []spec.Condition {
	return slices.DeleteFunc(slices.Clone(conditions), func(c spec.Condition) bool {
		return slices.ContainsFunc(c.Names(), func(name string) bool { return !fs.has(name) })
	})
}

func (fs fields) has(name string) bool {
	return slices.ContainsFunc(fs, func(f field) bool { return f.name == name })
}

// passes reports whether the conditions surely hold, with each output anywhere
// within its bound. The bound is nil for a real result.
func (sc *screen) passes(in, out, bound unsafe.Pointer) bool {
	if sc.blind {
		return false
	}
	for i := range sc.comparisons {
		c := &sc.comparisons[i]
		small, large := c.small.at(in, out, bound, 1), c.large.at(in, out, bound, -1)
		if holds := small < large || c.orEqual && small == large; !holds {
			return false
		}
	}
	return true
}

func (o *operand) at(in, out, bound unsafe.Pointer, side float64) float64 {
	switch {
	case o.input != nil:
		return o.input.number(in)
	case o.output == nil:
		return o.constant
	case bound == nil:
		return o.output.number(out)
	}
	return o.output.number(out) + side*o.output.number(bound)
}
