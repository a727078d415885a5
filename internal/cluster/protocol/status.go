package protocol

import (
	"time"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// Status is what the server says of itself, as `queue --json` prints it.
type Status struct {
	Workers []WorkerStatus        `json:"workers"`
	Queues  []QueueStatus         `json:"queues"`
	Users   []scheduler.UserShare `json:"users,omitempty"`
	// Jobs holds those that run, then the oldest of those that wait.
	Jobs     []JobStatus     `json:"jobs"`
	Clusters []ClusterStatus `json:"clusters,omitempty"`
	// Promised holds what the clusters can bring.
	Promised []scheduler.Offer `json:"promised,omitempty"`
	// Setbacks are left out where no job is asked for.
	Setbacks
}

// WorkerStatus is a worker that is alive.
type WorkerStatus struct {
	ID      WorkerID        `json:"id"`
	Name    string          `json:"name"`
	Pilot   string          `json:"pilot,omitempty"` // the batch job that it runs in
	Offer   scheduler.Offer `json:"offer"`
	Joined  time.Time       `json:"joined"`
	Running int             `json:"running"`
}

// QueueStatus is a queue and its use of the workers.
type QueueStatus struct {
	Name    string  `json:"name"`
	Weight  float64 `json:"weight"`
	Share   float64 `json:"share"` // of the resource that it uses most, from 0 to 1
	Waiting int     `json:"waiting"`
	Running int     `json:"running"`
}

// JobState says how far a job has come.
type JobState string

// The states of a job that has no outcome yet.
const (
	Waiting JobState = "waiting"
	Running JobState = "running"
)

// JobStatus is a run that is not yet stored.
type JobStatus struct {
	ID        record.ID       `json:"id"`
	App       string          `json:"app"`
	State     JobState        `json:"state"`
	Inputs    record.Values   `json:"inputs"`
	Queue     string          `json:"queue"`
	User      string          `json:"user,omitempty"` // empty for the administrator
	Priority  int             `json:"priority,omitempty"`
	Attempt   int             `json:"attempt,omitempty"`
	Submitted time.Time       `json:"submitted"`
	Started   time.Time       `json:"started,omitzero"`
	Worker    string          `json:"worker,omitempty"`
	WorkerID  WorkerID        `json:"worker_id,omitempty"`
	Grant     scheduler.Grant `json:"grant,omitzero"`
	Reason    string          `json:"reason,omitempty"` // why it waits, or why it runs there
}
