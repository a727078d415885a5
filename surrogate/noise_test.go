package surrogate

import (
	"math"
	"strings"
	"testing"
)

func step(x []float64) float64 { return x[0] + math.Floor(x[0]+0.6) }

// steer sweeps as the command does, until it has n runs or is told of noise.
func (a *app) steer(n int, active bool) (repeats int) {
	sp, filled, seen := a.space(), 0, map[string]bool{}
	for len(a.history) < n && a.s.Status(nil).Gate != BelowNoise {
		var pending [][]float64
		for _, o := range a.since.Runs {
			pending = append(pending, o.X)
		}
		x, ok := a.s.Next(sp, len(a.history), pending)
		origin := Active
		if !ok || !active {
			x, _ = sp.Point(filled)
			filled, origin = filled+1, Filling
		}
		if seen[keyOf(x)] {
			repeats++
		}
		seen[keyOf(x)] = true
		a.run(x, origin, nil)
		if a.s.Due(a.since.Runs) {
			a.learn()
		}
	}
	return repeats
}

func TestMisfitIsNotCalledNoise(t *testing.T) {
	for name, c := range map[string]struct {
		f      func(x []float64) float64
		inputs int
		out    Output
	}{
		"step":            {step, 1, Output{Tolerance: 0.05}},
		"tight step":      {step, 1, Output{Tolerance: 0.002}},
		"step in a plane": {step, 2, Output{Tolerance: 0.02}},
		"zero crossing": {
			func(x []float64) float64 { return math.Sin(6*x[0] - 3) }, 1, Output{Tolerance: 0.01, Relative: true},
		},
		"narrow peak": {
			func(x []float64) float64 {
				return x[0] + 2*math.Exp(-(x[0]-0.437)*(x[0]-0.437)/6.4e-5)
			}, 1, Output{Tolerance: 0.05},
		},
	} {
		for _, active := range []bool{false, true} {
			a := newApp(t, c.inputs, 0, c.f)
			a.problem.Outputs[0] = c.out
			if repeats := a.steer(80, active); len(a.history) < 80 || repeats > 2*noiseRepeats {
				t.Errorf("%s, active %t: %d repeats, and after %d runs %+v", name, active, repeats, len(a.history), a.s.Status(nil))
			}
			for range 50 {
				if v := a.ask(a.anywhere()...); v.Reason == BelowNoise {
					t.Fatalf("%s, active %t: %q", name, active, v)
				}
			}
		}
	}
}

func TestSweepFindsNoiseByRepeatsOrByManyRuns(t *testing.T) {
	for inputs := 1; inputs <= 3; inputs++ {
		for _, active := range []bool{false, true} {
			a := newApp(t, inputs, 0.02, nil)
			a.simulate = func(x []float64) []float64 { return []float64{smooth(x) + 0.05*a.rng.NormFloat64()} }
			repeats := a.steer(60, active)
			if s := a.s.Status(nil); s.Gate != BelowNoise || (repeats > 0) != active || !active && len(a.history) < manyPoints {
				t.Errorf("%d inputs, active %t: %d repeats, and after %d runs %+v", inputs, active, repeats, len(a.history), s)
			}
		}
	}
}

func TestOnlyRepeatsShowThatRunsScatter(t *testing.T) {
	rough := newApp(t, 2, 0.02, func(x []float64) float64 { return math.Sin(900*x[0]) * math.Cos(700*x[1]) })
	rough.steer(60, false)
	if detail := rough.s.Status(nil).Detail; !strings.Contains(detail, "between neighbouring inputs") {
		t.Errorf("of a deterministic program: %q", detail)
	}

	noisy := newApp(t, 1, 0.1, nil)
	noisy.simulate = func(x []float64) []float64 { return []float64{smooth(x) + 0.025*noisy.rng.NormFloat64()} }
	noisy.steer(50, true)
	if v := noisy.ask(0.5); !strings.Contains(v.Detail, "y is a mean, about which runs scatter by 0.0") {
		t.Errorf("of a noisy program: %q", v)
	}
}
