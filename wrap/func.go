package wrap

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/surrogate"
)

// Func is a wrapped function. It is safe for concurrent use if the function is.
type Func[In, Knobs, Out any] struct {
	run       timedFunc[In, Knobs, Out]
	app       *app
	shape     *shape
	gate      *gate
	settings  atomic.Pointer[settings[Knobs]]
	refresher *refresher
	scratches sync.Pool

	// These check the constraints on inputs, the limits on results, and both for answers.
	allowed, valid, answerable intervalCheck
	// keyed says how the inputs select a cached setting.
	keyed      keying
	rateLimits *rateLimits
	// timed says that the policy has been shown a valid run.
	timed atomic.Bool
	// agrees says that some output must agree with a reference run.
	agrees     bool
	references atomic.Pointer[engine.References] // nil until it is needed
}

// timedFunc is a function that may time itself. If it gives 0, it is timed from outside.
type timedFunc[In, Knobs, Out any] func(context.Context, In, Knobs) (Out, time.Duration, error)

// scratch is the memory that one call works in.
type scratch struct {
	*surrogate.Prediction
	stripe    *stripe
	random    rand.PCG
	looks     uint
	weights   []float64
	slopes    []float64
	intervals []formula.Interval
	verdict   surrogate.Verdict // the last refusal
	_         [64]byte
}

// padded gives n numbers that share no cache line with another scratch's.
func padded(n int) []float64 { return make([]float64, n+16)[8:][:n] }

func (d *scratch) draw() float64 { return float64(d.random.Uint64()>>11) / (1 << 53) }

// New wraps a function, and loads what is known about it. Its error is always a
// fault of the Config or the types: trouble with the state folder or the server
// only brings a warning. Call Close when done.
func New[In, Knobs, Out any](
	c Config, run func(ctx context.Context, in In, knobs Knobs) (Out, error),
) (*Func[In, Knobs, Out], error) {
	s, err := describe[In, Knobs, Out](c)
	if err != nil {
		return nil, err
	}
	if err := s.unmeasurable(); err != nil {
		return nil, err
	}
	if run == nil {
		return nil, fmt.Errorf("wrapping %q: the function is nil", c.Name)
	}

	return newFunc(open(c, s), s, func(ctx context.Context, in In, knobs Knobs) (Out, time.Duration, error) {
		out, err := run(ctx, in, knobs)
		return out, 0, err
	}), nil
}

func newFunc[In, Knobs, Out any](a *app, s *shape, run timedFunc[In, Knobs, Out]) *Func[In, Knobs, Out] {
	f := &Func[In, Knobs, Out]{
		run: run, app: a, shape: s, gate: &gate{}, keyed: newKeying(s), rateLimits: newRateLimits(),
		agrees: s.spec.Agrees(),
	}
	onInputs := slices.DeleteFunc(slices.Clone(s.spec.Where), s.spec.OnKnobs)
	f.allowed, f.valid = s.intervalCheck(onInputs), s.intervalCheck(s.spec.Require)
	f.answerable = s.intervalCheck(append(onInputs, s.spec.AnswerLimits()...))
	f.scratches.New = func() any {
		d := &scratch{stripe: f.app.journal.counts.next(), weights: padded(len(s.answered)), slopes: padded(len(s.inputs))}
		d.intervals = make([]formula.Interval, max(f.valid.room, f.answerable.room))
		d.random.Seed(rand.Uint64(), rand.Uint64())
		if s.tolerant() {
			d.Prediction = surrogate.NewPrediction(s.problem)
		}
		return d
	}
	f.adopt(f.app.Defaults())
	f.refresher = startRefresher(f.app, s, f.gate, f.adopt)
	return f
}

// Call gives the function's result for the inputs: a surrogate's answer if the
// gate vouches for it, and otherwise a real run with the best known knobs. An
// answer has NaN for each output without a tolerance.
//
// The function's error or panic is recorded, and reaches the caller unchanged.
// Call adds only the context's error, ErrInvalid, and an error for inputs that
// Config.Where forbids.
func (f *Func[In, Knobs, Out]) Call(ctx context.Context, in In) (Out, error) {
	d := f.scratches.Get().(*scratch)
	out, err := f.call(ctx, d, &in)
	f.scratches.Put(d)
	return out, err
}

// Batch is Call for each of the inputs in turn, on the caller's goroutine, with
// the results in out. It stops at the first error, and gives the number of
// results before it.
func (f *Func[In, Knobs, Out]) Batch(ctx context.Context, in []In, out []Out) (n int, err error) {
	if len(out) < len(in) {
		return 0, fmt.Errorf("a batch of %d inputs has room for only %d results", len(in), len(out))
	}
	d := f.scratches.Get().(*scratch)
	defer f.scratches.Put(d)
	for i := range in {
		out[i], err = f.call(ctx, d, &in[i])
		if err != nil {
			return i, err
		}
	}
	return len(in), nil
}

func (f *Func[In, Knobs, Out]) call(ctx context.Context, d *scratch, in *In) (out Out, err error) {
	if err := ctx.Err(); err != nil {
		return out, err
	}
	var bound Out
	if refusal := f.tryAnswer(d, in, &out, &bound); refusal != nil {
		return f.real(ctx, d, in, *refusal)
	}
	return out, nil
}

// The verdicts on calls that no gate has seen.
var (
	needsNoGate = surrogate.Verdict{Reason: unjudged}
	unlearned   = surrogate.Verdict{Reason: surrogate.TooFewRuns, Detail: "nothing has been learned yet"}
)

// tryAnswer fills in an answer and gives nil, or else gives the verdict by which the call must run.
func (f *Func[In, Knobs, Out]) tryAnswer(d *scratch, in *In, out, bound *Out) *surrogate.Verdict {
	g := f.gate.current.Load()
	switch {
	case !f.shape.tolerant():
		return &needsNoGate
	case g == nil:
		return &unlearned
	}

	watch := d.watch()
	f.shape.inputs.point(d.X, unsafe.Pointer(in))
	d.Rough = true
	reason, draw, auditing := g.Look(d.Prediction), d.draw(), int(f.gate.auditing.Load())
	if f.gate.unproven.Load() > 0 {
		draw = alwaysAudit
	}
	if reason == surrogate.Vouched && !g.Audits(d.Prediction, draw, auditing) &&
		f.answer(d, in, d.Mean, d.Bound, out, bound) {
		d.answered(watch)
		return nil
	}
	v := f.gate.judge(g, d.Prediction, reason, draw, auditing)
	if v.Action() != surrogate.Refuse && !f.answer(d, in, v.Mean, v.Bound, out, bound) {
		v = v.Veto("the answer might break a limit")
	}
	if v.Action() == surrogate.Answer {
		d.answered(watch)
		return nil
	}
	d.verdict = v
	return &d.verdict
}

// Close writes the remaining records, waits for learning that is due, and stops
// all background work. Its error says why records were lost. Later calls run the
// function, and are neither answered nor recorded. A run that is under way is not
// waited for, and is written when it ends.
func (f *Func[In, Knobs, Out]) Close() error {
	f.gate.close()
	err := f.app.close()
	f.refresher.close()
	return err
}
