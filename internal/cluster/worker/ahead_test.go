package worker

import (
	"fmt"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/dev/testnats"
	"github.com/surtune/surtune/internal/store/record"
)

// chained gives a state that holds orders for one core, of which the first runs.
func chained(gather bool, ids ...protocol.ID) *state {
	s := newState("w", epoch)
	for i, id := range ids {
		order := newOrder(id, 1)
		order.Grant.Cores, order.Gather = []int{0}, gather && i > 0
		s.hold(order)
	}
	s.due()
	return s
}

// finish ends the run on the core, and gives the IDs of those that start then.
func (s *state) finish() (started string) {
	run := s.cores[0].order.Run
	run.Status = record.OK
	s.end(s.cores[0], protocol.Outcome{Run: run}, epoch)
	for _, a := range s.due() {
		started += string(a.ID)
	}
	return started
}

func TestOrdersForOneCoreRunInTurnUnlessTheyAreTakenBack(t *testing.T) {
	s := chained(false, "a", "b", "c", "d", "e", "f")
	s.stop(protocol.Orders{
		Recall: append(attemptOf("a"), attemptOf("b")...), Stop: attemptOf("c"), Release: attemptOf("d"),
	})
	if early, next := s.due(), s.finish(); len(early) > 0 || next != "e" {
		t.Errorf("%d started early, and then %q", len(early), next)
	}

	s.leave()
	got := ""
	for _, o := range s.takeUnsent() {
		got += fmt.Sprint(o.Run.ID, " ", o.Unbegun, ", ")
	}
	if got != "b true, c true, a false, f true, " || s.finish() != "" {
		t.Errorf("it sends %s", got)
	}
}

func TestOutcomesAreGatheredOnlyWhenAskedAndWhileTheCoreIsBusy(t *testing.T) {
	for _, gather := range []bool{true, false} {
		s := chained(gather, "a", "b", "c")
		s.finish()
		s.finish()
		busy := s.gathers()
		s.finish()
		if busy != gather || s.gathers() {
			t.Errorf("asked %v, it gathers %v while busy and %v when idle", gather, busy, s.gathers())
		}

		got := ""
		for _, message := range s.takeUnsent() {
			for _, o := range append(message.Earlier, message) {
				got += string(o.Run.ID)
			}
			got += "."
		}
		if got != map[bool]string{true: "abc.", false: "a.b.c."}[gather] {
			t.Errorf("asked %v, it sends %s", gather, got)
		}
	}
}

func TestRoundTripFollowsTheAnswersToReports(t *testing.T) {
	s := newState("w", epoch)
	for _, trip := range []time.Duration{40, 80} {
		s.beat(epoch)
		s.hear(1, epoch.Add(trip))
		s.hear(1, epoch.Add(time.Hour)) // it answers no report
	}
	if s.roundTrip != 50 {
		t.Errorf("it is %v", s.roundTrip)
	}
}

func TestWorkerStartsTheNextOrderForACoreUnasked(t *testing.T) {
	r := serve(t, &Worker{})
	first, second := newOrder("a", 1), newOrder("b", 1)
	second.Grant = first.Grant
	r.order(protocol.Orders{Beat: 0.01, Start: []protocol.Order{first, second}})
	testnats.Next(t, r.started)
	r.awaitReport(func(report protocol.Report) bool { return len(report.Held) == 2 && report.RoundTrip > 0 })
	if len(r.started) > 0 {
		t.Fatal("two runs share a core")
	}

	r.order(protocol.Orders{Stop: attemptOf("a")})
	if id := testnats.Next(t, r.started); id != "b" {
		t.Errorf("%s has started", id)
	}
	r.order(protocol.Orders{Release: append(attemptOf("a"), attemptOf("b")...)})
	r.cancel()
	r.awaitEnd()
}
