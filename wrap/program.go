package wrap

import (
	"errors"
	"math"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/surrogate"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// rowProgram implements hook.RowProgram, with a Func that is never asked to run.
type rowProgram struct{ rowFunc }

func newRowProgram(of engine.App, lengths []int) (hook.RowProgram, error) {
	s, err := rowShape(of.Spec, lengths)
	switch {
	case err != nil:
		return nil, err
	case !s.tolerant():
		return nil, errors.New("no output has a tolerance")
	}

	of.Loaded = &snapshot.Cache{}
	a := &app{App: of, off: statedir.SwitchedOff()}
	a.start()
	s.knobs = nil // each run chooses its own
	return rowProgram{rowFunc{newFunc[hook.Row, hook.Row, hook.Row](a, s, nil)}}, nil
}

// Answer implements hook.RowProgram.
func (p rowProgram) Answer(in, out, bounds hook.Row) *hook.Referral {
	d := p.scratches.Get().(*scratch)
	defer p.scratches.Put(d)
	refusal := p.tryAnswer(d, &in, &out, &bounds)
	switch {
	case refusal == nil:
		return nil
	case refusal.Action() != surrogate.Audit:
		return &hook.Referral{Done: p.Refresh}
	}

	p.gate.auditing.Add(1)
	return &hook.Referral{Audit: true, Done: func() {
		p.Refresh()
		p.gate.auditing.Add(-1)
	}}
}

// gradientStep is the share of an input's range, or on a log scale of its value, over which slopes are taken.
const gradientStep = 1e-4

// Gradient implements hook.RowProgram. A program's model is not distilled, so it takes differences of predictions.
func (p rowProgram) Gradient(in, weights hook.Row) (value, gradient hook.Row, err error) {
	g, d := p.gate.current.Load(), p.scratches.Get().(*scratch)
	defer p.scratches.Put(d)
	var bound hook.Row
	if err := p.lookupAt(g, d, &in, &value, &bound); err != nil {
		return value, nil, err
	}

	p.shape.answered.read(d.weights, unsafe.Pointer(&weights))
	sumAt := func(i int, x float64) float64 {
		p.shape.inputs.point(d.X, unsafe.Pointer(&in))
		d.X[i] = x
		if means := g.Judge(d.Prediction, true, neverAudit, 0).Mean; means != nil {
			return floats.Dot(means, d.weights)
		}
		return math.NaN()
	}

	gradient = make(hook.Row, len(in))
	for i, v := range p.shape.spec.Inputs {
		if v.Shape != spec.Real {
			continue
		}
		step := gradientStep * (v.Max - v.Min)
		if v.Log {
			step = gradientStep * in[i]
		}

		below, above := max(in[i]-step, v.Min), min(in[i]+step, v.Max)
		gradient[i] = (sumAt(i, above) - sumAt(i, below)) / (above - below)
	}
	if floats.HasNaN(gradient) {
		return value, nil, refusals[surrogate.OutsideData]
	}
	return value, gradient, nil
}

// Refresh implements hook.RowProgram.
func (p rowProgram) Refresh() {
	if p.app.off {
		return
	}

	p.refresher.mu.Lock()
	defer p.refresher.mu.Unlock()
	p.refresher.refresh(false)
}
