package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/flow"
	"github.com/surtune/surtune/internal/formula"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
)

// printFlow sums up each node, and gives the outputs.
func printFlow(c *cli.Context, f *flow.Flow, r flow.Result) error {
	out := newSheet(c.App.Writer)
	for tasks := r.Tasks; len(tasks) > 0; {
		n := 1
		for n < len(tasks) && tasks[n].Node == tasks[0].Node {
			n++
		}
		out.row(tasks[0].Node, nodeSummary(tasks[:n]))
		tasks = tasks[n:]
	}
	if len(r.Outputs) > 0 {
		out.row()
	}
	for _, name := range f.OutputNames() {
		if d, ok := r.Outputs[name]; ok && slices.Contains(r.Approximate, name) {
			out.row(name, showDatum(d)+"  (approximate: it rests on a surrogate's answer)")
		} else if ok {
			out.row(name, showDatum(d))
		}
	}
	return out.flush()
}

func nodeSummary(tasks []flow.TaskResult) string {
	counts := map[string]int{}
	rounds, approximate := 0, 0
	for _, t := range tasks {
		switch {
		case t.Status == flow.Pending:
			counts["not finished"]++
		case t.Status != flow.OK:
			counts[string(t.Status)]++
		case t.Reused:
			counts["reused"]++
		case t.Run.Source == record.FromSurrogate:
			counts["from the surrogate"]++
		default:
			counts["run"]++
		}
		if rounds += t.Rounds; t.Approximate && t.Status == flow.OK {
			approximate++
		}
	}
	var parts, notes []string
	for _, what := range []string{"run", "from the surrogate", "reused", "failed", "skipped", "not finished"} {
		if counts[what] > 0 {
			parts = append(parts, fmt.Sprint(counts[what], " ", what))
		}
	}
	if rounds > 0 {
		notes = append(notes, progress.Count(rounds, "round"))
	}
	if approximate > 0 {
		notes = append(notes, fmt.Sprint(approximate, " approximate"))
	}
	return joinParts("; ", strings.Join(parts, ", "), strings.Join(notes, "; "))
}

func showDatum(d formula.Datum) string {
	const shown = 12
	switch {
	case d.Value != nil && d.Value.Kind == record.KindNumber:
		return fmt.Sprintf("%.7g", d.Value.Number)
	case d.Value != nil:
		return d.Value.Text
	}
	var words []string
	for _, item := range d.Items[:min(shown, len(d.Items))] {
		words = append(words, showDatum(item))
	}
	if len(d.Items) > shown {
		words = append(words, fmt.Sprintf("and %d more", len(d.Items)-shown))
	}
	return "[" + strings.Join(words, ", ") + "]"
}
