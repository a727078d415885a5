package main

import "math"

// state is that of a stirred tank in which an exothermic reaction consumes a reactant.
type state struct {
	reactant    float64 // mol/L
	temperature float64 // K
}

// The set point is a steady state, with 300 K coolant and a 350 K feed. It is
// unstable: left alone, the tank ignites or goes out.
var setPoint = state{0.5, 350}

const (
	period             = 0.05 // minutes between actions
	coldest, warmest   = 280, 320
	usualCoolant, feed = 300, 350
)

func (s state) plus(h float64, d state) state {
	return state{s.reactant + h*d.reactant, s.temperature + h*d.temperature}
}

// react integrates the tank over one period, by Runge-Kutta steps that are short enough to follow an ignition.
func react(s state, coolant, feed float64) state {
	rate := func(s state) state {
		burn := 7.2e10 * math.Exp(-8750/s.temperature) * s.reactant
		return state{1 - s.reactant - burn, feed - s.temperature + 209.2*burn + 2.092*(coolant-s.temperature)}
	}
	const steps = 25
	const h = period / steps
	for range steps {
		a := rate(s)
		b := rate(s.plus(h/2, a))
		c := rate(s.plus(h/2, b))
		s = s.plus(h/6, a.plus(2, b).plus(2, c).plus(1, rate(s.plus(h, c))))
	}
	return s
}
