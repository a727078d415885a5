package searchcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/bayes"
	"github.com/surtune/surtune/internal/study/campaign"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/internal/ui/summary"
)

// CalibrateCommand is `surtune calibrate`.
func CalibrateCommand() *cli.Command {
	return &cli.Command{
		Name: "calibrate", Usage: "infer the inputs that explain measurements, and what to measure next",
		ArgsUsage: "SPEC --observed TABLE [input=value]...",
		Description: "Examples:\n  surtune calibrate kinetics.yaml --observed measured.csv\n" +
			"  surtune calibrate kinetics.yaml --observed measured.csv --next\n\n" +
			"The table's columns are known inputs, measured outputs y and their standard deviations y_sd.\n" +
			"An input with a range that is neither a column nor given a value is inferred.\n" +
			"Ctrl-C keeps all finished runs, and the same command continues from them.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "observed", Usage: "the `TABLE` of measurements"},
			&cli.IntFlag{
				Name:        "trials",
				Aliases:     []string{"n"},
				Base:        10,
				Usage:       "make at most `N` runs in all, checks included",
				DefaultText: "40 for each input that varies",
			},
			&cli.BoolFlag{Name: "next", Usage: "rank the conditions that could be measured next"},
			&cli.StringFlag{
				Name: "candidates", Usage: "rank the rows of this `TABLE`, not a grid over the ranges; implies --next",
			},
			command.JobsFlag(), command.QueueFlag(), command.PriorityFlag(), command.SeedFlag(), command.JSONFlag(),
		},
		Action: calibrate,
	}
}

func calibrate(c *cli.Context) error {
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	observed, err := observed(c, t)
	if err != nil {
		return err
	}
	session, err := t.Session(c)
	if err != nil {
		return err
	}
	ctx, ended := command.Interruptible()
	done, err := session.Calibrate(ctx, observed, c.Int("trials"))
	session.Meter.Close()
	switch {
	case done != nil && ctx.Err() != nil && err != nil:
		render.Notice(c, "interrupted after %d runs, which are kept; the same command continues from them", len(done.Runs))
		t.StartLearner()
	case errors.Is(err, bayes.ErrTooFewValid):
		err = fmt.Errorf("%w%s", err, render.CommonestProblem(done.Runs))
	case err == nil:
		if bad := len(done.Runs) - summary.Count(done.Runs)[record.OK]; bad > 0 {
			render.Notice(c, "inputs where runs keep going wrong are ruled out; %s did%s", human.Count(bad, "run"),
				render.CommonestProblem(done.Runs))
		}
		if err := keepCalibration(ctx, t, *done.Result); err != nil {
			render.Notice(c, "the result cannot be kept for the dashboard: %v", err)
		}
		err = render.PrintCalibration(c, *done.Result)
	}
	return ended(err)
}

// keepCalibration stores a result here and, if there is one, on the server.
func keepCalibration(ctx context.Context, t *command.Target, r calibration.Result) error {
	err := calibration.Save(t.State, r)
	if t.Server != nil {
		err = errors.Join(err, t.Server.KeepCalibration(ctx, t.App, r))
	}
	return err
}

// observed checks the whole request before any run is made.
func observed(c *cli.Context, t *command.Target) (*campaign.Observed, error) {
	switch {
	case c.String("observed") == "":
		return nil, spec.BadCall("which measurements? give --observed TABLE")
	case c.IsSet("trials") && c.Int("trials") < bayes.MinTrials:
		return nil, spec.BadCall("--trials must be %d or more, not %d", bayes.MinTrials, c.Int("trials"))
	}
	observed, err := campaign.ReadObserved(t.Runner, c.String("observed"), t.Given.Inputs)
	if err != nil {
		return nil, err
	}
	for _, message := range observed.Notices {
		render.Notice(c, "%s", message)
	}
	if c.Bool("next") || c.IsSet("candidates") {
		err = observed.Propose(t.Runner, c.String("candidates"))
	}
	return observed, err
}
