package wrapcmd

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// RunCommand is `surtune run`.
func RunCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "make one call: answer it from the surrogate, or run it with the best known knobs",
		ArgsUsage: "SPEC [input=value]...  |  [SPEC] -- COMMAND...",
		Description: "Example:\n  surtune run poisson.yaml n=320\n\n" +
			"After --, the words run in this folder with {{knobs}} filled in, and are never answered or retried.\n" +
			"The exit code is the program's, or 123 for a bad result, 124 for a timeout, 125 for a bad call or spec,\n" +
			"and 126 or 127 for a program that cannot be run or found.",
		Flags: append(command.CallFlags(),
			&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "say nothing about a real run that went well"},
			&cli.BoolFlag{Name: "drawn-for-audit", Hidden: true}, // by libsurtune
		),
		Action: run,
	}
}

// gcPercent lets a call load a large surrogate and end with no collection at all.
const gcPercent = 400

func run(c *cli.Context) error {
	debug.SetGCPercent(gcPercent)
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	call, err := t.Call(c)
	if err != nil {
		return err
	}
	// Switched off, a typed command runs just as it would bare.
	if err := t.Runner.RefuseRanks(); err != nil && (!t.Runner.Typed || !statedir.SwitchedOff()) {
		return err
	}
	r := t.Runner
	r.Foreground, r.Stdout, r.Stderr = true, c.App.Writer, c.App.ErrWriter
	if c.Bool("json") {
		r.Stdout = c.App.ErrWriter
	}
	r.Stdin = t.StdinOfCall()
	call.Caller, call.Audit = r.Caller, c.Bool("drawn-for-audit")
	call.MayRetry = r.Dir == "" && !r.Stdin.UsedUp()
	// A signal that comes once the program has ended waits until its run is stored.
	late := make(chan os.Signal, 1)
	r.Ended = func() { process.CatchRequests(late) }
	var outcome runner.Outcome
	executor := func(ctx context.Context, a record.Assignment) (_ record.Run, err error) {
		outcome, err = r.ExecuteWatched(ctx, a)
		for _, warning := range outcome.Warnings {
			render.Notice(c, "%s", warning)
		}
		return outcome.Run, err
	}
	var result engine.Result
	var away error // why the server cannot be used
	if statedir.SwitchedOff() {
		r.Traceless = true
		result.Run, err = t.Bare(context.Background(), call, executor)
	} else {
		if t.Server != nil {
			away = t.Server.Before(t.App)
		}
		if t.Server != nil && away == nil && t.Spec.StoresFiles() {
			r.Remote = t.Server.Files(t.App)
			t.Remote = r.Remote
		}
		if call.Cache != nil {
			call.Cache.Files, call.Cache.Stdout, call.Cache.Stderr = r.Files(), r.Stdout, r.Stderr
			call.Cache.RunsHere = true
		}
		result, err = t.Serve(context.Background(), call, executor)
	}
	if err != nil {
		return err
	}
	if result.Unrecorded != nil {
		render.Notice(c, "this run was not recorded, because %v", command.UnusableState(result.Unrecorded))
	} else if !statedir.SwitchedOff() {
		_ = catalog.Save(t.App) // the learner tries again
	}
	if err := t.Report(c, result.Run, outcome); err != nil && outcome.ExitCode == 0 {
		return err
	}
	signal.Stop(late)
	if len(late) > 0 && outcome.Signal == 0 && result.Run.Status != record.Lost {
		outcome.Signal, _ = (<-late).(syscall.Signal)
	}
	releaseStreams(c)
	switch {
	case outcome.Signal != 0 && result.Run.Status != record.Failed: // we were asked to stop
	case t.Server != nil && result.Unrecorded == nil:
		if away == nil {
			away = t.Server.After(t.App)
		}
		if away != nil {
			render.Notice(c, "%v; this run waits in the outbox, and a later command sends it", away)
		}
	case result.LearningDue:
		t.StartLearner()
	}
	if r.Typed && outcome.ExitCode == runner.ExitBadResult && result.Run.ExitCode != nil &&
		result.Run.Status != record.Lost {
		outcome.ExitCode = *result.Run.ExitCode
	}
	return command.Exit{Code: outcome.ExitCode, Signal: outcome.Signal}
}

// releaseStreams lets the neighbours in a pipeline see that the program has
// ended, while we may still wait for a server or a learner.
func releaseStreams(c *cli.Context) {
	if c.App.Writer != os.Stdout {
		return
	}
	// If this fails, they see it when we exit.
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		_, _, _ = unix.Dup2(null, unix.Stdin), unix.Dup2(null, unix.Stdout), unix.Close(null)
	}
}
