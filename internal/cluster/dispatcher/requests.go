package dispatcher

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
)

func (d *Dispatcher) newJob(e jobstore.Entry) (*job, error) {
	if e.Run.ID == "" || len(e.Options) == 0 {
		return nil, errors.New("the job has no ID, or no option to run with")
	}
	history, err := d.Open(e.App)
	if err != nil {
		return nil, err
	}
	return &job{Entry: e, history: history, timings: d.timingsOf(history)}, nil
}

// known reports whether a job is in the queue, or has been.
func (d *Dispatcher) known(id protocol.ID) bool {
	return d.jobs[id] != nil || d.pending.unnoted[id] != "" || d.Store.Has(id)
}

// submit answers once the jobs are on disk.
func (d *Dispatcher) submit(s protocol.Submission) ([]protocol.Receipt, error) {
	receipts := make([]protocol.Receipt, len(s.Jobs))
	var accepted []*job
	var entries []jobstore.Entry
	for i, submitted := range s.Jobs {
		j, err := d.admit(submitted)
		if err != nil {
			receipts[i].Refusal = err.Error()
		}
		if j == nil {
			continue
		}
		accepted = append(accepted, j)
		if !j.Probe {
			entries = append(entries, j.Entry)
		}
	}

	if err := d.note(entries, nil); err != nil {
		return nil, fmt.Errorf("the server cannot write its queue: %w", err)
	}
	d.event(func(time.Time) {
		for _, j := range accepted {
			if !d.known(j.Run.ID) {
				d.jobs[j.Run.ID] = j
				d.board.Submit(d.listed(j))
			}
		}
	})
	return receipts, nil
}

// admit checks a submitted job and gives it its place in the order. It gives nil for one that is known.
func (d *Dispatcher) admit(submitted protocol.Job) (*job, error) {
	now := d.now()
	submitted.Submitted = now.UTC()
	j, err := d.newJob(jobstore.Entry{Job: submitted})
	if err != nil {
		return nil, err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.known(j.Run.ID) {
		return nil, nil
	}
	// Just after a restart, the worker that could hold it may not be back yet.
	if now.After(d.opens) {
		if err := d.board.Possible(d.listed(j), d.Promised...); err != nil {
			return nil, err
		}
	}

	d.sequence++
	j.Sequence = d.sequence
	return j, nil
}

// resume takes up the jobs of the store.
func (d *Dispatcher) resume() error {
	entries, damaged, err := d.Store.Jobs()
	if err != nil {
		return err
	}
	for _, id := range damaged {
		d.Log("job %q is damaged in the queue's file, where it stays; submit it again", id)
	}
	now := d.now()
	for _, e := range entries {
		j, err := d.newJob(e)
		if err != nil {
			d.Log("job %s stays in the queue's file, but cannot run: %v; submit it again", e.Run.ID, err)
			continue
		}
		d.jobs[e.Run.ID], d.sequence = j, e.Sequence
		switch {
		case e.Lease != nil:
			d.restore(j, d.workerNamed(e.Lease.Worker, e.Lease.Name, now))
		case e.Cancelled:
			d.abandon(j, protocol.Cancelled)
		default:
			d.board.Submit(d.listed(j))
		}
	}
	if len(d.jobs) > 0 {
		// Workers must first say what they run.
		d.opens = now.Add(d.Retry.heartbeat() + time.Second)
		d.Log("resuming %d jobs", len(d.jobs))
	}
	return nil
}

// inOrder gives the jobs that pass a filter, oldest first.
func (d *Dispatcher) inOrder(f protocol.Filter) (jobs []*job) {
	for _, j := range d.jobs {
		if j.passes(f) {
			jobs = append(jobs, j)
		}
	}
	slices.SortFunc(jobs, byArrival)
	return jobs
}

func byArrival(a, b *job) int { return cmp.Compare(a.Sequence, b.Sequence) }

func (j *job) passes(f protocol.Filter) bool {
	return (f.History == "" || f.History == j.history.Key()) && (f.Queue == "" || f.Queue == j.queue()) &&
		strings.HasPrefix(string(j.Run.ID), string(f.ID))
}

// Cancel stops jobs, and gives their IDs. Each is stored as a lost run.
func (d *Dispatcher) Cancel(c protocol.Cancellation) (found []protocol.ID, err error) {
	var entries []jobstore.Entry
	d.event(func(time.Time) {
		var jobs []*job
		jobs, err = d.selected(c)
		if err != nil {
			return
		}
		for _, j := range jobs {
			if j.storing {
				continue
			}
			found, j.Cancelled = append(found, j.Run.ID), true
			if !j.Probe {
				entries = append(entries, j.Entry)
			}
			if j.Lease == nil {
				d.abandon(j, protocol.Cancelled)
			} else {
				orders := d.ordersFor(j.Lease.Worker)
				orders.Stop = append(orders.Stop, j.attempt())
				d.changed(j)
			}
		}
	})
	return found, cmp.Or(err, d.note(entries, nil))
}

func (d *Dispatcher) selected(c protocol.Cancellation) (jobs []*job, err error) {
	if len(c.IDs) == 0 {
		return d.inOrder(c.Filter), nil
	}
	for _, id := range c.IDs {
		matches := d.starting(id)
		if len(matches) > 1 {
			return nil, fmt.Errorf("%d jobs start with %q; give more of the ID", len(matches), id)
		}
		jobs = append(jobs, matches...)
	}
	return jobs, nil
}

// starting gives the jobs whose ID starts with prefix.
func (d *Dispatcher) starting(prefix protocol.ID) []*job {
	if j := d.jobs[prefix]; j != nil {
		return []*job{j}
	} else if d.known(prefix) {
		return nil
	}
	return d.inOrder(protocol.Filter{ID: prefix})
}

func (d *Dispatcher) missing(ids []protocol.ID) ([]protocol.ID, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(ids, func(id protocol.ID) bool { return d.jobs[id] != nil }), nil
}
