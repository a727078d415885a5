package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/models/train"
)

// peerBest is the lowest test error that another regressor reached on an output.
type peerBest struct {
	table, output, peer string
	rmse                float64
}

// wholeField is the name under which the peers' results list a table's outputs as one field.
const wholeField = "field"

func readPeerBests(e env) ([]peerBest, error) {
	path, err := e.dataFile("simulations/peer-results.csv")
	if err != nil {
		return nil, err
	}
	t, err := table.Read(path)
	if err != nil {
		return nil, err
	}
	var columns [4]int
	for i, name := range []string{"dataset", "output", "peer", "rmse"} {
		columns[i], err = t.Column(name)
		if err != nil {
			return nil, err
		}
	}
	var bests []peerBest
	for row := range t.Rows {
		b := peerBest{table: t.Text(row, columns[0]), output: t.Text(row, columns[1]), peer: t.Text(row, columns[2])}
		b.rmse, err = t.Number(row, columns[3])
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(bests, func(o peerBest) bool { return o.table == b.table && o.output == b.output }); i < 0 {
			bests = append(bests, b)
		} else if b.rmse < bests[i].rmse {
			bests[i] = b
		}
	}
	// A yes-or-no label is no regression.
	return slices.DeleteFunc(bests, func(b peerBest) bool { return b.output == "y_good" }), nil
}

// readFixedSplit reads a simulation's table as the peers did: every fifth row is a test row.
func readFixedSplit(e env, name string) (training, test models.Data, err error) {
	path, err := e.dataFile("simulations/" + name + ".csv")
	if errors.Is(err, os.ErrNotExist) {
		path, err = e.dataFile("simulations/" + name + ".csv.gz")
	}
	if err != nil {
		return training, test, err
	}
	t, err := table.Read(path)
	if err != nil {
		return training, test, err
	}
	for row := range t.Rows {
		var x, y []float64
		for col, column := range t.Columns {
			v, err := t.Number(row, col)
			if err != nil {
				return training, test, err
			}
			if strings.HasPrefix(column, "x_") {
				x = append(x, v)
				if row == 0 {
					training.Inputs = append(training.Inputs, models.Input{Name: column})
				}
			} else if strings.HasPrefix(column, "y_") {
				y = append(y, v)
				if row == 0 {
					training.Outputs = append(training.Outputs, models.Output{Name: column})
				}
			}
		}
		part := &training
		if row%5 == 4 {
			part = &test
		}
		part.X, part.Y = append(part.X, x), append(part.Y, y)
	}
	return training, test, nil
}

// coverageCount counts values inside their intervals.
type coverageCount struct{ inside, all int }

func (c coverageCount) percent() float64 { return 100 * float64(c.inside) / float64(c.all) }

// testError scores the output values from first to last-1.
func testError(m *models.Model, test models.Data, first, last int) (rmse float64, c coverageCount) {
	for i, x := range test.X {
		p := m.Predict(x)
		for j := first; j < last; j++ {
			y := test.Y[i][j]
			rmse += (y - p.Mean[j]) * (y - p.Mean[j])
			c.all++
			if p.Lo[j] <= y && y <= p.Hi[j] {
				c.inside++
			}
		}
	}
	return math.Sqrt(rmse / float64(c.all)), c
}

// benchRegression fits each table once, all outputs together, and compares each
// output with the peer that did best on it.
func benchRegression(e env) error {
	bests, err := readPeerBests(e)
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "table\toutput\tRMSE\tbest peer\tratio\t90% covers\twhole fit\tfile")
	var (
		m                      *models.Model
		training, test         models.Data
		pooled, numbers        coverageCount
		logSum, worst, slowest float64
	)
	leastCovered := 100.0
	for i, b := range bests {
		cost := "\t"
		if i == 0 || b.table != bests[i-1].table {
			training, test, err = readFixedSplit(e, b.table)
			if err != nil {
				return err
			}
			if b.output == wholeField {
				training.Outputs = []models.Output{{Name: wholeField, Width: len(training.Outputs)}}
			}
			seconds := cpuTime(func() { m, err = models.Fit(training, models.Options{Network: train.Trainer{}}) }).Seconds()
			if err != nil {
				return fmt.Errorf("%s: %w", b.table, err)
			}
			file, err := m.MarshalBinary()
			if err != nil {
				return fmt.Errorf("%s: %w", b.table, err)
			}
			cost, slowest = fmt.Sprintf("%.1f CPU s\t%d kB", seconds, len(file)/1000), max(slowest, seconds)
		}
		j := slices.IndexFunc(training.Outputs, func(o models.Output) bool { return o.Name == b.output })
		if j < 0 {
			return fmt.Errorf("%s has no column %s", b.table, b.output)
		}
		rmse, covered := testError(m, test, j, j+max(training.Outputs[j].Width, 1))
		ratio := rmse / b.rmse
		fmt.Fprintf(w, "%s\t%s\t%.4g\t%.4g %s\t%.3f\t%.0f%%\t%s\n", b.table, b.output, rmse, b.rmse, b.peer, ratio,
			covered.percent(), cost)
		logSum, worst, leastCovered = logSum+math.Log(ratio), max(worst, ratio), min(leastCovered, covered.percent())
		pooled = coverageCount{pooled.inside + covered.inside, pooled.all + covered.all}
		if b.output != wholeField {
			numbers = coverageCount{numbers.inside + covered.inside, numbers.all + covered.all}
		}
	}
	fmt.Fprintln(w)
	fmt.Fprintf(w, "geometric mean of the ratios\t%.3f\n", math.Exp(logSum/float64(len(bests))))
	fmt.Fprintf(w, "worst ratio\t%.3f\n", worst)
	fmt.Fprintf(w, "coverage, pooled\t%.1f%%\n", pooled.percent())
	fmt.Fprintf(w, "coverage, pooled without the field\t%.1f%%\n", numbers.percent())
	fmt.Fprintf(w, "coverage, worst output\t%.1f%%\n", leastCovered)
	fmt.Fprintf(w, "slowest fit\t%.1f CPU s\n", slowest)
	return w.Flush()
}
