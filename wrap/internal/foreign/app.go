// Package foreign is the Go half of libsurtune, which serves C, Fortran and Python.
//
// It never calls into the host program. Work that needs the host's function is a
// Job, which the host asks for the next run and tells the result. So the function
// runs on the host's own thread, and may throw, jump or be interrupted there.
package foreign

import (
	"errors"
	"fmt"

	"github.com/surtune/surtune/wrap"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// App is a wrapped function, or a spec's program. It is safe for concurrent use.
type App interface {
	Layout() *Layout
	// Call fills in an answer and gives no job, or else starts the job that serves the call.
	Call(in, out, bounds hook.Row) (*Job, error)
	// Gradient gives an answer, and the gradient of a weighted sum of its outputs.
	Gradient(in, weights hook.Row) (value, gradient hook.Row, err error)
	Sweep(runs int) *Job
	// Tune searches the knobs at some inputs or, if those are nil, across their ranges.
	Tune(trials int, at hook.Row) (*Job, error)
	// Sync readies the app for a command beside it, or takes in what one has done.
	Sync() error
	Close() error
}

// Code is the kind of an error. Its values are those of surtune.h.
type Code int

// The codes.
const (
	OK Code = iota
	BadCall
	Failed
	Invalid
	Refused
	Interrupted
	NotRecorded
	_ // the C half tells of a fork
	Fault
)

// codedError is an error that knows its code.
type codedError struct {
	error
	code Code
}

func (e codedError) Unwrap() error { return e.error }

func errorf(code Code, format string, args ...any) error {
	return codedError{fmt.Errorf(format, args...), code}
}

func notRecorded(err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, NotRecorded}
}

// CodeOf gives the kind of an error.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}

	coded, known := errors.AsType[codedError](err)
	switch {
	case known:
		return coded.code
	case errors.Is(err, wrap.ErrInvalid):
		return Invalid
	case errors.Is(err, wrap.ErrRefused):
		return Refused
	}
	return BadCall
}

// Guard gives the error of some work, or its panic as an error, which must not end the host.
func Guard(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = errorf(Fault, "a fault in surtune: %v", fault)
		}
	}()
	return work()
}
