package searchcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/study/campaign"
	"github.com/surtune/surtune/internal/study/uncertainty"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// PropagateCommand is `surtune propagate`.
func PropagateCommand() *cli.Command {
	return &cli.Command{
		Name: "propagate", Usage: "find the outputs' distributions and the chances of events, given those of the inputs",
		ArgsUsage: "SPEC [--event CONDITION]... [input=value]...",
		Description: "Example:\n  surtune propagate beam.yaml --event 'stress > 250' --trials 200\n\n" +
			"Inputs that are given a value are held still. The others follow their `distribution`,\n" +
			"or are uniform over their ranges. Real runs go where they decide the result.\n" +
			"Ctrl-C keeps all finished runs, and the same command continues from them.",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "event", Usage: "give the probability of a `CONDITION` on inputs and outputs"},
			&cli.IntFlag{
				Name:        "trials",
				Aliases:     []string{"n"},
				Base:        10,
				Usage:       "make at most `N` runs in all",
				DefaultText: "25 for each input that varies, or 50 with an event",
			},
			command.JobsFlag(), command.QueueFlag(), command.PriorityFlag(), command.SeedFlag(), command.JSONFlag(),
		},
		Action: propagate,
	}
}

func propagate(c *cli.Context) error {
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	question, err := uncertain(c, t)
	if err != nil {
		return err
	}
	session, err := t.Session(c)
	if err != nil {
		return err
	}

	gpus := command.GPUs(c)
	defer gpus.Close()
	if t.Spec.UsesGPUs() {
		gpus.Close() // holding a GPU would spoil the runs' measures, and in exclusive mode make them fail
	}

	ctx, ended := command.Interruptible()
	done, err := session.Propagate(ctx, question, c.Int("trials"), gpus)
	session.Meter.Close()
	switch {
	case ctx.Err() != nil && err != nil:
		render.Notice(c, "interrupted after %d runs, which are kept; the same command continues from them", len(done.Runs))
		t.StartLearner()
	case errors.Is(err, uncertainty.ErrTooFewValid):
		err = fmt.Errorf("%w%s", err, render.CommonestProblem(done.Runs))
	case err == nil:
		if err := keepPropagation(ctx, t, *done.Result); err != nil {
			render.Notice(c, "the result cannot be kept for the dashboard: %v", err)
		}
		err = render.PrintPropagation(c, *done.Result)
	}
	return ended(err)
}

// uncertain checks the whole request before any run is made.
func uncertain(c *cli.Context, t *command.Target) (_ *campaign.Uncertain, err error) {
	if c.IsSet("trials") && c.Int("trials") < uncertainty.MinTrials {
		return nil, spec.BadCall("--trials must be %d or more, not %d", uncertainty.MinTrials, c.Int("trials"))
	}
	t.Given.Inputs, err = t.Runner.CompleteInputs(t.Given.Inputs, ".", func(v spec.Variable) bool {
		return v.Shape == spec.Free || v.Shape == spec.File
	})
	if err != nil {
		return nil, err
	}
	return campaign.NewUncertain(t.Spec, t.Given.Inputs, c.StringSlice("event"))
}

// keepPropagation stores a result here and, if there is one, on the server.
func keepPropagation(ctx context.Context, t *command.Target, r propagation.Result) error {
	err := propagation.Save(t.State, r)
	if t.Server != nil {
		err = errors.Join(err, t.Server.KeepPropagation(ctx, t.App, r))
	}
	return err
}
