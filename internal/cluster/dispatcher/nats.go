package dispatcher

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
)

// Start starts a dispatcher on the administrator's connection, with the jobs that its store holds.
// Call Close when done.
func Start(ctx context.Context, conn *transport.Conn, config Config) (*Dispatcher, error) {
	links := &links{conns: map[string]*transport.Conn{"": conn}}
	d, err := newDispatcher(config, links, time.Now)
	if err != nil {
		return nil, err
	}

	d.links = links
	d.loops.Go(d.save)
	d.loops.Go(d.watch)
	if err := d.Serve(ctx, conn, credentials.Admin); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Serve takes the messages on a connection as those of one user, whose role may change.
func (d *Dispatcher) Serve(ctx context.Context, conn *transport.Conn, user func() credentials.User) error {
	stop, err := conn.Intake(ctx, d.IntakeOnDisk, func(o protocol.Outcome, ack func()) { d.outcomeAs(user(), o, ack) })
	if err != nil {
		return err
	}
	d.links.add(user().Name, conn, stop)

	submit := func(s protocol.Submission) ([]protocol.Receipt, error) { return d.submitAs(user(), s) }
	cancel := func(c protocol.Cancellation) ([]protocol.ID, error) { return d.CancelAs(user(), c) }
	status := func(f protocol.Filter) (protocol.Status, error) { return d.Status(f), nil }
	return errors.Join(
		transport.Subscribe(conn, protocol.Reports, func(r protocol.Report) { d.inbox.put(user(), r) }),
		transport.Handle(conn, protocol.Submit, submit),
		transport.Handle(conn, protocol.Cancel, cancel),
		transport.Handle(conn, protocol.Missing, d.missing),
		transport.Handle(conn, protocol.GetStatus, status),
		conn.Flush(time.Minute),
	)
}

// Close stores the outcomes that have come in, and stops. Runs that are under way go on.
func (d *Dispatcher) Close() {
	d.links.stopIntake()
	close(d.closing)
	d.loops.Wait()
}

// watch reads reports and ticks, until the dispatcher is closed.
func (d *Dispatcher) watch() {
	ticker := time.NewTicker(d.tickPeriod())
	defer ticker.Stop()

	for {
		select {
		case <-d.closing:
			return
		case <-d.inbox.filled:
			d.readReports()
		case <-ticker.C:
			d.tick()
			d.nudge()
		}
	}
}

// links holds each user's connection. It is a sender, and so passes over the errors of messages that get lost.
type links struct {
	mu    sync.RWMutex
	conns map[string]*transport.Conn
	stops []func()
}

func (l *links) add(user string, conn *transport.Conn, stopIntake func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns[user], l.stops = conn, append(l.stops, stopIntake)
}

func (l *links) of(user string) *transport.Conn {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.conns[user]
}

func (l *links) stopIntake() {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, stop := range l.stops {
		stop()
	}
}

func (l *links) sendOrders(to protocol.WorkerID, orders protocol.Orders) {
	user, worker := Unqualify(to)
	if conn := l.of(user); conn != nil {
		_ = transport.Publish(conn, protocol.OrdersFor(worker), orders)
	}
}

func (l *links) sendResults(to protocol.ClientID, results []protocol.Result) {
	user, client := Unqualify(to)
	if conn := l.of(user); conn != nil {
		_ = transport.Publish(conn, protocol.ResultsFor(client), results)
	}
}

func (l *links) connected() bool { return l.of("").Connected() }
