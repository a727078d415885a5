package workflow

import (
	"cmp"
	"slices"

	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
)

// Result is what came of a flow for one set of inputs, as --json prints it.
type Result struct {
	Line    int                      `json:"line,omitempty"` // of a stream
	Status  Status                   `json:"status"`
	Reason  string                   `json:"reason,omitempty"` // the first failure
	Inputs  record.Values            `json:"inputs"`
	Outputs map[string]formula.Datum `json:"outputs"`
	// Approximate lists the outputs that rest on a surrogate's answer.
	Approximate []string `json:"approximate"`
	// Bounds has an entry for each of those, which is absent where the bound is not known.
	Bounds bounds       `json:"bounds,omitempty"`
	Tasks  []TaskResult `json:"tasks,omitempty"`
}

// TaskResult is what came of one task, or of a node whose tasks never became known.
type TaskResult struct {
	Node        string        `json:"node"`
	Label       string        `json:"label"`
	For         record.Values `json:"for,omitempty"`
	Status      Status        `json:"status"`
	Reason      string        `json:"reason,omitempty"`
	Approximate bool          `json:"approximate"`
	Reused      bool          `json:"reused"`           // all its runs were in the journal
	Rounds      int           `json:"rounds,omitempty"` // under `repeat`
	Run         *record.Run   `json:"run,omitempty"`    // the last

	// InputBounds and Bounds say how far an approximate task's inputs and outputs may be off.
	InputBounds bounds `json:"input_bounds,omitempty"`
	Bounds      bounds `json:"bounds,omitempty"`
}

// OutputNames lists the flow's outputs in the order of its file.
func (f *Flow) OutputNames() []string {
	return namesOf(f.outputs, func(s setting) string { return s.name })
}

func newResult(line int, inputs record.Values) Result {
	if inputs == nil {
		inputs = record.Values{}
	}
	return Result{
		Line:        line,
		Status:      OK,
		Inputs:      inputs,
		Outputs:     map[string]formula.Datum{},
		Approximate: []string{},
		Bounds:      bounds{},
	}
}

func (r *Result) fail(reason string) { r.Status, r.Reason = Failed, cmp.Or(r.Reason, reason) }

func (t *task) result() TaskResult {
	r := TaskResult{
		Node: t.node().name, Label: t.label(), For: t.variables, Status: t.status, Reason: t.reason,
		Approximate: t.approximate, Reused: t.round > 0 && t.reused == t.round, Run: t.run,
		InputBounds: t.inputBounds, Bounds: t.outputBounds,
	}
	if t.node().repeat != nil {
		r.Rounds = t.round
	}
	return r
}

func (in *instance) result() Result {
	r := newResult(in.line, in.inputs)
	for _, s := range in.stages {
		switch name := s.node.name; {
		case s.all == nil:
			r.Tasks = append(r.Tasks, TaskResult{Node: name, Label: name, Status: Pending})
		case s.status != OK:
			r.Tasks = append(r.Tasks, TaskResult{Node: name, Label: name, Status: s.status, Reason: s.reason})
		default:
			for _, t := range s.all.tasks {
				r.Tasks = append(r.Tasks, t.result())
			}
		}
	}
	if i := slices.IndexFunc(r.Tasks, func(t TaskResult) bool { return t.Status == Failed }); i >= 0 {
		r.fail(r.Tasks[i].Label + ": " + r.Tasks[i].Reason)
	}
	for _, o := range in.flow.outputs {
		in.output(o, &r)
	}
	if !in.finished() {
		r.Status = Interrupted
	}
	return r
}

// output adds one output, unless it needs a task that has no result.
func (in *instance) output(o setting, r *Result) {
	var approximate, lacking bool
	for _, ref := range referencesOf(o.expressions()) {
		s := in.byNode[ref.node]
		if !s.finished() {
			return
		}
		approximate = approximate || s.approximate
	}
	d, err := o.evaluate(in.environment(nil, func(g *group) {
		approximate, lacking = approximate || g.approximate, lacking || g.broken != ""
	}))
	switch {
	case lacking:
	case err != nil:
		r.fail(in.flow.Errorf(o.line, "output %s: %v", o.name, err).Error())
	default:
		r.Outputs[o.name] = d
		if approximate {
			r.Approximate, r.Bounds[o.name] = append(r.Approximate, o.name), in.boundOf(o)
		}
	}
}
