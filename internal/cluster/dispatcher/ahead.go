package dispatcher

import (
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

// sendAhead leases the jobs that are to follow brief runs, and asks for those that should come back.
func (d *Dispatcher) sendAhead(now time.Time) {
	for _, p := range d.board.SendAhead() {
		d.lease(p, now)
	}

	for _, id := range d.board.Recalls() {
		j := d.jobs[protocol.ID(id)]
		j.recalled = true
		orders := d.ordersFor(j.Lease.Worker)
		orders.Recall = append(orders.Recall, j.attempt())
	}
}

// contested reports whether several queues or users have jobs. Their shares go by
// the times at which outcomes come, so workers must then send each at once.
func (d *Dispatcher) contested() bool {
	var queues, users int
	for _, q := range d.board.Shares() {
		queues += min(q.Waiting+q.Running, 1)
	}
	for _, u := range d.board.UserShares() {
		users += min(u.Waiting+u.Running, 1)
	}
	return queues > 1 || users > 1
}

// takeBack places a job again that its worker did not begin, at no cost in attempts. It reports false
// for a cancelled job, and for any attempt but the first, since no later one is sent ahead.
func (d *Dispatcher) takeBack(j *job) bool {
	if j.Attempts != 1 || j.Cancelled {
		return false
	}
	j.Returned = true
	d.requeue(j)
	return true
}

// counted gives an attempt's number as users see it. Between the dispatcher
// and the workers no number is used twice, so that a late message does no harm.
func (j *job) counted(attempt int) int {
	if j.Returned && attempt > 1 {
		return attempt - 1
	}
	return attempt
}
