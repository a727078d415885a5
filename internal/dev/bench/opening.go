package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"text/tabwriter"

	"github.com/surtune/surtune/surrogate"
)

// openingCase is a simulator on the unit cube, and the size of its sweep.
type openingCase struct {
	name     string
	problem  surrogate.Problem
	runs     int
	simulate func(x []float64, rng *rand.Rand) []float64
}

func openingCases() []openingCase {
	var cases []openingCase
	for _, c := range []struct {
		inputs, runs int
		tolerance    float64
	}{{1, 30, 0.05}, {2, 35, 0.05}, {3, 40, 0.05}, {3, 40, 0.01}} {
		cases = append(cases, openingCase{
			fmt.Sprintf("smooth, %d in, ±%g", c.inputs, c.tolerance), oneOutput(unitInputs(c.inputs), c.tolerance), c.runs,
			func(x []float64, _ *rand.Rand) []float64 {
				y := 1.0
				for j, v := range x {
					y = y*math.Exp(-v/2) + math.Sin(3*v+float64(j))
				}
				return []float64{y}
			},
		})
	}
	for _, c := range []struct {
		tolerance float64
		runs      int
	}{{0.2, 60}, {0.15, 60}, {0.1, 60}, {0.1, 100}, {0.05, 100}} {
		cases = append(cases, openingCase{
			fmt.Sprintf("2-6%% noise, 4 in, ±%g%%", 100*c.tolerance), densitiesProblem(c.tolerance), c.runs, noisyDensities,
		})
	}
	return cases
}

// densitiesProblem asks for the outputs of noisyDensities within a share of their values.
func densitiesProblem(tolerance float64) surrogate.Problem {
	p := oneOutput(unitInputs(4), 1)
	p.Inputs[1].Min, p.Inputs[1].Max, p.Inputs[1].Integer = 1, 3, true
	p.Outputs = nil
	for _, name := range []string{"contact", "mid", "peak"} {
		p.Outputs = append(p.Outputs, surrogate.Output{Name: name, Tolerance: tolerance, Relative: true})
	}
	return p
}

// noisyDensities mimics the spans and the seed noise of ions between walls.
func noisyDensities(x []float64, rng *rand.Rand) []float64 {
	gap, valency, conc, diameter := 3+x[0], x[1], 0.3+0.6*x[2], 0.5+0.25*x[3]
	packing := conc * (1 + valency) * diameter * diameter * diameter
	contact := conc * math.Exp(1.2*packing-0.12*(valency-1)/diameter+0.3/gap)
	y := []float64{contact, conc * (1 + 0.6/gap - 0.1*packing), math.Hypot(contact, 0.8*conc)}
	noise := 0.02 + 0.02*(valency-1)*(1-0.7*x[2])
	for j := range y {
		y[j] *= 1 + noise*rng.NormFloat64()
	}
	return y
}

// benchOpening asks at random points straight after a short active sweep, with
// no audits and no further learning, to see what the sweep alone has earned.
func benchOpening(e env) error {
	const calls = 300
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "simulator\truns\tgate open\tanswered %\twrong %\tbounds hold %")
	for _, c := range openingCases() {
		var open, answered, wrong, held int
		for seed := range uint64(e.seeds) {
			rng := rand.New(rand.NewPCG(seed, 4))
			simulate := func(x []float64) []float64 { return c.simulate(x, rng) }
			sw, err := newSweeper(c.problem, seed, true)
			if err == nil {
				err = sw.extend(c.runs, simulate)
			}
			if err != nil {
				return err
			}
			if sw.s.Status(nil).Gate == surrogate.Vouched {
				open++
			}
			for range calls {
				x := randomPoint(c.problem.Inputs, rng)
				v := sw.s.Judge(x, surrogate.Since{}, math.Nextafter(1, 0))
				if v.Action() != surrogate.Answer {
					continue
				}
				answered++
				missed := false
				for o, y := range simulate(x) {
					out, miss := c.problem.Outputs[o], math.Abs(v.Mean[o]-y)
					if miss <= v.Bound[o] {
						held++
					}
					if out.Relative {
						miss /= math.Abs(y)
					}
					missed = missed || miss > out.Tolerance
				}
				if missed {
					wrong++
				}
			}
		}
		fmt.Fprintf(w, "%s\t%d\t%d of %d\t%.1f\t%s\t%s\n", c.name, c.runs, open, e.seeds,
			100*float64(answered)/float64(calls*e.seeds),
			percentOf(wrong, answered), percentOf(held, answered*len(c.problem.Outputs)))
	}
	return w.Flush()
}

func percentOf(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", 100*float64(part)/float64(whole))
}

func randomPoint(inputs []surrogate.Input, rng *rand.Rand) []float64 {
	x := make([]float64, len(inputs))
	for j, in := range inputs {
		x[j] = in.Min + rng.Float64()*(in.Max-in.Min)
		if in.Integer {
			x[j] = in.Min + float64(rng.IntN(int(in.Max-in.Min)+1))
		}
	}
	return x
}
