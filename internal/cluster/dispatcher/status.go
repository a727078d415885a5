package dispatcher

import (
	"cmp"
	"maps"
	"slices"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

func (j *job) queue() string { return cmp.Or(j.Run.Queue, scheduler.DefaultQueue) }

// Status lists the workers, the queues, and the jobs that pass a filter. If
// that allows no waiting job, it lists no job at all.
func (d *Dispatcher) Status(f protocol.Filter) protocol.Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := protocol.Status{
		Workers:  []protocol.WorkerStatus{},
		Queues:   []protocol.QueueStatus{},
		Jobs:     []protocol.JobStatus{},
		Users:    d.board.UserShares(),
		Clusters: d.clusters,
		Promised: d.Promised,
	}
	for _, w := range d.workers {
		if !w.joined.IsZero() && !w.Leaving {
			s.Workers = append(s.Workers, protocol.WorkerStatus{
				ID: w.Worker, Name: w.Name, Pilot: w.Pilot, Offer: w.Offer, Joined: w.joined, Running: d.running(w),
			})
		}
	}
	slices.SortFunc(s.Workers, func(a, b protocol.WorkerStatus) int { return a.Joined.Compare(b.Joined) })
	for _, q := range d.board.Shares() {
		s.Queues = append(s.Queues, protocol.QueueStatus{
			Name: q.Queue, Weight: q.Weight, Share: q.Share, Waiting: q.Waiting, Running: q.Running,
		})
	}
	if f.Most == 0 {
		return s
	}

	s.Setbacks = d.setbacks
	var waiting []protocol.JobStatus
	jobs := []*job{d.jobs[f.ID]}
	if jobs[0] == nil {
		jobs = d.inOrder(f)
	}
	for _, j := range jobs {
		switch {
		case !j.passes(f):
		case j.Lease != nil && !d.board.IsAhead(j.id()), j.storing:
			s.Jobs = append(s.Jobs, d.statusOf(j))
		case len(waiting) < f.Most:
			waiting = append(waiting, d.statusOf(j))
		}
	}
	s.Jobs = append(s.Jobs, waiting...)
	return s
}

func (d *Dispatcher) statusOf(j *job) protocol.JobStatus {
	s := protocol.JobStatus{
		ID: j.Run.ID, App: j.Run.App, State: protocol.Running, Inputs: j.Run.Inputs, Queue: j.queue(), User: j.Run.User,
		Priority: j.Priority, Attempt: j.counted(j.Attempts), Submitted: j.Submitted, Reason: "its run is being stored",
	}
	switch l := j.Lease; {
	case d.board.IsAhead(j.id()):
		s.State, s.Attempt, s.Reason = protocol.Waiting, 0, "sent ahead to "+l.Name+", where it follows a brief run"
	case l != nil:
		s.Started, s.Worker, s.WorkerID, s.Grant, s.Reason = l.Started, l.Name, l.Worker, l.Grant, l.Reason
	case !j.storing:
		s.State, s.Reason = protocol.Waiting, d.board.Why(j.id())+d.awaitedPilots(j)
	}
	return s
}

// Demands gives what more pilots could start, and the pilots of those that are here.
func (d *Dispatcher) Demands() (demands []scheduler.Demand, pilots []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, w := range d.workers {
		if w.Pilot != "" && !w.Leaving {
			pilots = append(pilots, w.Pilot)
		}
	}
	return slices.DeleteFunc(d.board.Demands(), func(demand scheduler.Demand) bool {
		return !d.pilotsServe(demand.User)
	}), pilots
}

// Totals counts what the dispatcher has done since it started.
type Totals struct {
	Runs    map[Class]Total
	Retries int
}

// Class is what Totals tells runs apart by.
type Class struct {
	App    string
	Source record.Source
	Status record.Status
}

// Total sums the runs of a class.
type Total struct {
	Calls           int
	Seconds, Joules float64
}

func (t *Totals) count(run record.Run) {
	if t.Runs == nil {
		t.Runs = map[Class]Total{}
	}
	class, calls := Class{run.App, run.Source, run.Status}, run.Calls()
	total := t.Runs[class]
	total.Calls, total.Seconds = total.Calls+calls, total.Seconds+float64(calls)*run.Elapsed()
	if run.Joules != nil {
		total.Joules += float64(calls) * *run.Joules
	}
	t.Runs[class] = total
}

// Count adds a run that was stored past the dispatcher to its totals.
func (d *Dispatcher) Count(run record.Run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.totals.count(run)
}

// Totals gives a copy of the counts.
func (d *Dispatcher) Totals() Totals {
	d.mu.Lock()
	defer d.mu.Unlock()
	return Totals{Runs: maps.Clone(d.totals.Runs), Retries: d.totals.Retries}
}
