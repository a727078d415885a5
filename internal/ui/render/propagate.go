package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/store/propagation"
)

// PrintPropagation prints the result without its histograms.
func PrintPropagation(c *cli.Context, r propagation.Result) (err error) {
	if c.Bool("json") {
		outputs := map[string]propagation.Output{}
		for name, o := range r.Outputs {
			o.Histogram = nil
			outputs[name] = o
		}
		r.Outputs = outputs
		err = JSON(c, r)
	} else {
		out := NewSheet(c.App.Writer)
		printDistributions(out, r)
		printEvents(out, r.Events)
		printIndices(out, r.Sensitivity)
		out.Row("cost", costOf(r))
		err = out.Flush()
	}

	for _, warning := range r.Warnings {
		Notice(c, "%s", warning)
	}
	return err
}

func printDistributions(out Sheet, r propagation.Result) {
	const listed = 24
	out.Row("output", "mean", "sd", "1%", "median", "99%")
	for _, name := range r.Names[:min(len(r.Names), listed)] {
		o := r.Outputs[name]
		cells := []string{name, withError(o.Mean, o.Intervals["mean"]), withError(o.SD, o.Intervals["sd"])}
		for _, p := range []string{"0.01", "0.5", "0.99"} {
			cells = append(cells, withError(o.Quantiles[p], o.Intervals[p]))
		}
		out.Row(cells...)
	}
	if len(r.Names) > listed {
		out.Row(fmt.Sprintf("and %d more, which --json gives", len(r.Names)-listed))
	}
	out.Row()
}

// withError writes a figure with the longer side of its interval, to as many digits as that supports.
func withError(x float64, i propagation.Interval) string {
	half := max(x-i.Lo, i.Hi-x)
	if half == 0 {
		return human.Number(x)
	}
	digits := 2 + math.Floor(math.Log10(math.Abs(x))) - math.Floor(math.Log10(half))
	return fmt.Sprintf("%s ± %.2g", strconv.FormatFloat(x, 'g', int(min(max(digits, 2), 15)), 64), half)
}

func printEvents(out Sheet, events []propagation.Event) {
	if len(events) == 0 {
		return
	}
	out.Row("event", "probability", "95% interval")
	for _, e := range events {
		out.Row(e.Event, fmt.Sprintf("%.3g", e.Probability), fmt.Sprintf("%.3g to %.3g", e.Lo, e.Hi))
	}
	out.Row()
}

func printIndices(out Sheet, indices []propagation.Index) {
	if len(indices) == 0 {
		return
	}
	out.Row("Sobol index", "alone", "in all")
	for _, i := range indices {
		out.Row(i.Output+" from "+i.Input, fmt.Sprintf("%.2f", i.First), fmt.Sprintf("%.2f", i.Total))
	}
	out.Row()
}

func costOf(r propagation.Result) string {
	var levels []string
	for _, f := range r.Fidelities {
		levels = append(levels, fmt.Sprintf("%d at %s", f.Runs, f.Value.Text))
	}
	return JoinParts("; ", fmt.Sprintf("%s, and %d reused", human.Count(r.Runs, "run"), r.Reused),
		strings.Join(levels, ", "))
}
