package wrap

import (
	"fmt"
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/surtune/surtune/surrogate"
)

var errNotDistilled = fmt.Errorf("%w: a gradient needs a distilled network, and there is none", ErrRefused)

// Lookup gives the surrogate's answer and each output's error bound, or an error
// that wraps ErrRefused. It never runs the function and never waits. Once the
// model has been distilled, it allocates nothing.
//
// The truth lies within value ± bound in all but Config.Risk of look-ups. Only
// Call makes audits, so a program that only looks up cannot notice that the
// function has changed.
func (f *Func[In, Knobs, Out]) Lookup(in In) (value, bound Out, err error) {
	d := f.scratches.Get().(*scratch)
	err = f.lookupAt(f.gate.current.Load(), d, &in, &value, &bound)
	f.scratches.Put(d)
	return value, bound, err
}

// Gradient is Lookup, giving in place of the bounds the gradient of a weighted
// sum of the outputs that have a tolerance. For one output's gradient, set its
// weight to 1. Inputs other than floats with a range get 0.
//
// It is the exact gradient of the answers of Lookup. The gate vouches for those,
// and not for their slopes.
func (f *Func[In, Knobs, Out]) Gradient(in In, weights Out) (value Out, gradient In, err error) {
	g := f.gate.current.Load()
	if g != nil && g.Surrogate().Distilled() == nil {
		return f.refused(), gradient, errNotDistilled
	}
	var bound Out
	d := f.scratches.Get().(*scratch)
	defer f.scratches.Put(d)
	err = f.lookupAt(g, d, &in, &value, &bound)
	if err != nil {
		return value, gradient, err
	}
	f.shape.answered.read(d.weights, unsafe.Pointer(&weights))
	d.Gradient(d.slopes, d.weights)
	for i := range f.shape.inputs {
		if input := &f.shape.inputs[i]; input.isFloat() && input.places == nil {
			input.setNumber(unsafe.Pointer(&gradient), d.slopes[i])
		}
	}
	return value, gradient, nil
}

func (f *Func[In, Knobs, Out]) lookupAt(g *surrogate.Gate, d *scratch, in *In, value, bound *Out) error {
	reason := surrogate.TooFewRuns
	if g != nil {
		watch := d.watch()
		f.shape.inputs.point(d.X, unsafe.Pointer(in))
		means, bounds := d.Mean, d.Bound
		if g.Surrogate().Distilled() != nil {
			d.Rough = false // look-ups are the function whose slopes Gradient gives
			reason = g.Look(d.Prediction)
		} else {
			v := g.Judge(d.Prediction, true, neverAudit, 0)
			reason, means, bounds = v.Reason, v.Mean, v.Bound
		}
		if reason == surrogate.Vouched {
			if f.answer(d, in, means, bounds, value, bound) {
				d.answered(watch)
				return nil
			}
			reason = surrogate.NearLimit
		}
	}
	*value = f.refused()
	*bound = *value
	return f.refusal(reason)
}

// These draws lie below and above every audit rate.
const alwaysAudit, neverAudit = 0, 1

func (f *Func[In, Knobs, Out]) refusal(reason surrogate.Reason) error {
	switch {
	case !f.shape.tolerant():
		return errNoTolerance
	case f.app.off:
		return errOff
	case f.app.closed.Load():
		return errShut
	}
	return refusals[reason]
}

// refused gives outputs that cannot be mistaken for a result.
func (f *Func[In, Knobs, Out]) refused() (out Out) {
	for i := range f.shape.numbers {
		if number := &f.shape.numbers[i]; number.isFloat() {
			number.setNumber(unsafe.Pointer(&out), math.NaN())
		}
	}
	return out
}

// answer fills in a prediction, and reports whether it keeps the constraints and limits.
func (f *Func[In, Knobs, Out]) answer(d *scratch, in *In, means, bounds []float64, value, bound *Out) bool {
	s, inputs, v, b := f.shape, unsafe.Pointer(in), unsafe.Pointer(value), unsafe.Pointer(bound)
	for i := range s.answered {
		if number := &s.answered[i]; number.kind == reflect.Float64 {
			*(*float64)(number.at(v)), *(*float64)(number.at(b)) = means[i], bounds[i]
		} else {
			number.setNumber(v, means[i])
			number.setNumber(b, bounds[i])
		}
	}
	for i := range s.unanswered {
		s.unanswered[i].setNumber(v, math.NaN())
		s.unanswered[i].setNumber(b, math.NaN())
	}
	return f.answerable.holds(d.intervals, inputs, v, b)
}

// watch reads the clock for one answer in 256, and gives 0 for the others.
func (d *scratch) watch() time.Duration {
	d.looks++
	if d.looks%256 != 2 {
		return 0
	}
	return age()
}

func (d *scratch) answered(watch time.Duration) {
	d.stripe.tallies[answered].calls.Add(1)
	if watch != 0 {
		d.stripe.time(answered, 1, age()-watch)
	}
}
