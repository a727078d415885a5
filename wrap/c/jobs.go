package main

/*
#include "binding.h"
#include "surtune.h"
*/
import "C"

import (
	"math"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/wrap/internal/foreign"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// waitLimit is the longest that a waiting host thread stays away from its signals.
const waitLimit = 50 * time.Millisecond

// job is a job with the layout of its app.
type job struct {
	*foreign.Job
	size *foreign.Layout
}

// begin gives the handle of the job that start gives, 0 if there is none, or minus the code of its error.
func begin(handle C.surtune_handle, start func(foreign.App) (*foreign.Job, error)) (begun C.surtune_handle) {
	code := with(handle, func(app foreign.App) error {
		started, err := start(app)
		if started != nil {
			begun = hold(job{started, app.Layout()})
		}
		return err
	})
	return begun - C.surtune_handle(code)
}

// deliver fills an array of the host's. What has no value cannot be mistaken for one.
func deliver(array, values hook.Row) {
	for i := copy(array, values); i < len(array); i++ {
		array[i] = math.NaN()
	}
}

//export jobCall
func jobCall(handle C.surtune_handle, inputs, outputs, bounds *C.double) C.surtune_handle {
	return begin(handle, func(app foreign.App) (*foreign.Job, error) {
		size := app.Layout()
		if inputs == nil && size.Inputs > 0 || outputs == nil && size.Outputs > 0 {
			return nil, errNull
		}

		out, within := row(outputs, size.Outputs), row(bounds, size.Outputs)
		started, err := app.Call(row(inputs, size.Inputs), out, within)
		if started != nil || err != nil {
			deliver(out, nil)
			deliver(within, nil)
		}
		return started, err
	})
}

//export jobSweep
func jobSweep(handle C.surtune_handle, runs C.int) C.surtune_handle {
	return begin(handle, func(app foreign.App) (*foreign.Job, error) { return app.Sweep(int(runs)), nil })
}

//export jobTune
func jobTune(handle C.surtune_handle, trials C.int, inputs *C.double) C.surtune_handle {
	return begin(handle, func(app foreign.App) (*foreign.Job, error) {
		return app.Tune(int(trials), row(inputs, app.Layout().Inputs))
	})
}

//export jobWait
func jobWait(handle C.surtune_handle, inputs, knobs *C.double) (step C.int) {
	code := with(handle, func(j job) error {
		switch request, ended := j.Wait(waitLimit); {
		case ended:
			step = C.SURTUNE_ENDED
		case request == nil:
			step = C.SURTUNE_WAITING
		default:
			step = C.SURTUNE_RUN
			copy(row(inputs, j.size.Inputs), request.Inputs)
			copy(row(knobs, j.size.Knobs), request.Knobs)
		}
		return nil
	})
	return step + code
}

//export jobReport
func jobReport(handle C.surtune_handle, outputs *C.double, seconds C.double, failure *C.char) C.int {
	return with(handle, func(j job) error {
		j.Report(foreign.Reply{
			Outputs: slices.Clone(row(outputs, j.size.Outputs)), Took: max(time.Duration(seconds*1e9), 1),
			Failure: C.GoString(failure),
		})
		return nil
	})
}

//export jobEnd
func jobEnd(handle C.surtune_handle, outputs, bounds *C.double, source *C.int) C.int {
	return with(handle, func(j job) error {
		held.Delete(handle)
		result, err := j.End()
		deliver(row(outputs, j.size.Outputs), result.Outputs)
		deliver(row(bounds, j.size.Outputs), result.Bounds)

		if source != nil {
			*source = sourceOf(result.Source)
		}
		if outputs == nil && result.Record != nil { // the record tells of a failure too
			tell(string(result.Record))
			return nil
		}
		return err
	})
}

func sourceOf(source record.Source) C.int {
	switch source {
	case record.FromSurrogate:
		return C.SURTUNE_FROM_SURROGATE
	case record.FromCache:
		return C.SURTUNE_FROM_CACHE
	}
	return C.SURTUNE_FROM_RUN
}
