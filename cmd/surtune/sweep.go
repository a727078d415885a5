package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/campaign"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
)

func sweepCommand() *cli.Command {
	return &cli.Command{
		Name: "sweep", Usage: "make an ensemble of real runs over the inputs, and learn from it",
		ArgsUsage: "SPEC (-n N | --from TABLE | --until-accurate) [input=value]...",
		Description: "Example:\n  surtune sweep ions.yaml -n 80 -j 4\n\n" +
			"Inputs that are given a value are held still; the others vary over their ranges.\n" +
			"Ctrl-C keeps all finished runs, and the same command continues from them.",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "n", Base: 10, Usage: "stop at `N` runs in all", DefaultText: "none"},
			&cli.StringFlag{Name: "from", Usage: "run each row of `TABLE`, whose columns are inputs"},
			&cli.BoolFlag{Name: "until-accurate", Usage: "stop once the surrogate meets its tolerances over the range"},
			&cli.BoolFlag{Name: "even", Usage: "only fill the space evenly; do not seek out where the surrogate is unsure"},
			&cli.BoolFlag{Name: "retry-failed", Usage: "run again the points that failed or timed out in an earlier sitting"},
			jobsFlag(), queueFlag(), priorityFlag(), seedFlag(), jsonFlag(),
		},
		Action: sweep,
	}
}

// sweepReport is the result of `sweep`, as --json prints it.
type sweepReport struct {
	Runs      []record.Run     `json:"runs"`
	Surrogate *surrogateReport `json:"surrogate,omitempty"`
}

func sweep(c *cli.Context) error {
	t, err := openTarget(c)
	if err != nil {
		return err
	}
	start, err := t.sweepPlan(c)
	if err != nil {
		return err
	}
	session, err := t.session(c)
	if err != nil {
		return err
	}
	session.RetryFailed = c.Bool("retry-failed")
	ctx, ended := interruptible()
	swept, err := start(ctx, session)
	session.Meter.Close()
	if swept == nil {
		return ended(err)
	}
	report := sweepReport{Runs: append([]record.Run{}, swept.Runs...)}
	switch {
	case err != nil:
		notice(c, "interrupted after %d runs, which are kept; the same command continues from them", len(swept.Runs))
		t.startLearner()
	case swept.Fresh == 0 && c.IsSet("from"):
		notice(c, "every row was run before; --retry-failed repeats those that failed")
	case swept.Fresh == 0 && c.IsSet("n") && len(swept.Runs) >= c.Int("n"):
		notice(c, "all %d runs were made before; raise -n to add more", len(swept.Runs))
	}
	if err == nil {
		report.Surrogate = newSurrogateReport(t.Spec, swept.Snapshot, swept.Snapshot.Surrogate.Status(nil), t.given.Inputs)
	}
	return ended(report.print(c, c.Bool("until-accurate")))
}

type sweepStart func(context.Context, *campaign.Session) (*campaign.Swept, error)

// sweepPlan checks the whole request, table included, before any run is made.
func (t *target) sweepPlan(c *cli.Context) (sweepStart, error) {
	fromTable := c.IsSet("from")
	switch {
	case fromTable && (c.IsSet("n") || c.Bool("until-accurate") || c.Bool("even")):
		return nil, spec.BadCall("--from runs just the table's rows, so it does not go with -n, --even or --until-accurate")
	case !fromTable && !c.IsSet("n") && !c.Bool("until-accurate"):
		return nil, spec.BadCall("how many runs? give -n N, --from TABLE or --until-accurate")
	case c.Bool("until-accurate") && len(t.Spec.Tolerated()) == 0:
		return nil, t.Spec.Errorf(0, "--until-accurate needs an output with a `tolerance`")
	}
	if err := atLeastOne(c, "n"); err != nil {
		return nil, err
	}
	var err error
	t.given.Inputs, err = t.runner.CompleteInputs(t.given.Inputs, ".", func(v spec.Variable) bool {
		return fromTable || v.Shape == spec.Free || v.Shape == spec.File
	})
	if err != nil {
		return nil, err
	}
	if !fromTable {
		request := campaign.Sweeping{Pinned: t.given.Inputs, Count: c.Int("n"), Even: c.Bool("even"), UntilAccurate: c.Bool("until-accurate")}
		return func(ctx context.Context, s *campaign.Session) (*campaign.Swept, error) {
			return s.SweepRange(ctx, request)
		}, nil
	}
	rows, ignored, err := campaign.ReadRows(t.runner, c.String("from"), t.given)
	if len(ignored) > 0 {
		notice(c, "ignoring the columns that are no input: %s", strings.Join(ignored, ", "))
	}
	t.given.Inputs = nil
	return func(ctx context.Context, s *campaign.Session) (*campaign.Swept, error) { return s.SweepRows(ctx, rows) }, err
}

func (r sweepReport) print(c *cli.Context, mustBeAccurate bool) (err error) {
	counts := countStatuses(r.Runs)
	if c.Bool("json") {
		err = printJSON(c, r)
	} else {
		out := newSheet(c.App.Writer)
		out.row("runs", counts.String())
		r.Surrogate.summary(out)
		err = out.flush()
	}
	switch {
	case err != nil:
		return err
	case counts[record.OK] == 0:
		return fmt.Errorf("none of %s was valid%s", progress.Count(len(r.Runs), "run"), commonestProblem(r.Runs))
	case mustBeAccurate && r.Surrogate != nil && !r.Surrogate.Accurate:
		return fmt.Errorf("after %s the surrogate does not meet its tolerances over the range; widen them, or give a larger -n", progress.Count(len(r.Runs), "run"))
	case counts[record.OK] < len(r.Runs):
		notice(c, "%s went wrong%s", progress.Count(len(r.Runs)-counts[record.OK], "run"), commonestProblem(r.Runs))
	}
	return nil
}
