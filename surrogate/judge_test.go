package surrogate

import (
	"math"
	"reflect"
	"testing"
)

// bothJudge makes calls through Surrogate.Judge and Gate.Judge, fails if they differ, and counts the reasons.
func (a *app) bothJudge(calls int, next func(call int) (x []float64, draw float64)) map[Reason]int {
	a.t.Helper()
	g, at, seen := a.s.Gate(nil), NewPrediction(a.problem), map[Reason]int{}
	for call := range calls {
		x, draw := next(call)
		copy(at.X, x)
		want := a.s.Judge(x, a.since, draw)
		if got := g.Judge(at, true, draw, 0); !reflect.DeepEqual(got, want) {
			a.t.Fatalf("call %d is judged %q by the gate, and %q by the surrogate", call, got, want)
		}

		seen[want.Reason]++
		if want.Action() == Answer {
			a.since.Answers++
			continue
		}
		a.run(x, Call, want.Forecast)
		g = g.After(a.history[len(a.history)-1])
	}
	return seen
}

func TestGateAndSurrogateJudgeAlike(t *testing.T) {
	broken := false
	a := newApp(t, 2, 0.05, func(x []float64) float64 {
		if broken && x[0] < 0.2 {
			return math.NaN()
		}
		return smooth(x)
	}).sweep(60)

	seen := a.bothJudge(80, func(call int) ([]float64, float64) {
		broken = call >= 60
		switch call {
		case 20:
			a.shift(1)
			return []float64{0.5, 0.5}, 0
		case 21:
			a.shift(-1)
		case 40:
			return []float64{0.5, 0.51}, 0.5
		case 60:
			return []float64{0.1, 0.5}, 0
		case 61:
			return []float64{0.1, 0.51}, 0.5
		}
		return a.anywhere(), a.rng.Float64()
	})
	for _, reason := range []Reason{Vouched, Audited, ClosedByAudits, NearCliff, RunsFailHere} {
		if seen[reason] == 0 {
			t.Errorf("no call met %q: %v", reason, seen)
		}
	}
}

func TestOverdueAuditsAreForcedWhateverTheDraws(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	seen := a.bothJudge(100, func(int) ([]float64, float64) { return []float64{0.1 + 0.8*a.rng.Float64()}, 0.999 })
	if seen[Audited] != 6 || seen[Vouched] != 94 {
		t.Errorf("100 calls that are never drawn met %v, want 6 audits", seen)
	}
}

func TestFastPathForcesOverdueAuditsButNotOnMereQuestions(t *testing.T) {
	s := openStored(t)
	g, at, audits := s.Gate(nil), NewPrediction(s.Problem()), 0
	copy(at.X, []float64{0.25, 1.77, 0})
	for range 100 {
		if v := g.Judge(at, false, 1, 0); v.Reason != Vouched || g.Look(at) != Vouched {
			t.Fatalf("a question is judged %q", v)
		}
		if g.Audits(at, 0.999, 0) && g.Judge(at, false, 0.999, 0).Reason == Audited {
			audits++
		}
	}
	if audits != 5 {
		t.Errorf("%d of 100 calls that are never drawn were audited, want 5", audits)
	}
}

// fail records failed calls at distinct points near 1, whose failure was foreseen.
func (a *app) fail(n int) {
	simulate := a.simulate
	a.simulate = func([]float64) []float64 { return nil }
	for range n {
		a.run([]float64{1 - 0.02*a.rng.Float64()}, Call, &Forecast{Model: "newer", Vetoed: true})
	}
	a.simulate = simulate
}

func TestFailedCallsDoNotReopenAPinnedGate(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	a.shift(1)
	for range 10 {
		a.foreseen([]float64{0.6 + 0.1*a.rng.Float64()}, true)
	}
	a.fail(maxRescored)
	a.expect(ClosedByAudits, 0.2)
}

func TestFailedCallsPushOutNoMiss(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	a.shift(1)
	g := a.check(a.s.Gate(nil), 0.5)
	a.fail(2 * maxZones)
	for _, o := range a.since.Runs[1:] {
		g = g.After(o)
	}
	if got := g.excludedAt([]float64{0.501}); got != NearCliff || len(g.zones) != 1+maxZones {
		t.Errorf("beside the miss the gate says %q, and it has %d zones", got, len(g.zones))
	}
}

func TestFailedCallsDoNotHideAChange(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	a.shift(1)
	for _, x := range []float64{0.2, 0.3, 0.4, 0.5, 0.6} {
		a.run([]float64{x}, Call, a.ask(x).Forecast)
		a.fail(suspicionWindow + 1)
	}
	a.learn()
	if stale := a.s.Status(nil).Stale; stale != 40 {
		t.Errorf("%d runs were dropped, want the 40 before the change", stale)
	}
}

// check runs x as the gate's audit, and gives the gate afterwards.
func (a *app) check(g *Gate, x ...float64) *Gate {
	at := NewPrediction(a.problem)
	copy(at.X, x)
	a.run(x, Call, g.Judge(at, true, 0, 0).Forecast)
	return g.After(a.history[len(a.history)-1])
}

func TestNewModelInheritsTheMissesThatItHasNotLearned(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	g := a.s.Gate(nil)
	newer := a.sweep(60).s
	a.shift(1)
	g = a.check(g, 0.5)
	miss := a.history[len(a.history)-1]
	a.shift(-1)
	for i := range 8 {
		g = a.check(g, 0.1+0.01*float64(i))
	}
	if newer.state.ModelID == g.s.state.ModelID || g.audits.hitsNeeded(false) > 0 {
		t.Fatal("the model is the same, or the gate has stayed closed")
	}
	next, at := newer.Gate(nil).Succeed(g), NewPrediction(a.problem)
	if got, want := next.audits.Fresh, g.audits.Fresh; got != want {
		t.Errorf("the new gate's record is %+v, want %+v", got, want)
	}
	at.X[0] = 0.501
	for from, heir := range map[string]*Gate{"the older gate": next, "the journal": newer.Gate([]Observation{miss})} {
		if heir.excludedAt(at.X) != NearCliff {
			t.Errorf("a miss that is known from %s keeps no answers away", from)
		}
	}
}

func TestRepeatingOnePointEarnsAnswersOnlyThere(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	g, at := a.s.Doubted(nil).Gate(nil), NewPrediction(a.problem)
	for range 3 * a.problem.checksToOpen() {
		g = a.check(g, 0.3)
	}
	for x, want := range map[float64]Reason{0.3: Vouched, 0.7: OnProbation} {
		at.X[0] = x
		if got := g.Judge(at, true, 0.999, 0); got.Reason != want {
			t.Errorf("at %g the verdict is %q, want %q", x, got, want)
		}
	}
}
