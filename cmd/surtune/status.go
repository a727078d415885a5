package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/catalog"
	"github.com/surtune/surtune/internal/index"
	"github.com/surtune/surtune/internal/learner"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/state"
	"github.com/surtune/surtune/internal/summary"
	"github.com/surtune/surtune/surrogate"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "say what was learned about an app, and what it has saved", ArgsUsage: "[SPEC]",
		Description: "Example:\n  surtune status ions.yaml\n\nWith no SPEC it lists the apps in this folder's state.",
		Flags:       []cli.Flag{jsonFlag()},
		Action:      status,
	}
}

func countStatuses(runs []record.Run) summary.Counts { return summary.Count(runs) }

// statusReport prints the result of `status`.
type statusReport struct{ summary.App }

func status(c *cli.Context) error {
	t, err := openTarget(c)
	if err != nil {
		if apps, _ := specless(c); apps != nil {
			return listApps(c, apps)
		}
		return err
	}
	if err := t.takesNoValues(c); err != nil {
		return err
	}
	if err := t.identify(); err != nil {
		return err
	}
	l := t.learner(c)
	runs, err := l.Runs(index.Query{})
	if err != nil {
		return err
	}
	snap, gate, err := t.learned(l)
	if err != nil {
		return err
	}
	r := statusReport{summary.Of(t.App, runs, snap, gate)}
	if !c.Bool("json") {
		return r.print(newSheet(c.App.Writer), t.Spec)
	}
	for _, tuning := range slices.Concat(r.Tuning, r.Elsewhere) {
		tuning.Trials = nil
	}
	return printJSON(c, r)
}

// learned gives the surrogate's snapshot and gate, and learns first if they are
// behind. The snapshot is nil for an app with no tolerance.
func (t *target) learned(l *learner.Learner) (*snapshot.Snapshot, surrogate.Status, error) {
	if len(t.Spec.Tolerated()) == 0 {
		return nil, surrogate.Status{}, nil
	}
	return l.Standing()
}

func (r statusReport) print(out sheet, s *spec.Spec) error {
	out.row("app", r.Name)
	out.row("real runs", r.Statuses.String())
	if r.Outdated > 0 {
		out.rowf("outdated", "%s of another program, deck or command; they guide tuning but never answer", progress.Count(r.Outdated, "run"))
	}
	if r.Joules > 0 {
		out.rowf("energy", "%s in the runs that have a measure of it", progress.Energy(r.Joules))
	}
	if len(r.Workers) > 0 {
		out.row("workers", showWorkers(r.Workers))
	}
	for _, tuning := range r.Tuning {
		out.row("tuned", joinParts(" ", tuning.Where(), "on this machine"))
		(&tuneReport{*tuning}).summary(out)
	}
	if len(s.Knobs) > 0 && len(r.Tuning)+len(r.Elsewhere) == 0 {
		advice := "try `surtune tune`"
		if s.Runnable() != nil {
			advice = "its trials come from its own program, or from `surtune ask` and `tell`"
		}
		out.row("tuned", "not yet for this program and machine; "+advice)
	}
	for _, tuning := range r.Elsewhere {
		out.row("tuned", joinParts(" ", tuning.Where(), "on", summary.Machine(tuning.Machine)))
		(&tuneReport{*tuning}).summary(out)
	}
	if report := (*surrogateReport)(r.Surrogate); report == nil {
		out.row("surrogate", "none, since no output has a tolerance")
	} else {
		report.summary(out)
		report.details(out)
	}
	printSavings(out, r.Savings)
	for _, alert := range r.Alerts {
		out.rowf("alert", "%s: %s", alert.Kind, alert.Detail)
	}
	return out.flush()
}

func showWorkers(workers []summary.Worker) string {
	const shown = 4
	var parts []string
	for _, w := range workers[:min(len(workers), shown)] {
		parts = append(parts, fmt.Sprintf("%s (%s)", w.Name, progress.Count(w.Runs, "run")))
	}
	if len(workers) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(workers)-shown))
	}
	return strings.Join(parts, ", ")
}

func printSavings(out sheet, v *summary.Savings) {
	if v.TuningSaved > 0 {
		out.rowf("tuning saved", "%s in %s at the tuned inputs, for %s of trials", progress.Duration(v.TuningSaved), progress.Count(v.TunedCalls, "call"), progress.Duration(v.TuningCost))
	}
	if v.Avoided > 0 {
		out.rowf("answers saved", "about %s of runs; effective speed-up %.3gx over %s, counting sweeps, audits, learning and look-ups", progress.Duration(v.Avoided), v.Speedup, progress.Count(v.Calls, "call"))
	}
	if v.Avoided > 0 && v.BreakEven > 0 {
		out.rowf("break-even", "after about %d more answers", v.BreakEven)
	} else if v.Avoided > 0 && v.Speedup < 1 {
		out.row("break-even", "never, since a look-up takes as long as a run")
	}
	if v.Saved.Joules > 0 {
		out.rowf("energy saved", "about %s, for %s in trials and sweeps", progress.Energy(v.Saved.Joules), progress.Energy(v.Invested.Joules))
	}
}

func listApps(c *cli.Context, apps []state.App) error {
	out := newSheet(c.App.Writer)
	if len(apps) == 0 {
		notice(c, "there are no runs here yet; name a spec, or start with `surtune init -- COMMAND`")
	} else if !c.Bool("json") {
		out.row("APP", "REAL RUNS", "ANSWERS")
	}
	names := make([]string, len(apps))
	for i, app := range apps {
		names[i] = app.Name
	}
	labels := catalog.Labels(names)
	for i, app := range apps {
		runs, err := runsOf(c, []state.App{app}, index.Query{})
		if err != nil {
			return err
		}
		r := summary.Tally(labels[i], runs)
		if !c.Bool("json") {
			out.row(r.Name, r.Statuses.String(), fmt.Sprint(r.Answers))
		} else if err := printJSON(c, r); err != nil {
			return err
		}
	}
	return out.flush()
}
