package dispatcher

import (
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

// outcomes takes the outcomes in one message, and acknowledges that once all of them are dealt with.
func (d *Dispatcher) outcomes(list []protocol.Outcome, ack func()) {
	d.event(func(time.Time) {
		left := len(list)
		if left == 0 {
			ack()
		}
		for _, o := range list {
			d.outcome(o, func() {
				left--
				if left == 0 {
					ack()
				}
			})
		}
	})
}

// outcome takes what came of an attempt. The first result of a job counts, whichever attempt
// it is from. It calls ack under the dispatcher's lock, now or once the run is stored.
func (d *Dispatcher) outcome(o protocol.Outcome, ack func()) {
	attempt, worker := protocol.AttemptOf(o.Run), o.Worker
	done := func() {
		d.release(worker, attempt)
		ack()
	}
	j := d.jobs[o.Run.ID]
	if j == nil {
		done()
		return
	}
	if j.storing {
		j.stored = append(j.stored, done)
		return
	}

	current := j.Lease != nil && j.Lease.Worker == worker && j.Attempts == attempt.Number
	repeat := attempt.Number <= j.closed && !current
	j.closed = max(j.closed, attempt.Number)
	switch {
	case o.Run.Status == record.Lost && !current, repeat && o.Run.Status != record.OK:
		done()
	case o.Unbegun && d.takeBack(j):
		done()
	case o.Run.Status == record.Lost:
		if o.Fault != "" {
			hint := d.workers[worker].upgradeHint()
			j.avoid, o.Fault, o.Run.Reason = append(j.avoid, worker), o.Fault+hint, o.Run.Reason+hint
		}
		d.retry(j, o, done)
	case current && o.Run.Status != record.OK && !j.Cancelled && d.fallBack(j, o, ack):
		d.release(worker, attempt)
	default:
		if j.Lease != nil && !current {
			d.release(j.Lease.Worker, j.attempt())
		}
		d.finish(j, o, done)
	}
}

// release has a worker stop an attempt and forget it.
func (d *Dispatcher) release(worker protocol.WorkerID, attempt protocol.Attempt) {
	orders := d.ordersFor(worker)
	orders.Release = append(orders.Release, attempt)
}

// fallBack places a job again on the device that its client chose, if it went
// wrong on one that placement preferred. That attempt is stored as an experiment.
func (d *Dispatcher) fallBack(j *job, o protocol.Outcome, ack func()) bool {
	trusted, all := j.Options[0].Device, j.Options
	if j.Options[j.Lease.Option].Device == trusted {
		return false
	}
	j.Options = slices.DeleteFunc(slices.Clone(all), func(option protocol.Option) bool { return option.Device != trusted })
	if d.board.Possible(d.listed(j), d.Promised...) != nil {
		j.Options = all
		return false
	}
	o.Run.ID, o.Run.Purpose, o.Run.Forecast = record.NewID(), record.Explore, nil
	o.Run.Campaign, o.Run.Step, o.Run.Flow, o.Run.Node, o.Run.Kept, o.Run.KeptFiles = "", 0, "", "", "", nil
	j.timings.learn(o.Run)
	o.Run.Attempt = j.counted(o.Run.Attempt)
	d.store(item{history: j.history, outcome: o, done: func(error) { ack() }})
	d.requeue(j)
	return true
}

// finish frees a job's grant at once, and drops the job when its run is stored.
func (d *Dispatcher) finish(j *job, o protocol.Outcome, done func()) {
	d.unlease(j)
	delete(d.stranded, j.Run.ID)
	if o.Run.Status != record.Lost {
		j.timings.worked = j.App
	}
	delete(d.pending.changed, j.Run.ID)
	if o.Run.Kept == "" { // kept files are stored under the number that their worker knew
		o.Run.Attempt = j.counted(o.Run.Attempt)
	}
	if d.Local {
		o.Run.Attempt, o.Run.Worker = 0, ""
	}

	if o.Fault != "" && d.Local {
		delete(d.jobs, j.Run.ID)
		done()
		d.out.sendResults(j.Client, []protocol.Result{{Outcome: o}})
		return
	}

	j.storing, j.stored = true, []func(){done}
	if !j.Probe {
		j.timings.learn(o.Run)
	}
	d.store(item{
		history: j.history, outcome: o, app: j.App, probe: j.Probe, client: j.Client, mustStore: d.Retry.Writes,
		done: func(error) {
			delete(d.jobs, j.Run.ID)
			for _, done := range j.stored {
				done()
			}
		},
	})
}
