package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/campaign"
	"github.com/surtune/surtune/internal/fleet"
	"github.com/surtune/surtune/internal/pipeline"
	"github.com/surtune/surtune/internal/program"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/wire"
)

// maxSubmitted bounds the runs of one `submit`.
const maxSubmitted = 1_000_000

func submitCommand() *cli.Command {
	return &cli.Command{
		Name: "submit", Usage: "put a call in a server's queue, and print its ID",
		ArgsUsage: "SPEC [input=value]...  |  -- COMMAND...",
		Description: "Example:\n  surtune submit ions.yaml gap=3.2 conc=0.6\n  surtune submit ions.yaml --from points.csv --wait\n\n" +
			"It returns once the server has the runs on disk. A single call may be answered by the surrogate instead.\n" +
			"A spec's files travel to the workers. A command after -- runs in this folder, which they must share.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "from", Usage: "submit a real run for each row of `TABLE`"},
			&cli.IntFlag{Name: "n", Base: 10, Value: 1, Usage: "submit each `N` times, as real runs with seeds of their own"},
			&cli.BoolFlag{Name: "wait", Usage: "wait for the runs, and fail if one is not ok; Ctrl-C cancels them"},
			&cli.BoolFlag{Name: "exact", Usage: "always run the program"},
			queueFlag(), priorityFlag(), jsonFlag(), seedFlag(),
		},
		Action: submit,
	}
}

// submitted is a call that the server has taken.
type submitted struct {
	run    record.Run
	ticket *fleet.Ticket // nil for a surrogate's answer
}

func submit(c *cli.Context) error {
	t, err := openTarget(c)
	if err != nil {
		return err
	} else if t.server == nil {
		return noServer(c)
	}
	call, rows, err := t.submission(c)
	if err != nil {
		return err
	}
	ctx, ended := interruptible()
	f, err := fleet.Open(ctx, fleetOptions(c, t.server, func(message string) { notice(c, "%s", message) }))
	if err != nil {
		return ended(err)
	}
	defer f.Close()
	app, err := f.Enrol(ctx, t.App, t.runner)
	if err != nil {
		return ended(err)
	}
	var calls []submitted
	if rows == nil {
		var one submitted
		if one.run, one.ticket, err = app.Submit(ctx, call); err == nil {
			calls = append(calls, one)
		}
	} else {
		if calls, err = submitRows(ctx, app, call, rows); ctx.Err() != nil {
			notice(c, "interrupted; the server has confirmed %d of %d runs", len(calls), len(rows))
		}
	}
	if present, promised, _ := f.Offers(ctx); len(present)+len(promised) == 0 && len(calls) > 0 && calls[0].ticket != nil {
		notice(c, "no worker has joined yet; start one with `surtune worker`")
	}
	if c.Bool("wait") {
		return ended(cmp.Or(t.await(ctx, c, app, calls), err))
	}
	return ended(cmp.Or(t.printSubmitted(c, calls), err))
}

// submission checks the whole request. It gives rows only if there is more than a single call.
func (t *target) submission(c *cli.Context) (call pipeline.Call, rows []spec.Given, err error) {
	if err := atLeastOne(c, "n"); err != nil {
		return call, nil, err
	}
	if !c.IsSet("from") {
		if call, err = t.call(c); err != nil || c.Int("n") == 1 {
			return call, nil, err
		}
		rows = []spec.Given{{Inputs: call.Inputs, Knobs: call.Knobs, Seed: call.Seed}}
	} else {
		var ignored []string
		if t.given.Inputs, err = t.runner.CompleteInputs(t.given.Inputs, ".", func(spec.Variable) bool { return true }); err != nil {
			return call, nil, err
		}
		if rows, ignored, err = campaign.ReadRows(t.runner, c.String("from"), t.given); len(ignored) > 0 {
			notice(c, "ignoring the columns that are no input: %s", strings.Join(ignored, ", "))
		}
		call.Random, err = randomOf(c, "submit"), cmp.Or(err, t.identify())
	}
	if err == nil && c.Int("n") > maxSubmitted/len(rows) {
		err = spec.BadCall("that is more than %d runs; submit them in parts", maxSubmitted)
	}
	if err != nil {
		return call, nil, err
	}
	return call, slices.Repeat(rows, c.Int("n")), nil
}

// submitRows gives the runs that were taken, even with an error.
func submitRows(ctx context.Context, app *fleet.App, call pipeline.Call, rows []spec.Given) (calls []submitted, failure error) {
	snap, workers := app.Known(), app.Workers(ctx)
	assignments := make([]record.Assignment, len(rows))
	for i, row := range rows {
		run, err := app.Sample(snap, nil, row, record.Call)
		if err != nil {
			return nil, err
		}
		run.Seed, run.Decision.Gate = cmp.Or(row.Seed, pipeline.Seed(call.Random)), "one of several runs that were submitted"
		assignments[i] = record.Assignment{Run: run, Variants: app.Variants(snap, run, row.Knobs, workers)}
	}
	for i := 0; i < len(assignments) && failure == nil && ctx.Err() == nil; i++ {
		var ticket *fleet.Ticket
		if ticket, failure = app.Start(ctx, assignments[i]); failure == nil {
			calls = append(calls, submitted{assignments[i].Run, ticket})
		}
	}
	// After Ctrl-C nothing more is sent, and what is on its way gets a moment to be confirmed.
	confirming, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	started := slices.Clone(calls)
	defer context.AfterFunc(ctx, func() {
		for _, s := range slices.Backward(started) {
			s.ticket.Withdraw()
		}
		time.AfterFunc(5*time.Second, cancel)
	})()
	calls = slices.DeleteFunc(calls, func(s submitted) bool {
		err := s.ticket.Accepted(confirming)
		if err != nil && failure == nil && ctx.Err() == nil {
			failure = fmt.Errorf("%s: %w", cmp.Or(spec.Describe(app.Spec.Inputs, s.run.Inputs), app.Spec.Name), err)
		}
		return err != nil
	})
	if failure != nil && len(calls) > 0 {
		failure = fmt.Errorf("only %d of %d runs were submitted; %w", len(calls), len(rows), failure)
	}
	return calls, failure
}

func (t *target) printSubmitted(c *cli.Context, calls []submitted) (err error) {
	for _, s := range calls {
		switch {
		case s.ticket == nil:
			err = t.report(c, s.run, program.Outcome{})
		case c.Bool("json"):
			err = printJSON(c, struct {
				ID    record.ID     `json:"id"`
				State wire.JobState `json:"state"`
			}{s.run.ID, wire.Waiting})
		default:
			_, err = fmt.Fprintln(c.App.Writer, s.run.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// await prints the runs in the order of their submission.
func (t *target) await(ctx context.Context, c *cli.Context, app *fleet.App, calls []submitted) (failure error) {
	defer context.AfterFunc(ctx, func() {
		for _, s := range calls {
			s.ticket.Cancel()
		}
	})()
	var bad []record.Run
	for _, s := range calls {
		if s.ticket == nil {
			return t.report(c, s.run, program.Outcome{})
		}
		run, err := app.Wait(ctx, s.ticket)
		if failure = cmp.Or(failure, err); run.ID == "" {
			continue
		}
		if run.Status != record.OK {
			bad = append(bad, run)
		}
		if c.Bool("json") {
			err = printJSON(c, run)
		} else {
			_, err = fmt.Fprintln(c.App.Writer, progress.Plain(joinParts("  ", string(run.ID), string(run.Status), spec.Describe(t.Spec.Inputs, run.Inputs), showOutputs(t.Spec, run), run.Kept)))
		}
		failure = cmp.Or(failure, err)
	}
	if failure == nil && len(bad) > 0 {
		return fmt.Errorf("%s went wrong; %s ended %s: %s; see `surtune logs %[2]s`", progress.Count(len(bad), "run"), bad[0].ID, bad[0].Status, bad[0].Reason)
	}
	return failure
}
