package runner

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// attempt is one run under way.
type attempt struct {
	Runner
	Outcome
	deck   *deck
	at     spec.Point
	dir    string
	env    []string
	need   scheduler.Need
	grant  scheduler.Grant
	engine engine
	cutoff float64
	pace   *record.Pace
	report extract.Report // of the last command that ran
	warned syscall.Signal // see process.Result.Warned; of any command so far
	// signalled says that a signal from outside cut the run short, or may have.
	signalled bool

	found          contents // see noteFolder
	stdout, stderr recording
}

// A step is one stage of a run. To end the run, it gives the run a status or,
// if the spec or the call is at fault, returns an error.
type step func(*attempt, context.Context) error

// steps lists the stages of a run, in order.
var steps = []step{
	(*attempt).allocate,
	(*attempt).prepareFolder,
	(*attempt).writeStart,
	(*attempt).editCopies,
	(*attempt).prepareEnvironment,
	(*attempt).runSetup,
	(*attempt).noteFolder,
	(*attempt).runProgram,
}

// Execute makes the run. An error means that the spec or the call is at fault
// and nothing was started; whatever else goes wrong is the run's status.
func (r Runner) Execute(ctx context.Context, assignment record.Assignment) (Outcome, error) {
	if assignment.Run.Warm.Plan != nil {
		return r.executeWarm(ctx, assignment)
	}
	if assignment.Tentative {
		return r.executeTentative(ctx, assignment)
	}
	return r.execute(ctx, assignment)
}

func (r Runner) execute(ctx context.Context, assignment record.Assignment) (Outcome, error) {
	a, err := r.newAttempt(assignment)
	if err != nil {
		return Outcome{}, err
	}

	defer a.stdout.close()
	defer a.stderr.close()

	for _, step := range steps {
		err = step(a, ctx)
		if err != nil || a.Run.Status != "" {
			break
		}
	}

	a.saveState(ctx)
	a.finish(err == nil)
	return a.Outcome, err
}

func (r Runner) newAttempt(assignment record.Assignment) (*attempt, error) {
	at, err := r.Spec.At(assignment.Run.Inputs, assignment.Run.Knobs)
	if err == nil {
		err = r.Spec.Check(at) // whoever planned the run, as a client of a server may have
	}
	if err != nil {
		return nil, err
	}
	at.SetSeed(assignment.Run.Seed)

	a := &attempt{Runner: r, Outcome: Outcome{Run: assignment.Run}, at: at, cutoff: assignment.Cutoff}
	a.pace = assignment.Pace
	a.Run.Knobs, a.Run.Started = at.Knobs, time.Now().UTC()
	if assignment.Grant != nil {
		a.grant = *assignment.Grant
	}
	return a, nil
}

func (a *attempt) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(a.Warnings, warning) {
		a.Warnings = append(a.Warnings, warning)
	}
}

// prepareEnvironment readies the variables, the modules and the container.
func (a *attempt) prepareEnvironment(ctx context.Context) error {
	values, err := envValues(a.Spec, a.at)
	if err != nil {
		return err
	}

	err = a.loadEnvironment(ctx, values)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		a.end(record.Lost, ExitBadCall, "it was not started: %v", ctx.Err())
	default:
		a.end(record.Failed, process.NotFound, "%v", err)
		a.Unstartable = true
	}
	return nil
}

// envValues renders the values of the spec's `env:`.
func envValues(s *spec.Spec, at spec.Point) (values []string, err error) {
	values = make([]string, len(s.Env))
	for i, e := range s.Env {
		values[i], err = s.Render(e.Value, at)
		if err != nil {
			return nil, s.Errorf(0, "env %s: %v", e.Name, err)
		}
	}
	return values, nil
}

// loadEnvironment takes the values of the spec's `env:`.
func (a *attempt) loadEnvironment(ctx context.Context, values []string) (err error) {
	a.env, err = a.environment(ctx, values)
	if err != nil {
		return err
	}
	if !a.Typed {
		a.env = append(a.env, "PWD="+a.dir)
	}
	a.env = a.confine(a.env)

	a.engine, err = findEngine(a.Spec, a.env)
	if err != nil || a.Spec.Container == nil {
		return err
	}
	return a.engine.fetch(ctx, a.Spec.Container.Options)
}

func (a *attempt) runSetup(ctx context.Context) error {
	for _, command := range a.Spec.Setup {
		if err := a.setUp(ctx, command); err != nil || a.Run.Status != "" {
			return err
		}
	}
	return nil
}

func (a *attempt) runSetupCommand(ctx context.Context, command spec.Command) error {
	in, err := expand(a.Spec, a.deck, command, a.at, a.dir)
	if err != nil {
		return err
	}

	// Stdout is for the program's results, so a set-up step talks on stderr.
	reader := extract.NewReader(a.dir, nil, nil)
	both := tee(a.recorded(reader.Stderr(), &a.stderr), a.Stderr)
	result, started, err := a.launch(ctx, command, in, process.Command{Stdout: both, Stderr: both}, 0)
	if err != nil {
		return err
	}

	if started {
		a.report = reader.Finish()
		a.judgeEnding(in, result, reader)
	}
	if a.Run.Status != "" {
		a.Run.Reason = fmt.Sprintf("set-up step `%s`: %s", spec.Join(in.args), a.Run.Reason)
	}
	return nil
}

// runProgram runs the spec's command, reads its outputs, and gives the run its status.
func (a *attempt) runProgram(ctx context.Context) error {
	paths := a.deck
	if a.Typed {
		paths = nil
	}
	in, err := expandProgram(a.Spec, paths, a.Spec.Run, a.at, a.dir)
	if err != nil {
		return err
	}
	a.Run.Command = a.recordedCommand(in)

	stdin, closeStdin := a.Stdin.open()
	defer closeStdin()
	files := watchOutputFiles(a.Spec, a.dir)
	reader := extract.NewReader(a.dir, a.Spec.Rules(), a.Spec.FailOn)
	c := process.Command{Stdin: stdin, Linger: a.linger(files), LeaveRunning: a.Typed && a.Foreground}
	c.Stdout, c.Stderr = a.streams(reader)

	meters := a.startMeters()
	watched, early := a.watch(ctx, &c)
	defer early.stop()
	result, started, err := a.launch(watched, a.Spec.Run, in, c, a.cutoff)
	if started && a.Ended != nil {
		a.Ended()
	}
	unmetered := a.readMeters(meters, result)
	if !started {
		return err
	}

	if result.Ending == process.Exited && result.ExitCode == 0 {
		files.await(ctx)
	}
	a.report = reader.Finish()
	a.measure(result)
	a.judgeEarlyStop(ctx, early, result)
	a.judgeEnding(in, result, reader)
	a.judgeUnfinished(result.Unfinished, files)
	a.explainEnergy(unmetered)
	a.judgeOutputs(in, reader)
	a.judgeDisturbances(result)
	a.explainStdin(in)
	return nil
}
