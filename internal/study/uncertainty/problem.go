// Package uncertainty carries the distributions of a simulator's inputs to its outputs.
// It chooses the runs that decide the result, fits models to them, and samples the models.
//
// It works on plain numbers. A point holds the inputs that vary, as package surrogate lays them out.
package uncertainty

import (
	"errors"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/surrogate"
)

// MinTrials is the smallest budget from which anything can be learned.
const MinTrials = 8

var (
	// ErrTooFewValid means that there is nothing to learn a model from.
	ErrTooFewValid = errors.New("too few runs were valid to learn from")
	// ErrNoRoom means that the constraints leave almost none of the inputs' distribution.
	ErrNoRoom = errors.New("`where:` rules out nearly all of the inputs' distributions")
)

// Problem states what is uncertain, and what is asked. It remembers the models of its
// last step, and so serves one goroutine.
type Problem struct {
	Inputs  []surrogate.Input
	Factors []Factor
	// Allowed, if set, tells the points that may occur. The distribution is conditioned on it.
	Allowed func(point []float64) bool
	// Rounded gives the point that a run is really made at.
	Rounded func(point []float64) []float64

	// Outputs may be set once the first runs have shown their widths.
	Outputs []models.Output
	Events  []Event

	// Truth is the place of the finest level of fidelity, and 0 if there is only one.
	Truth int
	// Samples is the number of points at which the final model is evaluated; 0 picks one.
	Samples int
	Seed    uint64
	// Device, if set, takes the costly part of large predictions.
	Device offload.Device

	latest *emulator
}

// Factor is an independent source of variation: one input, or those that a table supplies together.
type Factor struct {
	Name   string
	Places []int // of its inputs in a point
	// Draw sets its inputs in a point to their quantile u, which lies strictly between 0 and 1.
	Draw func(point []float64, u float64)
	// Even says that it is spread evenly, and so has no tails to reach into.
	Even bool
}

// Event is a condition on the inputs and outputs.
type Event struct {
	Name string
	// Judge says whether it surely holds, or surely fails, if each value of the outputs
	// lies within so many of its errors. Values and errors are laid out like a run's.
	Judge func(point, values, errs []float64, within float64) (holds, fails bool)
}

// Run is a finished run.
type Run struct {
	Point   []float64
	Level   int       // of fidelity
	Outputs []float64 // with fields flattened in order; nil if it went wrong
	Role    Role
}

// Role says why a run was made.
type Role uint8

// The roles of a run.
const (
	Other   Role = iota // it was made for another purpose, and does not count against the budget
	Explore             // anywhere that the inputs may lie, the far tails included
	Refine              // where the model's doubt matters most
	Repeat              // at the point of an earlier run, to see whether the program scatters
)

// Trials is a budget that suits the problem.
func (p *Problem) Trials() int {
	if len(p.Events) > 0 {
		return min(max(50*len(p.Inputs), 60), 400)
	}
	return min(max(25*len(p.Inputs), 40), 400)
}

// Check gives ErrNoRoom if the constraints leave nothing to sample.
func (p *Problem) Check() error {
	_, err := p.sample(candidates, 0)
	return err
}

func (p *Problem) allows(point []float64) bool { return p.Allowed == nil || p.Allowed(point) }

// features gives a point as the models see it.
func (p *Problem) features(point []float64) []float64 {
	x := slices.Clone(point)
	for j, in := range p.Inputs {
		if in.Log {
			x[j] = math.Log(x[j])
		}
	}
	return x
}

func (p *Problem) featuresOf(points [][]float64) [][]float64 {
	rows := make([][]float64, len(points))
	for i, point := range points {
		rows[i] = p.features(point)
	}
	return rows
}

// width gives the number of values that a run gives.
func (p *Problem) width() (n int) {
	for _, out := range p.Outputs {
		n += out.Width
	}
	return n
}

// where gives the runs that pass a test.
func where(runs []Run, test func(Run) bool) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return !test(r) })
}
