package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/surrogate"
)

// callerCase is a caller, and a family of functions on the unit cube.
type callerCase struct {
	name     string
	problem  surrogate.Problem
	swept    int // runs before the first call
	generate func(r *rand.Rand) func(x []float64) []float64
	caller   caller
}

func callerCases() []callerCase {
	within := func(inputs int, tolerance float64) surrogate.Problem { return oneOutput(unitInputs(inputs), tolerance) }
	withinShare := func(inputs int) surrogate.Problem {
		p := within(inputs, 0.02)
		p.Outputs[0].Relative = true
		return p
	}
	densities := func(r *rand.Rand) func([]float64) []float64 {
		return func(x []float64) []float64 { return noisyDensities(x, r) }
	}

	return []callerCase{
		{"L-BFGS, steps of 1e-8", withinShare(4), 200, scalar(valley), optimiser(6, 1e-8)},
		{"L-BFGS, steps of 1e-3", withinShare(4), 200, scalar(valley), optimiser(6, 1e-3)},
		{"Nelder-Mead", withinShare(4), 200, scalar(valley), optimiser(4, 0)},
		{"scan, 12 x 40", withinShare(2), 0, scalar(waves), nestedLoops(12, 40)},
		{"scan, 6 x 8 x 12", withinShare(3), 0, scalar(waves), nestedLoops(6, 8, 12)},
		{"scan, 400", withinShare(1), 0, scalar(waves), nestedLoops(400)},
		{"scan over a cliff, 12 x 40", withinShare(2), 0, scalar(wavesOnCliff), nestedLoops(12, 40)},
		{"Monte Carlo, four branches", within(2, 0.1), 0, scalar(branches), sampler(1500, centralPoint)},
		{"Monte Carlo, hidden mode", within(4, 0.1), 0, scalar(hiddenMode), sampler(1500, centralPoint)},
		{"uniform, a cliff in 5 inputs", withinShare(5), 0, scalar(wavesOnCliff), sampler(1000, randomPoint)},
		{"uniform, 7% outliers", within(2, 0.1), 60, scalar(outliers), sampler(600, randomPoint)},
		{"uniform, 2-6% noise", densitiesProblem(0.15), 100, densities, sampler(1000, randomPoint)},
	}
}

func scalar(family func(r *rand.Rand) scalarFunction) func(*rand.Rand) func([]float64) []float64 {
	return func(r *rand.Rand) func([]float64) []float64 {
		f := family(r)
		return func(x []float64) []float64 { return []float64{f(x)} }
	}
}

// maxInputs is the most that a generated function takes.
const maxInputs = 8

// direction gives the distance of a point from the cube's middle along a random unit vector.
func direction(r *rand.Rand) scalarFunction {
	u := make([]float64, maxInputs)
	for j := range u {
		u[j] = r.NormFloat64()
	}
	return func(x []float64) float64 {
		along := u[:len(x)]
		return (floats.Dot(along, x) - floats.Sum(along)/2) / floats.Norm(along, 2)
	}
}

// valley is Rosenbrock's, with a random steepness and a ripple.
func valley(r *rand.Rand) scalarFunction {
	steepness, across := 3+4*r.Float64(), direction(r)
	return func(x []float64) float64 {
		y := 10 + 0.3*math.Sin(12*across(x))
		for j := range len(x) - 1 {
			a, b := 3.5*x[j]-1.5, 3.5*x[j+1]-1.5
			y += steepness*(b-a*a)*(b-a*a) + (1-a)*(1-a)
		}
		return y
	}
}

// waves is smooth, and its inputs interact.
func waves(r *rand.Rand) scalarFunction {
	first, second, phase := direction(r), direction(r), 2*math.Pi*r.Float64()
	return func(x []float64) float64 { return 3 + math.Sin(3*first(x)+phase) + second(x)*second(x) }
}

// wavesOnCliff adds about ten tolerances to waves, beyond a plane in the first two inputs.
func wavesOnCliff(r *rand.Rand) scalarFunction {
	smooth, across := waves(r), direction(r)
	return func(x []float64) float64 {
		if across(x[:2]) > 0.15 {
			return smooth(x) + 0.6
		}
		return smooth(x)
	}
}

// branches is the least of four limit states, so it has kinks.
func branches(r *rand.Rand) scalarFunction {
	sin, cos := math.Sincos(math.Pi * r.Float64())
	return func(x []float64) float64 {
		a, b := 10*x[0]-5, 10*x[1]-5
		u, v := cos*a+sin*b, cos*b-sin*a
		return min(2.7+0.2*v*v-math.Abs(u), 4-1.4*math.Abs(v))
	}
}

// hiddenMode has a second, steep mechanism that takes over in about 2% of normal calls.
func hiddenMode(r *rand.Rand) scalarFunction {
	usual, rare := direction(r), direction(r)
	return func(x []float64) float64 {
		return min(5-8*usual(x)+5*(x[0]-0.5)*(x[0]-0.5), 12*(2.4-10*rare(x)))
	}
}

// outliers jumps by 1.5 tolerances in 7% of runs, so that no answer is safe enough.
func outliers(r *rand.Rand) scalarFunction {
	smooth := waves(r)
	return func(x []float64) float64 {
		if r.Float64() < 0.07 {
			return smooth(x) + 0.15
		}
		return smooth(x) + 0.003*r.NormFloat64()
	}
}
