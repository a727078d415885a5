package surrogate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestOnlyRiskThatOtherAnswersLeaveIsSpent(t *testing.T) {
	p := newApp(t, 1, 1, nil).problem
	var c calibration
	for i := range 200 {
		c.Scores = append(c.Scores, []float64{distuv.UnitNormal.Quantile(0.5 + float64(i)/400)})
	}
	calls := func(n int, spread float64) []weightedCall {
		return slices.Repeat([]weightedCall{{[]float64{spread}, 1}}, n)
	}

	// A spread of 0.6 misses in a tenth of calls.
	for name, tc := range map[string]struct {
		calls    []weightedCall
		answered bool
	}{
		"among safe calls":  {slices.Concat(calls(90, 0.1), calls(10, 0.6)), true},
		"among risky calls": {slices.Concat(calls(90, 0.47), calls(10, 0.6)), false},
		"among too few":     {slices.Concat(calls(18, 0.1), calls(2, 0.6)), false},
	} {
		limit := c.affordable(p, tc.calls)
		if answered := c.missChance([]float64{0.6}) < limit; answered != tc.answered || limit > maxChance*p.Risk {
			t.Errorf("%s, chances below %g are taken", name, limit)
		}
	}
}

func TestSpentRiskBuysAnswersThatKeepTheirBounds(t *testing.T) {
	noise := rand.New(rand.NewPCG(3, 3))
	a := newApp(t, 1, 0.05, func(x []float64) float64 { return smooth(x) + 0.04*x[0]*x[0]*noise.NormFloat64() }).sweep(150)
	spending := make([]Verdict, 200)
	for i := range spending {
		spending[i] = a.ask(float64(i) / 200)
	}

	a.s.state.Calibration.Affordable = 0
	bought := 0
	for i, v := range spending {
		saving := a.ask(float64(i) / 200)
		if v.Reason != Vouched || saving.Reason == Vouched {
			continue
		}

		bought++
		tested, _ := a.problem.Check(Observation{Y: v.Mean, Valid: true, Forecast: v.Forecast})
		if !tested || v.Bound[0] != saving.Bound[0] {
			t.Errorf("the bound %g is given as %g; a run would be a check: %v", saving.Bound[0], v.Bound[0], tested)
		}
	}
	if bought < 8 {
		t.Errorf("spare risk buys %d of 200 answers", bought)
	}
}

func TestRunsThatGoAstrayMoreOftenThanTheRiskAreNeverAnswered(t *testing.T) {
	for share, answered := range map[float64]bool{0.01: true, 0.07: false} {
		a := newApp(t, 2, 0.1, nil)
		a.simulate = func(x []float64) []float64 {
			if a.rng.Float64() < share {
				return []float64{smooth(x) + 0.15}
			}
			return []float64{smooth(x) + 0.003*a.rng.NormFloat64()}
		}

		if c := a.sweep(240).s.Coverage(a.space()); (c.Share > 0) != answered {
			t.Errorf("with %g of runs astray, %g of calls are vouched for", share, c.Share)
		}
	}
}
