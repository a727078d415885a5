package searchcmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/campaign"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/internal/ui/summary"
)

// SweepCommand is `surtune sweep`.
func SweepCommand() *cli.Command {
	return &cli.Command{
		Name: "sweep", Usage: "make an ensemble of real runs over the inputs, and learn from it",
		ArgsUsage: "SPEC (-n N | --from TABLE | --until-accurate | --suspect) [input=value]...",
		Description: "Example:\n  surtune sweep ions.yaml -n 80 -j 4\n\n" +
			"Inputs that are given a value are held still; the others vary over their ranges.\n" +
			"With a `fidelity` input, the runs are divided between its levels by cost.\n" +
			"Ctrl-C keeps all finished runs, and the same command continues from them.",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "n", Base: 10, Usage: "stop at `N` runs in all", DefaultText: "none"},
			&cli.StringFlag{Name: "from", Usage: "run each row of `TABLE`, whose columns are inputs"},
			&cli.BoolFlag{Name: "until-accurate", Usage: "stop once the surrogate meets its tolerances over the range"},
			&cli.BoolFlag{
				Name: "suspect", Usage: "run the calls that were answered and are now in doubt, and show what changed",
			},
			&cli.BoolFlag{Name: "even", Usage: "only fill the space evenly; do not seek out where the surrogate is unsure"},
			command.ColdFlag(),
			&cli.BoolFlag{Name: "retry-failed", Usage: "run again the points that failed or timed out in an earlier session"},
			command.JobsFlag(), command.QueueFlag(), command.PriorityFlag(), command.SeedFlag(), command.JSONFlag(),
		},
		Action: sweep,
	}
}

// SweepReport is the result of `sweep`, as --json prints it.
type SweepReport struct {
	Runs      []record.Run      `json:"runs"`
	Surrogate *render.Surrogate `json:"surrogate,omitempty"`
}

func sweep(c *cli.Context) error {
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	if c.Bool("suspect") {
		return sweepSuspects(c, t)
	}

	start, err := sweepPlan(c, t)
	if err != nil {
		return err
	}
	swept, ended, err := runSweep(c, t, start)
	if swept == nil {
		return ended(err)
	}
	report := SweepReport{Runs: append([]record.Run{}, swept.Runs...)}
	switch {
	case err != nil:
		noteInterruption(c, t, swept)
	case swept.Fresh == 0 && c.IsSet("from"):
		render.Notice(c, "every row was run before; --retry-failed repeats those that failed")
	case swept.Fresh == 0 && c.IsSet("n") && len(swept.Runs) >= c.Int("n"):
		render.Notice(c, "all %d runs were made before; raise -n to add more", len(swept.Runs))
	}
	if err == nil {
		report.Surrogate = render.NewSurrogate(t.Spec, swept.Snapshot, swept.Snapshot.Surrogate.Status(nil), t.Given.Inputs)
	}
	return ended(report.print(c, c.Bool("until-accurate")))
}

type sweepStart func(context.Context, *campaign.Session) (*campaign.Swept, error)

// runSweep makes a sweep's runs. The command's own result must pass through ended.
func runSweep(
	c *cli.Context, t *command.Target, start sweepStart,
) (swept *campaign.Swept, ended func(error) error, err error) {
	ctx, ended := command.Interruptible()
	session, err := t.Session(c)
	if err != nil {
		return nil, ended, err
	}
	defer session.Meter.Close()

	session.RetryFailed, session.Cold = c.Bool("retry-failed"), c.Bool("cold")
	swept, err = start(ctx, session)
	return swept, ended, err
}

func noteInterruption(c *cli.Context, t *command.Target, swept *campaign.Swept) {
	render.Notice(c, "interrupted after %d runs, which are kept; the same command continues from them", len(swept.Runs))
	t.StartLearner()
}

// sweepPlan checks the whole request, table included, before any run is made.
func sweepPlan(c *cli.Context, t *command.Target) (sweepStart, error) {
	fromTable := c.IsSet("from")
	switch {
	case fromTable && (c.IsSet("n") || c.Bool("until-accurate") || c.Bool("even")):
		return nil, spec.BadCall("--from runs just the table's rows, so it does not go with -n, --even or --until-accurate")
	case !fromTable && !c.IsSet("n") && !c.Bool("until-accurate"):
		return nil, spec.BadCall("how many runs? give -n N, --from TABLE or --until-accurate")
	case c.Bool("until-accurate") && len(t.Spec.Tolerated()) == 0:
		return nil, t.Spec.Errorf(0, "--until-accurate needs an output with a `tolerance`")
	}
	if err := command.AtLeastOne(c, "n"); err != nil {
		return nil, err
	}
	var err error
	t.Given.Inputs, err = t.Runner.CompleteInputs(t.Given.Inputs, ".", func(v spec.Variable) bool {
		return fromTable || v.Shape == spec.Free || v.Shape == spec.File
	})
	if err != nil {
		return nil, err
	}
	if !fromTable {
		request := campaign.Sweeping{
			Pinned: t.Given.Inputs, Count: c.Int("n"), Even: c.Bool("even"), UntilAccurate: c.Bool("until-accurate"),
		}
		return func(ctx context.Context, s *campaign.Session) (*campaign.Swept, error) {
			return s.SweepRange(ctx, request)
		}, nil
	}
	rows, ignored, err := t.Runner.CallReader(t.Given.Inputs).Table(c.String("from"))
	if len(ignored) > 0 {
		render.Notice(c, "ignoring the columns that are no input: %s", strings.Join(ignored, ", "))
	}
	t.Given.Inputs = nil
	return func(ctx context.Context, s *campaign.Session) (*campaign.Swept, error) { return s.SweepRows(ctx, rows) }, err
}

func (r SweepReport) print(c *cli.Context, mustBeAccurate bool) (err error) {
	tally := summary.Tally("", r.Runs)
	valid := tally.Statuses[record.OK] + tally.Replays
	if c.Bool("json") {
		err = render.JSON(c, r)
	} else {
		out := render.NewSheet(c.App.Writer)
		out.Row("runs", tally.Statuses.String())
		if tally.Replays > 0 {
			out.Row("replays", fmt.Sprint(tally.Replays))
		}
		r.Surrogate.Summary(out)
		err = out.Flush()
	}
	switch {
	case err != nil:
		return err
	case valid == 0 && len(r.Runs) > 0:
		return fmt.Errorf("none of %s was valid%s", human.Count(len(r.Runs), "run"), render.CommonestProblem(r.Runs))
	case mustBeAccurate && r.Surrogate != nil && !r.Surrogate.Accurate:
		return fmt.Errorf("after %s the surrogate does not meet its tolerances over the range; "+
			"widen them, or give a larger -n", human.Count(len(r.Runs), "run"))
	case valid < len(r.Runs):
		render.Notice(c, "%s went wrong%s", human.Count(len(r.Runs)-valid, "run"),
			render.CommonestProblem(r.Runs))
	}
	return nil
}
