package surrogate

import (
	"math"
	"math/rand/v2"
	"testing"
)

func check(miss bool) Observation {
	o := Observation{Y: []float64{0}, Valid: true, Forecast: &Forecast{
		Outputs: []Expected{{Name: "y", Mean: []float64{0}, Spread: []float64{0.1}, Scale: 2}},
	}}
	if miss {
		o.Y[0] = 2
	}
	return o
}

func TestGateStaysShutWhileMissRateIsAboveRisk(t *testing.T) {
	p := newApp(t, 1, 1, nil).problem
	for _, c := range []struct{ missRate, atLeast, atMost float64 }{{0.01, 0.85, 1}, {0.1, 0, 0.08}, {0.2, 0, 0.005}} {
		const calls = 200000
		rng, l, answered := rand.New(rand.NewPCG(1, 1)), newAuditState(p), 0.0
		for range calls {
			if l.hitsNeeded(false) == 0 && rng.Float64() >= l.auditRate(p, false) {
				answered++
			} else {
				l.record(p, "", check(rng.Float64() < c.missRate))
			}
		}
		if share := answered / calls; share < c.atLeast || share > c.atMost {
			t.Errorf("at a miss rate of %g it answers %.3f of calls", c.missRate, share)
		}
	}
}

func TestAuditsFallOverCleanRecordAndRiseAfterMiss(t *testing.T) {
	p := newApp(t, 1, 1, nil).problem
	l := newAuditState(p)
	for _, step := range []struct {
		checks int
		miss   bool
		rate   float64
	}{{20, false, 0.1}, {15, false, 0.05}, {1000, false, 0.02}, {1, true, 0.1}} {
		for range step.checks {
			l.record(p, "", check(step.miss))
		}
		if got := l.auditRate(p, false); got != step.rate {
			t.Errorf("after %d checks the rate is %g, want %g", l.Checks, got, step.rate)
		}
	}
}

func TestMissRateBoundIsClopperPearson(t *testing.T) {
	if got, want := upperBound(0, 59), 1-math.Pow(0.05, 1.0/59); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestARefusedRunThatMissesRaisesTheAuditRateUntilTheNextCheck(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	a.s.state.Ledger.Fresh.Streak = 100
	audited := func() bool { return a.s.Judge([]float64{0.4}, a.since, 0.07).Reason == Audited }
	refusedRun := func(x, off float64) {
		f := a.ask(x).Veto("a limit is near").Forecast
		f.Outputs[0].Mean[0] += off
		a.run([]float64{x}, Call, f)
	}

	if refusedRun(0.2, 0); audited() {
		t.Error("a run that was forecast well raises the rate")
	}
	if refusedRun(0.8, 0.1); !audited() {
		t.Error("a run that missed does not raise the rate")
	}
	if a.run([]float64{0.6}, Call, a.ask(0.6).Forecast); audited() {
		t.Error("the rate stays up after a check")
	}
}
