package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/output"
	"github.com/surtune/surtune/internal/pipeline"
	"github.com/surtune/surtune/internal/program"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/state"
	"github.com/surtune/surtune/internal/summary"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "run a spec once with the default knobs, and show the command and each matched line",
		ArgsUsage: "SPEC [name=value]...",
		Description: "Example:\n  surtune check poisson.yaml n=64\n\n" +
			"An input that is not given takes its trial value, else its default, else the low end of its range.",
		Flags:  []cli.Flag{jsonFlag(), seedFlag(), &cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}, Usage: "pass the program's output on, to stderr"}},
		Action: check,
	}
}

func check(c *cli.Context) error {
	t, err := openTarget(c)
	if err != nil {
		return err
	}
	run, err := t.checkRun(c)
	if err != nil {
		return err
	}
	r := t.runner
	r.Foreground, r.Traceless = true, state.SwitchedOff()
	if c.Bool("verbose") {
		r.Stdout, r.Stderr = c.App.ErrWriter, c.App.ErrWriter
	}
	before, err := r.Coverage()
	if err != nil {
		return err
	}
	outcome, err := r.Execute(context.Background(), record.Assignment{Run: run})
	if err != nil {
		return err
	}
	run = outcome.Run
	for _, warning := range outcome.Warnings {
		notice(c, "%s", warning)
	}
	noteCoverage(c, r, before)
	if !state.SwitchedOff() && !outcome.Unstartable {
		if _, err := t.State.Journal().Append(run); err != nil {
			notice(c, "this run was not recorded, because %v", unusableState(err))
		}
	}
	if c.Bool("json") {
		err = printJSON(c, run)
	} else {
		err = printCheck(newSheet(c.App.Writer), t.Spec, outcome, before)
	}
	if err == nil && run.Status != record.OK {
		notice(c, "%s: %s", run.Status, run.Reason)
		return ending{code: 1, signal: outcome.Signal}
	}
	return err
}

// noteCoverage tells of what the fingerprint misses, and of what would change it in every run.
func noteCoverage(c *cli.Context, r program.Runner, before program.Coverage) {
	if unseen := slices.Concat(before.Skipped, before.Missed()); len(unseen) > 0 && len(r.Spec.Tolerated()) > 0 {
		notice(c, "a change in %s would go unseen; list under `depends:` whatever of that the program reads", showPaths(r.Spec, unseen))
	}
	if after, err := r.Coverage(); err == nil && after.Fingerprint != before.Fingerprint {
		notice(c, "the run changed %s, which the fingerprint covers, so each run would start a new history; "+
			"have the program write in the run's folder, under a name with no ./ before it, and list that under `keep:`", showPaths(r.Spec, before.Changed(after)))
	}
}

// showPaths lists the first few paths, those in the spec's folder first and by their short names.
func showPaths(s *spec.Spec, paths []string) string {
	const most = 8
	var near, far []string
	for _, path := range paths {
		if name, inside := strings.CutPrefix(path, s.Dir+"/"); inside {
			near = append(near, name)
		} else {
			far = append(far, path)
		}
	}
	if paths = slices.Concat(near, far); len(paths) > most {
		return fmt.Sprintf("%s and %d more", spec.Join(paths[:most]), len(paths)-most)
	}
	return spec.Join(paths)
}

// checkRun decides the run that `check` makes.
func (t *target) checkRun(c *cli.Context) (run record.Run, err error) {
	short := record.Values{}
	if err := t.shorten(short); err != nil {
		return run, err
	}
	for _, v := range t.Spec.Inputs {
		if _, given := t.given.Inputs[v.Name]; given {
			delete(short, v.Name)
		} else if v.Trial != nil {
			t.given.Inputs[v.Name] = short[v.Name]
		} else if v.Default == nil && v.Numeric() {
			t.given.Inputs[v.Name] = record.Number(v.Min)
		}
	}
	inputs, err := t.allInputs()
	if err != nil {
		return run, err
	}
	if err := t.identify(); err != nil {
		return run, err
	}
	run = t.NewRun(record.Call, inputs)
	run.Short, run.Decision.Knobs = len(short) > 0, "a check of the spec"
	if len(t.given.Knobs) > 0 {
		run.Purpose = record.Manual
	}
	if run.Seed = t.given.Seed; run.Seed == 0 {
		run.Seed = pipeline.Seed(randomOf(c, ""))
	}
	if run.Knobs, err = t.Allowed(inputs, t.given.Knobs); err != nil {
		return run, fmt.Errorf("%w; give other values as name=value", err)
	}
	return run, t.noteUnusedKnobs(c)
}

func printCheck(out sheet, s *spec.Spec, outcome program.Outcome, coverage program.Coverage) error {
	run := outcome.Run
	for _, line := range [][2]string{
		{"inputs", spec.Describe(s.Inputs, run.Inputs)}, {"knobs", spec.Describe(s.Knobs, run.Knobs)},
		{"command", spec.Join(run.Command)}, {"depends", showPaths(s, coverage.Paths())}, {"cost", showCost(run.Cost)},
	} {
		if line[1] != "" {
			out.row(line[0], line[1])
		}
	}
	for _, result := range outcome.Results {
		if result.Status == output.OK {
			out.rowf("output", "%s = %s  from %s", result.Name, summary.Quantity(run.Outputs[result.Name]), result.Line)
		} else {
			out.rowf("output", "%s is missing: %s", result.Name, result.Problem)
		}
	}
	verdict := s.Assess(run)
	for i, limit := range verdict.Limits {
		state := map[bool]string{true: "holds", false: "is broken"}[limit.Holds]
		if !math.IsNaN(limit.Small) && !math.IsNaN(limit.Large) {
			state += fmt.Sprintf(" (%s against %s)", progress.Number(limit.Small), progress.Number(limit.Large))
		}
		out.rowf("limit", "%s %s", s.Require[i].Formula, state)
	}
	if run.Status == record.OK && verdict.NoGoal != nil {
		out.row("objective", verdict.NoGoal.Error())
	}
	for i, x := range verdict.Objectives {
		if len(outcome.Results) > 0 || run.Status == record.OK {
			out.rowf("objective", "%s = %s", s.Objectives[i].Formula, progress.Number(x))
		}
	}
	if run.Log != "" {
		out.row("log", run.Log)
	}
	if outcome.Folder != "" {
		out.row("files", outcome.Folder)
	}
	out.row("status", string(run.Status))
	return out.flush()
}

func showCost(cost record.Cost) string { return summary.Cost(cost) }
