package engine_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/learner"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/surrogate"
)

// project is a state folder that hosts with different clocks share, and a simulator of one input.
type project struct {
	engine.App
	t      *testing.T
	random *rand.Rand

	skew   time.Duration // of the host that makes the next runs
	drift  float64       // a change of the simulator that no fingerprint sees
	pinned *snapshot.Snapshot
}

func newProject(t *testing.T) *project {
	t.Helper()
	s, err := spec.Parse("a.yaml", t.TempDir(), []byte(
		"run: sim {{x}}\ninputs: {x: {range: [1, 2]}}\noutputs: {f: {match: 'f = (\\S+)', tolerance: 0.05}}"))
	if err != nil {
		t.Fatal(err)
	}
	app := engine.App{Spec: s, State: statedir.App{Root: statedir.Root(t.TempDir()), Name: s.Name}, Fingerprint: "f"}
	return &project{App: app, t: t, random: rand.New(rand.NewPCG(1, 1))}
}

func (p *project) simulate(_ context.Context, a record.Assignment) (record.Run, error) {
	run := a.Run
	run.Started, run.Status, run.Seconds = time.Now().UTC().Add(p.skew), record.OK, new(1.0)
	run.Outputs = record.Quantities{"f": {math.Sin(run.Inputs["x"].Number) + p.drift}}
	return run, nil
}

func (p *project) store(runs ...record.Run) {
	p.t.Helper()
	if _, err := p.State.Journal().Append(runs...); err != nil {
		p.t.Fatal(err)
	}
}

// fill makes a sweep's run.
func (p *project) fill(x float64) record.Run {
	planned := p.NewRun(record.Fill, record.Values{"x": record.Number(x)})
	run, _ := p.simulate(p.t.Context(), record.Assignment{Run: planned})
	return run
}

// sweep stores enough runs to open the gate, and learns from them.
func (p *project) sweep() *snapshot.Snapshot {
	p.t.Helper()
	runs := make([]record.Run, 50)
	for i := range runs {
		runs[i] = p.fill(1 + float64(i*13%50)/49)
	}
	p.store(runs...)
	return p.learn()
}

func (p *project) learn() *snapshot.Snapshot {
	p.t.Helper()
	snap, _, err := (&learner.Learner{App: p.App}).Learn()
	if err != nil {
		p.t.Fatal(err)
	}
	return snap
}

func (p *project) call() engine.Call {
	inputs := record.Values{"x": record.Number(1.05 + 0.9*p.random.Float64())}
	return engine.Call{Inputs: inputs, Random: p.random, Pinned: p.pinned}
}

func (p *project) serve(call engine.Call) record.Run {
	p.t.Helper()
	result, err := p.Serve(p.t.Context(), call, p.simulate)
	if err != nil || result.Unrecorded != nil {
		p.t.Fatal(err, result.Unrecorded)
	}
	return result.Run
}

// check makes n real runs, which test the surrogate.
func (p *project) check(n int) {
	p.t.Helper()
	for range n {
		call := p.call()
		call.MustRun = "--exact"
		p.serve(call)
	}
}

// answer makes calls until one is answered, and gives that.
func (p *project) answer() record.Run {
	p.t.Helper()
	for range 30 {
		if run := p.serve(p.call()); run.Source == record.FromSurrogate {
			return run
		}
	}
	p.t.Fatal("no call was answered")
	return record.Run{}
}

func (p *project) expect(want surrogate.Reason, when string) {
	p.t.Helper()
	plan, err := p.Plan(p.call())
	if err != nil || plan.Verdict.Reason != want {
		p.t.Fatalf("%s: got %q, %v; want %q", when, plan.Run.Decision.Gate, err, want)
	}
}
