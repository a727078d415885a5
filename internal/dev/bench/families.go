package main

import (
	_ "embed"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/models/train"
)

//go:embed families.py
var peersScript string

// drawnProblem is one simulator of a family, with runs at random inputs.
type drawnProblem struct {
	X     [][]float64 `json:"x"`
	Y     [][]float64 `json:"y"`
	Test  [][]float64 `json:"test"`
	Truth [][]float64 `json:"truth"`
}

func (f problemFamily) problem(r *rand.Rand) drawnProblem {
	const testRuns = 400
	inputs, runs := f.fewestInputs+r.IntN(f.mostInputs-f.fewestInputs+1), f.fewestRuns+r.IntN(f.mostRuns-f.fewestRuns+1)
	simulate := f.draw(inputs, r)

	var x, y [][]float64
	for i := range runs + testRuns {
		x = append(x, uniformPoint(inputs, r))
		y = append(y, simulate(x[i]))
	}
	return drawnProblem{x[:runs], y[:runs], x[runs:], y[runs:]}
}

// familyScores holds a figure for each problem.
type familyScores struct{ ratios, coverages, seconds []float64 }

func (s *familyScores) add(ratio, coverage, seconds float64) {
	s.ratios, s.coverages, s.seconds = append(s.ratios, ratio), append(s.coverages, coverage), append(s.seconds, seconds)
}

func (s *familyScores) String() string {
	return fmt.Sprintf("%.2f\t%.2f\t%.1f\t%.0f\t%.2f", stat.GeometricMean(s.ratios, nil), slices.Max(s.ratios),
		stat.Mean(s.coverages, nil), slices.Min(s.coverages), stat.Mean(s.seconds, nil))
}

// benchFamilies draws a problem of each family for each seed, and compares our
// test error with that of the peer which did best on that very problem.
func benchFamilies(e env) error {
	python, err := findSklearn()
	if err != nil {
		return err
	}

	var all familyScores
	byFamily := make([]familyScores, len(problemFamilies))
	for seed := range e.seeds {
		var problems []drawnProblem
		for i, f := range problemFamilies {
			problems = append(problems, f.problem(rand.New(rand.NewPCG(uint64(seed), uint64(i)))))
		}
		var peers []map[string]float64
		if err := python.run(peersScript, problems, &peers); err != nil {
			return err
		}

		for i, p := range problems {
			rmse, coverage, seconds, err := p.score()
			if err != nil {
				return fmt.Errorf("%s: %w", problemFamilies[i].name, err)
			}
			ratio := rmse / slices.Min(slices.Collect(maps.Values(peers[i])))
			byFamily[i].add(ratio, coverage, seconds)
			all.add(ratio, coverage, seconds)
		}
	}

	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "family\tRMSE over the best peer's\tat worst\t90% interval covers, %\tat worst\tfit, CPU s")
	for i, f := range problemFamilies {
		fmt.Fprintf(w, "%s\t%s\n", f.name, &byFamily[i])
	}
	fmt.Fprintf(w, "all\t%s\n", &all)
	return w.Flush()
}

// score fits the problem as `surtune fit` would.
func (p drawnProblem) score() (rmse, coverage, seconds float64, err error) {
	width := len(p.Y[0])
	d := models.Data{Inputs: make([]models.Input, len(p.X[0])), Outputs: []models.Output{{Width: width}}, X: p.X, Y: p.Y}

	var m *models.Model
	seconds = cpuTime(func() { m, err = models.Fit(d, models.Options{Network: train.Trainer{}}) }).Seconds()
	if err != nil {
		return math.NaN(), 0, 0, err
	}
	rmse, covered := testError(m, models.Data{X: p.Test, Y: p.Truth}, 0, width)
	return rmse, covered.percent(), seconds, nil
}
