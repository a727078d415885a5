// Package runner makes one run of an unmodified binary: it prepares a folder,
// runs the set-up steps and the command, reads the outputs and cleans up.
package runner

import (
	"io"
	"syscall"

	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/scheduler"
)

// Runner runs one spec's program. Copies of it may run at the same time.
type Runner struct {
	Spec   *spec.Spec
	State  statedir.App
	Hasher *fingerprint.Hasher

	// Dir is a folder of the user's to run in. If empty, each run gets a private one.
	Dir string
	// Typed says that the words are the caller's own: paths mean what they mean
	// in Dir, and the program keeps the caller's streams unless an output is read there.
	Typed bool
	// Home is the spec's folder on its owner's machine, if Spec.Dir is a worker's copy.
	Home string
	// FolderPool, if set, lets private folders serve again.
	FolderPool *FolderPool
	// Traceless leaves nothing in the state folder.
	Traceless bool

	Delivery

	// Foreground shares the caller's terminal and signals with the program.
	Foreground     bool
	Stdin          Stdin
	Stdout, Stderr io.Writer // nil discards
	// Env is the environment that runs start from; nil means ours.
	Env []string
	// Offer is what the machine has. A run sees only those of its GPUs that it is granted.
	Offer scheduler.Offer
	// Ended, if set, is called as soon as the program has ended, before its files are moved.
	Ended func()
	// Waiting, if set, is told when an interrupted program takes long to end.
	Waiting func(message string)

	tentative bool     // a bad run will be made again, so its files are of no interest
	tracing   *tracing // nil unless this run is traced
}

// Outcome is a finished run, with what only its caller needs.
type Outcome struct {
	Run      record.Run
	ExitCode int            // for the wrapper
	Signal   syscall.Signal // that ended the program, if any
	Results  []extract.Result
	Folder   string // where a bad or interrupted call's folder was set aside
	Warnings []string
	// Unsupplied names the files that the program wrote, and a call with no run would not leave.
	Unsupplied []string
	// Untraced says why a run that was to be traced may have read files unseen.
	Untraced error
	// Unstartable says that the program is missing or cannot be executed,
	// whatever the inputs and knobs.
	Unstartable bool
}

// The wrapper's own exit codes.
const (
	ExitBadResult = 123
	ExitTimeout   = 124
	ExitBadCall   = 125
)
