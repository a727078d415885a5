package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"text/tabwriter"

	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/surrogate"
)

// sweepCase is a function on the unit cube, and the size of its Sobol sweep.
type sweepCase struct {
	name         string
	inputs, runs int
	f            func(x []float64) float64
}

func sweepCases() []sweepCase {
	return []sweepCase{
		{"narrow peak", 2, 150, func(x []float64) float64 {
			return wave(x) + 2*math.Exp(-((x[0]-0.7)*(x[0]-0.7)+(x[1]-0.3)*(x[1]-0.3))/(2*0.05*0.05))
		}},
		{"steep front", 2, 150, func(x []float64) float64 {
			return wave(x) + math.Tanh(30*(x[0]+0.5*x[1]-0.4))
		}},
		{"smooth (Branin)", 2, 60, func(x []float64) float64 {
			a, b := 15*x[0]-5, 15*x[1]
			valley := b - 5.1/(4*math.Pi*math.Pi)*a*a + 5/math.Pi*a - 6
			return (valley*valley + 10*(1-1/(8*math.Pi))*math.Cos(a) + 10) / 50
		}},
		{"smooth (Friedman)", 5, 100, func(x []float64) float64 {
			return 2*math.Sin(math.Pi*x[0]*x[1]) + 4*(x[2]-0.5)*(x[2]-0.5) + 2*x[3] + x[4]
		}},
	}
}

// benchSweep counts the runs that an active sweep needs to reach the accuracy
// of a Sobol sweep. Errors are geometric means over the seeds.
func benchSweep(e env) error {
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "function\truns\tSobol RMSE\tactive RMSE\tactive runs to match, %")
	for _, c := range sweepCases() {
		sobol, active := 0.0, make([]float64, sweepSteps)
		for seed := range uint64(e.seeds) {
			plain, err := c.sweep(seed, false)
			if err != nil {
				return err
			}
			sobol += math.Log(plain[len(plain)-1]) / float64(e.seeds)
			chosen, err := c.sweep(seed, true)
			if err != nil {
				return err
			}
			for step, rmse := range chosen {
				active[step] += math.Log(rmse) / float64(e.seeds)
			}
		}
		needed := "over 100"
		for step := sweepSteps - 1; step >= 0 && active[step] <= sobol; step-- {
			needed = strconv.Itoa(100 * (step + 1) / sweepSteps)
		}
		fmt.Fprintf(w, "%s\t%d\t%.2g\t%.2g\t%s\n", c.name, c.runs, math.Exp(sobol), math.Exp(active[sweepSteps-1]),
			needed)
	}
	return w.Flush()
}

// sweepSteps is the number of times that a sweep's error is measured.
const sweepSteps = 10

// sweep gives the error at each step of an active sweep, or at the end of a
// space-filling one.
func (c sweepCase) sweep(seed uint64, active bool) ([]float64, error) {
	sw, err := newSweeper(oneOutput(unitInputs(c.inputs), 0.02), seed, active)
	if err != nil {
		return nil, err
	}
	var errs []float64
	for step := 1; step <= sweepSteps; step++ {
		if !active && step < sweepSteps {
			continue
		}
		if err := sw.extend(c.runs*step/sweepSteps, func(x []float64) []float64 { return []float64{c.f(x)} }); err != nil {
			return nil, err
		}
		errs = append(errs, c.rmse(sw.s))
	}
	return errs, nil
}

// sweeper plays a sweep as the command does, learning whenever it is due.
type sweeper struct {
	problem surrogate.Problem
	space   *surrogate.Space
	seed    uint64
	active  bool

	s       *surrogate.Surrogate
	history []surrogate.Observation
	filled  int
}

func newSweeper(p surrogate.Problem, seed uint64, active bool) (*sweeper, error) {
	space, err := surrogate.NewSpace(p.Inputs, nil, nil, seed)
	return &sweeper{problem: p, space: space, seed: seed, active: active}, err
}

// extend brings the sweep to the given number of runs, and learns from them all.
func (sw *sweeper) extend(runs int, simulate func(x []float64) []float64) (err error) {
	var pending [][]float64
	for n := len(sw.history); n < runs; n++ {
		run := surrogate.Observation{ID: strconv.Itoa(n), Valid: true, Origin: surrogate.Active}
		chosen := false
		if sw.active {
			run.X, chosen = sw.s.Next(sw.space, n, pending)
		}
		if !chosen {
			run.X, _ = sw.space.Point(sw.filled)
			run.Origin = surrogate.Filling
			sw.filled++
		}
		run.Y = simulate(run.X)
		sw.history, pending = append(sw.history, run), append(pending, run.X)
		if n+1 == runs || sw.s.Due(sw.history[n+1-len(pending):]) {
			sw.s, err = surrogate.Learn(sw.problem, sw.history, sw.s, models.Options{Seed: sw.seed, Effort: models.Quick})
			if err != nil {
				return err
			}
			pending = nil
		}
	}
	return nil
}

// rmse is measured at fixed random points. It is +Inf while there is no model.
func (c sweepCase) rmse(s *surrogate.Surrogate) float64 {
	const points = 1000
	rng := rand.New(rand.NewPCG(0, 3))
	x, sum := make([]float64, c.inputs), 0.0
	for range points {
		for j := range x {
			x[j] = rng.Float64()
		}
		mean := s.Judge(x, surrogate.Since{}, 0).Mean
		if mean == nil {
			return math.Inf(1)
		}
		sum += (mean[0] - c.f(x)) * (mean[0] - c.f(x))
	}
	return math.Sqrt(sum / points)
}
