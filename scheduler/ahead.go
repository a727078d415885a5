package scheduler

import (
	"reflect"
	"slices"
)

// A chain is a brief run and the jobs that were sent ahead to follow it, each on the same grant. Its
// worker starts the next without asking, so the grant does not stand idle for a round trip.
type chain struct {
	running *job
	next    []*job
}

const (
	// A run is brief if it is shorter than this many round trips. A longer one loses under 2% to the wait.
	briefTrips = 50
	// A worker's round trip counts as at least and at most so many seconds.
	leastTrip, mostTrip = 0.002, 0.25
	// A chain holds work for two round trips and this many seconds, in at most so many jobs.
	spareWork    = 0.02
	longestChain = 32
	// A job is recalled once it has waited for twice the predicted time and this many seconds.
	overdueAfter = 1.0
)

// SetRoundTrip says how many seconds a message to a worker and its answer take. Only
// a worker of which that is known, and which has joined, is sent jobs ahead.
func (b *Board) SetRoundTrip(id WorkerID, seconds float64) {
	if w := b.workers[id]; w != nil && seconds > 0 {
		w.roundTrip = min(max(seconds, leastTrip), mostTrip)
	}
}

// IsAhead reports whether a job was sent ahead, and another still holds its grant.
func (b *Board) IsAhead(id JobID) bool { return b.jobs[id] != nil && b.jobs[id].isAhead() }

func (j *job) isAhead() bool { return j.chain != nil && j.chain.running != j }

// SendAhead gives the jobs that should follow brief runs. Call it after Place. Each has the grant of a
// running job, and takes that over once the jobs before it are removed. Jobs go in the order in which
// Place would start them, and none overtakes one that could use that worker. A retry is never sent ahead.
func (b *Board) SendAhead() (sent []Placement) {
	for len(b.unfilled) > 0 && b.Unplaced() > 0 {
		c := b.unfilled[0]
		b.unfilled = b.unfilled[1:]
		if !c.wantsMore(b.now) {
			continue
		}

		w := c.running.worker
		j := b.nextFor(c)
		option := b.optionToFollow(j, c)
		if option < 0 {
			continue
		}

		reason := b.reason(j, choice{option: option, worker: w, rival: -1}) + "; sent ahead"
		b.dequeue(j)
		b.link(c, j, Placement{Job: j.ID, Worker: w.id, Option: option, Grant: c.running.placed.Grant, Reason: reason})
		sent, b.unfilled = append(sent, j.placed), append(b.unfilled, c)
	}
	return sent
}

// seconds gives a placed job's predicted time.
func (j *job) seconds() float64 { return j.Options[j.placed.Option].Seconds }

func (w *worker) isBrief(seconds float64) bool {
	return seconds > 0 && seconds < briefTrips*w.roundTrip
}

// work gives the predicted time of the jobs that follow.
func (c *chain) work() (seconds float64) {
	for _, j := range c.next {
		seconds += j.seconds()
	}
	return seconds
}

func (c *chain) wantsMore(now float64) bool {
	j, w := c.running, c.running.worker
	failed := func(d Device) bool { return d.Fault != "" && slices.Contains(j.placed.Grant.Devices, d.ID) }
	switch {
	case w.reservation != nil, now > j.start+2*j.seconds()+overdueAfter, slices.ContainsFunc(w.offer.Devices, failed):
		return false
	case slices.ContainsFunc(c.next, func(j *job) bool { return j.recalled }):
		return false
	}
	return len(c.next) < longestChain && c.work() < 2*w.roundTrip+spareWork
}

// allIn reports whether a chain holds only one queue's jobs, so that one more takes no more of its caps.
func (c *chain) allIn(q *queue) bool {
	return c.running.queue == q && !slices.ContainsFunc(c.next, func(j *job) bool { return j.queue != q })
}

// nextFor gives the waiting job whose turn it is on a chain's worker, or nil.
func (b *Board) nextFor(c *chain) *job {
	for _, q := range b.queues {
		q.spare = q.spare[:0]
		for _, l := range q.lanes {
			option := b.optionOn(l.head(), c.running.worker)
			if option < 0 {
				continue
			}
			if _, over := b.overCap(q, &l.head().Options[option].Need, q.held); !over || c.allIn(q) {
				q.spare = append(q.spare, l)
			}
		}
		q.open = q.spare
	}

	b.rate()
	for _, q := range b.queues {
		slices.SortFunc(q.open, turn)
	}
	if q := b.leastServed(); q != nil {
		return q.open[0].head()
	}
	return nil
}

// optionOn gives the first option in which a job could run on a worker once that has room, or -1.
func (b *Board) optionOn(j *job, w *worker) int {
	for i := range j.Options {
		if w.group != nil && w.group.serves(j, i) && w.could(j, &j.Options[i], b.now) {
			return i
		}
	}
	return -1
}

// optionToFollow gives the option in which a job, which may be nil, can join a chain, or -1.
func (b *Board) optionToFollow(j *job, c *chain) int {
	if j == nil || j.Retry || j.queue.caps != nil && !c.allIn(j.queue) {
		return -1
	}

	w := c.running.worker
	j.refresh()
	i := b.optionOn(j, w)
	if i < 0 {
		return -1
	}
	for other := range j.Options {
		if other != i && w.group.serves(j, other) {
			return -1 // the choice of a device is for Place
		}
	}

	o, start := &j.Options[i], b.now+c.running.seconds()+c.work()
	sameNeed := reflect.DeepEqual(&o.Need, &c.running.Options[c.running.placed.Option].Need)
	if !sameNeed || !w.isBrief(o.Seconds) || !w.lasts(o, start) || b.hasRoom(j) {
		return -1
	}
	return i
}

// link puts a job that is in no lane at the end of a chain.
func (b *Board) link(c *chain, j *job, p Placement) {
	j.worker, j.placed, j.chain = c.running.worker, p, c
	j.due = b.now + 2*(c.running.seconds()+c.work()) + overdueAfter
	j.use, j.onShared = b.names.needed(&j.Options[p.Option].Need), j.worker.offer.Owner == ""
	j.promise(+1)
	c.next, b.ahead = append(c.next, j), append(b.ahead, j)
}

// unlink takes a job that was sent ahead out of its chain.
func (b *Board) unlink(j *job) {
	j.chain.next, b.ahead = without(j.chain.next, j), without(b.ahead, j)
	j.promise(-1)
	if j.recalled {
		b.recalling--
	}
	j.chain, j.recalled = nil, false
}

// promise counts a job that was sent ahead towards the shares of its queue and user (+1), or takes it off (-1).
func (j *job) promise(sign int) {
	j.queue.ahead += sign
	j.user.ahead += sign
	j.queue.promised.add(j.use, float64(sign)*j.seconds())
	if j.onShared {
		j.user.promised.add(j.use, float64(sign)*j.seconds())
	}
}

// openChain lets jobs follow one that has just begun, if it is brief.
func (b *Board) openChain(j *job) {
	if !j.worker.isBrief(j.seconds()) {
		return
	}
	if j.chain == nil {
		j.chain = &chain{running: j}
	}
	b.unfilled = append(b.unfilled, j.chain)
}

// handOver gives the grant of a job that has ended to the next in its chain, if there is one.
func (b *Board) handOver(ended *job) {
	c := ended.chain
	if c == nil {
		return
	}
	b.unfilled = without(b.unfilled, c)
	if len(c.next) == 0 {
		return
	}

	j := c.next[0]
	b.unlink(j)
	c.running, j.chain, j.stays = j, c, ended.stays
	b.begin(j, ended.worker, j.placed)
}

// rejoinChain puts a restored job behind the one that holds its very grant, and reports whether there is one.
func (b *Board) rejoinChain(j *job, w *worker, p Placement) bool {
	at := slices.IndexFunc(w.jobs, func(other *job) bool {
		g := &other.placed.Grant
		return slices.Equal(g.Cores, p.Grant.Cores) && slices.Equal(g.Devices, p.Grant.Devices) && g.Memory == p.Grant.Memory
	})
	if at < 0 || len(p.Grant.Cores) == 0 {
		return false
	}

	holder := w.jobs[at]
	if holder.chain == nil {
		holder.chain = &chain{running: holder}
	}
	b.link(holder.chain, j, p)
	return true
}
