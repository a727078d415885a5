package dispatcher

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

// newFar gives a server whose one worker runs job a, and has been sent job b ahead.
func newFar(t *testing.T) (*rig, *fakeWorker) {
	r := newServer(t)
	r.journal.past = []record.Run{timedRun("cpu", "", 4)}
	w := r.join("far")
	w.roundTrip = 0.1
	w.report()
	r.add("a", "b")
	w.holds("a#1", "b#1")
	return r, w
}

// unbegun gives the outcome with which a worker gives its latest order back.
func (w *fakeWorker) unbegun() protocol.Outcome {
	o := w.outcome(record.Lost)
	o.Unbegun = true
	return o
}

// both gives good outcomes of the worker's two orders.
func (w *fakeWorker) both() []protocol.Outcome {
	first, second := w.outcome(record.OK), w.outcome(record.OK)
	first.Run.ID = w.held[0].Run.ID
	return []protocol.Outcome{first, second}
}

func TestJobSentAheadWaitsUntilTheRunBeforeItEnds(t *testing.T) {
	r, w := newFar(t)
	r.add("c")
	r.queued("a running", "b waiting", "c waiting")
	if !slices.Equal(w.held[0].Grant.Cores, w.held[1].Grant.Cores) || r.Status(protocol.Filter{}).Workers[0].Running != 1 {
		t.Errorf("it holds %+v", w.held)
	}

	r.send(w.both()[0])
	r.stored("a ok")
	w.holds("b#1", "c#1")
	r.queued("b running", "c waiting")
}

func TestWorkerThatTellsNoRoundTripIsSentNothingAhead(t *testing.T) {
	r := newServer(t)
	r.journal.past = []record.Run{timedRun("cpu", "", 0.001)}
	w := r.join("old")
	r.add("a", "b")
	w.holds("a#1")
}

func TestRecalledJobMovesOnlyOnceItsWorkerGivesItBackAndLosesNoAttempt(t *testing.T) {
	r, w := newFar(t)
	w.deaf = true
	idle := r.join("idle")
	idle.holds()
	w.deaf = false
	w.report()
	if len(w.recalled) != 1 || w.recalled[0].ID != "b" {
		t.Fatalf("recalled %v", w.recalled)
	}

	back := w.unbegun()
	r.send(back)
	r.send(back)
	w.holds("a#1")
	idle.holds("b#2")
	idle.end(record.OK)
	if run := r.stored("b ok")[0]; run.Attempt != 1 || r.Totals().Retries != 0 {
		t.Errorf("it is attempt %d, after %d retries", run.Attempt, r.Totals().Retries)
	}
}

func TestRecalledJobsRunStillNamesTheAttemptThatSentItsKeptFiles(t *testing.T) {
	r, w := newFar(t)
	idle := r.join("idle")
	r.send(w.unbegun())

	o := idle.outcome(record.OK)
	o.Run.Kept = "results/b"
	r.send(o)
	if stored, sent := protocol.AttemptOf(r.stored("b ok")[0]), protocol.AttemptOf(o.Run); stored != sent {
		t.Errorf("the files are those of %v, but the run names %v", sent, stored)
	}
}

func TestRecalledJobThatHasBegunStaysWhereItIs(t *testing.T) {
	r, w := newFar(t)
	idle := r.join("idle")
	r.outcomes(w.both(), func() {})
	r.stored("a ok", "b ok")
	idle.holds()
}

func TestJobSentAheadCanBeCancelled(t *testing.T) {
	r, w := newFar(t)
	_, err := r.Cancel(protocol.Cancellation{IDs: []protocol.ID{"b"}})
	r.must(err)
	r.send(w.unbegun())
	r.says(r.stored("b lost")[0].Reason, protocol.Cancelled)
	r.queued("a running")
}

func TestJobSentAheadKeepsItsPlaceThroughARestart(t *testing.T) {
	for _, leasesOnDisk := range []bool{true, false} {
		r, w := newFar(t)
		if leasesOnDisk {
			r.flush()
		}
		r.restart()
		r.pass(4 * time.Second)
		w.holds("a#1", "b#1")
		r.queued("a running", "b waiting")
	}
}

func TestLostWorkerCostsOnlyItsRunningJobAnAttemptAndStaysOnRecord(t *testing.T) {
	r, w := newFar(t)
	w.silent = true
	r.pass(2 * lease)
	r.restart()

	s := r.Status(protocol.Filter{Most: 1})
	if len(s.LostWorkers) != 1 || s.LostWorkers[0].Name != "far" || s.LostWorkers[0].Running != 1 ||
		len(s.Repeats) != 1 || s.Repeats[0].ID != "a" || s.Repeats[0].Worker != "far" {
		t.Fatalf("on record are %+v", s.Setbacks)
	}

	other := r.join("other")
	for range 2 {
		r.pass(lease)
		other.end(record.OK)
	}
	if runs := r.stored("a ok", "b ok"); runs[0].Attempt != 2 || runs[1].Attempt != 1 {
		t.Errorf("the attempts are %d and %d", runs[0].Attempt, runs[1].Attempt)
	}
}

func TestMessageIsAcknowledgedOnlyOnceAllItsOutcomesAreStoredEvenIfItIsACopy(t *testing.T) {
	r, w := newFar(t)
	both, acknowledged := w.both(), 0
	r.send(both[0])
	r.stored("a ok")

	r.journal.err = errors.New("the disk is full")
	for range 2 {
		r.outcomes(both, func() { acknowledged++ })
		r.flush()
	}
	early := acknowledged

	r.journal.err = nil
	r.stored("a ok", "b ok")
	if early != 0 || acknowledged != 2 {
		t.Errorf("%d copies were acknowledged before the write, and %d in all", early, acknowledged)
	}
}

func TestHistoryHearsOfAFingerprintOutsideTheLock(t *testing.T) {
	r, w := newFar(t)
	heard := ""
	r.journal.ran = func(fingerprint string) {
		if r.mu.TryLock() {
			heard = fingerprint
			r.mu.Unlock()
		}
	}

	o := w.both()[0]
	o.Run.Fingerprint = "new"
	r.send(o)
	r.stored("a ok")
	r.says(heard, "new")
}
