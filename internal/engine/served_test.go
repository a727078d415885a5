package engine_test

import (
	"math"
	"testing"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

func (p *project) serveAt(x float64, mustRun string) record.Run {
	call := p.call()
	call.Inputs, call.MustRun = record.Values{"x": record.Number(x)}, mustRun
	return p.serve(call)
}

func TestTwinIsServedAsTheCallBeforeItAcrossLearning(t *testing.T) {
	const step = 1e-9
	p := newProject(t)
	p.sweep()

	first := p.answer()
	x := first.Inputs["x"].Number
	p.store(p.fill(2.1), p.fill(2.2))
	if p.learn().Surrogate.Status(nil).ModelID == first.Decision.Model {
		t.Fatal("the model is the same")
	}
	twin := p.serveAt(x+step, "")
	if slope := (twin.Outputs["f"][0] - first.Outputs["f"][0]) / step; twin.Source != record.FromSurrogate ||
		math.Abs(slope-math.Cos(x)) > 0.01 {
		t.Errorf("the twin comes from a %s, with a slope of %g for %g", twin.Source, slope, math.Cos(x))
	}

	p.serveAt(1.01, "--exact")
	if twin := p.serveAt(1.01+step, ""); twin.Source != record.FromRun || twin.Decision.Refusal != "close to a real run" {
		t.Errorf("the twin of a run comes from a %s: %s", twin.Source, twin.Decision.Gate)
	}
}

func TestAuditOfZeroRunsNoCallAsAnAudit(t *testing.T) {
	p := newProject(t)
	p.Spec.Audit = 0
	p.sweep()
	for range 25 {
		if run := p.serve(p.call()); run.Source != record.FromSurrogate {
			t.Fatalf("a call was run: %s", run.Decision.Gate)
		}
	}
}

func TestSuspectsAreWhatLaterRunsContradict(t *testing.T) {
	p := newProject(t)
	p.sweep()
	suspects := func() []record.ID {
		runs, _, err := p.State.Journal().ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		var ids []record.ID
		for _, s := range p.Suspects(runs) {
			if s.Doubt == surrogate.NearMiss {
				ids = append(ids, s.ID)
			} else {
				t.Errorf("%v is suspect: %s", s.Inputs, s.Why)
			}
		}
		return ids
	}

	answer := p.answer()
	x := answer.Inputs["x"].Number
	if got := suspects(); len(got) > 0 {
		t.Errorf("with no evidence there are %d suspects", len(got))
	}

	p.check(1)
	p.drift = 1
	p.store(p.fill(x + 1e-6)) // too near for a swept run to lie between
	p.drift = 0
	p.learn()
	if got := suspects(); len(got) != 1 || got[0] != answer.ID {
		t.Errorf("beside a miss the suspects are %v, want %s", got, answer.ID)
	}

	p.serveAt(x, "--exact")
	if got := suspects(); len(got) > 0 {
		t.Errorf("once a run has confirmed it, the suspects are %v", got)
	}
}
