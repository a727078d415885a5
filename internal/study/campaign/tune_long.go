package campaign

import (
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// longest is how many times its trial value an input grows for a long run, unless the user gives the value.
const longest = 16

// lengthening holds the inputs in which a long run differs from a trial.
type lengthening struct {
	inputs record.Values
	factor float64 // by which the run is probably longer; 0 if there is no long run
	given  bool    // the user chose the length
}

// lengthen moves the inputs with trial values towards those of a full run.
func lengthen(s *spec.Spec, short, full record.Values) lengthening {
	l := lengthening{inputs: record.Values{}}
	for _, v := range s.Inputs {
		from := short[v.Name]
		to, known := full[v.Name]
		if v.Trial == nil || !known || to.Key() == from.Key() {
			continue
		}
		if constrains(s, v.Name) {
			return lengthening{} // the leaders might not be allowed there
		}

		given := v.Shape != spec.File && (v.Default == nil || v.Default.Key() != to.Key())
		factor := float64(longest)
		if from.Kind == record.KindNumber && to.Kind == record.KindNumber && 0 < from.Number && from.Number < to.Number {
			if !given && v.Shape != spec.List && to.Number > longest*from.Number {
				to = record.Number(v.Snap(longest * from.Number))
			}
			factor = to.Number / from.Number
		}
		l.inputs[v.Name], l.factor, l.given = to, max(l.factor, 1)*factor, l.given || given
	}
	return l
}

// constrains reports whether an input has a say in which settings exist.
func constrains(s *spec.Spec, input string) bool {
	return slices.ContainsFunc(s.Where, func(c spec.Condition) bool { return slices.Contains(c.Names(), input) }) ||
		slices.ContainsFunc(s.Knobs, func(k spec.Variable) bool {
			return k.When != nil && slices.Contains(k.When.Names(), input)
		})
}
