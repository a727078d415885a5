package main

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/gp"
)

//go:embed gpspeed.py
var sklearnScript string

// processTask is one output of a table, with inputs scaled to [0, 1].
type processTask struct {
	X     [][]float64 `json:"x"`
	Y     []float64   `json:"y"`
	Test  [][]float64 `json:"test"`
	truth []float64
}

func (t processTask) rmse(mean []float64) float64 {
	return floats.Distance(mean, t.truth, 2) / math.Sqrt(float64(len(mean)))
}

type sklearnFit struct {
	Version string    `json:"version"`
	Seconds float64   `json:"seconds"`
	Mean    []float64 `json:"mean"`
}

// benchGPSpeed fits the same kind of process to the same rows here and in
// scikit-learn. The test errors show whether speed was bought with a worse fit.
func benchGPSpeed(e env) error {
	python, err := findSklearn()
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "first output of\trows\tinputs\tours, "+
		"CPU s\tscikit-learn\ttime ratio\ttest RMSE\tscikit-learn")
	var peer sklearnFit
	for _, name := range []string{
		"nanoconfinement", "turbofan-engine", "cantilever-truss", "heart-atrial-cell", "climate-genie",
	} {
		task, err := readProcessTask(e, name)
		if err != nil {
			return err
		}
		var p *gp.Regressor
		seconds := cpuTime(func() { p, err = gp.FitRegressor(task.X, task.Y, gp.Options{}) }).Seconds()
		if err != nil {
			return err
		}
		mean := make([]float64, len(task.Test))
		p.PredictAll(task.Test, mean, make([]float64, len(mean)))
		if err := python.run(sklearnScript, task, &peer); err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\t%d\t%d\t%.3f\t%.2f\t%.3f\t%.4g\t%.4g\n", name, len(task.X), len(task.X[0]), seconds, peer.Seconds,
			seconds/peer.Seconds, task.rmse(mean), task.rmse(peer.Mean))
	}
	fmt.Fprintf(w, "scikit-learn %s, one thread\n", peer.Version)
	return w.Flush()
}

func readProcessTask(e env, name string) (processTask, error) {
	training, test, err := readFixedSplit(e, name)
	if err != nil {
		return processTask{}, err
	}
	task := processTask{X: training.X, Test: test.X}
	for j := range training.Inputs {
		lo, hi := task.X[0][j], task.X[0][j]
		for _, x := range task.X {
			lo, hi = min(lo, x[j]), max(hi, x[j])
		}
		for _, x := range slices.Concat(task.X, task.Test) {
			x[j] -= lo
			if hi > lo {
				x[j] /= hi - lo
			}
		}
	}
	for _, y := range training.Y {
		task.Y = append(task.Y, y[0])
	}
	for _, y := range test.Y {
		task.truth = append(task.truth, y[0])
	}
	return task, nil
}
