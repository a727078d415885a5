package wrap

import (
	"errors"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/snapshot"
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

// Refresh implements hook.RowProgram.
func (p rowProgram) Refresh() {
	if p.app.off {
		return
	}

	p.refresher.mu.Lock()
	defer p.refresher.mu.Unlock()
	p.refresher.refresh(false)
}
