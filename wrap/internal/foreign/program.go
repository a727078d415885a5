package foreign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/runner/launcher"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// program implements App for a spec's program. Calls that the surrogate answers stay in this
// process. All others go to `surtune run`, and so are served and recorded as any call of it.
type program struct {
	path    string
	command Command
	layout  *Layout
	root    statedir.Root
	hasher  *fingerprint.Hasher

	mu      sync.RWMutex // held for writing while the version is replaced
	version *version
}

// OpenProgram opens the spec at path. Length is as in Function.
func OpenProgram(path string, length func(output int) int, command Command) (App, error) {
	s, err := spec.Load(path)
	if err != nil {
		return nil, err
	}
	if err := s.Runnable(); err != nil {
		return nil, err
	}

	command.Env = launcher.Detach(command.Env, func(string) bool { return false }) // each rank's calls are its own
	p := &program{path: filepath.Join(s.Dir, filepath.Base(path)), command: command}
	p.layout, err = newLayout(s, length)
	if err != nil {
		return nil, err
	}
	p.root, err = statedir.For(s.Dir)
	if err != nil {
		return nil, err
	}

	p.hasher = fingerprint.New(p.root.Hashes())
	p.version = p.identify(nil)
	return p, nil
}

func (p *program) Layout() *Layout { return p.layout }

// current gives the version that is on disk now, with mu held for reading.
func (p *program) current() *version {
	p.mu.RLock()
	seen := p.version
	if seen.holds() {
		return seen
	}
	p.mu.RUnlock()

	p.mu.Lock()
	if p.version == seen {
		p.version = p.identify(seen)
	}
	p.mu.Unlock()

	p.mu.RLock()
	return p.version
}

func (p *program) Call(in, out, bounds hook.Row) (*Job, error) {
	if err := p.layout.check(in); err != nil {
		return nil, err
	}

	v := p.current()
	defer p.mu.RUnlock()
	if v.fault != nil {
		return nil, v.fault
	}

	referral := &hook.Referral{Done: func(record.Status, hook.Row) {}}
	if v.refusal(in) == "" {
		referral = v.answers.Answer(in, out, bounds)
	}
	if referral == nil {
		return nil, nil
	}

	args := slices.Concat([]string{"run", p.path, "--json", "--quiet"}, p.layout.words(in))
	if referral.Audit {
		args = append(args, "--drawn-for-audit")
	}
	return start(func(ctx context.Context) (Result, error) {
		result, err := p.run(ctx, args)
		referral.Done(statusOf(result, err), result.Outputs)
		return result, err
	}), nil
}

func (p *program) run(ctx context.Context, args []string) (Result, error) {
	printed, err := p.command.run(ctx, args...)
	if err != nil {
		return Result{}, err
	}

	var run record.Run
	if json.Unmarshal(printed.stdout, &run) != nil {
		return Result{}, errorf(BadCall, "%s gave no result: %s", p.layout.spec.Name, printed.message())
	}
	if run.Status == record.OK && run.Source != record.FromSurrogate {
		for _, warning := range printed.notices {
			fmt.Fprintln(os.Stderr, noticeMark+warning)
		}
	}

	result := Result{Source: run.Source, Record: printed.stdout}
	if run.Status != record.OK && run.Status != record.Invalid {
		return result, statusError(run)
	}

	result.Outputs, err = p.layout.row(run.Outputs)
	result.Bounds = make(hook.Row, len(result.Outputs))
	if err == nil && run.Source == record.FromSurrogate {
		result.Bounds, err = p.layout.row(run.Bounds)
	}
	if run.Status == record.Invalid {
		err = statusError(run)
	}
	return result, err
}

// statusOf says what a call that the command has served shows of the program.
func statusOf(result Result, err error) record.Status {
	switch code := CodeOf(err); {
	case result.Source != record.FromRun:
	case code == OK:
		return record.OK
	case code == Failed || code == Invalid:
		return record.Failed
	}
	return record.Lost
}

func statusError(run record.Run) error {
	code := Failed
	switch run.Status {
	case record.Invalid:
		code = Invalid
	case record.Lost:
		code = Interrupted
	}
	return errorf(code, "%s: %s: %s", run.App, run.Status, run.Reason)
}

func (p *program) Gradient(in, weights hook.Row) (value, gradient hook.Row, err error) {
	if err := p.layout.check(in); err != nil {
		return nil, nil, err
	}

	v := p.current()
	defer p.mu.RUnlock()
	if v.fault != nil {
		return nil, nil, v.fault
	}
	if why := v.refusal(in); why != "" {
		return nil, nil, errorf(Refused, "the surrogate cannot answer: %s", why)
	}

	return v.answers.Gradient(in, weights)
}

func (p *program) Sweep(runs int) *Job {
	return p.campaign("sweep", p.path, "-n", strconv.Itoa(runs))
}

func (p *program) Tune(trials int, at hook.Row) (*Job, error) {
	if err := p.layout.check(at); err != nil {
		return nil, err
	}

	args := []string{"tune", p.path, "--trials", strconv.Itoa(trials)}
	if at != nil {
		args = append(args, p.layout.words(at)...)
	}
	return p.campaign(args...), nil
}

func (p *program) campaign(args ...string) *Job {
	return start(func(ctx context.Context) (Result, error) {
		printed, err := p.command.run(ctx, args...)
		if err == nil && printed.failed {
			err = errorf(Failed, "surtune %s: %s", args[0], printed.message())
		}

		return Result{}, errors.Join(err, p.Sync())
	})
}

func (p *program) Sync() error {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.version.answers == nil {
		return nil
	}

	p.version.answers.Refresh()
	return notRecorded(p.version.answers.Flush())
}

func (p *program) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return notRecorded(p.version.close())
}
