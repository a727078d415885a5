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
	"github.com/surtune/surtune/tuner"
)

// tuneReport is the result of `tune`, as --json prints it.
type tuneReport struct {
	Verdict  string        `json:"verdict"`
	Inputs   record.Values `json:"inputs,omitempty"` // those held still
	Best     *setting      `json:"best,omitempty"`
	Baseline *setting      `json:"baseline,omitempty"`
	Speedup  *float64      `json:"speedup,omitempty"`
	Interval []float64     `json:"speedup_interval,omitempty"` // 95%
	Payback  int           `json:"payback_calls,omitempty"`
	Short    bool          `json:"short,omitempty"` // measured with trial values
	// Importance gives each knob's share of the objective's variation.
	Importance map[string]float64 `json:"importance,omitempty"`
	Front      []setting          `json:"front,omitempty"`
	Across     []setting          `json:"across,omitempty"`
	Ending     string             `json:"ending,omitempty"`
	Trials     []record.Run       `json:"trials,omitzero"`

	source        tuner.Report
	inputs, knobs []spec.Variable
	objectives    []string
	untimed       bool // the objective is not a time
}

// setting sums up the runs of one setting of the knobs.
type setting struct {
	Inputs     record.Values `json:"inputs,omitempty"`
	Knobs      record.Values `json:"knobs"`
	Objective  *float64      `json:"objective,omitempty"`
	Objectives []float64     `json:"objectives,omitempty"`
	Runs       int           `json:"runs,omitempty"`
	Status     record.Status `json:"status,omitempty"` // only if it is not ok
	Reason     string        `json:"reason,omitempty"`
}

func newTuneReport(app pipeline.App, pinned record.Values, report tuner.Report, trials []record.Run) *tuneReport {
	s, t := app.Spec, app.Tuner()
	r := &tuneReport{Inputs: pinned, Short: s.HasTrialValues(), inputs: s.Inputs, knobs: s.Knobs}
	for _, o := range s.Objectives {
		r.objectives = append(r.objectives, o.String())
	}
	r.fill(report, trials, func(result tuner.Result) (inputs, knobs record.Values) {
		inputs = pinned
		if len(result.Inputs) > 0 {
			inputs = t.Inputs(result.Inputs, pinned)
		}
		return inputs, t.ActiveKnobs(inputs, result.Knobs)
	})
	// Wall time saved by chance repays nothing.
	if r.untimed = !s.Timed(); r.untimed && r.Best != nil && report.Baseline != nil && report.Best.Seconds > 0.8*report.Baseline.Seconds {
		r.Payback = 0
	}
	if r.Baseline == nil {
		// A default that went wrong is still worth showing, with its reason.
		for _, run := range trials {
			if run.Purpose == record.Baseline && run.Status != record.OK {
				r.Baseline = &setting{Knobs: run.Knobs, Objective: run.Objective, Status: run.Status, Reason: run.Reason}
			}
		}
	}
	return r
}

// fill takes over the tuner's report, with name to turn its numbers into values.
func (r *tuneReport) fill(report tuner.Report, trials []record.Run, name func(tuner.Result) (inputs, knobs record.Values)) {
	r.source, r.Verdict, r.Payback, r.Trials = report, report.Verdict.String(), report.Payback, append([]record.Run{}, trials...)
	convert := func(result tuner.Result, withInputs bool) setting {
		var run record.Run
		run.SetObjectives(result.Objectives)
		s := setting{Objective: run.Objective, Objectives: run.Objectives, Runs: result.Runs}
		if s.Inputs, s.Knobs = name(result); !withInputs {
			s.Inputs = nil
		}
		return s
	}
	if report.Best != nil {
		r.Best = new(convert(*report.Best, false))
		if gain := report.Best.Speedup; gain != nil {
			r.Speedup = &gain.Value
			if gain.Low > 0 && gain.High < 1e300 {
				r.Interval = []float64{gain.Low, gain.High}
			}
		}
	}
	if report.Baseline != nil {
		r.Baseline = new(convert(*report.Baseline, false))
	}
	for _, result := range report.Front {
		r.Front = append(r.Front, convert(result, false))
	}
	for _, result := range report.Across {
		r.Across = append(r.Across, convert(result, true))
	}
	if report.Importance != nil {
		r.Importance = map[string]float64{}
		for i, k := range r.knobs {
			r.Importance[k.Name] = report.Importance[i]
		}
	}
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

func (r *tuneReport) describe(s setting) string {
	var values []string
	for i, name := range r.objectives {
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
	return joinParts("  ->  ", spec.Describe(r.knobs, s.Knobs), result)
}

// summary gives the lines that `status` shows too.
func (r *tuneReport) summary(out sheet) {
	if r.Best != nil && len(r.Across) > 0 {
		out.row("most often", spec.Describe(r.knobs, r.Best.Knobs)+"  (each call gets the knobs that suit its inputs)")
	} else if r.Best != nil {
		out.row("best", r.describe(*r.Best))
	}
	if r.Baseline != nil {
		out.row("default", r.describe(*r.Baseline))
	}
	if verdict := r.verdict(); verdict != "" {
		out.row("verdict", verdict)
	}
}

func (r *tuneReport) verdict() string {
	gain := ""
	if r.Speedup != nil {
		if gain = fmt.Sprintf("%.3gx speed-up", *r.Speedup); r.untimed {
			gain = fmt.Sprintf("%.3gx better in %s", *r.Speedup, r.objectives[0])
		}
		if r.Interval != nil {
			gain += fmt.Sprintf(" (95%% interval %.3g to %.3g)", r.Interval[0], r.Interval[1])
		}
	}
	switch r.source.Verdict {
	case tuner.Gain:
		gain = cmp.Or(gain, "better than the default")
	case tuner.NoGain:
		return "no gain: nothing was shown to beat the default, so it stays"
	case tuner.DefaultInvalid:
		gain = "the default is invalid"
		if r.Best != nil && !r.source.Trusted {
			gain += ", and the best is not yet confirmed; raise --trials"
		}
	case tuner.Unconfirmed:
		gain = joinParts(", ", gain, "not confirmed on fresh runs; raise --trials")
		if !r.source.Trusted {
			gain += " (until then calls do not use it)"
		}
	case tuner.NoBaseline:
		return ""
	default:
		return r.Verdict
	}
	if r.Short {
		gain += "; measured on short runs, with the inputs' trial values"
	}
	return gain
}

func (r *tuneReport) details(out sheet) {
	if r.Best != nil && r.source.Margin > 0 && r.source.Margin < 0.95 {
		out.rowf("margin", "the best lies near a limit, and may break it in %.0f%% of runs", 100*(1-r.source.Margin))
	}
	cost := progress.Count(len(r.Trials), "trial")
	if r.source.Seconds > 0 {
		cost += " in " + progress.Duration(r.source.Seconds)
	}
	if r.Payback > 0 {
		cost += ", repaid after " + progress.Count(r.Payback, "call")
	}
	out.row("cost", joinParts("; ", cost, r.Ending))
	if len(r.knobs) > 1 && r.Importance != nil {
		names := spec.Names(r.knobs)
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
		out.row("at "+spec.Describe(r.inputs, s.Inputs), r.describe(s)+" (predicted)")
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
