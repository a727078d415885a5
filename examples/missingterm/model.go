package main

import (
	"math"
	"math/rand/v2"
	"strings"
)

// state holds the logarithms of the two populations, which keeps them positive.
type state [2]float64

var species = [2]string{"prey", "predators"}

// term is prey^i · predators^j in the growth rate of one species.
type term struct{ of, i, j int }

func (t term) String() string {
	factors := strings.Fields(strings.Repeat("prey ", t.i) + strings.Repeat("predators ", t.j))
	if len(factors) == 0 {
		factors = []string{"1"}
	}
	return strings.Join(factors, "·") + " in d(" + species[t.of] + ")/dt"
}

// terms lists every product of up to three populations, for each species.
var terms = func() (all []term) {
	for of := range species {
		for i := range 4 {
			for j := range 4 - i {
				all = append(all, term{of, i, j})
			}
		}
	}
	return all
}()

// model gives the coefficients of the terms that it has.
type model map[term]float64

// lotkaVolterra has the prey's births and losses, and the predators' deaths and gains.
func lotkaVolterra(births, losses, deaths, gains float64) model {
	return model{{0, 1, 0}: births, {0, 1, 1}: -losses, {1, 0, 1}: -deaths, {1, 1, 1}: gains}
}

// coefficients gives a value for each of terms.
func (m model) coefficients() []float64 {
	c := make([]float64, len(terms))
	for k, t := range terms {
		c[k] = m[t]
	}
	return c
}

const (
	interval = 0.1  // between observations
	noise    = 0.05 // of an observation, relative
)

// advance takes one Runge-Kutta step to the next observation.
func advance(s state, coefficients []float64) state {
	rate := func(slope state, h float64) (r state) {
		x, y := math.Exp(s[0]+h*slope[0]), math.Exp(s[1]+h*slope[1])
		xs, ys := [4]float64{1, x, x * x, x * x * x}, [4]float64{1, y, y * y, y * y * y}
		for k, t := range terms {
			r[t.of] += coefficients[k] * xs[t.i] * ys[t.j]
		}
		return state{r[0] / x, r[1] / y}
	}
	a := rate(state{}, 0)
	b := rate(a, interval/2)
	c := rate(b, interval/2)
	d := rate(c, interval)
	for i := range s {
		s[i] += interval / 6 * (a[i] + 2*b[i] + 2*c[i] + d[i])
	}
	return s
}

// simulate gives n states, of which the first is s.
func simulate(m model, s state, n int) []state {
	series, c := make([]state, n), m.coefficients()
	for i := range series {
		series[i], s = s, advance(s, c)
	}
	return series
}

// observe follows the true system from a random start.
func observe(truth model, n int, rng *rand.Rand) (exact, noisy []state) {
	exact = simulate(truth, state{math.Log(1 + 5*rng.Float64()), math.Log(0.7 + 3*rng.Float64())}, n)
	for _, s := range exact {
		noisy = append(noisy, state{s[0] + noise*rng.NormFloat64(), s[1] + noise*rng.NormFloat64()})
	}
	return exact, noisy
}
