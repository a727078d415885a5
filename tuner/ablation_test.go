package tuner

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func switchSpace(n int) Space {
	return Space{Knobs: slices.Repeat([]Dimension{{Kind: Named, Count: 2}}, n), Default: make([]float64, n)}
}

// twoSwitches is a program in which switch 2 gains a factor of 16, switch 7 one of 1.5, and no other any.
func twoSwitches(noise float64) program {
	return func(t *Trial, rng *rand.Rand) {
		finish(t, 1/((1+15*t.Knobs[2])*(1+0.5*t.Knobs[7])), noise, rng)
	}
}

// ablating gives options whose search costs next to nothing.
func ablating(seed uint64, trials int) Options {
	return Options{Seed: seed, Trials: trials, Ablate: true, Timed: true, Strategy: Random}
}

func TestWinnerKeepsOnlyTheSwitchesThatPay(t *testing.T) {
	for seed, noise := range []float64{0, 0.02} {
		space := switchSpace(16)
		history, r := tune(t, space, ablating(uint64(seed), 45), twoSwitches(noise))
		if on := space.changed(r.Best.Knobs); len(history) != 45 || r.Verdict != Gain || !slices.Equal(on, []int{2, 7}) {
			t.Fatalf("noise %v: %v after %d trials, with %v on", noise, r.Verdict, len(history), on)
		}

		for i, want := range []float64{16, 1.5} {
			if g := r.Gains[i]; g.Outcome != Valid || g.Nearby || math.Abs(g.Factor.Value/want-1) > 1e-9+4*noise {
				t.Errorf("noise %v: gain %+v, %v; want %v", noise, g, g.Factor, want)
			}
		}
		if got := choose(t, learnStored(t, space, history), space, nil).Knobs; !slices.Equal(got, r.Best.Knobs) {
			t.Errorf("noise %v: calls get %v", noise, got)
		}
	}
}

func TestTrialsLeftAfterTheAblationAddOneKnobAtATime(t *testing.T) {
	space := switchSpace(16)
	history, _ := tune(t, space, ablating(0, 45), twoSwitches(0))

	confirmed := slices.IndexFunc(history, func(t Trial) bool { return t.Role == Confirmation })
	spare := slices.DeleteFunc(history[confirmed:], func(t Trial) bool { return t.Role != Search })
	if len(spare) == 0 {
		t.Fatal("no trial was left over")
	}
	for _, trial := range spare {
		if added := slices.DeleteFunc(space.changed(trial.Knobs), func(i int) bool {
			return i == 2 || i == 7
		}); len(added) > 1 {
			t.Errorf("a trial that could win untrimmed turns on %v", added)
		}
	}
}

func TestOneOfTwoKnobsThatDoTheSameStays(t *testing.T) {
	space := switchSpace(6)
	_, r := tune(t, space, ablating(1, 30), exactly(func(k []float64) float64 { return 3 - 2*max(k[0], k[1]) }))
	if len(r.Gains) != 1 || r.Gains[0].Knob > 1 || math.Abs(r.Gains[0].Factor.Value-3) > 1e-9 {
		t.Errorf("winner %v with gains %+v", r.Best.Knobs, r.Gains)
	}
}

func TestKnobThatALimitOrAConstraintNeedsStays(t *testing.T) {
	space := switchSpace(4)
	space.Allowed = func(_, k []float64) bool { return k[0] <= k[1] }
	_, r := tune(t, space, ablating(1, 40), func(t *Trial, rng *rand.Rand) {
		finish(t, 2-t.Knobs[0], 0, rng, Limit{Value: t.Knobs[0] - t.Knobs[2]})
	})

	if g := r.Gains; len(g) != 3 || g[0].Factor == nil || !g[1].Barred || g[2].Outcome != Broke || g[2].Factor != nil {
		t.Errorf("winner %v with gains %+v", r.Best.Knobs, g)
	}
}

func TestSmallGainOnALargeObjectiveIsNotPutBack(t *testing.T) {
	space := switchSpace(4)
	_, r := tune(t, space, ablating(1, 40), exactly(func(k []float64) float64 { return 1000 - k[0] - k[3] }))
	if on := space.changed(r.Best.Knobs); !slices.Equal(on, []int{0, 3}) {
		t.Errorf("%v are on", on)
	}
}

func TestAblationAndLongRunsEndWithTrialsInParallel(t *testing.T) {
	space, o := switchSpace(8), ablating(1, 48)
	o.LongRuns = 10
	c, rng := campaign(t, space, o), rand.New(rand.NewPCG(1, 1))

	var history []Trial
	var running []int
	for step := c.Next(nil, math.Inf(1)); step.Action != Done; step = c.Next(history, math.Inf(1)) {
		if step.Action == Run {
			running = append(running, len(history))
			history = append(history, Trial{Knobs: step.Knobs, Role: step.Role, Long: step.Long, Current: true})
		}
		if step.Action == Wait || len(running) == 4 {
			i := rng.IntN(len(running))
			twoSwitches(0)(&history[running[i]], rng)
			running = slices.Delete(running, i, i+1)
		}
	}

	r := c.Report(history)
	if on := space.changed(r.Best.Knobs); len(history) > 48 || !r.Long || r.Verdict != Gain || len(on) != 2 {
		t.Errorf("%v after %d trials, with %v on", r.Verdict, len(history), on)
	}
}

func TestLongRunsOverruleShortOnes(t *testing.T) {
	space := Space{Knobs: []Dimension{{Kind: Named, Count: 6}}, Default: []float64{0}}
	startUp, perStep := []float64{0, 0, 3, 0, 0, 0}, []float64{10, 3, 1, 2, 12, 14}
	o := ablating(1, 24)
	o.LongRuns = 16

	history, r := tune(t, space, o, func(t *Trial, rng *rand.Rand) {
		steps, drift, i := 1.0, 0.0, int(t.Knobs[0])
		if t.Long {
			steps = 16
		}
		if i == 3 { // the fastest on short runs goes wrong on long ones
			drift = steps
		}
		finish(t, startUp[i]+steps*perStep[i], 0.02, rng, Limit{Value: drift, Bound: 10})
	})

	long := count(history, func(t Trial) bool { return t.Long })
	if !r.Long || r.Verdict != Gain || r.Best.Knobs[0] != 2 || math.Abs(r.Best.Speedup.Value-160.0/19) > 1 || long > 7 {
		t.Errorf("%v after %d long runs: %+v", r.Verdict, long, r.Best)
	}
	if got := choose(t, learnStored(t, space, history), space, nil).Knobs; got[0] != 2 {
		t.Errorf("calls get %v", got)
	}
}
