package worker

import (
	"cmp"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	firstPeriod = time.Second
	// resendAfter is how many beats an outcome may go unreleased before it is sent again.
	// The wait then doubles, up to slowestResend, so that copies do not swamp a dispatcher that is behind.
	resendAfter, slowestResend = 3, 24
	// silentAfter is how many beats without an answer mean that the dispatcher was away.
	silentAfter = 5
	// keepOutcomes is how long a worker that may leave when idle keeps outcomes for a server that is away.
	keepOutcomes = 30 * time.Minute
)

// state is what a worker holds, and decides from. It sends nothing and reads no clock.
type state struct {
	worker  protocol.WorkerID
	held    map[protocol.Attempt]*attempt
	waiting []*attempt       // for their cores, in the order of their coming
	cores   map[int]*attempt // what runs on each
	unsent  []*attempt       // those that have ended since outcomes were last sent
	leaving bool

	busy      time.Time     // when it last ran something
	heard     time.Time     // when the dispatcher last answered a report
	period    time.Duration // between reports
	asked     time.Time     // when the last report went; zero once it is answered
	roundTrip time.Duration // a running mean; 0 before the first answer
}

// attempt is an order in hand.
type attempt struct {
	protocol.Held
	order   protocol.Order
	stop    func() // nil while it waits
	log     tail
	outcome *protocol.Outcome // nil until it ends
	age     int               // beats since the outcome was sent
	backoff int               // beats to wait beyond resendAfter
}

func newState(worker protocol.WorkerID, now time.Time) *state {
	return &state{
		worker: worker, held: map[protocol.Attempt]*attempt{}, cores: map[int]*attempt{}, busy: now, period: firstPeriod,
	}
}

// hear takes the answer to a report, with the seconds until the next.
// It reports whether that is the first answer, or ends a silence.
func (s *state) hear(seconds float64, now time.Time) (joined bool) {
	if !s.asked.IsZero() {
		trip := now.Sub(s.asked)
		s.asked, s.roundTrip = time.Time{}, (3*cmp.Or(s.roundTrip, trip)+trip)/4
	}

	joined = now.Sub(s.heard) > silentAfter*s.period
	s.heard, s.period = now, time.Duration(seconds*float64(time.Second))
	if joined { // the dispatcher may have been started again
		for _, a := range s.held {
			a.backoff = 0
		}
	}
	return joined
}

// accepts reports whether an order is to be started. One that comes twice is started once.
func (s *state) accepts(order protocol.Order) bool {
	return !s.leaving && s.held[protocol.AttemptOf(order.Run)] == nil
}

// hold keeps an order's attempt until the dispatcher releases it.
func (s *state) hold(order protocol.Order) {
	a := &attempt{Held: protocol.Held{Attempt: protocol.AttemptOf(order.Run), Option: order.Option}, order: order}
	if order.Grant != nil {
		a.Grant = *order.Grant
	}
	s.held[a.Attempt], s.waiting = a, append(s.waiting, a)
}

// due gives the waiting attempts whose cores are free, and counts them as running.
func (s *state) due() (due []*attempt) {
	s.waiting = slices.DeleteFunc(s.waiting, func(a *attempt) bool {
		if slices.ContainsFunc(a.Grant.Cores, func(core int) bool { return s.cores[core] != nil }) {
			return false
		}
		for _, core := range a.Grant.Cores {
			s.cores[core] = a
		}
		due = append(due, a)
		return true
	})
	return due
}

// vacate frees an attempt's cores, or its place among those that wait.
func (s *state) vacate(a *attempt) {
	if at := slices.Index(s.waiting, a); at >= 0 {
		s.waiting = slices.Delete(s.waiting, at, at+1)
	}
	for _, core := range a.Grant.Cores {
		if s.cores[core] == a {
			delete(s.cores, core)
		}
	}
}

// stop gives back or stops the attempts that orders name, and forgets those that they release.
func (s *state) stop(o protocol.Orders) {
	for _, name := range slices.Concat(o.Recall, o.Stop) {
		if a := s.held[name]; slices.Contains(s.waiting, a) {
			s.giveBack(a)
		}
	}
	for _, name := range slices.Concat(o.Stop, o.Release) {
		if a := s.held[name]; a != nil && a.stop != nil {
			a.stop()
		}
	}
	for _, name := range o.Release {
		if a := s.held[name]; a != nil && a.outcome == nil {
			s.vacate(a)
		}
		delete(s.held, name)
	}
}

// giveBack ends an attempt that waits.
func (s *state) giveBack(a *attempt) {
	run := a.order.Run
	run.Status, run.Reason = record.Lost, "its worker did not begin it"
	s.end(a, protocol.Outcome{Run: run, Unbegun: true}, s.busy)
}

// leave gives back all that waits.
func (s *state) leave() {
	s.leaving = true
	for len(s.waiting) > 0 {
		s.giveBack(s.waiting[0])
	}
}

// end notes an attempt's outcome, to be sent if the dispatcher still wants it.
func (s *state) end(a *attempt, outcome protocol.Outcome, now time.Time) {
	s.vacate(a)
	outcome.Worker = s.worker
	a.outcome, s.busy = &outcome, now
	if s.held[a.Attempt] == a {
		s.unsent = append(s.unsent, a)
	}
}

// gathers reports whether the unsent outcomes may wait: each is good, and a run that allows it has taken its cores.
func (s *state) gathers() bool {
	return len(s.unsent) > 0 && !slices.ContainsFunc(s.unsent, func(a *attempt) bool {
		if a.outcome.Run.Status != record.OK || len(a.Grant.Cores) == 0 {
			return true
		}
		next := s.cores[a.Grant.Cores[0]]
		return next == nil || !next.order.Gather
	})
}

// takeUnsent gives the messages that carry the new outcomes. Only those of orders that ask for it share one.
func (s *state) takeUnsent() (messages []protocol.Outcome) {
	for _, a := range s.unsent {
		message := *a.outcome
		if last := len(messages) - 1; last >= 0 && a.order.Gather {
			before := messages[last]
			message.Earlier, before.Earlier = before.Earlier, nil
			message.Earlier, messages = append(message.Earlier, before), messages[:last]
		}
		messages = append(messages, message)
	}
	s.unsent = nil
	return messages
}

// beat gives what the next report lists, and the outcomes that seem lost.
func (s *state) beat(now time.Time) (held []protocol.Held, overdue []protocol.Outcome) {
	s.asked = now
	for _, a := range s.held {
		held = append(held, a.Held)
		if a.outcome == nil {
			continue
		}

		a.age++
		if wait := resendAfter + a.backoff; a.age >= wait {
			overdue, a.age, a.backoff = append(overdue, *a.outcome), 0, min(2*wait, slowestResend)-resendAfter
		}
	}
	return held, overdue
}

// idleFor reports whether nothing has run for so long, and no outcome is worth staying for.
func (s *state) idleFor(limit time.Duration, now time.Time) bool {
	idle := now.Sub(s.busy)
	for _, a := range s.held {
		if a.outcome == nil || idle < keepOutcomes {
			return false
		}
	}
	return idle >= limit
}
