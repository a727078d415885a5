package worker

import (
	"context"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
)

// gatherFor is how long an outcome may wait for others, since a message costs as much as a very brief run.
const gatherFor = 10 * time.Millisecond

// follow carries out the dispatcher's orders.
func (w *Worker) follow(ctx context.Context, o protocol.Orders) {
	w.mu.Lock()
	if o.Beat > 0 && w.state.hear(o.Beat, time.Now()) {
		signal(w.wake) // the next report tells the round trip
		if w.Joined != nil {
			w.Joined()
		}
	}
	if w.state.leaving && len(o.Release) > 0 {
		signal(w.wake)
	}

	w.state.stop(o)
	for _, order := range o.Start {
		if ctx.Err() == nil && w.state.accepts(order) {
			w.state.hold(order)
		}
	}
	w.mu.Unlock()

	w.advance(ctx, false)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// advance starts the attempts whose cores are free, and sends the outcomes that are not to be gathered.
// A caller that is idle is given one of those attempts to run, which spares growing a new goroutine's stack.
func (w *Worker) advance(ctx context.Context, idle bool) (next func()) {
	w.mu.Lock()
	var due []*attempt
	if ctx.Err() == nil {
		due = w.state.due()
	}
	for _, a := range due {
		run := w.prepare(ctx, a)
		if idle && next == nil {
			next = run
			continue
		}
		w.running.Go(func() {
			for run != nil {
				run()
				run = w.advance(ctx, true)
			}
		})
	}

	gather := w.state.gathers()
	if gather && w.gathering == nil {
		w.gathering = time.AfterFunc(gatherFor, w.sendOutcomes)
	}
	w.mu.Unlock()

	if !gather {
		w.sendOutcomes()
	}
	return next
}

// prepare makes an attempt stoppable, and gives the function that runs it. The lock is held.
func (w *Worker) prepare(ctx context.Context, a *attempt) (run func()) {
	ctx, stop := context.WithCancel(ctx)
	a.stop = stop

	return func() {
		defer stop()
		outcome := w.Execute(ctx, a.order, &a.log)
		outcome.Log = a.log.bytes()

		w.mu.Lock()
		defer w.mu.Unlock()
		w.state.end(a, outcome, time.Now())
	}
}

// sendOutcomes sends those that are new. Each is sent again until it is released.
func (w *Worker) sendOutcomes() {
	w.sending.Lock()
	defer w.sending.Unlock()

	w.mu.Lock()
	messages := w.state.takeUnsent()
	if w.gathering != nil {
		w.gathering.Stop()
		w.gathering = nil
	}
	w.mu.Unlock()

	for _, outcome := range messages {
		_ = transport.Publish(w.Conn, protocol.Outcomes, outcome)
	}
}
