package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/surtune/surtune/tuner"
)

// cost gives the time of a program from the knobs that matter, as a multiple of its least time.
type cost func(x []float64) float64

// landscapeFamily is a kind of program with many knobs, of which some matter.
type landscapeFamily struct {
	name          string
	knob          tuner.Dimension
	knobs, matter int
	members       []landscapeMember
}

// landscapeMember draws costs of one structure over n knobs.
type landscapeMember struct {
	name string
	draw func(n int, rng *rand.Rand) cost
}

func landscapeFamilies() []landscapeFamily {
	onOff, share := tuner.Dimension{Kind: tuner.Named, Count: 2}, tuner.Dimension{Max: 1}
	return []landscapeFamily{
		{"60 switches, 12 matter", onOff, 60, 12, []landscapeMember{
			{"factors, and pairs that gain only together", pairedFactors},
			{"added costs, and pairs that clash", clashingCosts},
			{"three switches that enable the others", gatedFactors},
			{"a web of pairs", webOfPairs},
		}},
		{"30 real knobs, 6 matter", share, 30, 6, []landscapeMember{
			{"a bowl", unevenBowl},
			{"kinks that multiply", kinks},
			{"trade-offs, with cliffs", tradeOffs},
			{"three wells", wells},
		}},
		{"12 coupled real knobs", share, 12, 12, []landscapeMember{
			{"a turned, narrow bowl", turnedBowl},
			{"a curved valley", curvedValley},
			{"the slowest of coupled stages", slowestStage},
			{"a rippled chain", rippledChain},
		}},
	}
}

func uniforms(n int, low, high float64, rng *rand.Rand) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = low + (high-low)*rng.Float64()
	}
	return values
}

// overSwitches divides a time by its least value over all settings of n switches.
func overSwitches(n int, time cost) cost {
	least, x := math.Inf(1), make([]float64, n)
	for bits := range 1 << n {
		for i := range x {
			x[i] = float64(bits >> i & 1)
		}
		least = min(least, time(x))
	}
	return func(x []float64) float64 { return time(x) / least }
}

func pairedFactors(n int, rng *rand.Rand) cost {
	const pairs = 3
	effects, gains := uniforms(n, -0.2, 0.12, rng), uniforms(pairs, 0.1, 0.25, rng)
	copy(effects, uniforms(2*pairs, 0, 0.04, rng))
	return overSwitches(n, func(x []float64) float64 {
		sum := floats.Dot(effects, x)
		for i, gain := range gains {
			sum -= gain * x[2*i] * x[2*i+1]
		}
		return math.Exp(sum)
	})
}

func clashingCosts(n int, rng *rand.Rand) cost {
	savings, clashes := uniforms(n, 0.3, 1, rng), uniforms(n/3, 0.1, 0.6, rng)
	for i := range savings {
		savings[i] *= math.Pow(0.75, float64(i))
	}
	return overSwitches(n, func(x []float64) float64 {
		time := 1 + floats.Sum(savings) - floats.Dot(savings, x)
		for i, clash := range clashes {
			time += clash * x[i] * x[n-1-i]
		}
		return time
	})
}

func gatedFactors(n int, rng *rand.Rand) cost {
	const gates = 3
	effects := uniforms(n, -0.2, 0.15, rng)
	return overSwitches(n, func(x []float64) float64 {
		sum := floats.Dot(effects[:gates], x[:gates])
		for i := gates; i < n; i++ {
			sum += effects[i] * x[i] * x[i%gates]
		}
		return math.Exp(sum)
	})
}

func webOfPairs(n int, rng *rand.Rand) cost {
	effects, links, partners := uniforms(n, -0.1, 0.1, rng), uniforms(n, -0.15, 0.15, rng), rng.Perm(n)
	return overSwitches(n, func(x []float64) float64 {
		sum := floats.Dot(effects, x)
		for i, j := range partners {
			sum += links[i] * x[i] * x[j]
		}
		return math.Exp(sum)
	})
}

// aroundOptimum makes a cost from a function of the offsets from a random optimum.
func aroundOptimum(n int, rng *rand.Rand, time cost) cost {
	optimum := uniforms(n, 0.1, 0.9, rng)
	return func(x []float64) float64 { return time(floats.SubTo(make([]float64, n), x, optimum)) }
}

func unevenBowl(n int, rng *rand.Rand) cost {
	weights := uniforms(n, 1, 10, rng)
	return aroundOptimum(n, rng, func(d []float64) float64 {
		floats.Mul(d, d)
		return 1 + floats.Dot(weights, d)
	})
}

func kinks(n int, rng *rand.Rand) cost {
	below, above := uniforms(n, 0.2, 1.5, rng), uniforms(n, 0.2, 1.5, rng)
	return aroundOptimum(n, rng, func(d []float64) float64 {
		time := 1.0
		for i, v := range d {
			time *= 1 + max(-below[i]*v, above[i]*v)
		}
		return time
	})
}

// tradeOffs are costs of the form a/s + b·s in a size s, which jump where s outgrows a cache.
func tradeOffs(n int, rng *rand.Rand) cost {
	weights, cliffs := uniforms(n, 0.05, 0.3, rng), uniforms(n, 0.05, 0.5, rng)
	return aroundOptimum(n, rng, func(d []float64) float64 {
		time := 1.0
		for i, v := range d {
			time += weights[i] * (math.Cosh(5*v) - 1 + 2*oneIf(v > cliffs[i]))
		}
		return time
	})
}

func wells(n int, rng *rand.Rand) cost {
	var depths []cost
	for _, depth := range []float64{1, 0.8, 0.7} {
		steepness := uniforms(n, 0.5, 6, rng)
		depths = append(depths, aroundOptimum(n, rng, func(d []float64) float64 {
			floats.Mul(d, d)
			return depth * math.Exp(-floats.Dot(steepness, d))
		}))
	}
	return func(x []float64) float64 { return 2 - max(depths[0](x), depths[1](x), depths[2](x)) }
}

func turnedBowl(n int, rng *rand.Rand) cost {
	var qr mat.QR
	var turn mat.Dense
	qr.Factorize(mat.NewDense(n, n, uniforms(n*n, -1, 1, rng)))
	qr.QTo(&turn)
	weights := floats.LogSpan(make([]float64, n), 0.3, 30)
	return aroundOptimum(n, rng, func(d []float64) float64 {
		time := 1.0
		for i, weight := range weights {
			along := floats.Dot(turn.RawRowView(i), d)
			time += weight * along * along
		}
		return time
	})
}

// curvedValley is Rosenbrock's function.
func curvedValley(n int, rng *rand.Rand) cost {
	return aroundOptimum(n, rng, func(d []float64) float64 {
		time := 1.0
		for i := range n - 1 {
			a, b := 1+2*d[i], 1+2*d[i+1]
			time += (b-a*a)*(b-a*a)/4 + (1-a)*(1-a)/40
		}
		return time
	})
}

func slowestStage(n int, rng *rand.Rand) cost {
	partners, leans := rng.Perm(n), uniforms(n, -0.9, 0.9, rng)
	return aroundOptimum(n, rng, func(d []float64) float64 {
		stages := make([]float64, n)
		for i, j := range partners {
			stages[i] = math.Abs(d[i] + leans[i]*d[j])
		}
		return 1 + slices.Max(stages) + floats.Sum(stages)/float64(n)
	})
}

func rippledChain(n int, rng *rand.Rand) cost {
	return aroundOptimum(n, rng, func(d []float64) float64 {
		sum := 0.0
		for i, v := range d {
			gap := v - d[(i+1)%n]
			sum += 0.2*v*v + 0.6*gap*gap + 0.01*(1-math.Cos(20*v))
		}
		return math.Exp(sum)
	})
}
