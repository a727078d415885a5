package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/runner/reads"
	"github.com/surtune/surtune/internal/runner/trace"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// tracing is the state of a run whose opened files are seen.
type tracing struct {
	tracer trace.Tracer
	hold   hold
	remote bool // some of the work was done outside the process tree
	repeat bool // it failed, and is to be made again untraced
}

// Reads gives the watch on what the program with this fingerprint reads.
func (r Runner) Reads(fingerprint string) reads.Watch {
	return reads.Watch{
		Of: fingerprint, Root: r.State.Root, Remote: r.Remote, Hasher: r.Hasher, Home: cmp.Or(r.Home, r.Spec.Dir),
	}
}

func (r Runner) readPaths(fingerprint string) []string { return r.Reads(fingerprint).Paths() }

// WatchesReads reports whether the app's fingerprint takes in the files that its runs were seen to read.
func (r Runner) WatchesReads() bool {
	return r.Spec.SkipsRuns() && !r.Typed && r.Spec.Container == nil
}

// ExecuteWatched is Execute, but now and then traces what the run reads, for later
// calls to verify. A run that fails under the tracer is made again without it.
func (r Runner) ExecuteWatched(ctx context.Context, assignment record.Assignment) (Outcome, error) {
	run := assignment.Run
	if !r.traces(run) {
		outcome, err := r.Execute(ctx, assignment)
		outcome.Untraced = r.untraceable()
		return outcome, err
	}

	t := &tracing{}
	outcome, err := r.runTraced(ctx, assignment, t)
	report := t.tracer.Report()
	found := reads.Finding{Choices: r.choices(run), Valid: outcome.Run.Status == record.OK}
	if t.repeat {
		assignment.Run.Outputs = record.Quantities{}
		outcome, err = r.Execute(ctx, assignment)
		found.Setback = outcome.Run.Status == record.OK
	}

	outcome.Untraced = report.Blind
	if err != nil || !report.Attached || outcome.Run.Status == record.Lost {
		return outcome, err
	}

	found.Files = r.relevant(report.Files, run.Inputs)
	switch complete := r.Reads(run.Fingerprint).Learn(found); {
	case found.Setback:
		outcome.Untraced = errors.New("it failed when traced, and went well when not")
	case !complete:
		outcome.Untraced = fmt.Errorf("it reads more than %d", reads.MaxFiles)
	case t.remote:
		outcome.Untraced = errors.New("it has work done by a daemon or another host")
	}
	return outcome, nil
}

// traces reports whether a run is to be traced. That takes one which can be made again, and whose time decides nothing.
func (r Runner) traces(run record.Run) bool {
	trial := run.Purpose.Tuning() || run.Purpose == record.Explore || run.Purpose == record.Reference && run.Campaign != ""
	if !r.WatchesReads() || trial || run.Fingerprint == "" || r.Traceless || r.Dir != "" || r.Stdin.UsedUp() {
		return false
	}

	// What a call that must run has read is that call's own affair.
	return (r.Survey || r.Reads(run.Fingerprint).Begin(r.choices(run))) && r.MustRun(run.Inputs) == ""
}

// untraceable says why an app that may skip runs has none traced, if that is so.
func (r Runner) untraceable() error {
	if r.Spec.SkipsRuns() && r.Spec.Container != nil {
		return errors.New("it runs in a container")
	}
	return nil
}

// choices gives the inputs that are picked from lists, since each may have files of its own.
func (r Runner) choices(run record.Run) (choices []string) {
	for _, v := range r.Spec.Inputs {
		if v.Shape == spec.List {
			choices = append(choices, run.Inputs[v.Name].Text)
		}
	}
	return choices
}

func (r Runner) runTraced(ctx context.Context, assignment record.Assignment, t *tracing) (Outcome, error) {
	r.tracing, r.Stdout, r.Stderr = t, t.hold.stream(r.Stdout), t.hold.stream(r.Stderr)
	timer := time.AfterFunc(holdTime, t.hold.release)
	defer timer.Stop()

	outcome, err := r.Execute(ctx, assignment)
	if failure := t.hold.finish(); failure != nil {
		outcome.ExitCode = cmp.Or(outcome.ExitCode, ExitBadResult)
		outcome.Warnings = append(outcome.Warnings, "the program's output could not be passed on: "+failure.Error())
	}
	return outcome, err
}

// judgeTracing decides whether a traced run that has ended is made again. One that
// fails only after its start is not, unless the tracer is known to have got in its way.
func (a *attempt) judgeTracing() {
	if a.tracing == nil {
		return
	}
	report := a.tracing.tracer.Report()

	failed := a.Run.Status == record.Failed || a.Run.Status == record.Invalid && len(a.Run.Outputs) < len(a.Spec.Outputs)
	bad := failed || a.Run.Status == record.Invalid || a.Run.Status == record.Timeout
	slowed := report.Delay > time.Since(a.Run.Started)/10
	late := a.Run.Status == record.Timeout || a.Run.Status == record.Invalid && a.breaksTimeLimit()
	hindered := report.Interfered || slowed && late

	// A warm start that goes wrong has a cold run after it, which then decides.
	suspect := report.Attached && bad && !a.Unstartable && a.Run.Warm.Plan == nil
	a.tracing.repeat = suspect && ((failed || hindered) && a.tracing.hold.discard() || hindered)
	a.tentative = a.tentative || a.tracing.repeat
}

// breaksTimeLimit reports whether the run breaks a `require` on its wall time.
func (a *attempt) breaksTimeLimit() bool {
	for i, limit := range a.Spec.Assess(a.Run).Limits {
		if !limit.Holds && slices.Contains(a.Spec.Require[i].Names(), spec.Seconds) {
			return true
		}
	}
	return false
}
