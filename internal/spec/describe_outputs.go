package spec

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/store/record"
)

// DescribeOutputs writes a run's outputs as name=value words: in the order of
// the spec, which may be nil, and after those any that it no longer has. An
// answer has the digits of its bound, and a real result those of its tolerance.
func DescribeOutputs(s *Spec, run record.Run) string {
	var declared []Output
	if s != nil {
		declared = s.Outputs
	}

	var words []string
	for _, o := range WithUndeclared(declared, run.Outputs, func(o *Output) *string { return &o.Name }) {
		if q, ok := run.Outputs[o.Name]; ok {
			words = append(words, o.Name+"="+o.Describe(q, run.Bounds[o.Name]))
		}
	}
	return strings.Join(words, " ")
}

// WithUndeclared gives what a spec declares, and then a bare entry for each other name in a run's values.
func WithUndeclared[T, V any](declared []T, values map[string]V, nameOf func(*T) *string) []T {
	all := slices.Clone(declared)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(declared, func(d T) bool { return *nameOf(&d) == name }) {
			var bare T
			*nameOf(&bare) = name
			all = append(all, bare)
		}
	}
	return all
}

// Describe writes a value of the output, or sums up a field. Only an answer has bounds.
func (o Output) Describe(q, bounds record.Quantity) string {
	if len(q) == 0 {
		return "[]"
	}

	digits, plusMinus := o.digits, ""
	if len(bounds) > 0 {
		bound := slices.Max(bounds)
		_, plusMinus = human.Within(slices.Max(q), bound)
		plusMinus = "±" + plusMinus
		digits = func(x float64) string {
			value, _ := human.Within(x, bound)
			return value
		}
	}

	if len(q) == 1 {
		return digits(q[0]) + plusMinus
	}
	return fmt.Sprintf("[%d values, %s to %s]%s", len(q), digits(slices.Min(q)), digits(slices.Max(q)), plusMinus)
}

func (o Output) digits(x float64) string {
	stated := cmp.Or(o.Tolerance, o.Agree)
	tolerance := stated.Amount
	if stated.Relative {
		tolerance *= math.Abs(x)
	}
	return human.Resolving(x, tolerance)
}
