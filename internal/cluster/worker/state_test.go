package worker

import (
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newOrder(id protocol.ID, attempt int) protocol.Order {
	run := record.New("app", record.Call, nil)
	run.ID, run.Attempt = id, attempt
	return protocol.Order{
		Assignment: record.Assignment{Run: run, Grant: &scheduler.Grant{Cores: []int{int(id[0])}}}, Option: 1,
	}
}

// begin starts an order whose cores are free.
func (s *state) begin(order protocol.Order, stop func()) *attempt {
	s.hold(order)
	a := s.due()[0]
	a.stop = stop
	return a
}

func attemptOf(id protocol.ID) []protocol.Attempt { return []protocol.Attempt{{ID: id, Number: 1}} }

func TestOrderIsStartedOnceAndNotWhileLeaving(t *testing.T) {
	s := newState("w", epoch)
	a := s.begin(newOrder("a", 1), func() {})
	s.end(a, protocol.Outcome{}, epoch)
	if s.accepts(newOrder("a", 1)) || !s.accepts(newOrder("a", 2)) {
		t.Error("only a further attempt should start")
	}

	s.leaving = true
	if s.accepts(newOrder("b", 1)) {
		t.Error("a leaving worker starts a run")
	}
}

func TestStoppedRunGivesItsOutcomeButAReleasedOneDoesNot(t *testing.T) {
	s, stops := newState("w", epoch), 0
	stopped, released := s.begin(newOrder("a", 1), func() { stops++ }), s.begin(newOrder("b", 1), func() { stops++ })
	s.begin(newOrder("c", 1), func() { t.Error("another run was stopped") })

	s.stop(protocol.Orders{Stop: attemptOf("a"), Release: append(attemptOf("b"), attemptOf("unknown")...)})
	s.end(stopped, protocol.Outcome{}, epoch)
	s.end(released, protocol.Outcome{}, epoch)
	if stops != 2 || len(s.unsent) != 1 || s.unsent[0] != stopped {
		t.Errorf("%d stops, and it holds %v", stops, s.held)
	}
}

func TestOutcomeIsSentAgainEverMoreRarelyUntilItIsReleased(t *testing.T) {
	s := newState("w", epoch)
	a := s.begin(newOrder("a", 1), func() {})
	resent := func() (n int) {
		for range 2 * slowestResend {
			_, overdue := s.beat(epoch)
			n += len(overdue)
		}
		return n
	}

	running := resent()
	s.end(a, protocol.Outcome{}, epoch)
	if held, _ := s.beat(epoch); len(held) != 1 || held[0].Option != 1 || held[0].Grant.Cores[0] != 'a' {
		t.Errorf("it reports %+v", held)
	}
	ended, later := resent(), resent()
	s.hear(1, epoch)
	if rejoined := resent(); later != 2 || rejoined != 4 {
		t.Errorf("it was later sent %d times, and %d after a silence", later, rejoined)
	}
	s.stop(protocol.Orders{Release: attemptOf("a")})

	if released := resent(); running != 0 || ended != 4 || released != 0 {
		t.Errorf("it was sent %d times while running, %d once ended and %d once released", running, ended, released)
	}
}

func TestIdleWorkerStaysForItsRunsAndAWhileForItsOutcomes(t *testing.T) {
	s := newState("w", epoch)
	idleAfter := func(d time.Duration, want bool) {
		t.Helper()
		if s.idleFor(time.Minute, epoch.Add(d)) != want {
			t.Errorf("after %v, idle is not %v", d, want)
		}
	}
	idleAfter(time.Minute-1, false)
	idleAfter(time.Minute, true)

	a := s.begin(newOrder("a", 1), func() {})
	idleAfter(time.Hour, false)
	s.end(a, protocol.Outcome{}, epoch.Add(time.Hour))
	idleAfter(time.Hour+keepOutcomes-1, false)
	idleAfter(time.Hour+keepOutcomes, true)

	s.stop(protocol.Orders{Release: attemptOf("a")})
	idleAfter(time.Hour+time.Minute-1, false)
	idleAfter(time.Hour+time.Minute, true)
}

func TestWorkerJoinsAtTheFirstAnswerAndAfterEachSilence(t *testing.T) {
	s, now := newState("w", epoch), epoch
	for i, step := range []struct {
		after  time.Duration
		joined bool
	}{{0, true}, {2 * time.Second, false}, {10 * time.Second, false}, {11 * time.Second, true}} {
		now = now.Add(step.after)
		if s.hear(2, now) != step.joined || s.period != 2*time.Second {
			t.Errorf("answer %d: joined is not %v, or the period is %v", i, step.joined, s.period)
		}
	}
}
