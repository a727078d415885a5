package dispatcher

import (
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

// A user's messages pass through the methods of this file, which take the user from the
// connection that a message came on. What the message says about users is overwritten.

// qualify puts a user's name before the ID of their worker or client. One user thus cannot
// pass for another's, and the ID tells on which connection to answer.
func qualify[T ~string](user string, id T) T {
	if user == "" {
		return id
	}
	return T(user) + "/" + id
}

// Unqualify gives the owner of a worker or client, and the ID by which that knows itself.
func Unqualify[T ~string](qualified T) (user string, id T) {
	if user, id, found := strings.Cut(string(qualified), "/"); found {
		return user, T(id)
	}
	return "", qualified
}

// ownerOf gives the user of a job in the queue.
func (d *Dispatcher) ownerOf(id protocol.ID) (user string, queued bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if j := d.jobs[id]; j != nil {
		return j.Run.User, true
	}
	return "", false
}

// mayWorkOn reports whether a user's worker may speak of a job. One that is gone is merely released.
func (d *Dispatcher) mayWorkOn(u credentials.User, id protocol.ID) bool {
	if u.MayShare() {
		return true
	}
	owner, queued := d.ownerOf(id)
	return !queued || owner == u.Name
}

func (d *Dispatcher) submitAs(u credentials.User, s protocol.Submission) ([]protocol.Receipt, error) {
	if !u.MayRun() {
		return nil, credentials.ErrReadOnly
	}

	for i := range s.Jobs {
		j := &s.Jobs[i]
		j.Run.User, j.Client = u.Name, qualify(u.Name, j.Client)
	}
	return d.submit(s)
}

func (d *Dispatcher) reportAs(u credentials.User, r protocol.Report) {
	if !u.MayRun() {
		return
	}

	r.Worker, r.Offer.Owner = qualify(u.Name, r.Worker), credentials.Label(u.Name)
	if r.Shared && u.MayShare() {
		r.Offer.Owner = ""
	}
	if !u.MayShare() {
		r.Pilot = ""
	}
	r.Held = slices.DeleteFunc(r.Held, func(a protocol.Held) bool { return !d.mayWorkOn(u, a.ID) })
	d.report(r)
}

func (d *Dispatcher) outcomeAs(u credentials.User, last protocol.Outcome, ack func()) {
	list := slices.DeleteFunc(append(last.Earlier, last), func(o protocol.Outcome) bool {
		return !d.mayWorkOn(u, o.Run.ID)
	})
	for i := range list {
		o := &list[i]
		o.Worker, o.Earlier = qualify(u.Name, o.Worker), nil
		o.Run.User, _ = d.ownerOf(o.Run.ID)
	}
	d.outcomes(list, ack)
}

// DeliverAs is Deliver, for runs that a user has made. Another's job ends only by its own outcome.
func (d *Dispatcher) DeliverAs(u credentials.User, history History, runs []record.Run) error {
	runs = slices.DeleteFunc(runs, func(run record.Run) bool { return !d.mayWorkOn(u, run.ID) })
	for i := range runs {
		runs[i].User = u.Name
	}
	return d.Deliver(history, runs)
}

// CancelAs is Cancel, among the jobs that a user controls. Naming any other is an error.
func (d *Dispatcher) CancelAs(u credentials.User, c protocol.Cancellation) ([]protocol.ID, error) {
	if u.IsAdmin() {
		return d.Cancel(c)
	}

	own, err := d.selectOwn(u, c)
	if len(own) == 0 {
		return nil, err
	}
	return d.Cancel(protocol.Cancellation{IDs: own})
}

func (d *Dispatcher) selectOwn(u credentials.User, c protocol.Cancellation) (own []protocol.ID, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()

	jobs, err := d.selected(c)
	for _, j := range jobs {
		if u.Controls(j.Run.User) {
			own = append(own, j.Run.ID)
		} else if len(c.IDs) > 0 {
			return nil, credentials.NotOwner(string(j.Run.ID), j.Run.User)
		}
	}
	return own, err
}
