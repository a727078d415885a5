package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/bayes"
)

// Calibrated is the outcome of a calibration.
type Calibrated struct {
	Result *calibration.Result // nil after an interruption, or if too few runs were valid
	Runs   []record.Run        // of every session
}

// Calibrate infers the inputs that the measurements lack, with at most trials
// runs over every session; 0 picks a number. After an interruption it gives the
// runs so far together with the context's error.
func (s *Session) Calibrate(ctx context.Context, observed *Observed, trials int) (*Calibrated, error) {
	in := newInference(s.App.Spec, observed)
	w, err := s.newSweep(ctx, "calibrate", observed.pinned, in.question())
	if err != nil {
		return nil, err
	}
	in.problem.Seed = s.seedOf(w.name)
	source := &inferredPoints{inference: in, ctx: ctx, budget: cmp.Or(trials, in.problem.Trials())}
	others, err := w.otherRuns()
	if err == nil {
		source.others, err = in.encode(others)
	}
	if err != nil {
		return nil, err
	}
	w.repeatCrashes()
	w.source = source
	swept, err := w.run(ctx)
	if swept == nil {
		return &Calibrated{Runs: w.Runs}, err
	}
	done := &Calibrated{Runs: byStep(swept.Runs)}
	if err != nil {
		return done, err
	}
	history, err := source.history(done.Runs)
	if err != nil {
		return done, err
	}
	conclusion, err := in.problem.Conclude(ctx, history)
	if err != nil {
		return done, err
	}
	done.Result = in.result(conclusion, done.Runs)
	done.Result.Reused, done.Result.Fingerprint = len(history.Others), s.App.Fingerprint
	return done, nil
}

// question is equal for tables that ask the same, wherever they lie.
func (in *inference) question() string {
	text := fmt.Sprint(in.measurements, in.candidates)
	for _, v := range in.unknown {
		text += fmt.Sprintln(v.Name, v.Range(), v.Log)
	}
	for _, m := range in.outputs {
		text += fmt.Sprintln(m.name)
	}
	for _, c := range in.conditions {
		text += fmt.Sprintln(valuesKey(in.spec.Inputs, c))
	}
	return text
}

// otherRuns gives the real runs of today's simulator that were made for other
// reasons. It leaves out experiments with the knobs, runs whose knobs give other
// results than today's, and crashes that may be the fault of a broken set-up.
func (w *sweep) otherRuns() ([]record.Run, error) {
	runs, err := w.History.Runs()
	if err != nil {
		return nil, err
	}
	s, epoch := w.App.Spec, record.ID(w.Snapshot.Surrogate.Status(nil).Epoch)
	runs = encode.TrainingRuns(s, runs, w.App.Fingerprint)
	runs = runs[max(slices.IndexFunc(runs, func(r record.Run) bool { return r.ID == epoch }), 0):]
	runs = encode.WithKnobsInUse(s, runs)
	worked := map[string]bool{}
	for _, r := range runs {
		worked[r.Campaign] = worked[r.Campaign] || !encode.Crashed(r)
	}
	return slices.DeleteFunc(runs, func(r record.Run) bool {
		return r.Campaign == w.name || r.Purpose.Tuning() || r.Purpose == record.Explore ||
			r.Purpose == record.Reference || r.Stdin != w.App.Stdin ||
			encode.Crashed(r) && !worked[r.Campaign]
	}), nil
}

// repeatCrashes queues again the runs of a campaign that has done nothing but crash.
func (w *sweep) repeatCrashes() {
	for _, r := range w.takeCrashes() {
		w.again = append(w.again, point{Given: spec.Given{Inputs: r.Inputs}, purpose: r.Purpose, step: r.Step})
	}
}

// byStep orders runs as they were asked for, so that parallel ones leave the course unchanged.
func byStep(runs []record.Run) []record.Run {
	return slices.SortedStableFunc(slices.Values(runs), func(a, b record.Run) int { return cmp.Compare(a.Step, b.Step) })
}

func (w *sweep) nextStep() (step int) {
	for _, r := range slices.Concat(w.Runs, w.pending) {
		step = max(step, r.Step)
	}
	return step + 1
}

// inferredPoints gives the runs of a calibration, a batch at a time.
type inferredPoints struct {
	*inference
	ctx    context.Context // ends the sampling between batches
	budget int
	others []bayes.Run
	batch  []bayes.Request
	role   bayes.Role
}

func (p *inferredPoints) total() int { return p.budget }

func (p *inferredPoints) status() string {
	return map[bayes.Role]string{
		bayes.Fill: "covering the ranges", bayes.Refine: "closing in", bayes.Check: "checking",
	}[p.role]
}

func (p *inferredPoints) history(own []record.Run) (h bayes.History, err error) {
	h.Others = p.others
	h.Own, err = p.encode(own)
	return h, err
}

func (p *inferredPoints) next(w *sweep) (*point, error) {
	// This also finds a column that does not fit its output, after the first run.
	h, err := p.history(byStep(w.Runs))
	if err == nil && len(p.batch) == 0 && len(w.pending) == 0 {
		p.batch, err = p.problem.Next(p.ctx, h, p.budget, w.Jobs)
	}
	if errors.Is(err, bayes.ErrNoRoom) {
		err = fmt.Errorf("%w; look at `where:`, and at the runs that went wrong; "+
			"if an equality ties real inputs together, drop one of them and compute it, as in {{1 - a - b}}", err)
	}
	if err != nil || len(p.batch) == 0 {
		return nil, err
	}
	request := p.batch[0]
	p.batch, p.role = p.batch[1:], request.Role
	purpose := map[bayes.Role]record.Purpose{
		bayes.Fill: record.Fill, bayes.Refine: record.Seek, bayes.Check: record.Check,
	}[request.Role]
	return &point{Given: spec.Given{Inputs: p.inputsOf(request)}, purpose: purpose, step: w.nextStep()}, nil
}
