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

func TestSpentRiskBuysAnswersWithinTheirTolerance(t *testing.T) {
	noise := rand.New(rand.NewPCG(3, 3))
	a := newApp(t, 1, 0.05, func(x []float64) float64 { return smooth(x) + 0.04*x[0]*x[0]*noise.NormFloat64() }).sweep(150)
	share := func() (answered float64) {
		for i := range 200 {
			if v := a.ask(float64(i) / 200); v.Reason == Vouched && v.Bound[0] <= 0.05 {
				answered += 0.005
			}
		}
		return answered
	}

	spending := share()
	a.s.state.Calibration.Affordable = 0
	if saving := share(); spending < saving+0.04 {
		t.Errorf("%.2f of calls are answered, and %.2f if each keeps within the risk", spending, saving)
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
