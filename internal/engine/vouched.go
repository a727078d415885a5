package engine

import (
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Vouched gives the surrogate's prediction, or nil if the gate would not answer these inputs.
// All predictions of one preview come from one model, so their differences are smooth.
func (p Preview) Vouched(inputs record.Values) record.Quantities {
	s := p.app.Spec
	outside := slices.ContainsFunc(s.Inputs, func(v spec.Variable) bool { return !v.Covers(inputs[v.Name]) })
	if outside || len(s.Tolerated()) == 0 {
		return nil
	}

	plan := p.Judge(inputs)
	if action := plan.Verdict.Action(); action != surrogate.Answer && action != surrogate.Audit {
		return nil
	}
	return plan.Means
}
