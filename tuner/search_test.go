package tuner

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSearchSpendsNoTrialOnADifferenceThatNoiseHides(t *testing.T) {
	// The best cut-off is at the end of its range, which draws trial after trial.
	space := Space{
		Knobs:   []Dimension{{Min: 0.9, Max: 1.4}, {Kind: Ordered, Levels: []float64{10, 20, 40, 80, 160}}},
		Default: []float64{1.2, 0},
	}
	seconds := func(k []float64) float64 { return cube(k[0]) * (1 + 0.1*math.Abs(k[1]-2)) }

	for seed := range uint64(3) {
		history, r := tune(t, space, Options{Seed: seed, Trials: 40}, timed(seconds))
		searches := filter(space.usable(history), func(t *Trial) bool { return t.Role == Search })
		for i, trial := range searches {
			for _, earlier := range searches[:i] {
				if trial.Knobs[1] == earlier.Knobs[1] && math.Abs(trial.Knobs[0]-earlier.Knobs[0]) < 0.004 {
					t.Errorf("seed %d tried %v after %v", seed, trial.Knobs, earlier.Knobs)
				}
			}
		}
		items := groupBy(space.usable(history), func(t *Trial) key { return keyOf(t.Knobs[1:]) })
		if len(items) != 5 || r.Best.Knobs[0] > 0.97 {
			t.Errorf("seed %d tried %d of the 5 items, and chose %v", seed, len(items), r.Best.Knobs)
		}
	}
}

func TestFewSwitchesThatMatterAreFoundAmongMany(t *testing.T) {
	space := Space{Knobs: slices.Repeat([]Dimension{{Kind: Named, Count: 2}}, 40), Default: make([]float64, 40)}
	loss := func(k []float64) float64 {
		return 0.2*(k[1]+k[8]+k[30]) - 0.15*(k[3]+k[12]+k[21]+k[39]) - 0.3*k[5]*k[17]
	}
	run := exactly(func(k []float64) float64 { return math.Exp(loss(k)) })

	if _, r := tune(t, space, Options{Trials: 45, Exact: true}, run); loss(r.Best.Knobs) > -0.89 {
		t.Errorf("the best loss is %.2f, and the least is -0.9", loss(r.Best.Knobs))
	}
}

func TestFewRealKnobsThatMatterAreFoundAmongMany(t *testing.T) {
	space := Space{Knobs: slices.Repeat([]Dimension{{Max: 1}}, 20)}
	run := exactly(func(k []float64) float64 { return bowl(k[4:]) + bowl(k[15:]) - 1 })

	if _, r := tune(t, space, Options{Trials: 60, Exact: true}, run); r.Best.Objectives[0] > 1.03 {
		t.Errorf("the best is %.3f times the least", r.Best.Objectives[0])
	}
}

func TestFirstTrialsLeanToPowersOfTwo(t *testing.T) {
	sizes := Dimension{Kind: Ordered}
	for size := 16.0; size <= 256; size += 16 {
		sizes.Levels = append(sizes.Levels, size)
	}
	space := Space{Knobs: []Dimension{sizes, sizes}}
	history, _ := tune(t, space, Options{Trials: 8, Exact: true}, exactly(func(k []float64) float64 { return 40 - k[0] }))

	// At random, nine in ten settings have an odd size.
	if odd := count(history, func(t Trial) bool { return space.oddSizes(t.Knobs) > 0 }); odd > 4 {
		t.Errorf("%d of 8 trials have a size that is no power of two", odd)
	}
}

func TestRefinedMeanResolvesWhatAFitOfFewRowsBlurs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	truth := func(x []float64) float64 { return math.Sin(6*x[0]) * math.Cos(5*x[1]) }
	x, y := make([][]float64, 400), make([]float64, 400)
	for i := range x {
		x[i] = []float64{rng.Float64(), rng.Float64()}
		y[i] = truth(x[i]) + 0.1*rng.NormFloat64()
	}
	r := (&fitter{}).fit(x[:30], y[:30], nil, 30)
	squaredError := func() (sum float64) {
		mean, _ := r.predict(x[300:])
		for i, row := range x[300:] {
			sum += math.Pow(mean[i]-truth(row), 2)
		}
		return sum
	}

	before := squaredError()
	r.refine(x[:300], y[:300])
	if after := squaredError(); after > before/4 {
		t.Errorf("the squared error fell only from %.2f to %.2f", before, after)
	}
}

func TestGridOfInputsIncludesThePointsThatHaveNotRun(t *testing.T) {
	space := Space{Inputs: make([]Dimension, 2)}
	gridFrom := func(inputs ...[]float64) [][]float64 {
		var trials []*Trial
		for _, x := range inputs {
			trials = append(trials, &Trial{Inputs: x})
		}
		return gridOf(axesOf(&space, trials), trials)
	}

	grid := gridFrom([]float64{1, 10}, []float64{1, 20}, []float64{2, 10})
	if len(grid) != 4 || !slices.Equal(grid[3], []float64{2, 20}) {
		t.Errorf("three corners of a square gave %v", grid)
	}
	if grid := gridFrom([]float64{1, 10}, []float64{2, 20}, []float64{3, 30}); grid != nil {
		t.Errorf("scattered inputs gave %v", grid)
	}
}
