package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/study/uncertainty"
	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/surrogate"
)

// structure is a margin against failure, as a function of standard normal inputs.
type structure struct {
	name   string
	inputs int
	margin func(x []float64) float64
}

func structures() []structure {
	return []structure{
		{"a steep second mode in the tail", 4, func(x []float64) float64 {
			return min(3.1-0.6*x[0]-0.3*x[1]+0.8*x[2]+0.05*x[3]*x[3], 12*(2.95-(x[0]+x[1]-x[2]-x[3])/2))
		}},
		{"two modes among six inputs", 6, func(x []float64) float64 {
			return min(3-(x[0]+x[1]+x[2])/math.Sqrt(3)+0.03*x[4]*x[4], 8*(2.95-(x[0]-x[1]+x[2]-x[3]+x[4]-x[5])/math.Sqrt(6)))
		}},
		{"a second mode that is a jump", 3, func(x []float64) float64 {
			if x[1]-x[2] > 4.2 {
				return -3 - x[0]
			}
			return 3 - x[0] + 0.1*x[1]*x[1]
		}},
	}
}

// uncertainProblem has one output, and inputs that all have the given quantile function.
func uncertainProblem(inputs int, quantile func(float64) float64, seed uint64) *uncertainty.Problem {
	p := &uncertainty.Problem{
		Inputs: make([]surrogate.Input, inputs), Outputs: []models.Output{{Width: 1}},
		Rounded: slices.Clone[[]float64], Seed: seed,
	}
	for j := range inputs {
		draw := func(point []float64, u float64) { point[j] = quantile(u) }
		p.Factors = append(p.Factors, uncertainty.Factor{Places: []int{j}, Draw: draw})
	}
	return p
}

// propagateWith spends a budget. With two levels, one in fineEvery of the runs is fine.
func propagateWith(
	p *uncertainty.Problem, budget int, simulate func(x []float64, level int) float64,
) (*propagation.Result, error) {
	var runs []uncertainty.Run
	for len(runs) < budget {
		counts := []int{uncertainty.BatchSize(len(runs), budget, 1)}
		if p.Truth > 0 {
			fine := (len(runs)+counts[0])/fineEvery - len(runs)/fineEvery
			counts = []int{counts[0] - fine, fine}
		}
		requests, err := p.Next(runs, counts, budget)
		if err != nil {
			return nil, err
		}
		for _, r := range requests {
			y := []float64{simulate(r.Point, r.Level)}
			runs = append(runs, uncertainty.Run{Point: r.Point, Level: r.Level, Role: r.Role, Outputs: y})
		}
	}
	return p.Conclude(runs)
}

// benchRareEvents sets probabilities from 200 runs beside those of ten million.
func benchRareEvents(e env) error {
	const budget, draws = 200, 10_000_000
	out := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "problem\ttruth\tseed\testimate over truth\tinterval over truth")
	for _, s := range structures() {
		random, x, truth := rand.New(rand.NewPCG(1, 1)), make([]float64, s.inputs), 0.0
		for range draws {
			for j := range x {
				x[j] = random.NormFloat64()
			}
			if s.margin(x) < 0 {
				truth += 1.0 / draws
			}
		}

		for seed := range uint64(e.seeds) {
			p := uncertainProblem(s.inputs, distuv.UnitNormal.Quantile, seed)
			p.Events = []uncertainty.Event{{Judge: func(_, y, errs []float64, within float64) (bool, bool) {
				return y[0]+within*errs[0] < 0, y[0]-within*errs[0] >= 0
			}}}
			r, err := propagateWith(p, budget, func(x []float64, _ int) float64 { return s.margin(x) })
			if err != nil {
				return err
			}
			got := r.Events[0]
			fmt.Fprintf(out, "%s\t%.5f\t%d\t%.2f\t%.2f to %.2f\n", s.name, truth, seed,
				got.Probability/truth, got.Lo/truth, got.Hi/truth)
		}
	}
	return out.Flush()
}

// A coarse run costs a sixteenth of a fine one, so that one run in five is fine.
const coarseCost, fineEvery = 1.0 / 16, 5

// levelled is a simulator of four inputs in [0, 1], whose level 1 is the truth.
type levelled struct {
	name     string
	simulate func(x []float64, level int) float64
}

func levelledSimulators() []levelled {
	return []levelled{
		{"Park's function", func(x []float64, level int) float64 {
			a, b, c, d := 0.05+0.95*x[0], x[1], x[2], x[3]
			fine := a/2*(math.Sqrt(1+(b+c*c)*d/(a*a))-1) + (a+3*d)*math.Exp(1+math.Sin(c))
			return []float64{(1+math.Sin(a)/10)*fine - 2*a + b*b + c*c + 0.5, fine}[level]
		}},
		{"waves with a smooth bias", func(x []float64, level int) float64 {
			fine := math.Sin(5*x[0])*(1+x[1]) + math.Cos(4*x[2]+2*x[3])
			return []float64{0.85*fine + 0.4*x[0]*x[1] + 0.3, fine}[level]
		}},
	}
}

// benchFidelity compares runs at two levels with fine runs alone that cost twice as much.
func benchFidelity(e env) error {
	const mixed = 80
	fineOnly := int(2 * (mixed/fineEvery + coarseCost*(mixed-mixed/fineEvery)))
	out := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "simulator\terror of\t%d runs at two levels\t%d fine runs\n", mixed, fineOnly)
	for _, l := range levelledSimulators() {
		for _, measure := range []struct {
			name    string
			errorOf func(l levelled, truth, runs int, seed uint64) (float64, error)
		}{{"a sweep's model", sweptError}, {"propagate's quantiles", quantileError}} {
			var squares [2]stats.Moments
			for seed := range uint64(e.seeds) {
				for truth, runs := range []int{fineOnly, mixed} {
					squared, err := measure.errorOf(l, truth, runs, seed)
					if err != nil {
						return err
					}
					squares[truth].Add(squared)
				}
			}
			fmt.Fprintf(out, "%s\t%s\t%.3g\t%.3g\n", l.name, measure.name,
				math.Sqrt(squares[1].Mean), math.Sqrt(squares[0].Mean))
		}
	}
	return out.Flush()
}

func unitCube(seed uint64) *surrogate.Space {
	space, _ := surrogate.NewSpace(slices.Repeat([]surrogate.Input{{Max: 1}}, 4), nil, nil, seed) // all have a range
	return space
}

// sweptError gives the mean squared error of a model that has the level as an input, as an app's surrogate does.
func sweptError(l levelled, truth, runs int, seed uint64) (float64, error) {
	data := models.Data{Inputs: make([]models.Input, 5), Outputs: make([]models.Output, 1)}
	space, counts := unitCube(seed), []int{0, runs}
	if truth > 0 {
		counts = []int{runs - runs/fineEvery, runs / fineEvery}
	}
	for level, count := range counts {
		for i := range count {
			x, _ := space.Point(i)
			data.X, data.Y = append(data.X, append(x, float64(level))), append(data.Y, []float64{l.simulate(x, level)})
		}
	}
	model, err := models.Fit(data, models.Options{Seed: seed, Effort: models.Quick})
	if err != nil {
		return 0, err
	}

	var squares stats.Moments
	for i := range 1000 {
		x, _ := space.Point(runs + i)
		squares.Add(math.Pow(model.Mean(append(x, 1))[0]-l.simulate(x, 1), 2))
	}
	return squares.Mean, nil
}

// quantileError gives the mean squared error of five quantiles.
func quantileError(l levelled, truth, runs int, seed uint64) (float64, error) {
	p := uncertainProblem(4, func(u float64) float64 { return u }, seed)
	p.Truth = truth
	for f := range p.Factors {
		p.Factors[f].Even = true
	}
	r, err := propagateWith(p, runs, func(x []float64, level int) float64 { return l.simulate(x, level+1-truth) })
	if err != nil {
		return 0, err
	}

	space, values := unitCube(0), make([]float64, 1<<17)
	for i := range values {
		x, _ := space.Point(i)
		values[i] = l.simulate(x, 1)
	}
	slices.Sort(values)
	var squares stats.Moments
	for _, share := range []float64{0.01, 0.05, 0.5, 0.95, 0.99} {
		squares.Add(math.Pow(r.Outputs[""].Quantiles[fmt.Sprint(share)]-stats.Quantile(values, share), 2))
	}
	return squares.Mean, nil
}
