package knobtree

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// oracle asks the policy what it would choose.
type oracle struct {
	spec   *spec.Spec
	coder  encode.Tuner
	space  tuner.Space
	policy *tuner.Policy

	inputs []spec.Variable // those that vary, each with a range or a list
	held   record.Values   // values for the rest

	settings []record.Values // all that it has chosen so far
	encoded  [][]float64     // the same, for the policy
}

// example is the policy's choice at some inputs.
type example struct {
	inputs   record.Values
	point    []float64 // the same, for the policy
	weight   float64
	setting  int
	expected float64   // its objective, or NaN
	costs    []float64 // of giving each setting in its place
}

func newOracle(app engine.App, runs []record.Run, pinned record.Values) (*oracle, error) {
	policy, err := app.LearnPolicy(app.Rejudge(runs))
	if err != nil {
		return nil, err
	}

	o := &oracle{spec: app.Spec, coder: app.Tuner(), policy: policy.Policy, held: record.Values{}}
	for _, r := range runs {
		maps.Copy(o.held, r.Inputs)
	}
	maps.Copy(o.held, pinned)
	o.space = o.coder.Space(o.held)

	for _, v := range app.Spec.Inputs {
		_, isPinned := pinned[v.Name]
		if v.Shape == spec.Free {
			v = asSeen(v, runs)
		}
		if !isPinned && v.Trial == nil && v.Shape != spec.File && v.Shape != spec.Free {
			o.inputs = append(o.inputs, v)
		}
	}
	return o, nil
}

// asSeen gives an input that declares no values those of the runs, or their range, if there are several.
func asSeen(v spec.Variable, runs []record.Run) spec.Variable {
	seen := map[string]record.Value{}
	for _, r := range runs {
		if value, given := r.Inputs[v.Name]; given {
			seen[value.Key()] = value
		}
	}

	for _, key := range slices.Sorted(maps.Keys(seen)) {
		v.Choices = append(v.Choices, seen[key])
	}
	if len(v.Choices) < 2 {
		return v
	}
	if slices.ContainsFunc(v.Choices, func(c record.Value) bool { return c.Kind != record.KindNumber }) {
		v.Shape = spec.List
		return v
	}

	// Calls may come between the numbers, and the policy chooses for those too.
	v.Shape, v.Min, v.Max = spec.Integer, math.Inf(1), math.Inf(-1)
	for _, c := range v.Choices {
		v.Min, v.Max = min(v.Min, c.Number), max(v.Max, c.Number)
		if c.Number != math.Trunc(c.Number) || strings.ContainsAny(c.Text, ".eE") {
			v.Shape = spec.Real
		}
	}
	v.Choices = nil
	return v
}

// tuned gives examples at the inputs where the default has started a campaign, since users will call there.
func (o *oracle) tuned(runs []record.Run, weight float64) (examples []*example) {
	for _, r := range runs {
		if r.Purpose != record.Baseline {
			continue
		}

		inputs := maps.Clone(o.held)
		for _, v := range o.inputs {
			if value, given := r.Inputs[v.Name]; given {
				inputs[v.Name] = value
			}
		}
		if e := o.ask(inputs, weight); e != nil {
			examples = append(examples, e)
		}
	}
	return examples
}

// draw gives examples at up to n random inputs.
func (o *oracle) draw(n int, rng *rand.Rand) (examples []*example) {
	for range n {
		inputs := maps.Clone(o.held)
		for _, v := range o.inputs {
			inputs[v.Name] = randomValue(v, rng)
		}
		if e := o.ask(inputs, 1); e != nil {
			examples = append(examples, e)
		}
	}
	return examples
}

func randomValue(v spec.Variable, rng *rand.Rand) record.Value {
	if v.Shape == spec.List {
		return v.Choices[rng.IntN(len(v.Choices))]
	}

	share := rng.Float64()
	x := v.Min + share*(v.Max-v.Min)
	// A size acts through ratios whether or not its range says so, so half the points take it that way.
	if v.Log || v.Min > 0 && rng.IntN(2) == 0 {
		x = v.Min * math.Pow(v.Max/v.Min, share)
	}
	if v.Shape == spec.Integer {
		x = math.Round(x)
	}
	return record.Number(v.Snap(x))
}

// ask gives nil for inputs at which no call can be made.
func (o *oracle) ask(inputs record.Values, weight float64) *example {
	point, fits := o.coder.Point(inputs)
	if !fits || o.spec.ForbidsInputs(inputs) != nil {
		return nil
	}
	choice, err := o.policy.Choose(o.space, point, nil, false, 0)
	if err != nil {
		return nil
	}

	i := slices.IndexFunc(o.encoded, func(known []float64) bool { return slices.Equal(known, choice.Knobs) })
	if i < 0 {
		i = len(o.encoded)
		o.encoded, o.settings = append(o.encoded, choice.Knobs), append(o.settings, o.coder.Knobs(choice.Knobs))
	}
	return &example{inputs: inputs, point: point, weight: weight, setting: i, expected: choice.Objective}
}

// loss gives the share by which a setting is expected to be worse than the policy's
// choice. It is +Inf if the setting is barred, and NaN if nothing is expected.
func (o *oracle) loss(e *example, setting int) float64 {
	if !o.spec.Allows(e.inputs, o.settings[setting]) {
		return math.Inf(1)
	}

	excess := o.policy.Expect(o.space, e.point, o.encoded[setting]) - e.expected
	switch {
	case e.expected == 0:
		return math.NaN()
	case o.spec.Objectives[0].Maximize:
		excess = -excess
	}
	return excess / math.Abs(e.expected)
}

// price sets what each setting costs at an example. One that looks better than
// the policy's choice costs too, since the policy passed it over as unsafe.
func (o *oracle) price(e *example) {
	const differing, unknown, barred = 0.05, 1, 1000
	e.costs = make([]float64, len(o.settings))
	for i := range e.costs {
		if i == e.setting {
			continue
		}

		switch loss := o.loss(e, i); {
		case math.IsNaN(loss):
			e.costs[i] = e.weight * unknown
		case math.IsInf(loss, 1):
			e.costs[i] = e.weight * barred
		default:
			e.costs[i] = e.weight * (differing + math.Abs(loss))
		}
	}
}
