package tuner

import (
	"math"
	"math/rand/v2"
	"testing"
)

// program is a made-up simulator. It fills in a trial's outcome and measurements.
type program func(t *Trial, rng *rand.Rand)

func cube(x float64) float64 { return x * x * x }

// finish records a run's time, with noise, and checks its limits.
func finish(t *Trial, seconds, noise float64, rng *rand.Rand, limits ...Limit) {
	t.Seconds = seconds * math.Exp(noise*rng.NormFloat64())
	t.Objectives, t.Limits, t.Outcome = []float64{t.Seconds}, limits, Valid
	for _, l := range limits {
		if !(l.Value <= l.Bound) {
			t.Outcome = Broke
		}
	}
}

// tune runs a campaign to its end after the given history, one trial at a time.
func tune(t testing.TB, space Space, o Options, run program, history ...Trial) ([]Trial, Report) {
	t.Helper()
	c, err := NewCampaign(space, o)
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(o.Seed, uint64(len(history))))
	for {
		step := c.Next(history, math.Inf(1))
		if step.Action != Run {
			return history, c.Report(history)
		}
		history = append(history, perform(step, run, rng))
	}
}

func perform(step Step, run program, rng *rand.Rand) Trial {
	trial := Trial{Inputs: step.Inputs, Knobs: step.Knobs, Role: step.Role, Long: step.Long, Current: true}
	run(&trial, rng)
	if step.Cutoff > 0 && trial.Seconds > step.Cutoff {
		trial.Outcome, trial.Seconds, trial.Objectives, trial.Limits = Stopped, step.Cutoff, []float64{step.Cutoff}, nil
	}
	return trial
}

// The solver twin has the shape of a sparse linear solve on an n × n grid: a few
// fast pairs of method and preconditioner, many slow ones, and some that return
// a wrong answer at once.
const (
	gmres, cg, bcgs, richardson, preonly                   = 0, 1, 2, 3, 4
	ilu, none, jacobi, sor, icc, gamg, hypre, lu, cholesky = 0, 1, 2, 3, 4, 5, 6, 7, 8
)

func solverSpace() Space {
	return Space{
		Inputs:  []Dimension{{Kind: Integer, Min: 48, Max: 400}},
		Knobs:   []Dimension{{Kind: Named, Count: 5}, {Kind: Named, Count: 9}, {Min: 1, Max: 1.9}, {Kind: Integer, Max: 3}},
		Default: []float64{gmres, ilu, 1, 0},
		Active: func(_, k []float64, i int) bool {
			return i < 2 || i == 2 && k[1] == sor || i == 3 && (k[1] == ilu || k[1] == icc)
		},
	}
}

func solverSeconds(n float64, k []float64) (seconds float64, right bool) {
	const startUp = 0.12
	size, method, pc := n/320, int(k[0]), int(k[1])
	switch {
	case pc == lu:
		return startUp + 0.9*math.Pow(size, 2.5), true
	case pc == cholesky:
		return startUp + 2*cube(size), true
	case method == preonly:
		return startUp + 0.03*size*size, false
	case pc == hypre:
		return startUp + 0.02 + 0.17*size*size*[]float64{1.1, 1, 1.2, 1.3}[method], true
	case pc == gamg:
		return startUp + 0.02 + 0.32*size*size*[]float64{1.1, 1, 1.2, 2.5}[method], true
	}
	work := []float64{ilu: 0.55, none: 0.6, jacobi: 0.65, sor: 0.7, icc: 0.52}[pc]
	work *= 1 - 0.7*(k[2]-1)
	work /= 1 + 0.35*k[3]
	restarts := 1 + 5*size*work/0.55
	work *= cube(size) * []float64{restarts, 1, 1.5, 30 / math.Sqrt(size)}[method]
	return startUp + work, method != richardson || n < 100
}

func solver(t *Trial, rng *rand.Rand) {
	seconds, right := solverSeconds(t.Inputs[0], t.Knobs)
	residual := 1e-6 * t.Inputs[0] / 100 * (1 + t.Knobs[1])
	if !right {
		residual = t.Inputs[0] / 2
	}
	finish(t, seconds, 0.11, rng, Limit{residual, 1e-3})
}

// The melt twin has the shape of a molecular dynamics run. The best time step lies
// on a limit that varies between seeds, neighbour lists must be rebuilt in time,
// and the default does not rebuild them in time.
func meltSpace() Space {
	return Space{
		Inputs: []Dimension{{Min: 0.75, Max: 1}, {Min: 1.5, Max: 3.5}}, // density, temperature
		Knobs: []Dimension{
			{Min: 0.002, Max: 0.03, Log: true}, {Min: 0.05, Max: 1}, // time step, skin
			{Kind: Integer, Min: 1, Max: 20, Log: true}, {Kind: Ordered, Levels: []float64{10, 0}}, // every, delay
			{Kind: Named, Count: 2}, // plain or optimised kernels
		},
		Default: []float64{0.005, 0.3, 1, 0, 0},
		Allowed: func(_, k []float64) bool { return k[3] == 1 || math.Mod(10, k[2]) == 0 },
	}
}

func meltSeconds(in, k []float64) float64 {
	gap := max(k[2], 10*(1-k[3]), meltSafeSteps(in, k))
	cut := cube((2.5+k[1])/2.8) * in[0] / 0.84
	return 0.08 + 0.005/k[0]*cut*(0.5-0.11*k[4]+1.2/gap)
}

// meltSafeSteps is how many steps pass before an atom crosses half the skin.
func meltSafeSteps(in, k []float64) float64 { return k[1] / k[0] / (10 * math.Sqrt(in[1]/3)) }

func melt(t *Trial, rng *rand.Rand) {
	in, k := t.Inputs, t.Knobs
	late := max(k[2], 10*(1-k[3])) / meltSafeSteps(in, k) * math.Exp(0.05*rng.NormFloat64())
	drift := 29 * k[0] * k[0] * math.Pow(in[1]/3, 0.8) * in[0] / 0.84 * math.Exp(0.19*rng.NormFloat64())
	drift *= 1 + cube(late/4)
	if drift > 0.4 {
		t.Outcome, t.Seconds = Failed, 0.1
		return
	}
	dangerous := math.Ceil(100 * min(max(late-0.85, 0), 1))
	finish(t, meltSeconds(in, k), 0.11, rng, Limit{drift, 2e-3}, Limit{dangerous, 0})
}

// validShare runs a setting on new seeds.
func validShare(run program, inputs, knobs []float64) float64 {
	const runs = 200
	rng, valid := rand.New(rand.NewPCG(7, 7)), 0.0
	for range runs {
		t := Trial{Inputs: inputs, Knobs: knobs}
		run(&t, rng)
		if t.Outcome == Valid {
			valid++
		}
	}
	return valid / runs
}
