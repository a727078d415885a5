package searchcmd

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/study/campaign"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// TuneCommand is `surtune tune`.
func TuneCommand() *cli.Command {
	return &cli.Command{
		Name: "tune", Usage: "search the knobs, and confirm the winner on fresh runs",
		ArgsUsage: "SPEC [input=value]...  |  --knob NAME=VALUES -- COMMAND...  |  --replay TABLE",
		Description: "Examples:\n  surtune tune poisson.yaml n=320 --trials 30\n" +
			"  surtune tune --knob block=16,32,64 -- ./sim -b {{block}}\n" +
			"  surtune tune ions.yaml --over conc --maximize contact --require 'mid < 0.7'\n\n" +
			"An input that has neither a value nor a default is tuned across its range.\n" +
			"Ctrl-C keeps all finished trials, and the same command continues from them.",
		Flags: append([]cli.Flag{
			&cli.IntFlag{
				Name:        "trials",
				Aliases:     []string{"n"},
				Base:        10,
				Usage:       "stop at `N` runs in all, confirmations included",
				DefaultText: "40, or no cap with --budget",
			},
			&cli.StringFlag{Name: "budget", Usage: "stop after this `TIME`, such as 10m"},
			&cli.StringFlag{Name: "across", Usage: "tune across the range of these `INPUTS` although they have defaults"},
			&cli.StringFlag{
				Name: "over",
				Usage: "search these `INPUTS` instead of the knobs; " +
					"--maximize, --minimize, --require and --where then go with a spec",
			},
			command.JobsFlag(), command.QueueFlag(), command.PriorityFlag(), command.SeedFlag(), command.JSONFlag(),
			&cli.StringFlag{Name: "replay", Usage: "tune over the recorded results in `TABLE`, and store nothing"},
			&cli.StringSliceFlag{Name: "prior", Usage: "with --replay: also learn from this `TABLE` of results from elsewhere"},
		}, command.DraftFlags()...),
		Action: tune,
	}
}

func tune(c *cli.Context) error {
	request, err := tuningLimits(c)
	switch {
	case err != nil:
		return err
	case c.IsSet("over"):
		return tuneOver(c, request)
	case c.IsSet("replay"):
		return replayTable(c, request)
	case c.IsSet("prior"):
		return spec.BadCall("--prior goes with --replay; to give an app a history from elsewhere, use `surtune import`")
	}
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	if err := checkTunable(c, t); err != nil {
		return err
	}
	request.Pinned, err = t.TuningInputs(c)
	if err != nil {
		return err
	}
	request.Full, err = t.Runner.CompleteInputs(t.Given.Inputs, ".", func(v spec.Variable) bool {
		return v.Trial != nil
	})
	if err != nil {
		return err
	}
	if len(request.Pinned) > 0 {
		render.Notice(c, "tuning at %s", spec.Describe(t.Spec.Inputs, request.Pinned))
	}
	session, err := t.Session(c)
	if err != nil {
		return err
	}
	ctx, ended := command.Interruptible()
	tuned, err := session.Tune(ctx, request)
	session.Meter.Close()
	if tuned == nil {
		return ended(err)
	}
	noteShortfall(c, t, request, tuned, err != nil)
	report := render.NewTuning(t.App, request.Pinned, tuned.Report, tuned.Trials)
	report.Ending = tuned.Ending
	report.Charge(tuned.References)
	return ended(report.Print(c))
}

// noteShortfall says why a session made fewer trials than the user may expect.
func noteShortfall(
	c *cli.Context, t *command.Target, request campaign.Tuning, tuned *campaign.Tuned, interrupted bool,
) {
	switch {
	case interrupted:
		render.Notice(c, "interrupted after %d trials, which are kept; the same command continues from them",
			len(tuned.Trials))
		t.StartLearner()
	case tuned.Fresh == 0 && len(tuned.Trials) >= request.Trials && request.Trials > 0:
		render.Notice(c, "all %d trials were made before; raise --trials to search further, "+
			"or give another --seed to start afresh", len(tuned.Trials))
	}
}

func tuningLimits(c *cli.Context) (campaign.Tuning, error) {
	request := campaign.Tuning{Trials: c.Int("trials")}
	if c.IsSet("budget") {
		seconds, ok := spec.ParseSeconds(c.String("budget"))
		if !ok || seconds <= 0 || seconds > 1e9 {
			return request, spec.BadCall("--budget %s is not a length of time; write it as 90s, 10m or 1h30m",
				c.String("budget"))
		}
		request.Budget = time.Duration(seconds * float64(time.Second))
	} else if !c.IsSet("trials") {
		request.Trials = command.DefaultTrials
	}
	return request, command.AtLeastOne(c, "trials")
}

func checkTunable(c *cli.Context, t *command.Target) error {
	s := t.Spec
	if len(s.Knobs) == 0 {
		if t.Runner.Typed {
			return spec.BadCall("there is nothing to tune; state a knob, " +
				"as in `surtune tune --knob block=16,32,64 -- ./sim -b {{block}}`")
		}
		return s.Errorf(0, "there is nothing to tune; add `knobs:`, or search inputs with --over")
	}
	if len(s.Require) == 0 && !s.Agrees() {
		render.Notice(c, "there is no limit (`require`), so a setting that is fast because it is wrong could win")
	}
	return t.NoteUnusedKnobs(c)
}
