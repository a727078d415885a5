package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// relativeStep is half the width of a difference, as a share of the input's range.
// It leaves three good digits if a program prints six.
const relativeStep = 1e-3

// gradient is a call's run, and the derivatives of its outputs.
type gradient struct {
	Run record.Run `json:"run"`
	// Source is that of all the results that were differenced.
	Source record.Source `json:"source"`
	// Slopes is keyed by output, and then by input.
	Slopes map[string]record.Quantities `json:"gradient"`
}

// difference is the two points between which an input's derivative is taken.
type difference struct {
	input   string
	ends    [2]record.Values
	outputs [2]record.Quantities
}

// differentiate serves a call, and takes central differences around it for the real inputs among those given.
// They come from the surrogate if it vouches for every point, and otherwise all from real runs, since
// the error of one answer would swamp a difference. The call itself is recorded and audited as any other.
func (a *api) differentiate(
	ctx context.Context, app server.App, call engine.Call, by []spec.Variable,
) (gradient, error) {
	differences, err := differencesAt(app.Spec, call.Inputs, by)
	if err != nil {
		return gradient{}, err
	}
	run, err := a.validRun(ctx, app, call)
	if err != nil {
		return gradient{}, err
	}

	g := gradient{Run: run, Source: record.FromSurrogate, Slopes: map[string]record.Quantities{}}
	answerable := run.Source == record.FromSurrogate || run.Forecast != nil && run.Forecast.Audit
	if !answerable || !predictEnds(app.Preview(), differences) {
		g.Source = record.FromRun
		if err := a.runEnds(ctx, app, run, differences); err != nil {
			return gradient{}, err
		}
	}

	for _, d := range differences {
		if err := g.add(app.Spec.Outputs, d); err != nil {
			return gradient{}, err
		}
	}
	return g, nil
}

func (g gradient) add(outputs []spec.Output, d difference) error {
	width := d.ends[1][d.input].Number - d.ends[0][d.input].Number
	for _, o := range outputs {
		low, high := d.outputs[0][o.Name], d.outputs[1][o.Name]
		if len(low) == 0 { // a surrogate gives only the outputs that have a tolerance
			continue
		}
		if len(low) != len(high) {
			return fmt.Errorf("the length of %s changes with %s, so it has no derivative", o.Name, d.input)
		}

		slope := floats.SubTo(make([]float64, len(low)), high, low)
		floats.Scale(1/width, slope)
		if g.Slopes[o.Name] == nil {
			g.Slopes[o.Name] = record.Quantities{}
		}
		g.Slopes[o.Name][d.input] = slope
	}
	return nil
}

// differencesAt gives one-sided differences at the edge of a range or a constraint.
func differencesAt(s *spec.Spec, inputs record.Values, by []spec.Variable) (differences []difference, err error) {
	for _, v := range by {
		value := inputs[v.Name]
		step := stepOf(v, value)
		if step == 0 {
			continue
		}

		d := difference{input: v.Name}
		for side, offset := range []float64{-step, step} {
			d.ends[side] = maps.Clone(inputs)
			d.ends[side][v.Name] = record.Number(value.Number + offset)
			if v.Covers(value) && !v.Covers(d.ends[side][v.Name]) || !s.Admits(d.ends[side]) {
				d.ends[side] = inputs
			}
		}
		if d.ends[0][v.Name].Number == d.ends[1][v.Name].Number {
			return nil, badInput("the constraints leave %s no room to move at these inputs, so it has no derivative", v.Name)
		}
		differences = append(differences, d)
	}
	return differences, nil
}

// stepOf gives 0 for an input that does not take real numbers.
func stepOf(v spec.Variable, value record.Value) float64 {
	switch {
	case v.Shape == spec.Real && v.Log:
		return relativeStep * value.Number * math.Log(v.Max/v.Min)
	case v.Shape == spec.Real:
		return relativeStep * (v.Max - v.Min)
	case v.Shape == spec.Free && value.Kind == record.KindNumber:
		return relativeStep * cmp.Or(math.Abs(value.Number), 1)
	}
	return 0
}

// predictEnds reports whether the surrogate has given the outputs at every end.
func predictEnds(gate engine.Preview, differences []difference) bool {
	for i, d := range differences {
		for side, inputs := range d.ends {
			differences[i].outputs[side] = gate.Vouched(inputs)
			if differences[i].outputs[side] == nil {
				return false
			}
		}
	}
	return true
}

// runEnds makes the runs side by side. They share the centre's knobs and one seed, so that only an input differs.
func (a *api) runEnds(ctx context.Context, app server.App, centre record.Run, differences []difference) error {
	runs, ctx := errgroup.WithContext(ctx)
	seed := cmp.Or(centre.Seed, engine.Seed(newRandom()))
	for i, d := range differences {
		for side, inputs := range d.ends {
			runs.Go(func() error {
				run, err := a.validRun(ctx, app, engine.Call{
					Inputs: inputs, Knobs: centre.Knobs, Seed: seed, Random: newRandom(),
					MustRun: "the call is part of a finite difference",
				})
				differences[i].outputs[side] = run.Outputs
				return err
			})
		}
	}
	return runs.Wait()
}

// validRun serves a call. With the error for a run that went wrong, it still gives the run.
func (a *api) validRun(ctx context.Context, app server.App, call engine.Call) (record.Run, error) {
	run, err := app.Call(ctx, call)
	if err != nil {
		return record.Run{}, err
	}

	a.metrics.count(run)
	if run.Status != record.OK {
		err = fmt.Errorf("run %s ended %s: %s", run.ID, run.Status, run.Reason)
	}
	return run, err
}

// jacobian gives a row for each input, with the derivatives of all the outputs' values.
// The row of an input that does not take real numbers is 0.
func (g gradient) jacobian(inputs []spec.Variable, outputs []spec.Output) [][]float64 {
	rows := make([][]float64, len(inputs))
	for i, v := range inputs {
		for _, o := range outputs {
			slopes := make([]float64, len(g.Run.Outputs[o.Name]))
			copy(slopes, g.Slopes[o.Name][v.Name])
			rows[i] = slices.Concat(rows[i], slopes)
		}
	}
	return rows
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())) }
