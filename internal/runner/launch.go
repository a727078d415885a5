package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// launch runs one command under the spec's bounds. If it does not start, the
// run has its status, or else the error is the spec's.
func (a *attempt) launch(
	ctx context.Context, from spec.Command, in invocation, c process.Command, cutoff float64,
) (result process.Result, started bool, err error) {
	c.Timeout, err = a.timeout(cutoff)
	if err != nil {
		return result, false, err
	}
	if cutoff > 0 && a.cutoff > 0 && a.Run.Start.IsWarm() { // a load that has risen is no fault of the start
		c.LeastWork = min(c.Timeout, time.Duration(a.Run.Warm.ColdCPUSeconds*float64(time.Second)))
	}
	c.Args, c.Dir, c.Env, c.Cores, c.MemoryLimit = in.args, a.dir, a.env, a.grant.Cores, a.need.Memory
	c.Foreground, c.Waiting, c.Shell = a.Foreground, a.Waiting, from.Script() != nil

	if in.stdin != "" {
		f, err := os.Open(in.stdin)
		if err != nil {
			return result, false, a.Spec.Errorf(from.Line, "the file after <: %v", err)
		}
		defer func() { _ = f.Close() }() // it was only read
		c.Stdin = f
	}

	if a.tracing != nil {
		c.Prepare = a.tracing.tracer.Attach
		defer func() { a.tracing.remote = a.tracing.remote || started && !result.Complete }()
	}

	result, err = a.supervise(ctx, c)
	if err != nil {
		a.judgeStart(from, in, err)
		return result, false, nil
	}
	for _, notice := range result.Notices {
		a.warnf("%s", notice)
	}
	return result, true, nil
}

// timeout gives the sooner of the spec's timeout and a cutoff, either of which may be zero for none.
func (a *attempt) timeout(cutoff float64) (time.Duration, error) {
	seconds, err := a.Spec.Amount(a.Spec.Timeout, a.at)
	if cutoff > 0 && (seconds == 0 || cutoff < seconds) {
		seconds = cutoff
	} else if cutoff > 0 {
		a.cutoff = 0 // the spec's own timeout comes first
	}

	const century = 100 * 365 * 24 * 3600 // keeps the conversion from overflowing
	return time.Duration(min(seconds, century) * float64(time.Second)), err
}

// linger says how long the program's children may outlive it. One that
// compresses or copies a result is worth a wait; a stray monitor is not.
func (a *attempt) linger(outputs outputFiles) process.Linger {
	if len(a.Spec.Keep)+len(a.Spec.Produces) == 0 && len(outputs) == 0 && a.Dir == "" {
		return process.Linger{Busy: 3 * time.Second}
	}
	return process.Linger{Idle: 3 * time.Second, Busy: 20 * time.Second, AsLongAsRun: true}
}

// judgeStart gives its status to a run whose command could not be started.
func (a *attempt) judgeStart(from spec.Command, in invocation, err error) {
	refusal, refused := errors.AsType[*process.StartError](err)
	if !refused {
		a.end(record.Lost, ExitBadCall, "it was not started: %v", err)
		return
	}

	a.end(record.Failed, refusal.ExitCode, "%v", refusal)
	if name := in.args[0]; !a.Typed && filepath.Base(name) == name && isFile(filepath.Join(a.Spec.Dir, name)) {
		a.Run.Reason += fmt.Sprintf("; to mean the one beside the spec, write ./%s", name)
	}
	a.Unstartable = !slices.ContainsFunc(from.Words[0].Names(), func(name string) bool { return name != spec.Seed })
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
