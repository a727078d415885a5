package wrapcmd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/internal/ui/summary"
)

// CheckCommand is `surtune check`.
func CheckCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "run a spec once with the default knobs, and show the command and each matched line",
		ArgsUsage: "SPEC [name=value]...",
		Description: "Example:\n  surtune check poisson.yaml n=64\n\n" +
			"An input that is not given takes its trial value, else its default, else the low end of its range.",
		Flags: []cli.Flag{
			command.JSONFlag(), command.SeedFlag(), &cli.BoolFlag{
				Name: "verbose", Aliases: []string{"v"}, Usage: "pass the program's output on, to stderr",
			},
		},
		Action: check,
	}
}

func check(c *cli.Context) error {
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.Spec.MissingTool(), t.Runner.RefuseRanks()); err != nil {
		return err
	}
	run, err := checkRun(c, t)
	if err != nil {
		return err
	}
	r := t.Runner
	r.Foreground, r.Traceless, r.Stdin = true, statedir.SwitchedOff(), t.StdinOfCheck()
	r.Survey = t.Spec.SkipsRuns()
	if c.Bool("verbose") {
		r.Stdout, r.Stderr = c.App.ErrWriter, c.App.ErrWriter
	}
	before, err := r.Coverage()
	if err != nil {
		return err
	}
	run, err = withReference(c, t, r, run)
	if err != nil {
		return err
	}
	outcome, err := r.ExecuteWatched(context.Background(), record.Assignment{Run: run})
	if err != nil {
		return err
	}
	run = outcome.Run
	for _, warning := range outcome.Warnings {
		render.Notice(c, "%s", warning)
	}
	noteCoverage(c, r, before, outcome)
	noteUnsupplied(c, outcome)
	if !statedir.SwitchedOff() && !outcome.Unstartable {
		if _, err := t.State.Journal().Append(run); err != nil {
			render.Notice(c, "this run was not recorded, because %v", command.UnusableState(err))
		}
		_ = catalog.Save(t.App) // the next call tries again
	}
	if c.Bool("json") {
		err = render.JSON(c, run)
	} else {
		err = printCheck(render.NewSheet(c.App.Writer), r, outcome, before)
	}
	if err == nil && run.Status != record.OK {
		render.Notice(c, "%s: %s", run.Status, run.Reason)
		return command.Exit{Code: 1, Signal: outcome.Signal}
	}
	return err
}

// noteCoverage tells of what the fingerprint misses, and of what would change it in every run.
func noteCoverage(c *cli.Context, r runner.Runner, before runner.Coverage, outcome runner.Outcome) {
	if outcome.Untraced != nil {
		render.Notice(c, "cannot trace all the files that the program reads: %v; "+
			"list under `depends:` those that may change", outcome.Untraced)
	}
	traced := tracedPaths(r, before)
	unseen := slices.DeleteFunc(slices.Concat(before.Skipped, before.Missed()), func(path string) bool {
		return slices.Contains(traced, path)
	})
	if len(unseen) > 0 && r.Spec.SkipsRuns() {
		render.Notice(c, "a change in %s would go unseen; list under `depends:` whatever of that the program reads",
			showPaths(r.Spec, unseen))
	}
	if after, err := r.Coverage(); err == nil && len(before.Changed(after)) > 0 {
		render.Notice(c, "the run changed %s, which the fingerprint covers, so each run would start a new history; "+
			"have the program write in the run's folder, under a name with no ./ before it, and list that under `keep:`",
			showPaths(r.Spec, before.Changed(after)))
	}
}

// tracedPaths lists the files that runs were seen to read, with the system's last.
func tracedPaths(r runner.Runner, coverage runner.Coverage) []string {
	if !r.WatchesReads() {
		return nil
	}

	var users, system []string
	for _, path := range r.Reads(coverage.Fingerprint).Paths() {
		if strings.HasPrefix(path, "/usr/") || strings.HasPrefix(path, "/lib") {
			system = append(system, path)
		} else {
			users = append(users, path)
		}
	}
	return append(users, system...)
}

// noteUnsupplied tells of the files that only a real run writes.
func noteUnsupplied(c *cli.Context, outcome runner.Outcome) {
	const most = 8
	if names := outcome.Unsupplied; len(names) > 0 {
		shown := strings.Join(names[:min(len(names), most)], ", ")
		render.Notice(c, "the program writes %s that no answer or replay would supply; if callers need them, "+
			"add `produces: [%s]`", human.Count(len(names), "file"), shown)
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
	paths = slices.Concat(near, far)
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", spec.Join(paths[:most]), len(paths)-most)
	}
	return spec.Join(paths)
}

// checkRun decides the run that `check` makes.
func checkRun(c *cli.Context, t *command.Target) (run record.Run, err error) {
	short := record.Values{}
	if err := t.Shorten(short); err != nil {
		return run, err
	}
	var open []string // the inputs that nobody has given a value
	for _, v := range t.Spec.Inputs {
		if _, given := t.Given.Inputs[v.Name]; given {
			delete(short, v.Name)
		} else if v.Trial != nil {
			t.Given.Inputs[v.Name] = short[v.Name]
		} else if v.Default == nil && v.Numeric() {
			t.Given.Inputs[v.Name], open = record.Number(v.Min), append(open, v.Name)
		}
	}
	inputs, err := t.AllInputs()
	if err != nil {
		return run, err
	}
	if err := t.Identify(); err != nil {
		return run, err
	}
	inputs = allowedInputs(t.Spec, inputs, open)

	run = t.NewRun(record.Call, inputs)
	run.Short, run.Decision.Knobs = len(short) > 0, "a check of the spec"
	if len(t.Given.Knobs) > 0 {
		run.Purpose = record.Manual
	}
	run.Seed = t.Given.Seed
	if run.Seed == 0 {
		run.Seed = engine.Seed(command.RandomOf(c, ""))
	}
	run.Knobs, err = t.Nearest(inputs, t.Given.Knobs)
	if err != nil {
		return run, fmt.Errorf("%w; give other values as name=value", err)
	}
	return run, t.NoteUnusedKnobs(c)
}

// allowedInputs gives the open inputs other values if `where` bars the present ones, and allows any.
func allowedInputs(s *spec.Spec, inputs record.Values, open []string) record.Values {
	if len(open) == 0 || s.Admits(inputs) {
		return inputs
	}
	pinned := maps.Clone(inputs)
	for _, name := range open {
		delete(pinned, name)
	}
	if found := encode.SampleInputs(s, pinned, 1, 1); found != nil {
		return found[0]
	}
	return inputs
}

func printCheck(out render.Sheet, r runner.Runner, outcome runner.Outcome, coverage runner.Coverage) error {
	s, run := r.Spec, outcome.Run
	for _, line := range [][2]string{
		{"inputs", spec.Describe(s.Inputs, run.Inputs)}, {"knobs", spec.Describe(s.Knobs, run.Knobs)},
		{"command", shownCommand(s, run)}, {"depends", showPaths(s, coverage.Paths())},
		{"reads", showPaths(s, tracedPaths(r, coverage))}, {"cost", summary.Cost(run.Cost)},
	} {
		if line[1] != "" {
			out.Row(line[0], line[1])
		}
	}
	if err := printJob(out, r, run); err != nil {
		return err
	}
	for i, result := range outcome.Results {
		if result.Status == extract.OK {
			out.Rowf("output", "%s = %s  from %s", result.Name, s.Outputs[i].Describe(run.Outputs[result.Name], nil),
				result.Line)
		} else {
			out.Rowf("output", "%s is missing: %s", result.Name, result.Problem)
		}
	}
	verdict := s.Assess(run)
	for i, limit := range verdict.Limits {
		state := map[bool]string{true: "holds", false: "is broken"}[limit.Holds]
		if !math.IsNaN(limit.Small) && !math.IsNaN(limit.Large) {
			left, right := limit.Small, limit.Large
			if s.Require[i].Descends() {
				left, right = right, left
			}
			state += fmt.Sprintf(" (%s against %s)", human.Number(left), human.Number(right))
		}
		out.Rowf("limit", "%s %s", s.Require[i].Formula, state)
	}
	printAgreement(out, run, verdict)
	if run.Status == record.OK && verdict.NoGoal != nil {
		out.Row("objective", verdict.NoGoal.Error())
	}
	for i, x := range verdict.Objectives {
		if len(outcome.Results) > 0 || run.Status == record.OK {
			out.Rowf("objective", "%s = %s", s.Objectives[i].Formula, human.Number(x))
		}
	}
	if run.Log != "" {
		out.Row("log", run.Log)
	}
	if outcome.Folder != "" {
		out.Row("files", outcome.Folder)
	}
	out.Row("status", string(run.Status))
	return out.Flush()
}
