package scheduler

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func numbers(values ...float64) Features { return Features{Numbers: values} }

func within(got, want, part float64) bool { return math.Abs(math.Log(got/want)) <= math.Log1p(part) }

func TestTimingsLearnANoisyPowerLawInBoundedSpace(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	truth := func(n, steps float64) float64 { return 1e-6 * n * n * n * steps }
	var timings Timings
	for range 2000 {
		n, steps := 10*math.Pow(50, rng.Float64()), 1+99*rng.Float64()
		timings.Add(numbers(n, steps, 1+rng.Float64()), "cpu", truth(n, steps)*math.Exp(0.1*rng.NormFloat64()))
	}
	for _, x := range [][2]float64{{12, 3}, {100, 50}, {480, 90}, {2000, 50}, {100, 1000}} {
		if got := timings.Predict(numbers(x[0], x[1], 1.5), "cpu"); !within(got, truth(x[0], x[1]), 0.15) {
			t.Errorf("at %v: %g, want %g", x, got, truth(x[0], x[1]))
		}
	}
	for i := range 2 * maxCurves {
		timings.Add(Features{Names: []string{fmt.Sprint(i)}}, "cpu", 1)
	}
	if len(timings.curves) != maxCurves {
		t.Errorf("it keeps %d curves", len(timings.curves))
	}
}

func TestTimingsExtrapolateFromTheNearEnd(t *testing.T) {
	truth := func(n float64) float64 { return 1 + 1e-6*n*n*n } // start-up, then cubic
	var timings Timings
	for n := 8.0; n <= 1024; n *= 2 {
		timings.Add(numbers(n), "", truth(n))
	}
	for _, n := range []float64{4, 128, 700, 2048} {
		if got := timings.Predict(numbers(n), ""); !within(got, truth(n), 0.25) {
			t.Errorf("at %v: %g, want %g", n, got, truth(n))
		}
	}
}

func TestTimingsSayWhatTheyDoNotKnow(t *testing.T) {
	var timings Timings
	seen := Features{Numbers: []float64{100, 0, -2}, Names: []string{"gemm"}}
	for _, seconds := range []float64{0, -1, math.NaN(), math.Inf(1), 4} {
		timings.Add(seen, "cpu", seconds)
	}
	if got := timings.Predict(seen, "cpu"); !within(got, 4, 1e-9) {
		t.Errorf("the run it saw: %g", got)
	}
	if got := timings.Predict(seen, "gpu"); got != 0 {
		t.Errorf("another key: %g", got)
	}
	for _, f := range []Features{
		{seen.Numbers, []string{"trsm"}}, {[]float64{1000, 0, -2}, seen.Names},
		{[]float64{100, 0, 2}, seen.Names}, {[]float64{math.NaN(), 0, -2}, seen.Names}, {nil, seen.Names},
	} {
		if got := timings.Predict(f, "cpu"); got != 0 {
			t.Errorf("%v: %g", f, got)
		}
	}
}

func TestTimingsFollowAChange(t *testing.T) {
	var timings Timings
	for i := range 550 {
		timings.Add(Features{}, "", 1+float64(i/500))
	}
	if got := timings.Predict(Features{}, ""); !within(got, 2, 0.05) {
		t.Errorf("%g, want 2", got)
	}
}

func BenchmarkTimings(b *testing.B) {
	rng := rand.New(rand.NewPCG(4, 4))
	var timings Timings
	for b.Loop() {
		f := numbers(1+99*rng.Float64(), 1+99*rng.Float64(), 1+99*rng.Float64())
		timings.Add(f, "cpu", f.Numbers[0])
		timings.Predict(f, "cpu")
	}
}
