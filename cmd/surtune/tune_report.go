package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/pipeline"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/summary"
	"github.com/surtune/surtune/tuner"
)

// tuneReport prints the result of `tune`.
type tuneReport struct{ summary.Tuning }

func newTuneReport(app pipeline.App, pinned record.Values, report tuner.Report, trials []record.Run) *tuneReport {
	return &tuneReport{*summary.NewTuning(app, pinned, report, trials)}
}

// print prints the report, and fails if no setting was valid.
func (r *tuneReport) print(c *cli.Context) error {
	var err error
	if c.Bool("json") {
		err = printJSON(c, r)
	} else {
		out := newSheet(c.App.Writer)
		r.summary(out)
		r.details(out)
		err = out.flush()
	}
	if err == nil && r.Best == nil {
		return fmt.Errorf("no valid setting was found in %s%s", progress.Count(len(r.Trials), "trial"), commonestProblem(r.Trials))
	}
	return err
}

func (r *tuneReport) describe(s summary.Setting) string {
	var values []string
	for i, name := range r.Objectives {
		if i < len(s.Objectives) {
			values = append(values, name+" "+progress.Number(s.Objectives[i]))
		} else if i == 0 && s.Objective != nil && s.Status == "" {
			values = append(values, name+" "+progress.Number(*s.Objective))
		}
	}
	result := strings.Join(values, ", ")
	if s.Runs > 1 {
		result += " over " + progress.Count(s.Runs, "run")
	}
	if s.Status != "" {
		result = fmt.Sprintf("%s, %s", s.Status, s.Reason)
	}
	return joinParts("  ->  ", spec.Describe(r.Knobs, s.Knobs), result)
}

// summary gives the lines that `status` shows too.
func (r *tuneReport) summary(out sheet) {
	if r.Best != nil && len(r.Across) > 0 {
		out.row("most often", spec.Describe(r.Knobs, r.Best.Knobs)+"  (each call gets the knobs that suit its inputs)")
	} else if r.Best != nil {
		out.row("best", r.describe(*r.Best))
	}
	if r.Baseline != nil {
		out.row("default", r.describe(*r.Baseline))
	}
	if verdict := r.Conclusion(); verdict != "" {
		out.row("verdict", verdict)
	}
}

func (r *tuneReport) details(out sheet) {
	if r.Best != nil && r.Source.Margin > 0 && r.Source.Margin < 0.95 {
		out.rowf("margin", "the best lies near a limit, and may break it in %.0f%% of runs", 100*(1-r.Source.Margin))
	}
	cost := progress.Count(len(r.Trials), "trial")
	if r.Source.Seconds > 0 {
		cost += " in " + progress.Duration(r.Source.Seconds)
	}
	if r.Payback > 0 {
		cost += ", repaid after " + progress.Count(r.Payback, "call")
	}
	out.row("cost", joinParts("; ", cost, r.Ending))
	if len(r.Knobs) > 1 && r.Importance != nil {
		names := spec.Names(r.Knobs)
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(r.Importance[b], r.Importance[a]) })
		for i, name := range names {
			names[i] = fmt.Sprintf("%s %.0f%%", name, 100*r.Importance[name])
		}
		out.row("importance", strings.Join(names, ", "))
	}
	for _, s := range r.Front {
		out.row("front", r.describe(s))
	}
	for _, s := range r.Across {
		s.Runs = 0
		out.row("at "+spec.Describe(r.Variables, s.Inputs), r.describe(s)+" (predicted)")
	}
}

// commonestProblem words the most frequent reason among bad runs, ready to append.
func commonestProblem(runs []record.Run) string {
	counts, commonest := map[string]int{}, ""
	for _, run := range runs {
		if run.Status != record.OK {
			if counts[run.Reason]++; counts[run.Reason] > counts[commonest] {
				commonest = run.Reason
			}
		}
	}
	if commonest == "" {
		return ""
	}
	if len(counts) == 1 {
		return ": " + commonest
	}
	return "; for example: " + commonest
}
