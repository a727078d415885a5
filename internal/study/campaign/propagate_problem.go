package campaign

import (
	"fmt"
	"maps"
	"slices"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/uncertainty"
	"github.com/surtune/surtune/models"
)

// widestField is the most values of one output whose distributions are found.
const widestField = 2000

var unmodelled = fmt.Sprintf("only an output of one length, up to %d values, can be followed", widestField)

// Uncertain is a request to `propagate`, checked and put into plain numbers.
type Uncertain struct {
	spec   *spec.Spec
	pinned record.Values
	ladder ladder
	events []*formula.Formula
	// question is equal for requests that ask the same.
	question string

	coder   encode.Surrogate // of the inputs that vary
	problem uncertainty.Problem
}

// NewUncertain varies the inputs that are not pinned, and asks for the probabilities of some conditions.
func NewUncertain(s *spec.Spec, pinned record.Values, events []string) (*Uncertain, error) {
	u := &Uncertain{spec: s, pinned: pinned, ladder: ladderOf(s, pinned), coder: encode.Surrogate{Spec: &spec.Spec{}}}
	if len(s.Outputs) == 0 {
		return nil, s.Errorf(0, "there is no output to follow; add one under `outputs:`")
	}
	if err := u.chooseInputs(); err != nil {
		return nil, err
	}

	p := &u.problem
	p.Inputs, p.Truth = u.coder.Problem().Inputs, u.ladder.truth()
	p.Rounded = func(point []float64) []float64 {
		rounded, _ := u.coder.Point(u.coder.Inputs(point, nil))
		return rounded
	}
	if len(s.Where) > 0 {
		p.Allowed = func(point []float64) bool { return s.Admits(u.inputsAt(point, p.Truth)) }
	}
	if err := u.readFactors(); err != nil {
		return nil, err
	}

	for _, source := range events {
		f, err := s.Event(source)
		if err != nil {
			return nil, err
		}
		u.events, u.question = append(u.events, f), u.question+fmt.Sprintln(f)
		p.Events = append(p.Events, uncertainty.Event{Name: source, Judge: u.judge(f)})
	}
	return u, p.Check()
}

func (u *Uncertain) chooseInputs() error {
	for _, v := range u.spec.Inputs {
		_, held := u.pinned[v.Name]
		switch {
		case held || v.Fidelity:
		case v.Shape == spec.Free || v.Shape == spec.File:
			return spec.BadCall("input %s has no range to vary over; give it a value, as in %s=VALUE", v.Name, v.Name)
		default:
			u.coder.Spec.Inputs = append(u.coder.Spec.Inputs, v)
			u.question += fmt.Sprintln(v.Name, v.Range(), v.Log, v.Distribution)
		}
	}
	if len(u.coder.Spec.Inputs) == 0 {
		return spec.BadCall("no input is left to vary; leave one with a range or choices without a value")
	}
	u.question += fmt.Sprintln(u.ladder.truth())
	return nil
}

// inputsAt gives all the inputs of a run.
func (u *Uncertain) inputsAt(point []float64, level int) record.Values {
	inputs := u.ladder.pin(u.pinned, level)
	maps.Copy(inputs, u.coder.Inputs(point, nil))
	return inputs
}

// models reports whether an output is among those that are followed.
func (u *Uncertain) models(name string) bool {
	return slices.ContainsFunc(u.problem.Outputs, func(o models.Output) bool { return o.Name == name })
}

// encode gives the runs that bear on the question, and settles which outputs are followed.
func (u *Uncertain) encode(others, own []record.Run) ([]uncertainty.Run, error) {
	if err := u.chooseOutputs(own); err != nil {
		return nil, err
	}

	var history []uncertainty.Run
	for i, r := range slices.Concat(others, own) {
		run := uncertainty.Run{Level: u.ladder.levelOf(r)}
		if run.Level < 0 || !u.asksAbout(r.Inputs) {
			continue
		}
		run.Point, _ = u.coder.Point(r.Inputs)
		for role, purpose := range purposes {
			if i >= len(others) && r.Purpose == purpose {
				run.Role = role
			}
		}

		if u.spec.Assess(r).Status == record.OK {
			run.Outputs = u.outputsOf(r)
			if run.Outputs == nil {
				continue
			}
		}
		history = append(history, run)
	}
	return history, nil
}

// asksAbout reports whether some inputs have the pinned values, and the others in their ranges.
func (u *Uncertain) asksAbout(inputs record.Values) bool {
	for name, value := range u.pinned {
		if inputs[name].Key() != value.Key() {
			return false
		}
	}
	return !slices.ContainsFunc(u.coder.Spec.Inputs, func(v spec.Variable) bool { return !covers(v, inputs) })
}

// outputsOf gives nil for a run that lacks an output, or has it with another length.
func (u *Uncertain) outputsOf(r record.Run) (values []float64) {
	for _, o := range u.problem.Outputs {
		if len(r.Outputs[o.Name]) != o.Width {
			return nil
		}
		values = append(values, r.Outputs[o.Name]...)
	}
	return values
}

// chooseOutputs follows the outputs that have one length in the valid runs of the truth.
func (u *Uncertain) chooseOutputs(own []record.Run) error {
	valid := slices.DeleteFunc(u.ladder.at(u.ladder.truth(), own), func(r record.Run) bool {
		return u.spec.Assess(r).Status != record.OK
	})
	if len(valid) == 0 {
		return nil
	}

	u.problem.Outputs = nil
	for _, o := range u.spec.Outputs {
		width := len(valid[0].Outputs[o.Name])
		ragged := slices.ContainsFunc(valid, func(r record.Run) bool { return len(r.Outputs[o.Name]) != width })
		needed := len(u.spec.Outputs) == 1 ||
			slices.ContainsFunc(u.events, func(f *formula.Formula) bool { return slices.Contains(f.Names(), o.Name) })
		if !ragged && width > 0 && width <= widestField {
			u.problem.Outputs = append(u.problem.Outputs, models.Output{Name: o.Name, Width: width})
		} else if needed {
			return u.spec.Errorf(o.Line, "output %s: %s; reduce it to a number, as with `pick: max`", o.Name, unmodelled)
		}
	}

	for _, f := range u.events {
		if _, err := f.Holds(scopeOf(valid[0].Inputs, valid[0].Outputs)); err != nil {
			return spec.BadCall("--event: %v", err)
		}
	}
	return nil
}

func scopeOf(inputs record.Values, outputs record.Quantities) formula.Scope {
	scope := formula.NewScope(inputs)
	for name, q := range outputs {
		scope.SetQuantity(name, q)
	}
	return scope
}

// named gives names to values that are laid out like a run's.
func (u *Uncertain) named(values []float64) record.Quantities {
	outputs := record.Quantities{}
	for _, o := range u.problem.Outputs {
		outputs[o.Name], values = values[:o.Width], values[o.Width:]
	}
	return outputs
}

// judge decides a condition by interval arithmetic or, if the outputs are taken as exact, by evaluating it.
func (u *Uncertain) judge(f *formula.Formula) func(point, values, errs []float64, within float64) (bool, bool) {
	names := f.Names()
	readsInputs := slices.ContainsFunc(names, func(name string) bool { return u.spec.Input(name) != nil })
	return func(point, values, errs []float64, within float64) (holds, fails bool) {
		var inputs record.Values
		if readsInputs {
			inputs = u.inputsAt(point, u.ladder.truth())
		}
		if within == 0 {
			holds, _ = f.Holds(scopeOf(inputs, u.named(values))) // what cannot be evaluated does not hold
			return holds, !holds
		}

		intervals, first := u.spec.Intervals(f, inputs), 0
		for _, o := range u.problem.Outputs {
			if i := slices.Index(names, o.Name); i >= 0 {
				field := make([]formula.Interval, o.Width)
				for k := range field {
					field[k] = formula.Around(values[first+k], within*errs[first+k])
				}
				intervals[i] = formula.Field(field)
			}
			first += o.Width
		}
		verdict := f.Enclose(intervals)
		return verdict.Holds(), verdict.Fails()
	}
}
