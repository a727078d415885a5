package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/workflow"
)

// PrintFlow sums up each node, and gives the outputs.
func PrintFlow(c *cli.Context, f *workflow.Flow, r workflow.Result) error {
	out := NewSheet(c.App.Writer)
	for tasks := r.Tasks; len(tasks) > 0; {
		n := 1
		for n < len(tasks) && tasks[n].Node == tasks[0].Node {
			n++
		}
		out.Row(tasks[0].Node, nodeSummary(tasks[:n]))
		tasks = tasks[n:]
	}
	if len(r.Outputs) > 0 {
		out.Row()
	}
	for _, name := range f.OutputNames() {
		if d, ok := r.Outputs[name]; ok && slices.Contains(r.Approximate, name) {
			out.Row(name, showDatum(d)+showBound(r.Bounds[name])+"  (approximate: it rests on a surrogate's answer)")
		} else if ok {
			out.Row(name, showDatum(d))
		}
	}
	return out.Flush()
}

func nodeSummary(tasks []workflow.TaskResult) string {
	counts := map[string]int{}
	rounds, approximate := 0, 0
	for _, t := range tasks {
		switch {
		case t.Status == workflow.Pending:
			counts["not finished"]++
		case t.Status != workflow.OK:
			counts[string(t.Status)]++
		case t.Reused:
			counts["reused"]++
		case t.Run.Source == record.FromSurrogate:
			counts["from the surrogate"]++
		case t.Run.Source == record.FromCache:
			counts["from the cache"]++
		default:
			counts["run"]++
		}
		rounds += t.Rounds
		if t.Approximate && t.Status == workflow.OK {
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
		notes = append(notes, human.Count(rounds, "round"))
	}
	if approximate > 0 {
		notes = append(notes, fmt.Sprint(approximate, " approximate"))
	}
	return JoinParts("; ", strings.Join(parts, ", "), strings.Join(notes, "; "))
}

// showBound gives the bound of one number, if that is known.
func showBound(bound formula.Datum) string {
	if bound.Value == nil || bound.Value.Number == 0 {
		return ""
	}
	return fmt.Sprintf(" ± %.2g", bound.Value.Number)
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
