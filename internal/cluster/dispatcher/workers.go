package dispatcher

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
)

type worker struct {
	protocol.Report           // its last, less what it held
	joined          time.Time // zero while it is known only from the leases of before a restart
	heard           time.Time
	jobs            map[protocol.ID]*job
}

// upgradeHint gives what to append to a message about a worker, which may be nil.
// The faults of an earlier release do not name their cause.
func (w *worker) upgradeHint() string {
	if w == nil || w.joined.IsZero() || w.Revision >= protocol.Revision {
		return ""
	}
	return "; that worker has an earlier surtune, which reads neither newer keys of a spec " +
		"nor files of 7.5 MiB or more, so upgrade it"
}

func (d *Dispatcher) workerNamed(id protocol.WorkerID, name string, now time.Time) *worker {
	if d.workers[id] == nil {
		d.workers[id] = &worker{Report: protocol.Report{Worker: id, Name: name}, heard: now, jobs: map[protocol.ID]*job{}}
	}
	return d.workers[id]
}

// report makes the dispatcher and a worker agree on what that worker holds.
func (d *Dispatcher) report(r protocol.Report) {
	d.event(func(now time.Time) {
		held := map[protocol.Attempt]bool{}
		for _, a := range r.Held {
			held[a.Attempt] = true
		}
		w := d.workerNamed(r.Worker, r.Name, now)
		d.update(w, r, now)
		if !d.Local { // a command's own queue holds no more jobs than can run
			d.board.SetRoundTrip(r.Worker, r.RoundTrip)
		}
		d.ordersFor(r.Worker).Beat = d.Retry.heartbeat().Seconds()
		for _, a := range r.Held {
			d.reconcile(w, a, now)
		}
		for _, j := range w.jobs {
			switch {
			case held[j.attempt()]:
			case j.Cancelled:
				d.release(r.Worker, j.attempt()) // in case the order to start is on its way
				d.abandon(j, protocol.Cancelled)
			case r.Leaving:
				j.Attempts-- // it never began
				d.requeue(j)
			case now.Sub(j.ordered) > d.Retry.heartbeat():
				d.order(j, now)
			}
		}
		if r.Leaving && len(r.Held) == 0 {
			if !w.joined.IsZero() {
				d.Log("worker %s left", w.Name)
			}
			d.forget(w)
		}
	})
}

// update takes in a worker's offer.
func (d *Dispatcher) update(w *worker, r protocol.Report, now time.Time) {
	r.Held, r.Offer.Expires = nil, w.Offer.Expires
	if r.Remaining > 0 && r.Offer.Expires.IsZero() {
		r.Offer.Expires = now.Add(time.Duration(r.Remaining * float64(time.Second)))
	}
	same := reflect.DeepEqual(w.Offer, r.Offer)
	w.Report, w.heard = r, now
	if r.Leaving {
		d.board.Leave(r.Worker) // its jobs stay its own until their outcomes come
	}
	if same || r.Leaving {
		return
	}
	if w.joined.IsZero() {
		w.joined = now
		d.Log("worker %s joined%s", w.Name, w.upgradeHint())
	}
	d.board.Join(r.Worker, r.Offer)
	d.gpuSpeeds[r.Offer.Kind] = max(d.gpuSpeeds[r.Offer.Kind], r.Offer.GPUSpeed())
	if slices.Contains(d.kinds, r.Offer.Kind) {
		return
	}
	d.kinds = append(d.kinds, r.Offer.Kind)
	for _, j := range d.inOrder(protocol.Filter{}) {
		if j.Lease == nil && !j.storing {
			d.board.Submit(d.listed(j))
		}
	}
}

// reconcile deals with an attempt that a worker holds.
func (d *Dispatcher) reconcile(w *worker, a protocol.Held, now time.Time) {
	j, orders := d.jobs[a.ID], d.ordersFor(w.Worker)
	switch {
	case j != nil && j.storing:
	case j != nil && j.Lease != nil && j.Lease.Worker == w.Worker && j.Attempts == a.Number:
		if j.Cancelled {
			orders.Stop = append(orders.Stop, a.Attempt)
		} else if j.recalled {
			orders.Recall = append(orders.Recall, a.Attempt)
		}
	case j != nil && j.Lease == nil && a.Number >= j.Attempts && a.Number > j.closed && a.Option < len(j.Options) &&
		!j.Probe:
		// It outlived its lease, or the lease was not yet on disk when the server died.
		d.board.Remove(j.id())
		j.Attempts, j.ordered = a.Number, now
		j.Lease = &jobstore.Lease{
			Worker:  w.Worker,
			Name:    w.Name,
			Option:  a.Option,
			Grant:   a.Grant,
			Reason:  "it was found running there",
			Started: now,
		}
		d.restore(j, w)
		d.changed(j)
	default:
		d.release(w.Worker, a.Attempt)
	}
}

// lose gives up on a silent worker.
func (d *Dispatcher) lose(w *worker) {
	d.noteLost(w)
	jobs := slices.SortedFunc(maps.Values(w.jobs), byArrival)
	ahead := map[*job]bool{}
	for _, j := range jobs {
		ahead[j] = d.board.IsAhead(j.id())
	}

	d.forget(w)
	for _, j := range jobs {
		if !ahead[j] || !d.takeBack(j) {
			d.abandon(j, "its worker "+w.Name+" fell silent")
		}
	}
}

// running counts a worker's jobs, less those that were sent ahead.
func (d *Dispatcher) running(w *worker) (n int) {
	for _, j := range w.jobs {
		if !d.board.IsAhead(j.id()) {
			n++
		}
	}
	return n
}

func (d *Dispatcher) forget(w *worker) {
	delete(d.workers, w.Worker)
	d.board.Leave(w.Worker)
}
