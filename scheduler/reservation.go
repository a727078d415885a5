package scheduler

import (
	"cmp"
	"math"
	"slices"
)

// A reservation keeps a worker for the head of a lane, so that smaller jobs cannot overtake it for
// ever (EASY backfill: Lifka, 1995). Another job may start there only if it should end before
// the reservation falls due, or leaves enough for the head. The date never moves, so wrong
// predictions delay the head by one run at most.
type reservation struct {
	lane   *lane
	option int
	due    float64
	later  room // what the jobs that stay will leave free
}

const (
	// reservationsPerQueue bounds the room that stands idle.
	reservationsPerQueue = 4
	// reservationSample is how many workers are compared for the one that drains first.
	reservationSample = 12
)

func (r *reservation) wants() *Option { return &r.lane.head().Options[r.option] }

// canBackfill says whether a run that starts now should end before the reservation falls due.
func (r *reservation) canBackfill(o *Option, now float64) bool {
	return o.span() > 0 && now+o.span() <= r.due
}

// admits says whether the worker's reservation lets an option that fits start.
func (w *worker) admits(j *job, o *Option, now float64) bool {
	r := w.reservation
	if r == nil {
		return true
	}
	head := r.lane.head()
	outranks := j.queue == head.queue && j.user == head.user && j.Priority > head.Priority
	if j == head || outranks || r.canBackfill(o, now) {
		return true
	}
	if r.later.cores < max(o.Need.Cores, 1)+max(r.wants().Need.Cores, 1) ||
		w.offer.Memory > 0 && r.later.memory < o.Need.Memory+r.wants().Need.Memory {
		return false
	}
	left, grant := r.later.clone(), w.grant(&o.Need)
	left.take(&grant)
	return left.fits(&r.wants().Need)
}

// protect is called before a job starts on a worker. It gives a reservation to each blocked lane
// that the job would overtake there, and says whether that worker is now reserved.
func (b *Board) protect(w *worker, overtaker *job) bool {
	if w.reservation != nil {
		return false
	}
	for _, l := range b.blocked {
		q := l.queue
		var lowest *worker // the reservation that must make way
		if len(q.reserved) == reservationsPerQueue {
			lowest = slices.MaxFunc(q.reserved, func(a, b *worker) int { return rank(a.reservation.lane, b.reservation.lane) })
			if len(l.jobs) == 0 || rank(l, lowest.reservation.lane) > 0 {
				continue
			}
		}
		if len(l.reserved) >= min(len(l.jobs), 1+len(b.workers)/4) || l.head() == overtaker {
			continue
		}
		i := l.route
		if i < 0 {
			i = b.awaited(l.head())
		}
		if i < 0 || !b.worthReserving(w, l, i) {
			continue
		}
		if lowest != nil {
			b.release(lowest)
		}
		chosen, d := b.soonestDrained(w, l, i)
		chosen.reservation = &reservation{lane: l, option: i, due: d.due, later: d.later}
		for _, j := range chosen.jobs {
			j.stays = !slices.Contains(d.leaving, j)
		}
		l.reserved, q.reserved = append(l.reserved, chosen), append(q.reserved, chosen)
		if chosen == w {
			return true
		}
	}
	return false
}

// worthReserving says whether a lane's head could start on a worker once that has drained.
func (b *Board) worthReserving(w *worker, l *lane, option int) bool {
	j := l.head()
	o := &j.Options[option]
	_, over := b.overCap(j.queue, &o.Need, j.queue.held, l.yielded(j))
	return !over && w.group.serves(j, option) && w.could(j, o, b.now)
}

func (b *Board) soonestDrained(w *worker, l *lane, option int) (*worker, drain) {
	need := &l.head().Options[option].Need
	best, soonest := w, w.drain(need, b.now)
	others := w.group.workers
	for range min(reservationSample, len(others)) {
		b.cursor++
		other := others[b.cursor%len(others)]
		if other == nil || other == w || other.reservation != nil || !b.worthReserving(other, l, option) {
			continue
		}
		if d := other.drain(need, b.now); cmp.Or(d.unknown-soonest.unknown, cmp.Compare(d.due, soonest.due)) < 0 {
			best, soonest = other, d
		}
	}
	return best, soonest
}

// drain says which runs must end before a need fits.
type drain struct {
	leaving []*job
	unknown int     // how many of those have no predicted end
	due     float64 // when the others will have ended
	later   room
}

func (w *worker) drain(n *Need, now float64) drain {
	d := drain{leaving: slices.Clone(w.jobs), due: now, later: w.free.clone()}
	slices.SortStableFunc(d.leaving, func(a, b *job) int { return cmp.Compare(a.end(), b.end()) })
	count := 0
	for ; count < len(d.leaving) && !d.later.fits(n); count++ {
		d.later.give(&d.leaving[count].placed.Grant)
	}
	d.leaving = slices.DeleteFunc(d.leaving[:count], func(j *job) bool {
		if end := j.end(); !math.IsInf(end, 1) {
			d.due = max(d.due, end)
			return false
		}
		// Count on a run of unknown length only if there is no way without it.
		d.later.take(&j.placed.Grant)
		if d.later.fits(n) {
			return true
		}
		d.later.give(&j.placed.Grant)
		d.unknown++
		return false
	})
	return d
}

// end gives when a running job should end; +Inf if nothing says.
func (j *job) end() float64 {
	if span := j.Options[j.placed.Option].span(); span > 0 {
		return j.start + span
	}
	return math.Inf(1)
}

// reviewReservations releases the workers that their lanes' heads can no longer use.
func (b *Board) reviewReservations() {
	for _, q := range b.queues {
		for i := len(q.reserved) - 1; i >= 0; i-- {
			if w := q.reserved[i]; !b.worthReserving(w, w.reservation.lane, w.reservation.option) {
				b.release(w)
			}
		}
	}
}

func (b *Board) release(w *worker) {
	l := w.reservation.lane
	l.reserved, l.queue.reserved = without(l.reserved, w), without(l.queue.reserved, w)
	w.reservation, b.unsettled = nil, true
	b.openings.add(w)
}

// reopenReservations notes that a lane's reservations now wait for another head.
func (b *Board) reopenReservations(l *lane) {
	for _, w := range l.reserved {
		b.openings.add(w)
		b.unsettled = true
	}
}
