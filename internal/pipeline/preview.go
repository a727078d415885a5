package pipeline

import (
	"fmt"

	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/snapshot"
	"github.com/surtune/surtune/surrogate"
)

// Preview holds what calls know at one moment, to ask the gate about many
// inputs without making a call. It is safe for concurrent use.
type Preview struct {
	app App
	k   knowledge
}

// Preview reads the snapshot and the runs after it. It learns nothing.
func (a App) Preview() Preview { return Preview{a, a.recall(nil)} }

// Behind says why calls cannot use the models now, or gives "".
func (p Preview) Behind() string { return p.k.behind }

// Standing gives the snapshot, which may be nil, and the state of its gate.
func (p Preview) Standing() (*snapshot.Snapshot, surrogate.Status) {
	if p.k.snapshot == nil {
		return nil, surrogate.Status{}
	}
	return p.k.snapshot, p.k.snapshot.Surrogate.Status(p.app.since(p.k).Runs)
}

// Judge gives the gate's part of the plan for inputs that lie within their ranges.
func (p Preview) Judge(inputs record.Values) Plan {
	plan := Plan{Run: record.Run{Inputs: inputs}}
	if c := p.app.Spec.ForbidsInputs(inputs); c != nil {
		plan.Run.Decision = record.Decision{Refusal: "not allowed", Gate: fmt.Sprintf("these inputs break the constraint %s", c.Formula)}
		return plan
	}
	p.app.gate(&plan, Call{Inputs: inputs}, p.k, neverAudit)
	return plan
}
