package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/uncertainty"
)

// Propagated is the outcome of a propagation.
type Propagated struct {
	Result *propagation.Result // nil after an error
	Runs   []record.Run        // of every session
}

// Propagate finds the outputs' distributions and the events' probabilities, with at most
// trials runs over every session; 0 picks a number. After an interruption it gives the
// runs so far together with the context's error. The device, which may be nil, speeds up the models.
func (s *Session) Propagate(ctx context.Context, u *Uncertain, trials int, device offload.Device) (Propagated, error) {
	w, err := s.newSweep(ctx, "propagate", u.pinned, u.question)
	if err != nil {
		return Propagated{}, err
	}
	u.problem.Seed, u.problem.Device = s.seedOf(w.name), device
	source := &decidingPoints{Uncertain: u, budget: cmp.Or(trials, u.problem.Trials())}
	source.others, err = w.otherRuns()
	if err != nil {
		return Propagated{}, err
	}

	w.repeatCrashes()
	w.source = source
	_, err = w.run(ctx)
	done := Propagated{Runs: byStep(w.Runs)}
	if err != nil {
		return done, err
	}

	history, err := u.encode(source.others, done.Runs)
	if err != nil {
		return done, err
	}
	done.Result, err = u.problem.Conclude(history)
	if err != nil {
		return done, err
	}
	u.complete(done.Result, history, done.Runs)
	done.Result.Fingerprint = s.App.Fingerprint
	return done, nil
}

// complete adds to the figures what they rest on, and what a reader of them alone would miss.
func (u *Uncertain) complete(r *propagation.Result, history []uncertainty.Run, own []record.Run) {
	r.Pinned, r.Runs, r.Made = u.pinned, len(own), time.Now().UTC()
	for _, run := range history {
		if run.Role == uncertainty.Other {
			r.Reused++
		}
	}
	if u.ladder.input != nil {
		for level, value := range u.ladder.input.Choices {
			f := propagation.Fidelity{Value: value}
			for _, run := range u.ladder.at(level, own) {
				f.Runs, f.Seconds = f.Runs+1, f.Seconds+run.Elapsed()
			}
			r.Fidelities = append(r.Fidelities, f)
		}
	}

	r.Warnings = slices.Concat(u.warnings(r), r.Warnings)
}

func (u *Uncertain) warnings(r *propagation.Result) (warnings []string) {
	const noticeableCut = 0.001
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	for _, v := range u.coder.Spec.Inputs {
		if cut := v.OutOfRange(); cut > noticeableCut {
			warn("the range of %s (%s) cuts off %.2g%% of its distribution; widen it if those values can occur",
				v.Name, v.Range(), 100*cut)
		}
	}
	for _, o := range u.spec.Outputs {
		if !u.models(o.Name) {
			warn("%s is left out: %s", o.Name, unmodelled)
		}
	}
	if r.Failing > 0 {
		warn("runs go wrong for about %.2g%% of the inputs; the outputs' figures leave those out, "+
			"and the events' upper limits count them in", 100*r.Failing)
	}
	for _, e := range r.Events {
		if e.Probability > 0 && e.Hi-e.Lo > 2*e.Probability {
			warn("the probability of %s is known only roughly; raise --trials", e.Event)
		}
	}
	return warnings
}

// purposes says how the journal records each role.
var purposes = map[uncertainty.Role]record.Purpose{
	uncertainty.Explore: record.Fill, uncertainty.Refine: record.Refine, uncertainty.Repeat: record.Check,
}

// decidingPoints gives the runs of a propagation, a batch at a time.
type decidingPoints struct {
	*Uncertain
	budget int
	others []record.Run
	batch  []uncertainty.Request
}

func (p *decidingPoints) total() int     { return p.budget }
func (p *decidingPoints) status() string { return "" }

func (p *decidingPoints) next(w *sweep) (*point, error) {
	if len(p.batch) == 0 && len(w.pending) == 0 {
		if err := p.plan(w); err != nil {
			return nil, err
		}
	}
	if len(p.batch) == 0 {
		return nil, nil
	}

	request := p.batch[0]
	p.batch = p.batch[1:]
	inputs := p.inputsAt(request.Point, request.Level)
	return &point{Given: spec.Given{Inputs: inputs}, purpose: purposes[request.Role], step: w.nextStep()}, nil
}

func (p *decidingPoints) plan(w *sweep) error {
	history, err := p.encode(p.others, byStep(w.Runs))
	if err != nil {
		return err
	}

	size := uncertainty.BatchSize(len(w.Runs), p.budget, w.Jobs)
	if left := p.ladder.pilotSize() - len(w.Runs); p.ladder.input != nil && left > 0 {
		size = min(size, left)
	}
	counts := p.ladder.divide(size, w.Runs, nil)
	if p.budget < 2*p.ladder.pilotSize() { // too few to learn several levels from
		clear(counts)
		counts[p.ladder.truth()] = size
	}
	p.batch, err = p.problem.Next(history, counts, p.budget)
	return err
}
