package surrogate

import (
	"math"
	"slices"
	"testing"
)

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

func TestOutliersAreRunAgainAndCountOnlyIfTheyWereChance(t *testing.T) {
	for _, chance := range []bool{true, false} {
		a := newApp(t, 2, 0.1, smooth).sweep(57)
		outliers := [][]float64{{0.3, 0.3}, {0.7, 0.4}, {0.4, 0.75}}
		a.shift(0.15)
		for _, x := range outliers {
			a.run(x, Filling, nil)
		}
		a.s = nil
		a.learn()

		x, _ := a.s.Next(a.space(), 1, nil)
		if !slices.ContainsFunc(outliers, func(o []float64) bool { return slices.Equal(o, x) }) {
			t.Fatalf("the sweep goes on at %v", x)
		}
		if chance {
			a.shift(-0.15)
		}
		a.run(x, Active, nil)
		a.learn()

		want := 0.0
		if chance {
			want = 0.05
		}
		if got := a.s.state.Calibration.Unforeseen; math.Abs(got-want) > 1e-9 {
			t.Errorf("if they were chance (%v), %g of runs count as unforeseen", chance, got)
		}
	}
}

func TestOutliersAtTheEndOfASweepCountIfTheProgramIsRandom(t *testing.T) {
	for scatter, want := range map[float64]bool{0.003: true, 0: false} {
		a := newApp(t, 2, 0.1, nil)
		a.simulate = func(x []float64) []float64 { return []float64{smooth(x) + scatter*a.rng.NormFloat64()} }
		if repeats := a.steer(56, true); (repeats == 1) != want {
			t.Errorf("with a scatter of %g, %d points are repeated", scatter, repeats)
		}

		a.shift(0.15)
		a.run([]float64{0.3, 0.3}, Filling, nil)
		a.run([]float64{0.7, 0.6}, Filling, nil)
		a.s = nil
		a.learn()
		if share := a.s.state.Calibration.Unforeseen; (share > 0) != want {
			t.Errorf("with a scatter of %g, %g of runs count as unforeseen", scatter, share)
		}
	}
}
