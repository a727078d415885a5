package wrap

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"unsafe"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

const (
	briefTrial   = time.Millisecond
	briefRepeats = 5
)

// attempt is one real run, before and after it is made.
type attempt[Knobs any] struct {
	*setting[Knobs]
	verdict surrogate.Verdict
	cutoff  float64 // seconds after which its context ends; 0 for never
	// recorded says that it began before Close.
	recorded bool
	// id, campaign and step place a run of Tune, Sweep or Train. Such runs always get a record.
	id       record.ID
	campaign string
	step     int
	// tentative says that the run is repeated with safer knobs if it goes wrong.
	tentative bool
	agreement *record.Agreement // what it is held against, if anything
	// shortest is the least time of the earlier trials of a timed campaign. It is 0 for any other run.
	shortest time.Duration

	start, took time.Duration
	status      record.Status
	problem     string
	// run is its record, or nil if it was only counted.
	run *record.Run
	// unrecorded says why a campaign's run could not be stored.
	unrecorded error
}

// real serves a call by running the function.
func (f *Func[In, Knobs, Out]) real(ctx context.Context, d *scratch, in *In, v surrogate.Verdict) (out Out, err error) {
	// A test of the surrogate must be the run that the user would have got.
	if explore := f.app.Spec.Explore; explore > 0 && v.Action() == surrogate.Refuse && d.draw() < explore &&
		f.recording() && f.rateLimits.trials.take(age()) {
		plan, err := f.settings.Load().chooser.Choose(f.shape.inputs.values(unsafe.Pointer(in)), true)
		if err == nil && plan.Trusted != nil {
			a := attempt[Knobs]{setting: f.settingOf(plan.Run), verdict: v, cutoff: plan.Cutoff}
			if f.agrees {
				return f.checked(ctx, d, in, a)
			}
			out, err = f.make(ctx, d, in, &a)
			if a.status == record.OK || a.status == record.Lost {
				return out, err
			}
		}
	}
	s, err := f.trusted(d, in)
	if err != nil {
		return out, err
	}
	if v.Action() == surrogate.Audit {
		f.gate.auditing.Add(1)
		defer f.gate.auditing.Add(-1)
	}
	if f.agrees && !f.app.off {
		return f.checked(ctx, d, in, attempt[Knobs]{setting: s, verdict: v})
	}
	return f.make(ctx, d, in, &attempt[Knobs]{setting: s, verdict: v})
}

func (f *Func[In, Knobs, Out]) recording() bool { return !f.app.off && !f.app.closed.Load() }

// make runs the function, and learns from however it ends.
func (f *Func[In, Knobs, Out]) make(ctx context.Context, d *scratch, in *In, a *attempt[Knobs]) (out Out, err error) {
	a.recorded = f.recording()
	limited := ctx
	if a.cutoff > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, time.Duration(a.cutoff*float64(time.Second)))
		defer cancel()
	}
	returned := false
	defer func() {
		if returned {
			return
		}
		fault := recover()
		a.took, a.status, a.problem = age()-a.start, record.Failed, fmt.Sprint("panic: ", fault)
		if fault == nil {
			a.status, a.problem = record.Lost, "its goroutine was ended"
		}
		f.conclude(d, in, &out, a)
		if fault != nil {
			if a.run != nil {
				_ = f.app.journal.flush() // the program may be about to die; a failure has been warned of
			}
			panic(fault)
		}
	}()
	a.start = age()
	out, a.took, err = f.run(limited, *in, a.knobs)
	a.took = cmp.Or(a.took, age()-a.start)
	// A brief trial mostly measures cold caches and interruptions, so it is the best of several.
	for n := 1; n < briefRepeats && err == nil && a.shortest > 0 && min(a.shortest, a.took) < briefTrial &&
		a.took < slowRun; n++ {
		var took time.Duration
		a.start = age()
		out, took, err = f.run(limited, *in, a.knobs)
		a.took = min(a.took, cmp.Or(took, age()-a.start))
	}
	a.status, returned = record.OK, true
	if err == nil {
		if problem := f.fault(d, in, &out, a); problem != "" {
			a.status, a.problem, err = record.Invalid, problem, fmt.Errorf("%s: %w: %s", f.app.Spec.Name, ErrInvalid, problem)
		}
	}
	// A function whose context ends may give what it has so far, with no error.
	switch {
	case ctx.Err() != nil:
		a.status, a.problem = record.Lost, "its context ended: "+cmp.Or(err, ctx.Err()).Error()
	case a.cutoff > 0 && limited.Err() != nil:
		a.status, a.problem = record.Timeout, "stopped when it could no longer win"
	case err != nil && a.status == record.OK:
		a.status, a.problem = record.Failed, err.Error()
	}
	if a.tentative && a.status != record.OK && a.status != record.Lost {
		a.purpose = record.Explore
	}
	f.conclude(d, in, &out, a)
	return out, err
}

// fault says why a result is invalid, or gives "".
func (f *Func[In, Knobs, Out]) fault(d *scratch, in *In, out *Out, a *attempt[Knobs]) string {
	for i := range f.shape.numbers {
		if number := &f.shape.numbers[i]; notFinite(number.number(unsafe.Pointer(out))) {
			return fmt.Sprintf("output %q is not finite", number.name)
		}
	}
	if a.agreement == nil && f.valid.holds(d.intervals, unsafe.Pointer(in), unsafe.Pointer(out), nil) {
		return ""
	}
	return f.app.Spec.Assess(f.result(in, out, a)).Problem
}

// result gives what the spec's formulas may ask of a run.
func (f *Func[In, Knobs, Out]) result(in *In, out *Out, a *attempt[Knobs]) record.Run {
	run := record.Run{
		Status:  a.status,
		Inputs:  f.shape.inputs.values(unsafe.Pointer(in)),
		Knobs:   a.values,
		Outputs: record.Quantities{},

		Agreement: a.agreement,
	}
	run.Seconds = new(a.took.Seconds())
	if a.status == record.OK || a.status == record.Invalid {
		run.Outputs = f.shape.outputs.quantities(unsafe.Pointer(out))
	}
	return run
}
