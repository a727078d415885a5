package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"
)

// miss gives the largest relative error of a coefficient, or +Inf if the wrong terms were named.
func miss(found finding, secret model) float64 {
	if len(found.named) != len(secret) {
		return math.Inf(1)
	}
	worst := 0.0
	for t, c := range secret {
		named, has := found.named[t]
		if !has {
			return math.Inf(1)
		}
		worst = max(worst, math.Abs(named/c-1))
	}
	return worst
}

func TestTheHiddenTermIsNamedAndMendsTheForecast(t *testing.T) {
	found := study(secrets["crowding"], 1)
	if miss(found, secrets["crowding"]) > 0.1 {
		t.Errorf("it named %v", found.named)
	}
	if found.after > found.before/3 {
		t.Errorf("the forecast's error went from %.3f to %.3f", found.before, found.after)
	}
}

func TestNoTermIsNamedWhenNoneIsHidden(t *testing.T) {
	if found := study(nil, 1); len(found.named) > 0 || found.after > noise {
		t.Errorf("it named %v, and forecasts within %.3f", found.named, found.after)
	}
}

func TestLotkaVolterraKeepsItsInvariant(t *testing.T) {
	invariant := func(s state) float64 { return 0.3*math.Exp(s[0]) - 0.8*s[0] + 0.5*math.Exp(s[1]) - s[1] }
	series := simulate(lotkaVolterra(1, 0.5, 0.8, 0.3), state{1.5, 0}, 300)
	swing := slices.MaxFunc(series, func(a, b state) int { return cmp.Compare(a[1], b[1]) })[1]
	if drift := invariant(series[299]) - invariant(series[0]); math.Abs(drift) > 1e-5 || swing < 1 {
		t.Errorf("the invariant drifts by %g, and the predators peak at %g", drift, math.Exp(swing))
	}
}

func BenchmarkStudies(*testing.B) {
	seeds, err := strconv.Atoi(os.Getenv("SEEDS"))
	if err != nil {
		seeds = 30
	}
	fmt.Println("hidden\tright terms\tand within 10%\tforecast error before\tafter")
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		var right, near int
		var before, after float64
		for seed := range seeds {
			found := study(secrets[name], uint64(100+seed))
			if m := miss(found, secrets[name]); m <= 0.1 {
				right, near = right+1, near+1
			} else if !math.IsInf(m, 1) {
				right++
			}
			before, after = before+100*found.before/float64(seeds), after+100*found.after/float64(seeds)
		}
		fmt.Printf("%s\t%d of %d\t%d\t%.1f%%\t%.1f%%\n", name, right, seeds, near, before, after)
	}
}
