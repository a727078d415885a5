package workflow

import (
	"maps"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
)

// A result that rests on a surrogate's answer has a bound: its own, if it is an answer, plus
// what its inputs' bounds do to it. Formulas carry bounds by interval arithmetic, and apps by
// their surrogates. No run is made for a bound, so one that cannot be had is absent, never 0.

// bounds holds a bound for each of some inputs or outputs.
type bounds map[string]formula.Datum

// carryBounds sets the bounds of a task's inputs and outputs, before it takes the run of its call.
func (t *task) carryBounds(app engine.App, run record.Run) {
	if !t.approximate && run.Source != record.FromSurrogate {
		return
	}

	t.inputBounds, t.outputBounds = bounds{}, bounds{}
	// Neither the list that a node fans out over nor an earlier round is followed.
	traceable := !t.stage.approximate && (t.round == 0 || !t.approximate)
	for _, s := range t.node().settings {
		bound := s.bound(t.environment(), func(r *reference) *group { return t.sources[r] })
		if !traceable {
			bound = formula.Datum{}
		}
		if bound.Value == nil || bound.Value.Number > 0 {
			t.inputBounds[s.name] = bound
		}
	}

	var shifts record.Quantities
	if traceable {
		shifts = t.inputBounds.effect(app, run)
	}
	for name := range run.Outputs {
		shift := shifts[name]
		for k, own := range run.Bounds[name][:min(len(shift), len(run.Bounds[name]))] {
			shift[k] += own
		}
		t.outputBounds[name] = formula.OfQuantity(shift)
	}
}

// effect gives how far the bounds of a run's inputs can move each output of which that is known.
// It moves one input at a time to the ends of its bound, and adds up the larger changes.
func (b bounds) effect(app engine.App, run record.Run) record.Quantities {
	shifts := record.Quantities{}
	for name, q := range run.Outputs {
		shifts[name] = make(record.Quantity, len(q))
	}
	if len(b) == 0 {
		return shifts
	}
	if len(app.Spec.Tolerated()) == 0 {
		return nil
	}

	gate := app.Preview()
	centre := gate.Vouched(run.Inputs)
	maps.DeleteFunc(shifts, func(name string, q record.Quantity) bool { return len(centre[name]) != len(q) })
	for _, input := range slices.Sorted(maps.Keys(b)) {
		below, above := ends(gate, run.Inputs, input, b[input])
		if below == nil || above == nil {
			return nil
		}
		for name, shift := range shifts {
			for k, y := range centre[name] {
				shift[k] += max(math.Abs(below[name][k]-y), math.Abs(above[name][k]-y))
			}
		}
	}
	return shifts
}

// ends gives the surrogate's outputs at both ends of one input's bound, each nil if it cannot vouch for them.
func ends(
	gate engine.Preview, inputs record.Values, name string, bound formula.Datum,
) (below, above record.Quantities) {
	if _, isInput := inputs[name]; !isInput || bound.Value == nil {
		return nil, nil
	}
	at := func(offset float64) record.Quantities {
		moved := maps.Clone(inputs)
		moved[name] = record.Number(inputs[name].Number + offset)
		return gate.Vouched(moved)
	}
	return at(-bound.Value.Number), at(bound.Value.Number)
}

// bound gives that of a template's value. Source gives the tasks behind each of its references.
func (t template) bound(env environment, source func(*reference) *group) formula.Datum {
	value, err := t.evaluate(env)
	references := referencesOf(t.expressions())
	switch {
	case err != nil:
		return formula.Datum{}
	case !slices.ContainsFunc(references, func(r *reference) bool { return source(r).approximate }):
		return value.ZeroBound()
	case len(t.parts) > 1:
		return formula.Datum{}
	}

	f := t.parts[0].expression.formula
	intervals := make([]formula.Interval, len(f.Names()))
	for i, name := range f.Names() {
		for _, values := range env.values {
			if v, ok := values[name]; ok {
				intervals[i] = formula.Exactly(v)
			}
		}
		for _, r := range references {
			if r.alias == name {
				d, _ := env.resolve(r) // it has just been evaluated
				intervals[i] = formula.Within(d, source(r).bound(r.member, d))
			}
		}
	}
	return f.Enclose(intervals).Bound(value)
}

// bound gives that of a member of the group's tasks, whose value is d.
func (g *group) bound(member string, d formula.Datum) formula.Datum {
	switch {
	case !g.approximate:
		return d.ZeroBound()
	case g.one && len(g.tasks) == 1:
		return g.tasks[0].bound(member, d)
	case len(d.Items) != len(g.tasks):
		return formula.Datum{}
	}

	items := make([]formula.Datum, len(g.tasks))
	for i, t := range g.tasks {
		items[i] = t.bound(member, d.Items[i])
	}
	return formula.Datum{Items: items}
}

func (t *task) bound(member string, d formula.Datum) formula.Datum {
	for _, known := range []bounds{t.outputBounds, t.inputBounds} {
		if bound, ok := known[member]; ok {
			return bound
		}
	}

	_, isInput := t.run.Inputs[member]
	_, isVariable := t.variables[member]
	if !t.approximate || (isInput || isVariable) && !t.stage.approximate && t.round == 1 {
		return d.ZeroBound()
	}
	return formula.Datum{}
}

// boundOf gives the bound of an output of the flow that has a value.
func (in *instance) boundOf(o setting) formula.Datum {
	if slices.ContainsFunc(referencesOf(o.expressions()), func(r *reference) bool {
		return in.byNode[r.node].approximate
	}) {
		return formula.Datum{}
	}
	return o.bound(in.environment(nil, func(*group) {}), func(r *reference) *group {
		g, _ := in.source(r, nil, nil) // it gave the value
		return g
	})
}
