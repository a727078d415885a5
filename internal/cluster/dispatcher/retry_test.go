package dispatcher

import (
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

func TestSilentWorkerLosesItsJobOnlyWhenTheLeaseEnds(t *testing.T) {
	r := newServer(t)
	first := r.join("first")
	r.add("a")
	second := r.join("second")

	first.silent = true
	r.pass(lease)
	second.holds()
	r.pass(time.Second)
	second.holds("a#2")

	if workers := r.Status(protocol.Filter{}).Workers; len(workers) != 1 || r.Totals().Retries != 1 {
		t.Errorf("%d workers after %d retries", len(workers), r.Totals().Retries)
	}
}

func TestReportsKeepALeaseForAnyTime(t *testing.T) {
	r := newServer(t)
	w := r.join("w")
	r.add("a")
	r.pass(20 * lease)
	w.holds("a#1")
	r.queued("a running")
}

func TestSilenceMeansNothingWhileTheDispatcherIsCutOffOrStalled(t *testing.T) {
	r := newServer(t)
	w := r.join("w")
	r.add("a")
	w.silent, r.cut = true, true
	r.pass(3 * lease)
	r.queued("a running")

	r.cut, r.clock = false, r.clock.Add(time.Hour)
	r.pass(lease)
	r.queued("a running")
	r.pass(2 * time.Second)
	r.queued("a waiting")
}

func TestZeroPolicyGivesUpOnNoWorkerAndTriesNothingTwice(t *testing.T) {
	r := newLocal(t)
	w := r.join("w")
	r.add("a")
	w.silent = true
	r.pass(time.Hour)
	r.queued("a running")

	w.end(record.Lost)
	if reason := r.stored("a lost")[0].Reason; reason != "the worker's reason" {
		t.Error(reason)
	}
}

func TestJobIsLostAfterItsLastAttempt(t *testing.T) {
	r := newServer(t)
	w := r.join("w")
	r.add("a")
	first := w.outcome(record.Lost)
	r.send(first)
	r.send(first) // a copy uses up no attempt
	w.holds("a#2")
	w.end(record.Lost)
	w.holds("a#3")
	r.stored()

	w.end(record.Lost)
	r.says(r.stored("a lost")[0].Reason, "the last of its attempts")
	w.holds()
}

func TestFirstResultCountsWhicheverAttemptItIsFrom(t *testing.T) {
	r := newServer(t)
	slow := r.join("slow")
	r.add("a")
	other := r.join("other")
	slow.silent = true
	r.pass(2 * lease)
	second := other.outcome(record.OK)

	slow.end(record.OK)
	other.holds()
	r.send(second)
	r.says(r.stored("a ok")[0].Worker, "slow")
}

func TestWorkerThatComesBackKeepsARunThatNoOtherHas(t *testing.T) {
	r := newServer(t)
	w := r.join("w")
	r.add("a")
	w.silent = true
	r.pass(2 * lease)
	r.queued("a waiting")

	w.report()
	w.holds("a#1")
	r.queued("a running")
}

func TestWorkerThatComesBackDropsARunThatAnotherHas(t *testing.T) {
	r := newServer(t)
	w := r.join("w")
	r.add("a")
	other := r.join("other")
	w.silent = true
	r.pass(2 * lease)

	w.report()
	w.holds()
	other.holds("a#2")
}

func TestLostOrderIsSentAgainAsTheSameAttempt(t *testing.T) {
	r := newServer(t)
	w := r.join("w")
	w.deaf = true
	r.add("a")
	w.deaf = false
	r.pass(lease / 2)
	w.holds("a#1")
}

func TestOrderThatALeavingWorkerNeverBeganCostsNoAttempt(t *testing.T) {
	r := newServer(t)
	w := r.join("w")
	w.deaf = true
	r.add("a")
	other := r.join("other")

	w.leaving = true
	w.report()
	other.holds("a#1")
	if workers := r.Status(protocol.Filter{}).Workers; len(workers) != 1 {
		t.Errorf("got %+v", workers)
	}
}

func TestJobAvoidsWorkersThatCannotStartItAndFailsWhenNoneIsLeft(t *testing.T) {
	r := newServer(t)
	first := r.join("first")
	r.add("a")
	second := r.join("second")

	first.lackProgram()
	first.holds()
	second.holds("a#2")
	second.lackProgram()
	r.stored("a lost")
	r.says(r.results[0].Fault, "no such program")
}

// strand leaves job b with a worker that lacks the program, after one that had it has left.
func strand(t *testing.T) *rig {
	r := newServer(t)
	able := r.join("able")
	r.add("a")
	able.end(record.OK)
	r.stored("a ok")
	able.leaving, able.silent = true, true
	able.report()

	unable := r.join("unable")
	r.add("b")
	unable.lackProgram()
	r.pass(strandLimit)
	r.queued("b waiting")
	return r
}

func TestStrandedJobWaitsForAnAbleWorker(t *testing.T) {
	r := strand(t)
	w := r.join("new")
	r.pass(lease)
	w.end(record.OK)
	r.stored("a ok", "b ok")
}

func TestStrandedJobFailsInTheEnd(t *testing.T) {
	r := strand(t)
	r.pass(time.Second)
	r.stored("a ok", "b lost")
}

func TestFaultOfAnEarlierReleasesWorkerSaysToUpgradeIt(t *testing.T) {
	for _, revision := range []int{0, protocol.Revision} {
		r := newServer(t)
		w := r.join("w")
		w.revision = revision
		w.report()
		r.add("a")
		w.lackProgram()

		said := r.stored("a lost")[0].Reason + r.results[0].Fault
		if hinted := strings.Count(said, "upgrade it") == 2; hinted != (revision == 0) {
			t.Errorf("revision %d gives %q", revision, said)
		}
	}
}

func TestWorkerWhoseReportsWaitForABusyDispatcherIsNotLost(t *testing.T) {
	r := newServer(t)
	w := r.join("w")
	w.silent = true
	for range 2 * lease / time.Second {
		r.inbox.put(credentials.Admin(), protocol.Report{Worker: w.id, Offer: w.offer})
		r.pass(time.Second)
	}

	if s := r.Status(protocol.Filter{Most: 1}); len(s.Workers) != 1 || len(s.LostWorkers) > 0 {
		t.Errorf("the status is %+v", s)
	}
}
