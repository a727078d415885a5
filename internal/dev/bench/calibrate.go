package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/study/bayes"
	"github.com/surtune/surtune/surrogate"
)

// experiment is a textbook model of one output. Its unknowns and its one
// condition, such as a time, are all scaled to [0, 1].
type experiment struct {
	name     string
	unknowns int
	sd       float64 // of a measurement
	scatter  float64 // of a run
	model    func(u []float64, t float64) float64
}

func decay(u []float64, t float64) float64 { return (0.5 + u[0]) * math.Exp(-math.Pow(10, u[1])*t) }

func saturation(u []float64, t float64) float64 {
	return (0.5 + u[0]) * t / (t + 0.02*math.Pow(25, u[1]))
}

func ringing(u []float64, t float64) float64 {
	return (0.5 + u[0]) * math.Exp(-(0.3+2*u[1])*t) * math.Cos((3+4*u[2])*t)
}

func threshold(u []float64, t float64) float64 {
	return 1 / (1 + math.Exp(-(8+16*u[1])*(t-0.2-0.6*u[0])))
}

func (x experiment) problem(seed uint64) *bayes.Problem {
	p := &bayes.Problem{Inputs: slices.Repeat([]surrogate.Input{{Max: 1}}, x.unknowns+1), Outputs: 1, Seed: seed}
	for k := range x.unknowns {
		p.Unknown = append(p.Unknown, k)
	}
	return p
}

func (x experiment) addCondition(p *bayes.Problem, t float64) int {
	p.Conditions = append(p.Conditions, append(make([]float64, x.unknowns), t))
	return len(p.Conditions) - 1
}

func (x experiment) measure(p *bayes.Problem, truth []float64, condition int, r *rand.Rand) {
	y := x.model(truth, p.Conditions[condition][x.unknowns]) + x.sd*r.NormFloat64()
	p.Measurements = append(p.Measurements, bayes.Measurement{Condition: condition, Value: y, SD: x.sd})
}

func (x experiment) drawTruth(r *rand.Rand) (truth []float64) {
	for range x.unknowns {
		truth = append(truth, r.Float64())
	}
	return truth
}

func (x experiment) study(
	p *bayes.Problem, others []bayes.Run, r *rand.Rand,
) (*bayes.Conclusion, bayes.History, error) {
	ctx, h := context.Background(), bayes.History{Others: others}
	for {
		requests, err := p.Next(ctx, h, p.Trials(), 1)
		if err != nil {
			return nil, h, err
		}
		if len(requests) == 0 {
			c, err := p.Conclude(ctx, h)
			return c, h, err
		}

		for _, request := range requests {
			point := p.Point(request.Values, request.Condition)
			y := x.model(point, point[x.unknowns]) + x.scatter*r.NormFloat64()
			h.Own = append(h.Own, bayes.Run{Point: point, Outputs: []float64{y}, Check: request.Role == bayes.Check})
		}
	}
}

// exact samples the posterior on the model itself. It gives each unknown's 90%
// interval, and the calls that took.
func (x experiment) exact(p *bayes.Problem) (intervals []bayes.Interval, calls int, err error) {
	draws, err := bayes.Sample(context.Background(), func(u []float64) (sum float64) {
		for _, m := range p.Measurements {
			z := (m.Value - x.model(u, p.Conditions[m.Condition][x.unknowns])) / m.SD
			sum, calls = sum-z*z/2, calls+1
		}
		return sum
	}, x.unknowns, p.Seed)
	for k := 0; k < x.unknowns && err == nil; k++ {
		slices.SortFunc(draws, func(a, b []float64) int { return cmp.Compare(a[k], b[k]) })
		intervals = append(intervals, bayes.Interval{Lo: draws[len(draws)/20][k], Hi: draws[len(draws)*19/20][k]})
	}
	return intervals, calls, err
}

// benchCalibrate draws the truth from the prior, so that exact 90% intervals
// hold it 90% of the time.
func benchCalibrate(e env) error {
	const repeats = 100
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "model\tintervals hold the truth\texact ones\twidth / exact\truns\tdirect "+
		"sampling\tshare\tfalse alarms")
	for _, x := range []experiment{
		{"decay", 2, 0.02, 0, decay}, {"decay, noisy runs", 2, 0.02, 0.02, decay}, {"ringing", 3, 0.02, 0, ringing},
	} {
		var held, heldExactly, alarms float64
		var runs, direct int
		var widths []float64
		for seed := range uint64(repeats) {
			r := rand.New(rand.NewPCG(seed, 1))
			p, truth := x.problem(seed), x.drawTruth(r)
			for _, t := range []float64{0.05, 0.15, 0.3, 0.6, 1} {
				x.measure(p, truth, x.addCondition(p, t), r)
			}
			c, h, err := x.study(p, nil, r)
			if err != nil {
				return err
			}
			exact, calls, err := x.exact(p)
			if err != nil {
				return err
			}
			for k, m := range c.Marginals {
				held, heldExactly = held+oneIf(m.Lo <= truth[k] && truth[k] <= m.Hi), heldExactly+
					oneIf(exact[k].Lo <= truth[k] && truth[k] <= exact[k].Hi)
				widths = append(widths, (m.Hi-m.Lo)/(exact[k].Hi-exact[k].Lo))
			}
			runs, direct = runs+len(h.Own), direct+calls
			alarms += oneIf(c.Chance < 0.001 || slices.ContainsFunc(c.Checks, bayes.Checked.Refutes))
		}
		percent := 100 / float64(repeats*x.unknowns)
		fmt.Fprintf(w, "%s\t%.1f%%\t%.1f%%\t%.2f\t%d\t%d\t%.2f%%\t%.0f\n", x.name, held*percent, heldExactly*percent,
			stats.Median(widths), runs/repeats, direct/repeats, 100*float64(runs)/float64(direct), alarms)
	}
	return w.Flush()
}
