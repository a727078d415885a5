package runner

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/internal/runner/launcher"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// judgeUnfinished deals with the files whose writers we stopped. No output is read from one.
func (a *attempt) judgeUnfinished(paths []string, outputs outputFiles) {
	dir, _ := filepath.EvalSymlinks(a.dir) // the kernel gives real paths
	for _, path := range paths {
		if !within(dir, path) {
			continue
		}

		name, _ := filepath.Rel(dir, path)
		a.warnf("%s is incomplete, since it was still being written then", name)
		if a.Run.Status == "" && outputs.includes(path) {
			a.end(record.Failed, ExitBadResult,
				"a background process was still writing %s long after the program had ended; end the script with `wait`", name)
		}
	}
}

// judgeDisturbances revises the status of a program that ended by itself, for
// what happened to it from outside. A run that becomes lost keeps its outputs.
func (a *attempt) judgeDisturbances(result process.Result) {
	if result.Ending != process.Exited || a.Run.Status == record.Lost {
		return
	}

	switch fault := a.outsideFault(result); {
	case fault != "":
		a.end(record.Lost, result.ExitCode, "its ranks were cut off from outside: %s", fault)
	case a.warned != 0:
		name := cmp.Or(unix.SignalName(a.warned), a.warned.String())
		a.end(record.Lost, result.ExitCode, "it got %s from outside and may have left early, so nothing is learned", name)
		a.signalled = true
	case result.Suspended && a.lacksNeededMeasure():
		a.end(record.Lost, result.ExitCode, "it was suspended meanwhile, so its time means nothing")
	}

	if result.OutputErr == nil {
		return
	}
	a.warnf("its output could not be passed on: %v", result.OutputErr)
	// The program cannot know that lines are missing. On a closed terminal nobody misses them.
	if a.ExitCode == 0 && !errors.Is(result.OutputErr, syscall.EIO) {
		a.ExitCode = ExitBadResult
	}
}

// outsideFault gives a launcher's word that a run failed through no fault of its own, or "".
func (a *attempt) outsideFault(result process.Result) string {
	if result.ExitCode == 0 {
		return ""
	}
	return launcher.Fault(string(a.report.Stderr))
}

// lacksNeededMeasure reports whether the judgement of a suspended run rests on its time or energy, which it lacks.
func (a *attempt) lacksNeededMeasure() bool {
	if a.Run.Status == record.OK {
		return a.Run.Purpose.Tuning() && a.Run.Objective == nil
	}

	absent := func(name string) bool {
		return slices.Contains([]string{spec.Seconds, spec.Joules, spec.GPUJoules, spec.GPUMemory}, name) &&
			a.Spec.Measures(name)
	}
	limitsIt := func(c spec.Condition) bool { return slices.ContainsFunc(c.Names(), absent) }
	return a.Run.Status == record.Invalid && slices.ContainsFunc(a.Spec.Require, limitsIt)
}
