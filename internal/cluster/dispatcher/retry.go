package dispatcher

import (
	"cmp"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

// RetryPolicy says what a dispatcher tries again. The zero policy suits one that ends with its
// clients and workers: it gives up on no worker, and tries nothing twice.
type RetryPolicy struct {
	Lease    time.Duration // how long a worker may be silent; 0 for any time
	Attempts int           // at each job
	// Writes holds a run that cannot be stored until it can. Otherwise the run is left to its client.
	Writes bool
}

// heartbeat is the time between a worker's reports.
func (p RetryPolicy) heartbeat() time.Duration {
	if p.Lease == 0 {
		return 10 * time.Second
	}
	return min(p.Lease/5, 2*time.Second)
}

// expired reports whether a worker that has been silent for so long counts as lost.
func (p RetryPolicy) expired(silence time.Duration) bool { return p.Lease > 0 && silence > p.Lease }

// retry places a job again after an attempt that came to nothing, or else stores that as its run.
func (d *Dispatcher) retry(j *job, lost protocol.Outcome, done func()) {
	switch {
	case j.Cancelled && d.Local && j.closed > 0: // the run's own reason stands
	case j.Cancelled:
		lost.Fault, lost.Run.Reason = "", protocol.Cancelled
	case d.Retry.Attempts == 0, lost.Fault != "" && !d.mayStartElsewhere(j, lost):
	case j.counted(j.Attempts)-len(j.avoid) >= d.Retry.Attempts:
		lost.Run.Reason += "; that was the last of its attempts"
	default:
		d.noteRepeat(j, lost)
		d.requeue(j)
		done()
		return
	}
	d.finish(j, lost, done)
}

// strandLimit is how long a job that no present worker can start waits for one that lately could.
const strandLimit = 10 * time.Minute

// stranding is the last fault of such a job.
type stranding struct {
	fault protocol.Outcome
	until time.Time
}

// mayStartElsewhere reports whether another worker may start a job that one could not.
func (d *Dispatcher) mayStartElsewhere(j *job, fault protocol.Outcome) bool {
	listed := d.listed(j)
	switch {
	case len(d.workers) > 0 && d.board.Possible(listed) == nil:
	case len(j.avoid) < d.Retry.Attempts && len(d.Promised) > 0 && d.board.Possible(listed, d.Promised...) == nil:
	case fault.Missing && j.timings.worked == j.App && len(j.avoid) < 10*d.Retry.Attempts:
		d.stranded[j.Run.ID] = stranding{fault, d.now().Add(strandLimit)}
	default:
		return false
	}
	return true
}

func (d *Dispatcher) requeue(j *job) {
	d.unlease(j)
	d.board.Submit(d.listed(j))
	d.changed(j)
}

// abandon ends an attempt whose outcome will not come.
func (d *Dispatcher) abandon(j *job, reason string) {
	run := d.runOf(j)
	run.Status, run.Reason = record.Lost, reason
	if j.Lease != nil {
		run.Started = cmp.Or(j.Lease.Started.UTC(), run.Started)
	}
	d.retry(j, protocol.Outcome{Run: run}, func() {})
}

// endStranded stores the faults of the jobs for which no able worker has come in time.
func (d *Dispatcher) endStranded(now time.Time) {
	for id, s := range d.stranded {
		if j := d.jobs[id]; now.After(s.until) && j.Lease == nil {
			d.finish(j, s.fault, func() {})
		}
	}
}
