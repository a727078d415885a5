package main

import (
	"context"
	"errors"
	"math"
)

// Cell is a heart cell at the moment of a stimulus. Times are in milliseconds.
type Cell struct {
	Rest     float64 `surtune:"range: [20, 600], log: true"` // since its last action potential ended
	TauClose float64 `surtune:"range: [110, 170]"`           // how fast its inward current shuts off
	TauOut   float64 `surtune:"range: [5, 7]"`               // how fast its outward current repolarises it
}

// Beat is a cell's response.
type Beat struct {
	Duration float64 `surtune:"tolerance: 1"` // of the action potential
}

const (
	tauIn    = 0.3
	tauOpen  = 120
	gate     = 0.13 // the voltage above which the inward current inactivates
	timeStep = 0.05
)

// threshold is the least opening of the gate that sustains an action potential.
func (c Cell) threshold() float64 { return 4 * tauIn / c.TauOut }

// opening is how far the gate has recovered during the rest.
func (c Cell) opening() float64 { return 1 - (1-c.threshold())*math.Exp(-c.Rest/tauOpen) }

// fire integrates the two-current model of Mitchell and Schaeffer through one action potential.
func fire(_ context.Context, c Cell, _ struct{}) (Beat, error) {
	const stimulus, longest = 0.5, 2000
	v, h := stimulus, c.opening()
	in, out, closing := timeStep/tauIn, timeStep/c.TauOut, 1-timeStep/c.TauClose
	for step := range int(longest / timeStep) {
		next := v + in*h*v*v*(1-v) - out*v
		if next < gate {
			return Beat{Duration: timeStep * (float64(step) + (v-gate)/(v-next))}, nil
		}
		v, h = next, h*closing
	}
	return Beat{}, errors.New("the cell did not repolarise")
}
