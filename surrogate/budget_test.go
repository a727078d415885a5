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

func TestAMissWithinAnAcceptedBoundIsDebtButNoSignOfAChange(t *testing.T) {
	p := newApp(t, 1, 1, nil).problem
	missBy := func(err float64) Observation {
		return Observation{Y: []float64{err}, Valid: true, Forecast: &Forecast{
			Accepted: 2, Outputs: []Expected{{Name: "y", Mean: []float64{0}, Spread: []float64{1}, Scale: 2}},
		}}
	}
	clean := cusum{Debt: -20, Streak: 50}

	planned := auditState{Fresh: clean, Repeat: clean}
	if planned.record(p, "", missBy(1.5)); planned.hitsNeeded(false) > 0 || planned.Fresh != (cusum{-1, 50}) {
		t.Errorf("after one such miss the state is %+v", planned)
	}
	if planned.record(p, "", missBy(1.5)); planned.hitsNeeded(false) != 18 || !planned.Missed {
		t.Errorf("after two the state is %+v", planned)
	}

	surprised := auditState{Fresh: clean, Repeat: clean}
	if surprised.record(p, "", missBy(2.5)); surprised.hitsNeeded(false) != recheck || surprised.Fresh.Streak != 0 {
		t.Errorf("after a miss beyond the bound the state is %+v", surprised)
	}
}

func TestNoRiskIsSpentBeyondTheData(t *testing.T) {
	noise := rand.New(rand.NewPCG(3, 3))
	a := newApp(t, 1, 0.05, func(x []float64) float64 { return smooth(x) + 0.04*x[0]*x[0]*noise.NormFloat64() }).sweep(150)
	a.s.state.Calibration.Affordable = 1
	last := a.s.state.Support.Axes[0].Max

	if v := a.s.assessPrediction([]float64{last - 1e-4}, estimateWithSpread(0.04)); v.Reason != Vouched {
		t.Errorf("within the data the verdict is %q", v)
	}
	if v := a.s.assessPrediction([]float64{last + 1e-4}, estimateWithSpread(0.04)); v.Reason != BoundTooWide {
		t.Errorf("beyond the data the verdict is %q", v)
	}
}

func estimateWithSpread(spread float64) estimate {
	return estimate{mean: []float64{3}, spread: []float64{spread}, noise: []float64{0}}
}
