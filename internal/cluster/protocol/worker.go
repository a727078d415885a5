package protocol

import (
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// Attempt names one try at a job. They count from 1.
type Attempt struct {
	ID     ID  `json:"id"`
	Number int `json:"number"`
}

// Report is a worker's heartbeat. It states all that the worker holds, so no
// lost message and no restart of the server leaves the two in disagreement.
type Report struct {
	Worker WorkerID        `json:"worker"`
	Name   string          `json:"name"`
	Pilot  string          `json:"pilot,omitempty"`
	Offer  scheduler.Offer `json:"offer"`
	// Shared asks for everyone's jobs, and not only those of its owner.
	Shared bool `json:"shared,omitempty"`
	// Remaining is the seconds until the worker must end, or 0. Clocks differ, so it is no date.
	Remaining float64 `json:"remaining,omitempty"`
	Held      []Held  `json:"held,omitempty"`
	Leaving   bool    `json:"leaving,omitempty"` // it starts nothing more
	// RoundTrip is the seconds until a report is answered. A worker that gives none is sent no orders ahead.
	RoundTrip float64 `json:"round_trip,omitempty"`
	// Revision is that of the worker's surtune. The first release gives none.
	Revision int `json:"revision,omitempty"`
}

// Revision rises when apps or their files take a form that earlier workers cannot read.
const Revision = 1

// Held is an attempt that waits for its cores, that runs, or whose outcome the dispatcher has not yet released.
type Held struct {
	Attempt
	Option int             `json:"way,omitempty"`
	Grant  scheduler.Grant `json:"grant,omitzero"`
}

// Orders are the dispatcher's. Each may come twice.
type Orders struct {
	Release []Attempt `json:"release,omitempty"` // stop it if it runs, and forget it
	Stop    []Attempt `json:"stop,omitempty"`    // stop it, and send its outcome
	Recall  []Attempt `json:"recall,omitempty"`  // unless it has begun, send an outcome that says so
	Start   []Order   `json:"start,omitempty"`
	// Beat answers a report: it is the seconds until the next one is due.
	Beat float64 `json:"beat,omitempty"`
}

// Order asks for one attempt, whose number is in its run. If it was sent ahead, it names
// the cores of an earlier one, and waits for them.
type Order struct {
	App AppID `json:"app"`
	record.Assignment
	Option int      `json:"way,omitempty"`
	Inputs Manifest `json:"input_files,omitempty"`
	Probe  bool     `json:"probe,omitempty"`
	// Gather lets the outcome before it wait a moment, to travel with this one's.
	Gather bool `json:"gather,omitempty"`
}

// AttemptOf names the attempt that a run belongs to.
func AttemptOf(run record.Run) Attempt { return Attempt{ID: run.ID, Number: run.Attempt} }
