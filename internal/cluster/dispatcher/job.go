package dispatcher

import (
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// job is in the dispatcher from its submission until its run is stored.
type job struct {
	jobstore.Entry
	history  History
	timings  *timings
	listedAs []int               // for each option on the board, its index in Options
	avoid    []protocol.WorkerID // those that could not start it
	ordered  time.Time           // when its worker was last told to start it
	closed   int                 // the last attempt whose outcome has come
	recalled bool                // its worker was asked to give it back
	storing  bool
	stored   []func() // to call once its run is stored
}

func (j *job) id() scheduler.JobID { return scheduler.JobID(j.Run.ID) }

func (j *job) attempt() protocol.Attempt { return protocol.Attempt{ID: j.Run.ID, Number: j.Attempts} }

// listed gives the job as the board sees it. For each device it has an option
// on each kind of worker, so that each has a predicted time of its own.
func (d *Dispatcher) listed(j *job) scheduler.Job {
	listed := scheduler.Job{
		ID: j.id(), Queue: j.Run.Queue, User: credentials.Label(j.Run.User),
		Priority: j.Priority, Retry: j.Attempts > 0, Avoid: j.avoid,
	}
	j.listedAs = nil
	add := func(kind string, option int) {
		j.listedAs = append(j.listedAs, option)
		listed.Options = append(listed.Options, scheduler.Option{
			Kind: kind, Need: j.Options[option].Need, Limit: j.Options[option].Limit,
		})
	}
	for _, kind := range append(slices.Clip(d.kinds), "") {
		for i := range j.Options {
			if bestOption(j.Options, j.Options[i].Device, kind) == i {
				add(kind, i)
			}
		}
	}
	if j.listedAs == nil { // it is bound to a kind that is not here now
		for i, option := range j.Options {
			add(option.Kind, i)
		}
	}
	if !j.Probe {
		features, indices, options := j.Run.Inputs.Features(), j.listedAs, listed.Options
		all := j.Options
		listed.Predict = func(i int) float64 {
			return d.predictSeconds(j.timings, features, options[i], all[indices[i]].Device)
		}
	}
	return listed
}

// bestOption gives the option that suits a device and a kind of worker best, or -1.
func bestOption(options []protocol.Option, device, kind string) int {
	best := -1
	for i, option := range options {
		// An app that uses no GPU keys its times by the CPU alone.
		suits := option.Kind == "" || option.Kind == kind || option.Kind == machine.WithoutGPUs(kind)
		if option.Device == device && suits && (best < 0 || len(option.Kind) > len(options[best].Kind)) {
			best = i
		}
	}
	return best
}

// lease hands a placed job to its worker.
func (d *Dispatcher) lease(p scheduler.Placement, now time.Time) {
	j, w := d.jobs[protocol.ID(p.Job)], d.workers[p.Worker]
	j.Attempts++
	delete(d.stranded, j.Run.ID)
	j.Lease = &jobstore.Lease{
		Worker: p.Worker, Name: w.Name, Option: j.listedAs[p.Option], Grant: p.Grant, Reason: p.Reason, Started: now,
	}
	w.jobs[j.Run.ID] = j
	d.changed(j)
	d.order(j, now)
}

// restore books a job's lease on the board.
func (d *Dispatcher) restore(j *job, w *worker) {
	listed := d.listed(j)
	option := max(slices.Index(j.listedAs, j.Lease.Option), 0)
	for i, o := range listed.Options {
		if o.Kind == w.Offer.Kind && j.listedAs[i] == j.Lease.Option {
			option = i
		}
	}
	l := j.Lease
	d.board.Restore(listed, scheduler.Placement{
		Job: j.id(), Worker: l.Worker, Option: option, Grant: l.Grant, Reason: l.Reason, Start: l.Started,
	})
	w.jobs[j.Run.ID] = j
}

func (d *Dispatcher) order(j *job, now time.Time) {
	order := protocol.Order{App: j.App, Assignment: j.Assignment, Option: j.Lease.Option, Inputs: j.Inputs, Probe: j.Probe}
	order.Gather = d.board.IsAhead(j.id()) && !d.contested()
	order.Run, order.Grant, j.ordered = d.runOf(j), new(j.Lease.Grant), now
	orders := d.ordersFor(j.Lease.Worker)
	orders.Start = append(orders.Start, order)
}

// runOf gives the record of a job's present attempt, before it has an outcome.
func (d *Dispatcher) runOf(j *job) record.Run {
	run := j.Run
	run.Attempt = j.Attempts
	if j.Lease == nil {
		return run
	}
	if option := j.Options[j.Lease.Option]; option.Knobs != nil {
		run.Knobs, run.Decision.Knobs = option.Knobs, option.Reason
	}
	run.Worker = j.Lease.Name
	if !d.Local || len(j.Options) > 1 {
		run.Decision.Placement = j.Lease.Reason
	}
	return run
}

// unlease takes a job off its worker and the board.
func (d *Dispatcher) unlease(j *job) {
	if j.Lease != nil {
		if w := d.workers[j.Lease.Worker]; w != nil {
			delete(w.jobs, j.Run.ID)
		}
	}
	j.Lease, j.recalled = nil, false
	d.board.Remove(j.id())
}
