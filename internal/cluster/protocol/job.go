package protocol

import (
	"time"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// ID names a job, and the run that comes of it.
type ID = record.ID

// WorkerID names one process of a worker.
type WorkerID = scheduler.WorkerID

// ClientID names one process that waits for its jobs.
type ClientID string

// Job is a run that waits to be made. The server's queue stores it.
type Job struct {
	App AppID `json:"app"`
	record.Assignment
	// Inputs holds the files that the run's inputs name.
	Inputs Manifest `json:"input_files,omitempty"`
	// Options holds at least one setting of the knobs. Placement takes one.
	Options  []Option `json:"ways"`
	Priority int      `json:"priority,omitempty"`
	// Probe asks only for the worker's machine and the app's fingerprint there.
	Probe bool `json:"probe,omitempty"`

	Client    ClientID  `json:"client,omitempty"`
	Submitted time.Time `json:"submitted,omitzero"`
}

// Option is a setting of the knobs, and what a run with it needs.
type Option struct {
	record.Variant
	Need  scheduler.Need `json:"need"`
	Limit float64        `json:"limit,omitempty"` // the timeout in seconds
}

// Submission is a batch of jobs. Sending one twice does no harm.
type Submission struct {
	Jobs []Job `json:"jobs"`
}

// Receipt says that a job is in the queue on disk, or why it is refused.
type Receipt struct {
	Refusal string `json:"refusal,omitempty"`
}

// Cancellation selects jobs to stop: those whose ID starts with one of IDs, or else all that pass the filter.
type Cancellation struct {
	IDs []ID `json:"ids,omitempty"`
	Filter
}

// Cancelled is the reason in the lost run of a cancelled job.
const Cancelled = "cancelled"

// Filter selects jobs. The zero Filter selects all.
type Filter struct {
	History string `json:"history,omitempty"` // the key of their app's history
	Queue   string `json:"queue,omitempty"`
	ID      ID     `json:"id,omitempty"`   // the start of it
	Most    int    `json:"most,omitempty"` // of the waiting jobs to list
}

// Outcome is what came of one attempt at a job.
type Outcome struct {
	Run      record.Run `json:"run"`
	Worker   WorkerID   `json:"worker,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
	// Fault is set if the program could not be started for a reason that other
	// knobs or inputs would not mend. Such a run teaches nothing.
	Fault string `json:"fault,omitempty"`
	// Missing says that the fault is the lack of the program, which another worker may have.
	Missing bool   `json:"missing,omitempty"`
	Log     []byte `json:"log,omitempty"` // the end of its streams
	// Unbegun says that the attempt was given up while it still waited for its cores.
	Unbegun bool `json:"unbegun,omitempty"`
	// Earlier holds the outcomes that were gathered to travel with this one.
	Earlier []Outcome `json:"earlier,omitempty"`
}

// Result is a job's last outcome, once the dispatcher has tried to store it.
type Result struct {
	Outcome
	Unstored string `json:"unstored,omitempty"` // why the run is not on disk
}
