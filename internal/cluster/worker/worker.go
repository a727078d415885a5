// Package worker takes orders from the dispatcher, makes the runs, and sends the outcomes back.
package worker

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// shutdownGrace is how long a worker that must end waits for its outcomes to be stored.
const shutdownGrace = 20 * time.Second

// Worker serves one dispatcher.
type Worker struct {
	Conn        *transport.Conn
	Name, Pilot string
	Shared      bool // it takes everyone's jobs, and not only its owner's
	// Offer gives what the worker has now. It must not take long.
	Offer func() scheduler.Offer
	// Execute makes one run, copying its streams to log. It must end soon after ctx.
	Execute func(ctx context.Context, order protocol.Order, log io.Writer) protocol.Outcome

	Idle    time.Duration // leave after so long without work; 0 for never
	Expires time.Time     // when it must have ended; zero for never
	// Joined, if set, is told when the dispatcher first answers, and again after each silence.
	Joined func()

	id      protocol.WorkerID
	wake    chan struct{} // brings the next report forward
	running sync.WaitGroup
	sending sync.Mutex // keeps outcomes in their order

	mu        sync.Mutex
	state     *state
	gathering *time.Timer // nil unless outcomes wait
}

// Serve works until ctx ends, the worker expires, it has been idle for long or its credentials are revoked.
// Runs that are under way then are stopped, and the dispatcher places them again.
func (w *Worker) Serve(ctx context.Context) error {
	w.id, w.wake = protocol.WorkerID(record.NewID()), make(chan struct{}, 1)
	w.state = newState(w.id, time.Now())
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !w.Expires.IsZero() {
		defer time.AfterFunc(time.Until(w.Expires), cancel).Stop()
	}

	err := errors.Join(
		transport.Subscribe(w.Conn, protocol.OrdersFor(w.id), func(o protocol.Orders) { w.follow(ctx, o) }),
		transport.Handle(w.Conn, protocol.TailOf(w.id), w.tailOf),
	)
	if err != nil {
		return err
	}

	for ctx.Err() == nil && !w.leaveIfIdle() && !w.Conn.Closed() {
		select {
		case <-time.After(w.report()):
		case <-w.wake:
		case <-ctx.Done():
		}
	}
	cancel()
	return w.leave()
}

func (w *Worker) leaveIfIdle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state.leaving = w.Idle > 0 && w.state.idleFor(w.Idle, time.Now())
	return w.state.leaving
}

// leave tells the dispatcher, and waits for it to store what is left.
func (w *Worker) leave() error {
	w.mu.Lock()
	w.state.leave()
	w.mu.Unlock()
	w.report()
	w.sendOutcomes()
	w.running.Wait()
	if w.Conn.Closed() {
		return transport.ErrClosed
	}

	for deadline := time.After(shutdownGrace); ; {
		// It is counted first, so that the last report is one that holds nothing.
		w.mu.Lock()
		left := len(w.state.held)
		w.mu.Unlock()

		pause := w.report()
		if left == 0 {
			_ = w.Conn.Flush(time.Second) // a dispatcher that misses the report lets the lease run out
			return nil
		}

		select {
		case <-w.wake:
		case <-time.After(pause):
		case <-deadline:
			return errors.New("the server did not take the last outcomes; it will place those runs again")
		}
	}
}

// report sends a heartbeat and any outcome that seems lost, and gives the time until the next.
func (w *Worker) report() time.Duration {
	r := protocol.Report{
		Worker: w.id, Name: w.Name, Pilot: w.Pilot, Shared: w.Shared, Offer: w.Offer(), Revision: protocol.Revision,
	}
	if !w.Expires.IsZero() {
		r.Remaining = max(time.Until(w.Expires).Seconds(), 1e-3)
	}

	w.mu.Lock()
	held, overdue := w.state.beat(time.Now())
	r.Held, r.Leaving, r.RoundTrip = held, w.state.leaving, w.state.roundTrip.Seconds()
	pause := w.state.period
	w.mu.Unlock()

	_ = transport.Publish(w.Conn, protocol.Reports, r) // the next beat tries again
	for _, outcome := range overdue {
		_ = transport.Publish(w.Conn, protocol.Outcomes, outcome) // likewise
	}

	if w.Idle > 0 {
		return min(pause, w.Idle)
	}
	return pause
}

func (w *Worker) tailOf(id protocol.ID) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()

	for name, a := range w.state.held {
		if name.ID == id {
			return a.log.bytes(), nil
		}
	}
	return nil, nil
}
