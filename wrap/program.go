package wrap

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/surrogate"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// rowProgram implements hook.RowProgram, with a Func that is never asked to run.
type rowProgram struct {
	rowFunc
	answers atomic.Int64 // up to distilAfter
}

// distilAfter answers show that the caller makes enough for their time to matter.
const distilAfter = 32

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
	return &rowProgram{rowFunc: rowFunc{Func: newFunc[hook.Row, hook.Row, hook.Row](a, s, nil)}}, nil
}

// Answer implements hook.RowProgram.
func (p *rowProgram) Answer(in, out, bounds hook.Row) *hook.Referral {
	d := p.takeScratch()
	defer p.returnScratch(d)
	refusal := p.tryAnswer(d, &in, &out, &bounds)
	if refusal != nil {
		return p.refer(slices.Clone(in), *refusal)
	}

	if p.answers.Load() < distilAfter && p.answers.Add(1) == distilAfter && p.app.syncer == nil {
		_ = p.app.State.Library().Claim() // it may be there already
		p.refresher.retraining.Request(p.refresher.learning())
	}
	return nil
}

func (p *rowProgram) refer(in hook.Row, verdict surrogate.Verdict) *hook.Referral {
	audit := verdict.Action() == surrogate.Audit
	if audit {
		p.gate.auditing.Add(1)
	}

	return &hook.Referral{Audit: audit, Done: func(status record.Status, out hook.Row) {
		p.test(&in, &out, &attempt[hook.Row]{setting: &setting[hook.Row]{}, verdict: verdict, status: status})
		p.Refresh()
		if audit {
			p.gate.auditing.Add(-1)
		}
	}}
}

// gradientStep is the share of an input's range, or on a log scale of its value, over which slopes are taken.
const gradientStep = 1e-4

// Gradient implements hook.RowProgram. Until the model is distilled, it takes differences of predictions.
func (p *rowProgram) Gradient(in, weights hook.Row) (value, gradient hook.Row, err error) {
	g := p.gate.current.Load()
	if g == nil || g.Surrogate().Distilled() != nil {
		return p.Func.Gradient(in, weights)
	}

	d := p.scratches.Get().(*scratch)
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
func (p *rowProgram) Refresh() {
	if p.app.off {
		return
	}

	p.refresher.mu.Lock()
	defer p.refresher.mu.Unlock()
	p.refresher.refresh(false)
}
