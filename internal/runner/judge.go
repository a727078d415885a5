package runner

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/store/record"
)

// engineFault is the exit code with which Docker and Podman report a failure of their own.
const engineFault = 125

func (a *attempt) end(status record.Status, exitCode int, format string, args ...any) {
	a.Run.Status, a.ExitCode, a.Run.Reason = status, exitCode, fmt.Sprintf(format, args...)
}

func (a *attempt) measure(result process.Result) {
	a.Run.ExitCode = &result.ExitCode
	if !result.Suspended {
		a.Run.Seconds = new(result.Wall.Seconds())
	}
	if result.Complete {
		a.Run.CPUSeconds = new(result.CPU.Seconds())
		if result.PeakMemory > 0 {
			a.Run.PeakMemory = new(float64(result.PeakMemory))
		}
	}
}

// judgeEnding gives the run its status, unless the command exited with 0.
func (a *attempt) judgeEnding(in invocation, result process.Result, reader *extract.Reader) {
	a.warned = cmp.Or(result.Warned, a.warned)
	switch {
	case a.Run.Status != "": // it was stopped early
	case result.Ending == process.TimedOut && a.cutoff > 0 && a.Run.Command != nil:
		a.end(record.Timeout, ExitTimeout, "stopped after %s, when it could no longer win",
			human.Duration(result.Wall.Seconds()))
	case result.Ending == process.TimedOut:
		a.end(record.Timeout, ExitTimeout, "stopped by `timeout:` after %s", human.Duration(result.Wall.Seconds()))
	case result.Ending == process.OverMemory:
		a.end(record.Failed, max(result.ExitCode, ExitBadResult), "stopped for using more memory than `resources:` allows")
	case errors.Is(result.OutputErr, syscall.EPIPE) && result.Received == 0:
		a.end(record.Lost, result.ExitCode, "its output could not be passed on: %v", result.OutputErr)
	case result.Ending == process.Stopped:
		a.end(record.Lost, result.ExitCode, "interrupted from outside")
		a.Signal, a.signalled = result.Signal, true
	case result.ExitCode == engineFault && (a.engine.name == docker || a.engine.name == podman):
		a.end(record.Lost, result.ExitCode, "%s could not run the container%s", a.engine.name, a.cause(in, reader))
	case result.Signal == syscall.SIGKILL:
		a.end(record.Failed, result.ExitCode, "killed by SIGKILL, as when memory runs out%s", a.cause(in, reader))
	case result.Signal != 0:
		a.end(record.Failed, result.ExitCode, "killed by %s (%v)%s", unix.SignalName(result.Signal), result.Signal,
			a.cause(in, reader))
	case result.ExitCode != 0:
		a.end(record.Failed, result.ExitCode, "exit code %d%s%s", result.ExitCode, a.placeInScript(), a.cause(in, reader))
	}
}

// cause gives the program's own word on its failure, ready to append.
func (a *attempt) cause(in invocation, reader *extract.Reader) string {
	var b strings.Builder
	if line := a.report.Failure; line != nil {
		b.WriteString(": " + line.Text)
	} else if line := reader.Cause(); line != "" {
		b.WriteString(": " + line)
	}
	if name := a.deck.forgotten(in.args[1:], a.dir); name != "" && !a.Typed {
		fmt.Fprintf(&b, " (%s lies beside the spec but not in the run's folder; list it under `files:`)", name)
	}
	return b.String()
}

// judgeOutputs reads the results of a program that exited with 0. After any
// other ending, what it printed may be stale or partial, and is not kept.
func (a *attempt) judgeOutputs(in invocation, reader *extract.Reader) {
	if a.Run.Status != "" {
		return
	}
	a.Results = a.report.Results
	if line := a.report.Failure; line != nil {
		a.end(record.Failed, ExitBadResult, "fail_on matched %s", line)
		return
	}
	var problems []string
	found := len(a.Results) == 0
	for _, result := range a.Results {
		found = found || result.Found()
		switch {
		case result.Status != extract.OK:
			problems = append(problems, fmt.Sprintf("output %q: %s", result.Name, result.Problem))
		case result.Field != nil:
			a.Run.SetField(result.Name, result.Field, result.RowLength)
		default:
			a.Run.Outputs[result.Name] = record.Quantity{result.Value}
		}
	}
	if !found {
		a.end(record.Failed, ExitBadResult, "none of its outputs was found; %s", problems[0])
		if cause := a.cause(in, reader); cause != "" {
			a.Run.Reason += "; the program said" + cause
		}
		return
	}
	a.Run.Status = record.OK
	verdict := a.Spec.Assess(a.Run)
	a.Run.SetObjectives(verdict.Objectives)
	a.Run.SetDeviation(verdict.Deviation())
	switch {
	case len(problems) > 0:
		a.end(record.Invalid, ExitBadResult, "%s", strings.Join(problems, "; "))
	case verdict.Status != record.OK:
		a.end(record.Invalid, ExitBadResult, "%s", verdict.Problem)
	default:
		a.Run.Reason = a.Run.Decision.String()
	}
}
