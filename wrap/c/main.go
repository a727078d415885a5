// Command c is built as libsurtune, by `make lib`. Its interface is surtune.h; binding.h is the
// layer below that, host.c keeps the Go runtime out of the host's way, and package foreign does the work.
package main

/*
#cgo CFLAGS: -Wall
#cgo LDFLAGS: -lm
#cgo linux LDFLAGS: -ldl
#include <stdlib.h>
#include "binding.h"
#include "host.h"

void close_at_exit(void);
*/
import "C"

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/wrap/internal/foreign"
	"github.com/surtune/surtune/wrap/internal/hook"
	_ "github.com/surtune/surtune/wrap/learn"
)

func main() {}

// Learning runs in the background, where a panic would end the host.
func init() {
	learn := hook.Learn
	hook.Learn = func(app engine.App, warn func(string)) error {
		return foreign.Guard(func() error { return learn(app, warn) })
	}
}

var (
	// held has what each handle stands for. Unlike a cgo.Handle, one that is stale gives an error.
	held       sync.Map
	lastHandle atomic.Int64

	errStale = errors.New("the app is not open")
	errNull  = errors.New("an array or a place for a result is NULL")

	// This is asked for at the first opening, so that it comes before the exit handlers of what the host loaded earlier.
	closeAtExit = sync.OnceFunc(func() { C.close_at_exit() })
)

func hold[T any](thing T) C.surtune_handle {
	handle := C.surtune_handle(lastHandle.Add(1))
	held.Store(handle, thing)
	return handle
}

// with does some work on what a handle stands for, and gives its code.
func with[T any](handle C.surtune_handle, work func(T) error) C.int {
	return report(func() error {
		found, _ := held.Load(handle)
		thing, ok := found.(T)
		if !ok {
			return errStale
		}
		return work(thing)
	})
}

// report gives the code of some work, and leaves its error for surtune_message.
func report(work func() error) C.int {
	err := foreign.Guard(work)
	if err != nil {
		tell(err.Error())
	}
	return C.int(foreign.CodeOf(err))
}

func tell(text string) { C.host_tell(C.CString(text)) }

// row views an array of the host's. It is nil for NULL.
func row(array *C.double, length int) hook.Row {
	if array == nil {
		return nil
	}
	return unsafe.Slice((*float64)(array), length)
}

//export closeAll
func closeAll() C.int {
	for handle, thing := range held.Range {
		if _, open := thing.(io.Closer); open {
			appClose(handle.(C.surtune_handle))
		}
	}
	return 0
}
