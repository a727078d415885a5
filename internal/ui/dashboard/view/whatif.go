package view

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

const (
	// stops is the number of values at which the gate is asked along a slider.
	stops = 41
	// usedValues is how many values are offered of an input that has no range.
	usedValues = 12
	// notAllowed is the refusal of a call that `where:` forbids.
	notAllowed = "not allowed"
)

// WhatIf is what the surrogate makes of some inputs, and of their neighbours.
type WhatIf struct {
	Dials   []Dial       `json:"dials"`
	Answer  bool         `json:"answer"`
	Reason  string       `json:"reason"`
	Outputs []Prediction `json:"outputs"`
	Call    string       `json:"call"`
	// Forbidden says that the call would be neither answered nor run.
	Forbidden bool `json:"forbidden"`
}

// Dial is an input that the user can move.
type Dial struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Smooth says that it takes any number from Min to Max; else it takes only its stops.
	Smooth  bool   `json:"smooth"`
	Integer bool   `json:"integer"`
	Log     bool   `json:"log"`
	Min     Number `json:"min"`
	Max     Number `json:"max"`
	// Problem says why the value that was asked for gave way to another.
	Problem string `json:"problem,omitempty"`
	// Stops holds the verdicts along it, with the other inputs as they are.
	Stops []Stop `json:"stops"`
}

// Stop is the verdict at one value of a dial.
type Stop struct {
	Value   string `json:"value"`
	Label   string `json:"label"`
	Refusal string `json:"refusal"` // empty if it would be answered
	// Means and Bounds go by output, and have no number for a field.
	Means  []Number `json:"means"`
	Bounds []Number `json:"bounds"`
}

// NewWhatIf asks the gate about the inputs that a query gives as in.NAME. The
// latest runs supply the values of inputs that have no range.
func NewWhatIf(app current.App, gate engine.Preview, runs []record.Run, query url.Values) (WhatIf, error) {
	s, w := app.Spec, WhatIf{Dials: []Dial{}}
	inputs, offered := record.Values{}, make([][]record.Value, len(s.Inputs))
	for i, v := range s.Inputs {
		offered[i] = stopsOf(app, v, runs)
		if len(offered[i]) == 0 {
			return WhatIf{}, fmt.Errorf("no run has a value for %s that can be used now", v.Name)
		}

		value, problem := chosen(app, v, offered[i], query)
		inputs[v.Name] = value
		w.Dials = append(w.Dials, Dial{
			Name: v.Name, Value: value.Text, Problem: problem,
			Smooth: smooth(v), Integer: v.Shape == spec.Integer, Log: v.Log, Min: Number(v.Min), Max: Number(v.Max),
		})
	}

	outputs, insisted := s.Tolerated(), mustRun(app, inputs)
	w.judge(s, inputs, planOf(s, inputs, insisted, gate.Judge), shapesOf(runs))
	for i, v := range s.Inputs {
		moved := maps.Clone(inputs)
		for _, value := range offered[i] {
			moved[v.Name] = value
			why := insisted
			if !v.Numeric() { // it may name a file
				why = mustRun(app, moved)
			}
			w.Dials[i].Stops = append(w.Dials[i].Stops, stopAt(value, planOf(s, moved, why, gate.JudgeQuickly), outputs))
		}
	}
	return w, nil
}

// judge fills in what a call at the chosen inputs would get.
func (w *WhatIf) judge(s *spec.Spec, inputs record.Values, plan engine.Plan, known shapes) {
	w.Answer, w.Reason, w.Forbidden = answerable(plan), plan.Run.Decision.Gate, plan.Run.Decision.Refusal == notAllowed
	if !w.Forbidden {
		w.Call = commandLine("run", s, inputs, nil)
	}

	for _, o := range s.Tolerated() {
		p := predictionOf(o.Name, plan.Means[o.Name], plan.Bounds[o.Name])
		p.Tolerance, p.Grid = o.Tolerance.String(), known.gridOf(o.Name, plan.Means[o.Name], plan.Bounds[o.Name])
		w.Outputs = append(w.Outputs, p)
	}
}

// mustRun says why the app's files keep a call from being answered, or gives "".
func mustRun(app current.App, inputs record.Values) string {
	if app.Runner == nil {
		return ""
	}
	return app.Runner.MustRun(inputs)
}

// planOf asks the gate, unless a call would not get that far.
func planOf(s *spec.Spec, inputs record.Values, insisted string, ask func(record.Values) engine.Plan) engine.Plan {
	refused := func(refusal, why string) engine.Plan {
		return engine.Plan{Run: record.Run{Decision: record.Decision{Refusal: refusal, Gate: why}}}
	}

	if c := s.ForbidsInputs(inputs); c != nil {
		return refused(notAllowed, fmt.Sprintf("these inputs break the constraint %s", c.Formula))
	}
	if !s.Admits(inputs) {
		return refused(notAllowed, "`where:` allows no setting of the knobs at these inputs")
	}
	for _, v := range s.Inputs {
		if value := inputs[v.Name]; !v.Covers(value) {
			return refused("out of range", fmt.Sprintf("the input %s=%s is outside its declared range (%s)",
				v.Name, value.Text, v.Range()))
		}
	}
	if insisted != "" {
		return refused("must be run", insisted)
	}
	return ask(inputs)
}

// answerable also holds for a call that an audit is due for: the next would be answered.
func answerable(plan engine.Plan) bool {
	return plan.Verdict.Action() == surrogate.Answer || plan.Verdict.Action() == surrogate.Audit
}

func smooth(v spec.Variable) bool { return v.Shape == spec.Real || v.Shape == spec.Integer }

func stopAt(value record.Value, plan engine.Plan, outputs []spec.Output) Stop {
	stop := Stop{Value: value.Text, Label: shown(value)}
	if !answerable(plan) {
		stop.Refusal = cmp.Or(plan.Run.Decision.Refusal, "refused")
	}
	for _, o := range outputs {
		mean, bound := none(), none()
		if len(plan.Means[o.Name]) == 1 {
			mean, bound = Number(plan.Means[o.Name][0]), Number(plan.Bounds[o.Name][0])
		}
		stop.Means, stop.Bounds = append(stop.Means, mean), append(stop.Bounds, bound)
	}
	return stop
}

// chosen gives the value that the query asks for, or else the one that a call would take. It says why
// if the query's cannot be used.
func chosen(
	app current.App, v spec.Variable, offered []record.Value, query url.Values,
) (_ record.Value, problem string) {
	usual := offered[0]
	if value, stated := defaultOf(app, v); stated {
		usual = value
	} else if smooth(v) {
		usual = offered[len(offered)/2]
	}
	if !query.Has("in." + v.Name) {
		return usual, ""
	}

	typed := query.Get("in." + v.Name)
	if smooth(v) {
		value, err := v.Parse(typed)
		if err != nil {
			return usual, err.Error()
		}
		return value, ""
	}
	if i := slices.IndexFunc(offered, func(o record.Value) bool { return o.Text == typed }); i >= 0 {
		return offered[i], ""
	}
	return usual, fmt.Sprintf("%q is not among its values", clip(typed))
}

// defaultOf gives the value of an input that a call leaves out, if the spec states one that can be used.
func defaultOf(app current.App, v spec.Variable) (_ record.Value, stated bool) {
	if !v.Stated || v.Shape == spec.File && app.Runner == nil {
		return record.Value{}, false
	}
	value, err := app.Reread(v, *v.Default)
	return value, err == nil
}

func stopsOf(app current.App, v spec.Variable, runs []record.Run) (values []record.Value) {
	switch {
	case v.Shape == spec.List:
		return v.Choices
	case !smooth(v):
		return usedLately(app, v, runs)
	}

	for i := range stops {
		values = append(values, record.Number(along(v, float64(i)/(stops-1))))
	}
	return slices.CompactFunc(values, func(a, b record.Value) bool { return a.Number == b.Number })
}

// usedLately gives an input's default and its values in the latest runs, with files as they are now.
func usedLately(app current.App, v spec.Variable, runs []record.Run) (values []record.Value) {
	seen := map[string]bool{}
	if value, stated := defaultOf(app, v); stated {
		values, seen[value.Text] = append(values, value), true
	}

	for _, run := range slices.Backward(runs[max(0, len(runs)-1000):]) {
		value, given := run.Inputs[v.Name]
		if !given || seen[value.Text] || len(values) == usedValues {
			continue
		}
		seen[value.Text] = true
		if value, err := app.Reread(v, value); err == nil {
			values = append(values, value)
		}
	}
	return values
}

// along gives the value at a share of an input's range, to as many digits as a slider resolves.
func along(v spec.Variable, share float64) float64 {
	x, digits := v.Min+share*(v.Max-v.Min), 10
	if v.Log {
		x, digits = v.Min*math.Pow(v.Max/v.Min, share), 4
	}
	if v.Shape == spec.Integer {
		x = math.Round(x)
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return v.Snap(min(max(x, v.Min), v.Max))
}
