package tuner

import "testing"

func TestSolverGainsFivefoldInThirtyTrials(t *testing.T) {
	slow, _ := solverSeconds(320, solverSpace().Default)
	for seed := range uint64(6) {
		history, r := tune(t, solverSpace(), Options{Seed: seed, Trials: 30, Inputs: []float64{320}, Timed: true}, solver)
		seconds, right := solverSeconds(320, r.Best.Knobs)
		if len(history) > 30 || r.Verdict != Gain || !right || slow/seconds < 5 {
			t.Errorf("seed %d: %v after %d trials; %v is %.1fx faster, right: %v", seed, r.Verdict, len(history), r.Best.Knobs, slow/seconds, right)
		}
	}
}
