package workflow

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/spec/calls"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// kind is a sort of processor.
type kind int

const (
	cpu kind = iota
	gpu
	kinds
)

var kindNames = [kinds]string{"cpu", "gpu"}

// timings predicts an app's run times from its journal and from the runs that follow.
type timings struct {
	spec    *spec.Spec
	learned scheduler.Timings
	usual   [kinds]float64 // a moving mean, for inputs unlike any before
	latest  record.Values  // the inputs of the last run that it learned from
}

func newTimings(s *spec.Spec, history []record.Run) *timings {
	t := &timings{spec: s}
	for _, run := range history {
		t.add(run)
	}
	return t
}

func (t *timings) add(run record.Run) {
	// A trial's knobs are not those that a call will get.
	trial := run.Purpose == record.Search || run.Purpose == record.Ablation || run.Purpose == record.Explore
	if run.Source != record.FromRun || run.Status != record.OK || run.Short || trial || run.Elapsed() <= 0 ||
		run.Start.IsWarm() {
		return
	}
	if k, allowed := kindOf(t.spec, run.Inputs, run.Knobs); allowed {
		t.learned.Add(run.Inputs.Features(), kindNames[k], run.Elapsed())
		t.latest = run.Inputs
		t.usual[k] = 0.8*cmp.Or(t.usual[k], run.Elapsed()) + 0.2*run.Elapsed()
	}
}

// kindOf gives the processor that a setting needs, and whether the spec allows its device.
func kindOf(s *spec.Spec, inputs, knobs record.Values) (_ kind, allowed bool) {
	at, err := s.At(inputs, knobs)
	if err != nil {
		return cpu, true // the call will say why
	}
	otherKnob := func(name string) bool { return name != spec.DeviceKnob && s.Knob(name) != nil }
	if c := s.Forbids(at); c != nil && !slices.ContainsFunc(c.Names(), otherKnob) {
		return cpu, false
	}
	if need, _ := s.Need(at); need.GPUs > 0 {
		return gpu, true
	}
	return cpu, true
}

// gpuShare gives the part of a GPU that a run on one takes: 1 if that is not
// known, and 0 if the app uses none.
func (t *timings) gpuShare() float64 {
	if !t.spec.UsesGPUs() {
		return 0
	}
	knobs := record.Values{}
	if devices := t.placement(spec.Given{}).devices[gpu]; len(devices) > 0 {
		knobs[spec.DeviceKnob] = record.Text(devices[0])
	}
	var need scheduler.Need
	if at, err := t.spec.At(calls.Defaults(t.spec), knobs); err == nil {
		need, _ = t.spec.Need(at)
	}
	return cmp.Or(need.GPUs, 1)
}

// placement says where a task can run.
type placement struct {
	features scheduler.Features
	partial  record.Values // its inputs, if some are awaited
	can      [kinds]bool
	devices  [kinds][]string // the values of the `device` knob for each kind
}

// placement looks at the values that are known; the inputs' defaults stand in for the rest.
func (t *timings) placement(known spec.Given) *placement {
	inputs := calls.Defaults(t.spec)
	maps.Copy(inputs, known.Inputs)
	p := &placement{features: inputs.Features()}
	if slices.ContainsFunc(t.spec.Inputs, func(v spec.Variable) bool { return awaited(v, inputs) }) {
		p.partial = inputs
	}

	if _, set := known.Knobs[spec.DeviceKnob]; set || t.spec.Devices() == nil {
		k, _ := kindOf(t.spec, inputs, known.Knobs)
		p.can[k] = true
		return p
	}
	for _, device := range t.spec.Knob(spec.DeviceKnob).Choices {
		if k, allowed := kindOf(t.spec, inputs, record.Values{spec.DeviceKnob: device}); allowed {
			p.can[k], p.devices[k] = true, append(p.devices[k], device.Text)
		}
	}
	return p
}

// awaited reports whether an input has no value yet, or names a file that was not yet looked at.
func awaited(v spec.Variable, inputs record.Values) bool {
	value, known := inputs[v.Name]
	return !known || v.Shape == spec.File && value.File == nil
}

// expectedFeatures takes the inputs that a task awaits to be like those of the latest run.
func (t *timings) expectedFeatures(p *placement) scheduler.Features {
	if p.partial == nil || t.latest == nil {
		return p.features
	}

	inputs := maps.Clone(p.partial)
	for _, v := range t.spec.Inputs {
		if awaited(v, inputs) {
			inputs[v.Name] = t.latest[v.Name]
		}
	}
	return inputs.Features()
}

// costs gives a task's seconds on each kind, or +Inf. A kind that was never
// timed is taken to match the other, so that it gets tried.
func (t *timings) costs(p *placement, hasGPUs bool) []float64 {
	const unknown = 1.0
	features := t.expectedFeatures(p)
	var seconds [kinds]float64
	for k := range kinds {
		seconds[k] = cmp.Or(t.learned.Predict(features, kindNames[k]), t.usual[k])
	}
	costs := []float64{math.Inf(1), math.Inf(1)}
	if p.can[gpu] && hasGPUs {
		costs[gpu] = cmp.Or(seconds[gpu], seconds[cpu], unknown)
	}
	// A task that can run nowhere is still called, so that its call says why or waits for a worker.
	if p.can[cpu] || math.IsInf(costs[gpu], 1) {
		costs[cpu] = cmp.Or(seconds[cpu], seconds[gpu], unknown)
	}
	return costs
}
