package main

/*
#include "binding.h"
*/
import "C"

import (
	"encoding/json"
	"errors"
	"io"
	"unsafe"

	"github.com/surtune/surtune/wrap/internal/foreign"
	"github.com/surtune/surtune/wrap/internal/hook"
)

func functionOf(subject *C.struct_surtune_subject) foreign.Function {
	return foreign.Function{
		Name: C.GoString(subject.name), Version: C.GoString(subject.version), Spec: C.GoString(subject.spec),
		Source: C.GoString(subject.file),
		Length: func(output int) int {
			if subject.lengths == nil {
				return 1
			}
			return int(unsafe.Slice(subject.lengths, output+1)[output])
		},
	}
}

//export appDescribe
func appDescribe(subject *C.struct_surtune_subject) C.int {
	return report(func() (err error) {
		adoptEnvironment()
		var description foreign.Description
		if f := functionOf(subject); subject.spec == nil {
			description, err = foreign.DescribeProgram(f.Name)
		} else {
			description, err = foreign.DescribeFunction(f)
		}

		text, unwritable := json.Marshal(description)
		tell(string(text))
		return errors.Join(err, unwritable)
	})
}

//export appOpen
func appOpen(subject *C.struct_surtune_subject, opened *C.struct_surtune_opened) C.int {
	return report(func() (err error) {
		env := adoptEnvironment()
		var app foreign.App
		if f := functionOf(subject); subject.spec == nil {
			app, err = foreign.OpenProgram(f.Name, f.Length, foreign.Command{
				Path: findCommand(f.Source), Env: env, Spawn: spawn,
			})
		} else {
			app, err = foreign.OpenFunction(f)
		}
		if err != nil {
			return err
		}

		closeAtExit()
		size := app.Layout()
		opened.handle = hold(app)
		opened.inputs, opened.knobs, opened.outputs = C.int(size.Inputs), C.int(size.Knobs), C.int(size.Outputs)
		return nil
	})
}

//export appGradient
func appGradient(handle C.surtune_handle, inputs, weights, outputs, gradient *C.double) C.int {
	return with(handle, func(app foreign.App) error {
		if inputs == nil || weights == nil || gradient == nil {
			return errNull
		}

		size := app.Layout()
		value, slopes, err := app.Gradient(row(inputs, size.Inputs), row(weights, size.Outputs))
		deliver(row(outputs, size.Outputs), value)
		if err == nil && slopes == nil {
			slopes = make(hook.Row, size.Inputs) // no input is a real number
		}
		deliver(row(gradient, size.Inputs), slopes)
		return err
	})
}

//export appSync
func appSync(handle C.surtune_handle) C.int { return with(handle, foreign.App.Sync) }

//export appClose
func appClose(handle C.surtune_handle) C.int {
	return with(handle, func(app io.Closer) error {
		held.Delete(handle)
		return app.Close()
	})
}

//export blocksOpen
func blocksOpen(subject *C.struct_surtune_subject, inputs *C.double, handle *C.surtune_handle) C.int {
	return report(func() error {
		if handle == nil {
			return errNull
		}

		adoptEnvironment()
		blocks, err := foreign.OpenBlocks(functionOf(subject), func(length int) hook.Row { return row(inputs, length) })
		if err == nil {
			closeAtExit()
			*handle = hold(blocks)
		}
		return err
	})
}

//export blocksNext
func blocksNext(handle C.surtune_handle, knobs *C.double) C.int {
	return with(handle, func(blocks *foreign.Blocks) error {
		if knobs == nil {
			return errNull
		}
		copy(row(knobs, blocks.Layout.Knobs), blocks.Next())
		return nil
	})
}

//export blocksReport
func blocksReport(handle C.surtune_handle, outputs *C.double, redo *C.int) C.int {
	return with(handle, func(blocks *foreign.Blocks) error {
		if redo == nil || outputs == nil && blocks.Layout.Outputs > 0 {
			return errNull
		}

		again, err := blocks.Report(row(outputs, blocks.Layout.Outputs))
		*redo = 0
		if again {
			*redo = 1
		}
		return err
	})
}
