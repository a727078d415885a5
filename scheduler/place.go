package scheduler

import (
	"slices"
	"time"
)

// Place starts every job that should start now, and books its grant. Call it after each
// event, and about once a second, since a wait that grows long can change a decision.
// Its cost grows with the number of unlike needs that wait and with the logarithm of
// the number of workers and jobs.
func (b *Board) Place(now time.Time) []Placement {
	elapsed := instant(now) - b.now
	if b.round == 0 || elapsed < 0 {
		elapsed = 0
	}
	b.now = instant(now)
	b.round++
	for _, w := range b.joined {
		w.joined = b.now
	}
	b.joined = nil
	b.accrue(elapsed)

	var placed []Placement
	for b.unsettled = true; b.unsettled && b.anyRoom(); {
		b.openPass()
		for q := b.leastServed(); q != nil; q = b.leastServed() {
			if j := b.advance(q, now); j != nil {
				placed = append(placed, j.placed)
				if !b.anyRoom() {
					break
				}
				b.rate()
			}
		}
	}
	b.settle()
	b.eventful = false
	return placed
}

func (b *Board) anyRoom() bool {
	return slices.ContainsFunc(b.groups, func(g *group) bool { return g.free[1].cores > 0 })
}

func (b *Board) openPass() {
	b.pass++
	b.blocked = b.blocked[:0]
	for _, q := range b.queues {
		q.stalled, q.spoken = nil, nil
		slices.SortFunc(q.lanes, rank)
		q.spare = append(q.spare[:0], q.lanes...)
		q.open = q.spare
	}
	b.reviewReservations()
	b.unsettled = false
	b.rate()
}

// leastServed gives the queue whose turn it is, or nil if every lane is blocked.
func (b *Board) leastServed() *queue {
	var best *queue
	for _, q := range b.queues {
		if len(q.open) == 0 {
			continue
		}
		if best == nil || b.goesBefore(q, best) {
			best = q
		}
	}
	return best
}

// advance works on a queue's first open lane, and gives the job that it started, if any.
func (b *Board) advance(q *queue, now time.Time) *job {
	l := q.open[0]
	q.open = q.open[1:]
	j := l.head()
	if l.blocked == b.pass {
		// The head keeps waiting, but a job at the back has longer to wait, and may do better elsewhere.
		j = l.tail()
	}
	if !b.stillStuck(j) {
		b.try(j, now)
	}
	moved := j.lane != l
	switch {
	case l.route == parked:
	case !moved && l.blocked != b.pass:
		b.block(l)
		moved = len(l.jobs) > 1 && l.route >= 0 && len(j.Options) > 1 && !b.stillStuck(l.tail())
	case moved && j.lane != nil && j.lane.route >= 0 && j.lane.blocked != b.pass && !slices.Contains(q.open, j.lane):
		b.block(j.lane)
	}
	if moved {
		q.reopen(l)
	}
	if j.lane != nil && j.lane != l && (l.route == parked || j.lane.route == undecided) {
		b.unsettled = true
	}
	if j.worker == nil {
		return nil
	}
	return j
}

func (q *queue) reopen(l *lane) {
	if len(l.jobs) > 0 {
		at, _ := slices.BinarySearchFunc(q.open, l, turn)
		q.open = slices.Insert(q.open, at, l)
	}
}

// block notes that a lane's head cannot start. The first such job of a queue keeps
// its part of the caps, or smaller jobs could fill them for ever.
func (b *Board) block(l *lane) {
	l.blocked = b.pass
	b.blocked = append(b.blocked, l)
	if q := l.queue; q.stalled == nil {
		q.stalled = l
		if q.caps == nil {
			return
		}
		if i := b.awaited(l.head()); i >= 0 {
			q.spoken = b.names.needed(&l.head().Options[i].Need)
		}
	}
}

// try starts a job, moves it to another lane, or leaves it where it is.
func (b *Board) try(j *job, now time.Time) {
	route := j.lane.route
	if j.Predict != nil && (route == parked || b.hopeful(j)) {
		j.refresh()
		b.weigh(j)
	}
	if route == parked {
		if b.awaited(j) >= 0 {
			b.move(j, undecided)
		}
		return
	}
	for {
		c := b.choose(j)
		j.stuck, j.seen = true, b.openings.count
		switch {
		case c.option < 0:
			if awaited := b.awaited(j); awaited < 0 {
				b.move(j, parked)
			} else if route >= 0 && awaited != route {
				b.move(j, undecided)
			}
		case c.worker == nil:
			if c.option != route && j.round != b.round {
				j.round, j.routed = b.round, min(j.routed, b.now)
				b.move(j, c.option)
			}
		case b.protect(c.worker, j):
			continue
		default:
			b.start(j, c, now)
		}
		return
	}
}

func (b *Board) start(j *job, c choice, now time.Time) {
	w, o := c.worker, &j.Options[c.option]
	p := Placement{Job: j.ID, Worker: w.id, Option: c.option, Grant: w.grant(&o.Need), Reason: b.reason(j, c), Start: now}
	if h := w.reservation; h != nil && h.lane.head() == j {
		b.release(w)
	} else if h != nil {
		j.stays = !h.canBackfill(o, b.now)
	}
	b.dequeue(j)
	b.begin(j, w, p)
}
