package surrogate

import (
	"math"
	"slices"
	"testing"
)

// serve makes one call as the engine does, with a note of the latest calls, and gives its result.
func (a *app) serve(x []float64) (float64, Verdict) {
	if a.served == nil {
		a.served = &Served{}
	}
	since := a.since
	since.Served = a.served

	v := a.s.Judge(x, since, a.rng.Float64())
	a.served = a.s.Note(*a.served, x, v, a.rng.Float64())
	if v.Action() == Answer {
		a.since.Answers++
		return v.Mean[0], v
	}
	a.run(x, Call, v.Forecast)
	return a.history[len(a.history)-1].Y[0], v
}

func moved(x []float64, j int, by float64) []float64 {
	x = slices.Clone(x)
	x[j] += by
	return x
}

func slopeOfSmooth(x []float64, j int) float64 { return 2 * math.Cos(2*x[j]+float64(j)) }

func TestStencilsAreServedFromOneSourceAndAuditedWhole(t *testing.T) {
	for _, step := range []float64{1e-10, 1e-3} {
		a, audited := newApp(t, 2, 0.05, smooth).sweep(50), 0
		for range 100 {
			x := []float64{0.1 + 0.8*a.rng.Float64(), 0.1 + 0.8*a.rng.Float64()}
			y, first := a.serve(x)
			for j := range x {
				beside, v := a.serve(moved(x, j, step))
				if slope := (beside - y) / step; v.Reason != first.Reason || math.Abs(slope-slopeOfSmooth(x, j)) > 0.05 {
					t.Fatalf("step %g: %q follows %q, with a slope of %g for %g", step, v, first, slope, slopeOfSmooth(x, j))
				}
			}
			if first.Reason == Audited {
				audited++
			}
		}

		if got := a.s.Status(a.since.Runs).Audits; audited < 4 || audited > 15 || got != audited {
			t.Errorf("step %g: %d of 100 stencils were run, and count as %d audits", step, audited, got)
		}
	}
}

func TestStencilSurvivesRetraining(t *testing.T) {
	for _, step := range []float64{1e-8, 1e-3} {
		a := newApp(t, 2, 0.2, nil)
		a.problem.NoAudits = true
		a.simulate = func(x []float64) []float64 { return []float64{smooth(x) + 0.02*a.rng.NormFloat64()} }
		x := []float64{0.4, 0.6}
		y, first := a.sweep(50).serve(x)

		a.shift(0.02)
		if jump := a.sweep(30).expect(Vouched, x...).Mean[0] - y; math.Abs(jump) < 1e-3 {
			t.Fatalf("the new model differs by only %g", jump)
		}
		beside, v := a.serve(moved(x, 0, step))
		if slope := (beside - y) / step; math.Abs(slope-slopeOfSmooth(x, 0)) > 0.3 ||
			v.Forecast.Model != first.Forecast.Model {
			t.Errorf("step %g: the slope is %g, and the verdict %q", step, slope, v)
		}
	}
}

func TestTwinIsNotAnsweredAfterAMiss(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth)
	a.problem.NoAudits = true
	a.sweep(40).serve([]float64{0.5})
	a.shift(1)
	a.run([]float64{0.2}, Call, a.ask(0.2).Forecast)
	if _, v := a.serve([]float64{0.5 + 1e-8}); v.Reason != ClosedByAudits {
		t.Errorf("the verdict is %q", v)
	}
}

func TestCloseCallsThatStartTogetherShareADraw(t *testing.T) {
	a, audits := newApp(t, 2, 0.05, smooth).sweep(50), 0
	for range 200 {
		a.serve(a.anywhere())
		x, since := a.anywhere(), Since{Served: a.served}
		first, second := a.s.Judge(x, since, a.rng.Float64()), a.s.Judge(moved(x, 1, 1e-8), since, a.rng.Float64())
		if first.Reason != second.Reason {
			t.Fatalf("at %v one call is judged %q, and its twin %q", x, first, second)
		}
		if first.Reason == Audited {
			audits++
		}
	}
	if audits == 0 {
		t.Error("no pair was audited")
	}
}

func TestCallsThatCreepAreStillAudited(t *testing.T) {
	for step, calls := range map[float64]int{1e-9: 20 * maxTwins, 5e-4: 20} {
		a := newApp(t, 1, 0.05, smooth).sweep(40)
		for i := 0; len(a.since.Runs) == 0; i++ {
			if i == calls {
				t.Fatalf("none of %d calls in steps of %g was run", calls, step)
			}
			a.serve([]float64{0.3 + step*float64(i)})
		}
	}
}

func TestTwinsAreLearnedOnce(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth)
	for range 20 {
		x := a.anywhere()
		for _, x := range [][]float64{x, moved(x, 0, 1e-8), moved(x, 1, 1e-8)} {
			a.run(x, Call, nil)
		}
	}
	if points := len(a.problem.gather(a.history)); points != 20 {
		t.Errorf("20 stencils give %d points", points)
	}
}

func TestFastPathGivesTwinsTheNetworksSlope(t *testing.T) {
	s := openStored(t)
	g, at := s.Gate(nil), NewPrediction(s.Problem())
	call := func(x []float64, draw float64) Verdict {
		copy(at.X, x)
		if g.Look(at) == Vouched && !g.Audits(at, draw, 0) {
			return Verdict{Reason: Vouched, Mean: slices.Clone(at.Mean)}
		}
		return g.Judge(at, false, draw, 0)
	}

	x := []float64{0.25, 1.77, 0}
	ahead, here := call(moved(x, 0, 0.005), 0.9), call(x, 0.9)
	twin := call(moved(x, 0, 1e-9), 0)
	if twin.Reason != Vouched {
		t.Fatalf("the twin of an answer is judged %q", twin)
	}
	if got, want := (twin.Mean[0]-here.Mean[0])/1e-9, (ahead.Mean[0]-here.Mean[0])/0.005; math.Abs(got/want-1) > 0.05 {
		t.Errorf("the slope is %g, want %g", got, want)
	}

	x[0] = 0.3
	if first, twin := call(x, 0), call(moved(x, 1, 1e-9), 0.9); first.Reason != Audited || twin.Reason != Audited {
		t.Errorf("an audit is judged %q, and its twin %q", first, twin)
	}
}
