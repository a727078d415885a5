package foreign

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// identifyPeriod is how long a fingerprint stands while none of the watched files changes. It bounds
// the time in which a change to a shared library or an installed file, or one made on another host, goes unnoticed.
const identifyPeriod = 250 * time.Millisecond

// version is a spec and its program as they were at one moment.
type version struct {
	layout *Layout
	runner runner.Runner
	// fault says why no call can be made.
	fault error

	fingerprint string
	watched     stamps
	expires     time.Time

	// answers is nil if no call is answered in this process, for the reason in unanswered.
	answers    hook.RowProgram
	unanswered string
	// mustRun holds what Runner.MustRun has said, by the inputs that are not real numbers.
	mustRun *sync.Map
}

// identify reads the spec and takes the fingerprint. It takes over or closes the previous version, which may be nil.
func (p *program) identify(previous *version) *version {
	began := time.Now()
	v := &version{layout: p.layout, mustRun: &sync.Map{}, watched: stamps{began: began}}
	app, err := p.inspect(v)

	// Where this is slow, as on a network disk, it may take only a small share of the time.
	v.expires = time.Now().Add(max(identifyPeriod, 20*time.Since(began)))
	if previous != nil && previous.answers != nil && err == nil && previous.fingerprint == v.fingerprint &&
		previous.runner.Spec.Source == v.runner.Spec.Source {
		v.answers = previous.answers
		return v
	}
	if previous != nil {
		_ = previous.close() // it has warned
	}

	if err == nil {
		v.answers, err = hook.NewProgram(app, p.layout.lengths)
	}
	if err != nil {
		v.unanswered = err.Error()
	}
	return v
}

// inspect fills in a version. Its error says why no call can be answered in this process.
func (p *program) inspect(v *version) (app engine.App, err error) {
	v.watched.add(p.path)
	s, err := spec.Load(p.path)
	if err == nil && !p.layout.sameRows(s) {
		err = fmt.Errorf("the inputs or outputs of %s have changed since it was opened; open it again", p.path)
	}
	if err != nil {
		v.fault = err
		return app, err
	}
	if len(s.Tolerated()) == 0 || len(s.Keep)+len(s.Produces)+len(s.AnsweredFiles) > 0 {
		return app, errors.New("its calls need a run, or write files")
	}

	v.runner = runner.Runner{
		Spec: s, State: statedir.App{Root: p.root, Name: s.Name}, Env: p.command.Env, Hasher: p.hasher,
	}
	coverage, err := v.runner.Coverage()
	for _, path := range coverage.Paths() {
		v.watched.add(path)
	}
	for _, path := range v.runner.Reads(coverage.Fingerprint).Paths() {
		if !installed(path) {
			v.watched.add(path)
		}
	}
	v.fingerprint = coverage.Fingerprint
	if err != nil {
		return app, err
	}
	return engine.App{
		Spec:        s,
		State:       v.runner.State,
		Fingerprint: v.fingerprint,
		Machine:     v.runner.DetectMachine(func(string) {}),
	}, nil
}

// installed reports whether a file is part of some installation.
// An interpreter reads too many to look at for each call.
func installed(path string) bool {
	return strings.HasPrefix(path, "/usr/") || strings.HasPrefix(path, "/lib") ||
		strings.Contains(path, "/lib/python") || strings.Contains(path, "/site-packages/")
}

// holds reports whether the version may be taken to be the one on disk.
func (v *version) holds() bool { return time.Now().Before(v.expires) && v.watched.unchanged() }

// refusal says why a call must go to the command whatever the surrogate knows, or gives "".
func (v *version) refusal(in hook.Row) string {
	if v.answers == nil {
		return v.unanswered
	}

	var key uint64
	for i, x := range in {
		switch input := &v.runner.Spec.Inputs[i]; {
		case input.Shape != spec.List && (x < input.Min || x > input.Max):
			return input.Name + " is outside its declared range"
		case input.Shape != spec.Real:
			key = (key ^ math.Float64bits(x) ^ math.Float64bits(x)>>32) * 0x9e3779b97f4a7c15
		}
	}

	known, asked := v.mustRun.Load(key)
	if !asked {
		known = v.runner.MustRun(v.layout.values(in))
		v.mustRun.Store(key, known)
	}
	why, _ := known.(string)
	return why
}

func (v *version) close() error {
	if v.answers == nil {
		return nil
	}
	return v.answers.Close()
}
