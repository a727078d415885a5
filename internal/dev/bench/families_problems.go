package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// response gives a simulator's results at a point of the unit cube.
type response func(x []float64) []float64

// problemFamily draws simulators of one kind. Their noise comes from the same source.
type problemFamily struct {
	name                     string
	fewestInputs, mostInputs int
	fewestRuns, mostRuns     int
	draw                     func(inputs int, r *rand.Rand) response
}

// problemFamilies starts with the six of Genz (1984), and ends with fields.
var problemFamilies = []problemFamily{
	{"oscillation", 2, 6, 40, 160, alongRay(9, func(s, at float64) float64 { return math.Cos(s + 6*at) })},
	{"corner peak", 2, 6, 40, 160, alongRay(2, func(s, _ float64) float64 { return math.Pow(1+s, -4) })},
	{"product peak", 2, 5, 40, 160, product(8, func(t float64) float64 { return 1 / (1 + t*t) })},
	{"bell", 2, 6, 40, 160, product(8, func(t float64) float64 { return math.Exp(-t * t) })},
	{"cusp", 2, 6, 40, 160, product(8, func(t float64) float64 { return math.Exp(-math.Abs(t)) })},
	{"cliff", 2, 5, 80, 200, cliff},
	{"sum of waves", 5, 12, 60, 160, sumOfWaves},
	{"sum of kinks", 3, 8, 60, 160, sumOfKinks},
	{"power law", 4, 9, 30, 100, powerLaw},
	{"quadratic", 3, 8, 30, 100, quadratic},
	{"resonance", 2, 4, 60, 200, resonance},
	{"weakest mode", 3, 6, 60, 160, weakestMode},
	{"noisy law", 3, 7, 40, 160, noisy(powerLaw, 0.1, 0)},
	{"noisy waves", 4, 8, 60, 200, noisy(sumOfWaves, 0.15, 0)},
	{"noisy plane", 8, 16, 30, 80, noisy(alongRay(3, func(s, _ float64) float64 { return s }), 0.2, 0)},
	{"outliers", 2, 5, 60, 200, noisy(quadratic, 0.03, 0.05)},
	{"stairs", 3, 6, 100, 240, noisy(stairs, 0.05, 0)},

	{"aerofoil pressure", 3, 3, 80, 80, aerofoil},
	{"pressure in rock", 4, 8, 80, 80, seepage},
	{"pressure of a well", 3, 4, 80, 80, well},
	{"ringing curve", 3, 3, 50, 100, stepResponse},
	{"moving front", 2, 3, 60, 100, moving(func(t float64) float64 { return (1 - math.Tanh(t)) / 2 })},
	{"moving pulse", 2, 3, 60, 100, moving(func(t float64) float64 { return math.Exp(-t * t / 2) })},
	{"pressure on a wedge", 1, 1, 80, 80, wedge},
	{"pressure at stall", 1, 2, 80, 80, stall},
}

func uniformPoint(inputs int, r *rand.Rand) []float64 {
	x := make([]float64, inputs)
	for i := range x {
		x[i] = r.Float64()
	}
	return x
}

// unequalWeights gives positive weights with the given sum.
func unequalWeights(inputs int, sum float64, r *rand.Rand) []float64 {
	w := uniformPoint(inputs, r)
	floats.AddConst(0.1, w)
	floats.Scale(sum/floats.Sum(w), w)
	return w
}

func normalPoint(inputs int, r *rand.Rand) []float64 {
	x := make([]float64, inputs)
	for i := range x {
		x[i] = r.NormFloat64()
	}
	return x
}

func number(f func(x []float64) float64) response {
	return func(x []float64) []float64 { return []float64{f(x)} }
}

// profile samples f at evenly spaced places from 0 to 1.
func profile(width int, f func(s float64) float64) []float64 {
	y := make([]float64, width)
	for j := range y {
		y[j] = f(float64(j) / float64(width-1))
	}
	return y
}

func alongRay(length float64, f func(s, at float64) float64) func(int, *rand.Rand) response {
	return func(inputs int, r *rand.Rand) response {
		w, at := unequalWeights(inputs, length, r), r.Float64()
		return number(func(x []float64) float64 { return f(floats.Dot(w, x), at) })
	}
}

// product has an offset, without which its logarithm would be a mere sum.
func product(sharpness float64, factor func(t float64) float64) func(int, *rand.Rand) response {
	return func(inputs int, r *rand.Rand) response {
		w, centre := unequalWeights(inputs, sharpness, r), uniformPoint(inputs, r)
		return number(func(x []float64) float64 {
			y := 1.0
			for i, v := range x {
				y *= factor(w[i] * (v - centre[i]))
			}
			return 0.5 + y
		})
	}
}

func cliff(inputs int, r *rand.Rand) response {
	w, edge := unequalWeights(inputs, 2, r), uniformPoint(2, r)
	return number(func(x []float64) float64 {
		if x[0] > 0.5+0.4*edge[0] || x[1] > 0.5+0.4*edge[1] {
			return 0
		}
		return math.Exp(floats.Dot(w, x))
	})
}

func sumOfWaves(inputs int, r *rand.Rand) response {
	rate, phase := uniformPoint(inputs, r), uniformPoint(inputs, r)
	return number(func(x []float64) float64 {
		y := x[0] * x[inputs-1]
		for i, v := range x {
			y += math.Sin((2+7*rate[i])*v+6*phase[i]) / float64(1+i)
		}
		return y
	})
}

func sumOfKinks(inputs int, r *rand.Rand) response {
	w, at := normalPoint(inputs, r), uniformPoint(inputs, r)
	return number(func(x []float64) float64 {
		y := 0.3 * x[0] * x[1]
		for i, v := range x {
			y += w[i] * math.Abs(v-at[i])
		}
		return y
	})
}

// powerLaw is two products of powers in series, as engineering formulas often are.
func powerLaw(inputs int, r *rand.Rand) response {
	first, second, span := normalPoint(inputs, r), normalPoint(inputs, r), uniformPoint(inputs, r)
	return number(func(x []float64) float64 {
		a, b := 1.0, 1.0
		for i, v := range x {
			v = 1 + 3*span[i]*span[i]*v
			a, b = a*math.Pow(v, first[i]), b*math.Pow(v, second[i])
		}
		return 1 / (a + b)
	})
}

func quadratic(inputs int, r *rand.Rand) response {
	slope, u, v := normalPoint(inputs, r), normalPoint(inputs, r), normalPoint(inputs, r)
	return number(func(x []float64) float64 {
		return floats.Dot(slope, x) + floats.Dot(u, x)*floats.Dot(v, x) + floats.Dot(x, x) + 0.1*math.Sin(4*x[0])
	})
}

func resonance(inputs int, r *rand.Rand) response {
	w, damping := unequalWeights(inputs, 1, r), 0.08+0.1*r.Float64()
	return number(func(x []float64) float64 {
		ratio := (0.5 + x[0]) / math.Sqrt(0.5+floats.Dot(w[1:], x[1:]))
		return 1 / math.Hypot(1-ratio*ratio, 2*damping*(1+x[inputs-1])*ratio)
	})
}

func weakestMode(inputs int, r *rand.Rand) response {
	a, b, c := normalPoint(inputs, r), normalPoint(inputs, r), normalPoint(inputs, r)
	return number(func(x []float64) float64 {
		margin := func(w []float64) float64 { return floats.Dot(w, x) - floats.Sum(w)/2 }
		return min(margin(a), margin(b)+0.3*x[0]*x[0], margin(c)+0.3)
	})
}

func stairs(inputs int, r *rand.Rand) response {
	w, at := normalPoint(inputs, r), uniformPoint(inputs, r)
	return number(func(x []float64) float64 {
		y := x[0]
		for i, v := range x {
			y += w[i] * math.Floor(1.5*v+at[i])
		}
		return y
	})
}

// noisy adds normal noise, as a share of the range of typical results. It is 15 times as large in a share of wild runs.
func noisy(draw func(int, *rand.Rand) response, share, wild float64) func(int, *rand.Rand) response {
	return func(inputs int, r *rand.Rand) response {
		f := draw(inputs, r)
		typical := profile(50, func(float64) float64 { return f(uniformPoint(inputs, r))[0] })
		sd := share * (floats.Max(typical) - floats.Min(typical)) / 4
		return number(func(x []float64) float64 {
			if r.Float64() < wild {
				return f(x)[0] + 15*sd*r.NormFloat64()
			}
			return f(x)[0] + sd*r.NormFloat64()
		})
	}
}

// aerofoil gives the pressure in potential flow around a Joukowski section, by speed, angle and thickness.
func aerofoil(_ int, r *rand.Rand) response {
	camber, fastest := 0.1*r.Float64(), 1+3*r.Float64()
	return func(x []float64) []float64 {
		speed, angle, centre := 1+fastest*x[0], 0.3*x[1]-0.1, complex(-0.05-0.15*x[2], camber)
		radius, turn := cmplx.Abs(1-centre), cmplx.Rect(1, angle)
		circulation := complex(0, 2*radius*math.Sin(angle-cmplx.Phase(1-centre)))
		return profile(120, func(s float64) float64 {
			z := cmplx.Rect(1.02*radius, 0.1+6*s)
			flow := 1/turn - complex(radius*radius, 0)*turn/(z*z) + circulation/z
			v := cmplx.Abs(flow / (1 - 1/((z+centre)*(z+centre))))
			return speed * speed * (1 - v*v) / 2
		})
	}
}

// seepage gives the pressure along rock whose log permeability has a wave for each input.
func seepage(inputs int, r *rand.Rand) response {
	phase, contrast := uniformPoint(inputs, r), 1+2*r.Float64()
	return func(x []float64) []float64 {
		resistance := profile(100, func(s float64) float64 {
			sum := 0.0
			for k, v := range x {
				sum += (2*v - 1) * math.Sin(3*float64(k+1)*s+6*phase[k]) / float64(k+1)
			}
			return math.Exp(contrast * sum)
		})
		floats.CumSum(resistance, resistance)
		floats.Scale(1/resistance[len(resistance)-1], resistance)
		return resistance
	}
}

// well gives the pressure on a 14 x 14 grid around a well, by its place and strength.
func well(inputs int, r *rand.Rand) response {
	const side = 14
	core := 0.1 + 0.2*r.Float64()
	return func(x []float64) []float64 {
		var y []float64
		for row := range side {
			y = append(y, profile(side, func(s float64) float64 {
				distance := math.Hypot(s-0.2-0.6*x[0], float64(row)/(side-1)-0.2-0.6*x[1])
				return 100 + s*x[inputs-1] + (1+x[2])*math.Log(math.Hypot(distance, core))
			})...)
		}
		return y
	}
}

func stepResponse(_ int, r *rand.Rand) response {
	slowest, span := 8+8*r.Float64(), 4+8*r.Float64()
	return func(x []float64) []float64 {
		return profile(100, func(s float64) float64 {
			return 1 - (1+x[2])*math.Exp(-(1+3*x[1])*s)*math.Cos((slowest+span*x[0])*s)
		})
	}
}

// moving gives a curve on which a shape, from one to five cells wide, travels over a slope.
func moving(shape func(t float64) float64) func(int, *rand.Rand) response {
	return func(inputs int, r *rand.Rand) response {
		width, travel, slope := 0.01+0.04*r.Float64(), 0.3+0.2*r.Float64(), 0.3*r.Float64()
		return func(x []float64) []float64 {
			place := 0.2 + travel*x[0]*(1+0.3*x[1]*x[1])
			return profile(100, func(s float64) float64 {
				return slope*s + (1+x[1])*shape((s-place)/(width*(1+0.3*x[inputs-1])))
			})
		}
	}
}

// wedge gives the pressure on a 20 x 20 grid, across which a smeared oblique shock turns as the speed grows.
func wedge(_ int, r *rand.Rand) response {
	const side = 20
	width := 0.01 + 0.02*r.Float64()
	return func(x []float64) []float64 {
		mach := 1.2 + 2*x[0]
		angle := math.Asin(1/mach) + 0.1
		var y []float64
		for row := range side {
			y = append(y, profile(side, func(s float64) float64 {
				behind := s*math.Sin(angle) - float64(row)/(side-1)*math.Cos(angle)
				return 1 + 0.2*mach*(1+math.Tanh(behind/width))/(1+s)
			})...)
		}
		return y
	}
}

// stall gives the pressure on a wing whose flow starts to separate at some angle, with a solver's small noise.
func stall(inputs int, r *rand.Rand) response {
	onset, noise := 0.5+0.3*r.Float64(), math.Pow(10, -5+2*r.Float64())
	return func(x []float64) []float64 {
		separated := math.Sqrt(max(x[0]-onset-0.1*x[inputs-1], 0))
		return profile(150, func(s float64) float64 {
			attached := 1 / (1 + math.Exp((s-1.2+1.5*separated)/0.05))
			return -(0.2+x[0])*attached*math.Sqrt((1-s)/(s+0.02)) - 0.3*separated + noise*r.NormFloat64()
		})
	}
}
