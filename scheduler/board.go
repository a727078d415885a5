package scheduler

import (
	"math"
	"reflect"
	"slices"
)

// Board holds the workers and the jobs, and decides which job starts where. Tell it of each
// event, then call Place. The same calls give the same decisions. It is not safe for
// concurrent use, and it keeps the slices in what it is given.
type Board struct {
	queues  []*queue
	users   []*user
	groups  []*group
	workers map[WorkerID]*worker
	jobs    map[JobID]*job
	lanes   map[laneKey]*lane
	names   names
	total   amounts

	queueTallies, userTallies []*tally

	now        float64
	submitted  int64
	typicalRun typicalRun
	ended      []float64 // the starts of the runs removed since the last Place
	joined     []*worker // since the last Place

	round     int     // counts the calls of Place
	pass      int     // counts the passes over the lanes
	blocked   []*lane // in this pass, in rank order
	unsettled bool    // a reservation has changed, so a blocked lane may no longer be
	eventful  bool    // a job has come or gone since the last Place
	openings  openings
	cursor    int // where the next search for a worker to reserve begins

	unfilled  []*chain // those that may want more jobs
	ahead     []*job   // in the order in which they were sent
	recalling int      // of those
	recalls   []JobID  // since the last call of Recalls
	reviewed  float64  // when overdue jobs were last looked for
}

// NewBoard gives an empty board. DefaultQueue always exists. If no queue is given,
// a job may name any, and each has the weight 1.
func NewBoard(queues []Queue) *Board {
	b := &Board{workers: map[WorkerID]*worker{}, jobs: map[JobID]*job{}, lanes: map[laneKey]*lane{}}
	for _, q := range queues {
		if q.Name == "" {
			q.Name = DefaultQueue
		}
		b.addQueue(q).declared = true
	}
	if b.queueNamed(DefaultQueue) == nil {
		b.addQueue(Queue{Name: DefaultQueue})
	}
	return b
}

// Join adds a worker, or replaces its offer. Its jobs keep their grants.
func (b *Board) Join(id WorkerID, o Offer) {
	w := b.worker(id)
	switch {
	case w.group == nil:
		w.joined = b.now
		b.joined = append(b.joined, w)
	case reflect.DeepEqual(w.offer, o):
		return
	default:
		b.withdraw(w)
	}
	o.Devices = slices.Clone(o.Devices) // callers mark faults in place
	w.setOffer(o)

	at := slices.IndexFunc(b.groups, func(g *group) bool { return g.kind == o.Kind && g.nodes == max(o.Nodes, 1) })
	if at < 0 {
		at = len(b.groups)
		b.groups = append(b.groups, &group{kind: o.Kind, nodes: max(o.Nodes, 1), pools: map[resource]*pool{}})
	}
	g := b.groups[at]
	g.add(w)
	has := b.names.offered(&w.offer)
	g.total.add(has, 1)
	b.total.add(has, 1)
	for _, j := range w.jobs {
		b.track(j)
	}
	b.openings.add(w)
	b.unpark(w)
}

// Leave removes a worker and the jobs that ran on it or were sent ahead to it, which it returns.
func (b *Board) Leave(id WorkerID) []JobID {
	w := b.workers[id]
	if w == nil {
		return nil
	}
	var lost []JobID
	for len(w.jobs) > 0 {
		lost = append(lost, w.jobs[0].ID)
		b.Remove(w.jobs[0].ID)
	}
	if w.reservation != nil {
		b.release(w)
	}
	if w.group != nil {
		b.withdraw(w)
	}
	delete(b.workers, id)
	return lost
}

func (b *Board) worker(id WorkerID) *worker {
	w := b.workers[id]
	if w == nil {
		w = &worker{id: id}
		w.setOffer(Offer{})
		b.workers[id] = w
	}
	return w
}

// withdraw takes a worker's offer out of its group and the totals.
func (b *Board) withdraw(w *worker) {
	for _, j := range w.jobs {
		j.pool.remove(j)
		j.pool = nil
	}
	g, has := w.group, b.names.offered(&w.offer)
	g.total.add(has, -1)
	b.total.add(has, -1)
	g.remove(w)
	if g.size() == 0 {
		b.groups = without(b.groups, g)
	}
}

// Submit adds a waiting job. It replaces a job of the same ID, and keeps that one's place in the order.
// A job that no worker can hold waits for one that can; Possible tells beforehand.
func (b *Board) Submit(j Job) {
	admitted := b.admit(j)
	b.enqueue(admitted, undecided)
	b.recallOutranked(admitted)
}

// Restore adds a job that already runs. Its worker may join before or after.
// If p.Start is zero, the job counts as started at the last Place.
// If another job holds that very grant, this one counts as sent ahead to follow it.
func (b *Board) Restore(j Job, p Placement) {
	if p.Option < 0 || p.Option >= len(j.Options) {
		g := &p.Grant
		need := Need{Cores: len(g.Cores), Memory: g.Memory, GPUs: float64(len(g.Devices)), Named: g.Named}
		if g.Share > 0 {
			need.GPUs = g.Share
		}
		j.Options, j.Predict, p.Option = []Option{{Need: need}}, nil, 0
	}
	restored := b.admit(j)
	restored.stays = true
	if w := b.worker(p.Worker); !b.rejoinChain(restored, w, p) {
		b.begin(restored, w, p)
	}
}

func (b *Board) admit(given Job) *job {
	b.submitted++
	b.eventful = true
	j := &job{Job: given, sequence: b.submitted, shape: shapeOf(&given), routed: math.Inf(1)}
	if old := b.jobs[j.ID]; old != nil {
		j.sequence = old.sequence
		b.Remove(j.ID)
	} else if j.Retry {
		j.sequence -= 1 << 50
	}
	j.Options = slices.Clone(j.Options)
	j.refresh()
	j.queue, j.user = b.queueNamed(j.Queue), b.userNamed(j.User)
	if j.queue == nil {
		j.queue = b.addQueue(Queue{Name: j.Queue})
	}
	b.jobs[j.ID] = j
	return j
}

// Remove drops a job that was cancelled or has finished, and frees its grant or hands it to the next in its chain.
func (b *Board) Remove(id JobID) {
	j := b.jobs[id]
	if j == nil {
		return
	}
	delete(b.jobs, id)
	b.eventful = true
	if j.lane != nil {
		b.dequeue(j)
		return
	}
	if j.isAhead() {
		b.unlink(j)
		return
	}

	w := j.worker
	w.count(j, +1)
	w.jobs = without(w.jobs, j)
	j.charge(-1)
	if j.start != 0 { // else it was restored with no start, before any Place
		b.ended = append(b.ended, j.start)
	}
	b.handOver(j)
	if w.group != nil {
		j.pool.remove(j)
		w.group.update(w)
		b.openings.add(w)
	} else if len(w.jobs) == 0 {
		delete(b.workers, w.id)
	}
}

// begin books a job that is in no lane on a worker.
func (b *Board) begin(j *job, w *worker, p Placement) {
	j.worker, j.placed, j.start = w, p, b.now
	if !p.Start.IsZero() {
		j.start = instant(p.Start)
	}
	j.use, j.onShared = b.names.needed(&j.Options[p.Option].Need), w.offer.Owner == ""
	j.charge(+1)
	w.jobs = append(w.jobs, j)
	w.count(j, -1)
	if w.group != nil {
		b.track(j)
		w.group.update(w)
		b.openChain(j)
	}
}

// track enters a running job in its pool.
func (b *Board) track(j *job) {
	o, pools := &j.Options[j.placed.Option], j.worker.group.pools
	r, _ := b.names.scarcest(&o.Need)
	if pools[r] == nil {
		pools[r] = new(pool)
	}
	j.pool = pools[r]
	j.pool.add(j.start+o.Seconds, j)
	j.pool.typicalRun.fade(0.98)
	j.pool.typicalRun.add(o.Seconds)
}
