package wrap

import (
	"context"
	"fmt"
	"math/rand/v2"
	"unsafe"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/campaign"
)

// Sweep runs the function at n points in the inputs' ranges, as `surtune sweep`
// does, and learns from them as Train does. The points fill the ranges evenly. If
// runs take a second or more, some then go where the surrogate is least sure.
//
// The journal's earlier points count towards n, so a program may sweep at every
// start. No point is run twice. Fields tagged "-" are zero.
func (f *Func[In, Knobs, Out]) Sweep(ctx context.Context, n int) error {
	if err := f.trainable(); err != nil || n < 1 {
		return err
	}
	return f.drive(ctx, func(s *campaign.Session, _ *executor[In, Knobs, Out]) error {
		_, err := s.SweepRange(ctx, campaign.Sweeping{Count: n, Distinct: true})
		return err
	})
}

// Train runs the function at the given inputs, one after another, and returns
// when the models have taken them in. They should be a fair sample of the calls
// to come, since they also count towards the gate's probation. With no inputs it
// only brings the models up to date.
//
// A run that fails is recorded, and is an error only if all do. With neither
// package learn nor a server, the runs wait for `surtune learn`.
func (f *Func[In, Knobs, Out]) Train(ctx context.Context, inputs []In) error {
	if err := f.trainable(); err != nil {
		return err
	}
	rows := make([]spec.Given, len(inputs))
	for i := range inputs {
		rows[i].Inputs = f.shape.inputs.values(unsafe.Pointer(&inputs[i]))
		if _, err := f.Knobs(inputs[i]); err != nil {
			return err
		}
	}

	return f.drive(ctx, func(s *campaign.Session, e *executor[In, Knobs, Out]) error {
		s.Seed = new(rand.Uint64()) // a campaign of its own, so that no earlier run stands in for a row
		e.inputs = func(run record.Run) In { return inputs[run.Step-1] }
		_, err := s.SweepRows(ctx, rows)
		return err
	})
}

func (f *Func[In, Knobs, Out]) trainable() error {
	if !f.shape.tolerant() {
		return fmt.Errorf("%s has nothing to train; give an output a tolerance (in Go, a tag such as "+
			"`surtune:\"tolerance: 1%%\"`)", f.app.Spec.Name)
	}
	return nil
}
