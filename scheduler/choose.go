package scheduler

import "math"

// choice says to start an option on a worker or, with no worker, to wait for that
// option. Its option is -1 if none can start.
type choice struct {
	option int
	worker *worker

	rival int     // the next best option, or -1
	wait  float64 // for the rival
}

// worthWaiting is the part of its time that a job must still take if it waits. A smaller
// gain is within the error of the predictions, and the free worker would stand idle for it.
const worthWaiting = 0.95

// choose picks the option that ends soonest. An unknown time counts as 0, so that it gets tried.
func (b *Board) choose(j *job) choice {
	c := choice{option: -1, rival: -1}
	var buffer [8]int
	busy := buffer[:0]
	for i := range j.Options {
		w := b.find(j, i)
		switch {
		case w == nil:
			busy = append(busy, i)
		case c.option < 0 || j.Options[i].Seconds < j.Options[c.option].Seconds:
			c.rival, c.option, c.worker = c.option, i, w
		case c.rival < 0 || j.Options[i].Seconds < j.Options[c.rival].Seconds:
			c.rival = i
		}
	}
	if c.option < 0 {
		return c
	}
	here, next := j.Options[c.option].Seconds, math.Inf(1)
	if c.rival >= 0 {
		next = j.Options[c.rival].Seconds
	}
	for _, i := range busy {
		if there := j.Options[i].Seconds; there < next && b.could(j, i) {
			if wait := b.wait(j, i); wait+there < next {
				c.rival, c.wait, next = i, wait, wait+there
			}
		}
	}
	// A job that has already waited as long as it would have run trusts the estimate no more.
	if next < worthWaiting*here && b.now-j.routed < here {
		return choice{option: c.rival, rival: -1}
	}
	return c
}

// serves says whether an option is meant for a group.
func (g *group) serves(j *job, i int) bool {
	return g.nodes == max(j.Options[i].Need.Nodes, 1) && j.suits(i, g.kind)
}

// hopeful is a quick test that some option may find room.
func (b *Board) hopeful(j *job) bool {
	for i := range j.Options {
		least := leastFor(&j.Options[i], b.now)
		least.expires = b.now
		for _, g := range b.groups {
			if g.free[1].covers(&least) && g.serves(j, i) {
				return true
			}
		}
	}
	return false
}

// find gives a worker on which an option may start now, or nil.
func (b *Board) find(j *job, i int) *worker {
	o, q := &j.Options[i], j.queue
	least := leastFor(o, b.now)
	for _, g := range b.groups {
		if !g.free[1].covers(&least) || !g.serves(j, i) {
			continue
		}
		if _, over := b.overCap(q, &o.Need, q.held, q.spoken); over {
			return nil
		}
		// A worker that was held for this job comes first, or it would have drained for nothing.
		for _, w := range j.lane.holds {
			if w.group == g && j.lane.head() == j && w.free.fits(&o.Need) && w.lasts(o, b.now) {
				return w
			}
		}
		slot := g.free.first(1, &least, func(slot int) bool {
			w := g.workers[slot]
			return w.free.fits(&o.Need) && w.lasts(o, b.now) && w.admits(j, o, b.now)
		})
		if slot >= 0 {
			return g.workers[slot]
		}
	}
	return nil
}

// could says whether an option could start if every worker were idle.
func (b *Board) could(j *job, i int) bool {
	o := &j.Options[i]
	if _, over := b.overCap(j.queue, &o.Need); over {
		return false
	}
	least := leastFor(o, b.now)
	for _, g := range b.groups {
		if g.serves(j, i) && g.whole.first(1, &least, func(slot int) bool { return g.workers[slot].could(o, b.now) }) >= 0 {
			return true
		}
	}
	return false
}

func (w *worker) could(o *Option, now float64) bool { return w.whole.fits(&o.Need) && w.lasts(o, now) }

// awaited gives the option that a waiting job most likely gets, or -1 if it can get none.
func (b *Board) awaited(j *job) int {
	if route := j.lane.route; route >= 0 && b.could(j, route) {
		return route
	}
	best := -1
	for i := range j.Options {
		if (best < 0 || j.Options[i].Seconds < j.Options[best].Seconds) && b.could(j, i) {
			best = i
		}
	}
	return best
}

// wait estimates how long an option that cannot start now would wait: until a run
// that holds its scarcest resource ends, and the work ahead of it is done.
func (b *Board) wait(j *job, i int) float64 {
	o := &j.Options[i]
	r, _ := b.names.scarcest(&o.Need)
	capacity, soonest := 0.0, math.Inf(1)
	for _, g := range b.groups {
		if !g.serves(j, i) {
			continue
		}
		capacity += g.total.of(r)
		if pool := g.pools[r]; pool != nil {
			for _, e := range (*pool)[:min(len(*pool), 7)] {
				// A run that is late, or of unknown length, is taken to be half way.
				soonest = min(soonest, math.Abs(e.key-b.now))
			}
		}
	}
	if math.IsInf(soonest, 1) {
		soonest = b.pace.typical()
	}
	if limit := j.queue.caps.of(r); limit > 0 {
		capacity = min(capacity, limit)
	}
	own := b.backlog(j.queue, o.Kind, r, j)
	ahead := own
	for _, q := range b.queues {
		if q != j.queue && own > 0 {
			ahead += min(b.backlog(q, o.Kind, r, nil), own*q.Weight/j.queue.Weight)
		}
	}
	return soonest + ahead/max(capacity, slack)
}

// backlog sums a queue's work that waits for a resource on a kind of worker: all
// of it, or what is ahead of a job. It takes a lane's turns to be evenly spread.
func (b *Board) backlog(q *queue, kind string, r resource, aheadOf *job) float64 {
	sum := 0.0
	for _, l := range q.lanes {
		if l.route < 0 {
			continue
		}
		head := l.head()
		o := &head.Options[l.route]
		if theirs, _ := b.names.scarcest(&o.Need); theirs != r || o.Kind != kind && o.Kind != "" && kind != "" {
			continue
		}
		part := 1.0
		switch {
		case aheadOf == nil, head.Priority > aheadOf.Priority:
		case head.Priority < aheadOf.Priority, head.turn >= aheadOf.turn:
			part = 0
		case aheadOf.turn <= l.last:
			n := float64(len(l.jobs))
			part = max(float64(aheadOf.turn-head.turn)/float64(l.last-head.turn)*(n-1), 1) / n
		}
		sum += part * l.work
	}
	return sum
}
