package pipeline

import (
	"math"

	"github.com/surtune/surtune/internal/record"
)

// Suspects lists the surrogate's answers that no passed audit vouches for: those
// since the last one, and those between a passed audit and a missed one. If the
// simulator changed unseen, the wrong answers are among them.
func (a App) Suspects(runs []record.Run) []record.Run {
	var suspects []record.Run
	unchecked := map[string][]record.Run{} // by fingerprint
	for _, r := range runs {
		switch {
		case r.Source == record.FromSurrogate:
			unchecked[r.Fingerprint] = append(unchecked[r.Fingerprint], r)
		case r.Forecast == nil || !r.Forecast.Audit || r.Status == record.Lost:
		case a.passed(r):
			delete(unchecked, r.Fingerprint)
		default:
			suspects = append(suspects, unchecked[r.Fingerprint]...)
			delete(unchecked, r.Fingerprint)
		}
	}
	for _, answers := range unchecked {
		suspects = append(suspects, answers...)
	}
	return record.InOrder(suspects)
}

// passed reports whether an audit was valid and within today's tolerances.
func (a App) passed(audit record.Run) bool {
	for _, o := range a.Spec.Tolerated() {
		for _, expected := range audit.Forecast.Outputs {
			actual := audit.Outputs[o.Name]
			if expected.Name != o.Name {
				continue
			}
			if len(actual) != len(expected.Mean) {
				return false
			}
			for i, y := range actual {
				allowed := o.Tolerance.Amount
				if o.Tolerance.Relative {
					allowed *= math.Abs(y)
				}
				if math.Abs(y-expected.Mean[i]) > allowed {
					return false
				}
			}
		}
	}
	return a.Spec.Assess(audit).Status == record.OK
}
