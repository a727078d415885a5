package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/internal/catalog"
	"github.com/surtune/surtune/internal/pipeline"
	"github.com/surtune/surtune/internal/program"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/state"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "make one call: answer it from the surrogate, or run it with the best known knobs",
		ArgsUsage: "SPEC [input=value]...  |  [SPEC] -- COMMAND...",
		Description: "Example:\n  surtune run poisson.yaml n=320\n\n" +
			"After --, the words run in this folder with {{knobs}} filled in, and are never answered or retried.\n" +
			"The exit code is the program's, or 123 for a bad result, 124 for a timeout, 125 for a bad call or spec,\n" +
			"and 126 or 127 for a program that cannot be run or found.",
		Flags: append(callFlags(),
			&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "say nothing about a real run that went well"},
		),
		Action: run,
	}
}

// callFlags shape a call; `explain` takes them too.
func callFlags() []cli.Flag {
	return []cli.Flag{
		jsonFlag(), seedFlag(),
		&cli.BoolFlag{Name: "exact", Usage: "always run the program"},
		&cli.StringFlag{Name: "dir", Usage: "run in `FOLDER`, which is never cleaned, and not in a private one"},
		&cli.StringFlag{Name: "model", Usage: "use the models in `FILE`, from learn -o, and not the latest"},
	}
}

// gcPercent lets a call load a large surrogate and end with no collection at all.
const gcPercent = 400

func run(c *cli.Context) error {
	debug.SetGCPercent(gcPercent)
	t, err := openTarget(c)
	if err != nil {
		return err
	}
	call, err := t.call(c)
	if err != nil {
		return err
	}
	r := t.runner
	r.Foreground, r.Stdout, r.Stderr = true, c.App.Writer, c.App.ErrWriter
	if c.Bool("json") {
		r.Stdout = c.App.ErrWriter
	}
	// What a program reads from stdin is an input that no surrogate sees.
	if r.Typed || len(t.Spec.Tolerated()) == 0 {
		r.Stdin = os.Stdin
	}
	call.MayRetry = r.Dir == "" && (r.Stdin == nil || !carriesData(os.Stdin))
	// A signal that comes once the program has ended waits until its run is stored.
	late := make(chan os.Signal, 1)
	r.Ended = func() { catchTermination(late) }
	var outcome program.Outcome
	executor := func(ctx context.Context, a record.Assignment) (_ record.Run, err error) {
		outcome, err = r.Execute(ctx, a)
		for _, warning := range outcome.Warnings {
			notice(c, "%s", warning)
		}
		return outcome.Run, err
	}
	var result pipeline.Result
	var away error // why the server cannot be used
	if state.SwitchedOff() {
		r.Traceless = true
		result.Run, err = t.Bare(context.Background(), call, executor)
	} else {
		if t.server != nil {
			away = t.server.Before(t.App)
		}
		result, err = t.Serve(context.Background(), call, executor)
	}
	if err != nil {
		return err
	}
	if result.Unrecorded != nil {
		notice(c, "this run was not recorded, because %v", unusableState(result.Unrecorded))
	} else if !state.SwitchedOff() {
		_ = catalog.Save(t.App) // the learner tries again
	}
	if err := t.report(c, result.Run, outcome); err != nil && outcome.ExitCode == 0 {
		return err
	}
	if signal.Stop(late); len(late) > 0 && outcome.Signal == 0 && result.Run.Status != record.Lost {
		outcome.Signal, _ = (<-late).(syscall.Signal)
	}
	releaseStreams(c)
	switch {
	case outcome.Signal != 0 && result.Run.Status != record.Failed: // we were asked to stop
	case t.server != nil && result.Unrecorded == nil:
		if away == nil {
			away = t.server.After(t.App)
		}
		if away != nil {
			notice(c, "%v; this run waits in the outbox, and a later command sends it", away)
		}
	case result.LearningDue:
		t.startLearner()
	}
	if r.Typed && outcome.ExitCode == program.ExitBadResult && result.Run.ExitCode != nil && result.Run.Status != record.Lost {
		outcome.ExitCode = *result.Run.ExitCode
	}
	return ending{code: outcome.ExitCode, signal: outcome.Signal}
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

// carriesData reports whether a stream is a pipe or file, which cannot be read twice.
func carriesData(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

// call turns the command line into a request, and identifies the target.
func (t *target) call(c *cli.Context) (call pipeline.Call, err error) {
	call = pipeline.Call{Knobs: t.given.Knobs, Seed: t.given.Seed, Notice: func(message string) { notice(c, "%s", message) }}
	if call.Inputs, err = t.allInputs(); err != nil {
		return call, err
	}
	call.Random = randomOf(c, spec.Describe(t.Spec.Inputs, call.Inputs))
	switch {
	case c.IsSet("dir") && c.String("dir") == "":
		return call, spec.BadCall("--dir is empty; name a folder, such as . for this one")
	case c.IsSet("dir"):
		call.MustRun = "the call gives --dir"
		if t.runner.Dir, err = filepath.Abs(c.String("dir")); err != nil {
			return call, err
		}
	case t.runner.Typed:
		call.MustRun = "the call gives its own command"
	case c.Bool("exact"):
		call.MustRun = "the call gives --exact"
	}
	if state.SwitchedOff() {
		return call, nil
	}
	if call.MustRun == "" {
		call.MustRun = t.runner.MustRun(call.Inputs)
	}
	if err := t.identify(); err != nil || !c.IsSet("model") {
		return call, err
	}
	call.Pinned, err = t.loadPinned(c.String("model"))
	return call, err
}

func (t *target) loadPinned(path string) (*snapshot.Snapshot, error) {
	pinned, err := snapshot.Load(path)
	switch {
	case err != nil:
		return nil, spec.BadCall("--model: %v", err)
	case pinned.Fingerprint != t.Fingerprint:
		return nil, spec.BadCall("--model: %s was learned from another program, deck or command than today's; restore those, or pin a new one with `surtune learn -o`", path)
	case pinned.Question != snapshot.Question(t.Spec):
		return nil, spec.BadCall("--model: %s was learned for other ranges, limits or tolerances than the spec now has; restore those, or pin a new one with `surtune learn -o`", path)
	}
	return pinned, nil
}
