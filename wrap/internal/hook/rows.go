package hook

import (
	"context"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Row holds inputs, knobs or outputs in the order of the spec, with the numbers of a
// field one after another. A choice is its place in its list, unless all of the list are numbers.
type Row []float64

// Declaration describes a function of another language.
type Declaration struct {
	Spec    *spec.Spec
	Version string
	// Lengths has the number of values of each output.
	Lengths []int
	// Source is the file that holds the function, or "" for the running program.
	Source string
}

// RowRun runs a function, and gives its outputs and its own time.
type RowRun func(ctx context.Context, in, knobs Row) (Row, time.Duration, error)

// RowFunc is a wrap.Func over rows.
type RowFunc interface {
	// Answer fills in an answer and gives nil, or else gives what serves the call by running it.
	Answer(in, out, bounds Row) (run func(context.Context) (Row, error))
	Gradient(in, weights Row) (value, gradient Row, err error)
	Sweep(ctx context.Context, n int) error
	Tune(ctx context.Context, trials int, at ...Row) error
	// Flush writes the records that wait.
	Flush() error
	Close() error
}

// RowBlocks is a wrap.Blocks over rows.
type RowBlocks interface {
	Next() Row
	Report(out Row) (redo bool, err error)
	Close() error
}

// RowProgram answers the calls of a spec's program. It leaves their runs to `surtune run`, which records them.
type RowProgram interface {
	// Answer fills in an answer and gives nil, or else says how the call is to be run.
	Answer(in, out, bounds Row) *Referral
	Gradient(in, weights Row) (value, gradient Row, err error)
	// Refresh takes in the runs that were made meanwhile.
	Refresh()
	Flush() error
	Close() error
}

// Referral is a call that a RowProgram did not answer.
type Referral struct {
	// Audit says that it was drawn for an audit.
	Audit bool
	// Done must be called once the call has been served: with the status and the
	// outputs of its run, or with record.Lost if none was made.
	Done func(status record.Status, out Row)
}

// Package wrap sets these.
var (
	// NewFunc is wrap.New.
	NewFunc func(Declaration, RowRun) (RowFunc, error)
	// NewBlocks is wrap.NewBlocks.
	NewBlocks func(d Declaration, in Row) (RowBlocks, error)
	// NewProgram takes the number of values of each output. Its error says why no call can be answered.
	NewProgram func(app engine.App, lengths []int) (RowProgram, error)
)
