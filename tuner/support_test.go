package tuner

import (
	"math"
	"math/rand/v2"
	"testing"
)

// crossover is a program whose other settings gain on large inputs, and lose up to 40 times on small ones.
func crossover(n float64, k []float64) float64 {
	if k[0] == 0 {
		return n / 100
	}
	return 4 + n/1000*k[0]
}

func crossoverSpace() Space {
	return Space{
		Inputs: []Dimension{{Kind: Integer, Min: 10, Max: 10_000}},
		Knobs:  []Dimension{{Kind: Named, Count: 4}}, Default: []float64{0},
	}
}

func TestCallKeepsTheDefaultWhereNothingWasMeasured(t *testing.T) {
	var history []Trial
	for _, n := range []float64{3000, 5000, 8000, 10_000} {
		for k := range 2 {
			trial := Trial{Inputs: []float64{n - float64(k)}, Knobs: []float64{float64(k)}}
			finish(&trial, crossover(n, trial.Knobs), 0, rand.New(rand.NewPCG(1, 1)))
			history = append(history, trial)
		}
	}

	space := crossoverSpace()
	policy := learnStored(t, space, history)
	for n, want := range map[float64]float64{10: 0, 200: 0, 6000: 1} {
		if c := choose(t, policy, space, []float64{n}); c.Knobs[0] != want {
			t.Errorf("at %v: %v, as %s", n, c.Knobs, c.Reason)
		}
	}
}

func TestThinCampaignNeverLosesMuchToTheDefault(t *testing.T) {
	space := crossoverSpace()
	for seed := range uint64(6) {
		o := Options{Seed: seed, Trials: 8 + 2*int(seed), Inputs: []float64{0}, Open: []int{0}, Timed: true}
		history, _ := tune(t, space, o, func(t *Trial, rng *rand.Rand) {
			finish(t, crossover(t.Inputs[0], t.Knobs), 0.05, rng)
		})

		policy := learnStored(t, space, history)
		for n := 10.0; n <= 10_000; n = math.Round(2 * n) {
			if k := choose(t, policy, space, []float64{n}).Knobs; crossover(n, k) > 3*crossover(n, space.Default) {
				t.Errorf("seed %d chooses %v at %v, which is %.0f times as slow", seed, k, n,
					crossover(n, k)/crossover(n, space.Default))
			}
		}
	}
}
