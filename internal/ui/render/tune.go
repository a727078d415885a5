package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/tuner"
)

// Tuning prints the result of `tune`.
type Tuning struct{ summary.Tuning }

// NewTuning sums up a campaign whose inputs were held at pinned.
func NewTuning(app engine.App, pinned record.Values, report tuner.Report, trials []record.Run) *Tuning {
	return &Tuning{*summary.NewTuning(app, pinned, report, trials)}
}

// Print prints the report, and fails if no setting was valid.
func (r *Tuning) Print(c *cli.Context) error {
	var err error
	if c.Bool("json") {
		err = JSON(c, r)
	} else {
		out := NewSheet(c.App.Writer)
		r.Summary(out)
		r.details(out)
		err = out.Flush()
	}
	if err == nil && r.Best == nil {
		return fmt.Errorf("no valid setting was found in %s%s", human.Count(len(r.Trials), "trial"),
			CommonestProblem(r.Trials))
	}
	return err
}

func (r *Tuning) describe(s summary.Setting) string {
	var values []string
	for i, name := range r.Objectives {
		if i < len(s.Objectives) {
			values = append(values, name+" "+human.Number(s.Objectives[i]))
		} else if i == 0 && s.Objective != nil && s.Status == "" {
			values = append(values, name+" "+human.Number(*s.Objective))
		}
	}
	result := strings.Join(values, ", ")
	if s.Runs > 1 {
		result += " over " + human.Count(s.Runs, "run")
	}
	if s.Status != "" {
		result = fmt.Sprintf("%s, %s", s.Status, s.Reason)
	}
	return JoinParts("  ->  ", r.knobs(s), result)
}

// knobs words a setting. Of many knobs it names only those that differ from the default.
func (r *Tuning) knobs(s summary.Setting) string {
	const many = 8
	all, changes := spec.Describe(r.Knobs, s.Knobs), spec.DescribeChanges(r.Knobs, s.Knobs)
	switch {
	case len(s.Knobs) <= many || changes == all:
		return all
	case changes == "":
		return "every knob at its default"
	}
	return changes + ", the rest at their defaults"
}

// Summary gives the lines that `status` shows too.
func (r *Tuning) Summary(out Sheet) {
	if r.Best != nil && len(r.Across) > 0 {
		out.Row("most often", r.knobs(*r.Best)+"  (each call gets the knobs that suit its inputs)")
	} else if r.Best != nil {
		out.Row("best", r.describe(*r.Best))
	}
	if r.Baseline != nil {
		out.Row("default", r.describe(*r.Baseline))
	}
	if verdict := r.Conclusion(); verdict != "" {
		out.Row("verdict", verdict)
	}
	if gains := r.DescribeGains(); gains != "" {
		out.Row("gains", gains)
	}
}

func (r *Tuning) details(out Sheet) {
	if r.Best != nil && r.Source.Margin > 0 && r.Source.Margin < 0.95 {
		out.Rowf("margin", "the best lies near a limit, and may break it in %.0f%% of runs", 100*(1-r.Source.Margin))
	}
	cost := human.Count(len(r.Trials), "trial")
	if n := r.References.Runs; n > 0 {
		cost += " and " + human.Count(n, "reference run")
	}
	if r.Source.Seconds > 0 {
		cost += " in " + human.Duration(r.Source.Seconds)
	}
	if r.SetupSeconds > 0 {
		cost += " (" + human.Duration(r.SetupSeconds) + " of it set-up)"
	}
	if r.Payback > 0 {
		cost += ", repaid after " + human.Count(r.Payback, "call")
	}
	out.Row("cost", JoinParts("; ", cost, r.Ending))
	if len(r.Knobs) > 1 && r.Importance != nil && r.Gains == nil {
		out.Row("importance", r.importance())
	}
	for _, s := range r.Front {
		out.Row("front", r.describe(s))
	}
	for _, s := range r.Across {
		s.Runs = 0
		out.Row("at "+spec.Describe(r.Variables, s.Inputs), r.describe(s)+" (predicted)")
	}
}

// importance words a model's view of the knobs, for a campaign that has measured no gains.
func (r *Tuning) importance() string {
	names := spec.Names(r.Knobs)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(r.Importance[b], r.Importance[a]) })
	for i, name := range names {
		interval := r.ImportanceIntervals[name]
		names[i] = fmt.Sprintf("%s %.0f%% (%.0f to %.0f)", name, 100*r.Importance[name], 100*interval[0], 100*interval[1])
	}
	return strings.Join(names, ", ") + "; by a model, with 95% intervals"
}

// CommonestProblem words the most frequent reason among bad runs, ready to append.
func CommonestProblem(runs []record.Run) string {
	counts, commonest := map[string]int{}, ""
	for _, run := range runs {
		if run.Status != record.OK {
			counts[run.Reason]++
			if counts[run.Reason] > counts[commonest] {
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
