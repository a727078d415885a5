package protocol

import (
	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/store/record"
)

// The requests about users, which only the administrator may make.
const (
	AddUser    Route[credentials.Grant, Nothing] = "user.add"
	RevokeUser Route[string, []ID]               = "user.revoke" // gives the jobs that it cancelled
	ListUsers  Route[Nothing, []Usage]           = "user.list"
)

// Usage is a user, and the sums over their stored runs.
// An answer, a replay, or a job that was lost with no time on record adds only to Calls.
type Usage struct {
	credentials.User
	Calls      int     `json:"calls"`
	Runs       int     `json:"runs"`
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`
	GPUSeconds float64 `json:"gpu_seconds"` // each run's time, once for each of its devices
	Joules     float64 `json:"joules"`
}

// Charge adds a record to a user's sums. Imported runs were made before, and elsewhere.
func (u *Usage) Charge(run record.Run) {
	if run.Purpose == record.Imported {
		return
	}
	u.Calls += run.Calls()
	if run.Source.SkippedRun() || run.Status == record.Lost && run.Seconds == nil {
		return
	}

	calls := float64(run.Calls())
	u.Runs += run.Calls()
	u.Seconds += calls * run.Elapsed()
	u.GPUSeconds += calls * run.Elapsed() * float64(len(run.Devices))
	if run.CPUSeconds != nil {
		u.CPUSeconds += calls * *run.CPUSeconds
	}
	if run.Joules != nil {
		u.Joules += calls * *run.Joules
	}
}

// Reading lists the routes that read-only credentials may use.
func Reading() []string {
	return []string{string(GetStatus), string(Missing), string(List), string(Read), string(Find)}
}
