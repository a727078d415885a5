// Package dispatcher is the queue between clients and workers. It places jobs, keeps
// their leases, and stores each outcome once. A command embeds one for its own
// runs, and `serve` runs one for many machines.
package dispatcher

import (
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// History is where an app's runs go. Apps with one key share one.
type History interface {
	Key() string
	// Store returns once the runs are on disk. It may note in them where their logs are.
	Store(outcomes []*protocol.Outcome) error
	// Ran is told the fingerprint that a worker has found for the app. It may write to disk.
	Ran(fingerprint string)
	// Recent gives runs to predict times from.
	Recent() []record.Run
}

// JobStore holds the jobs that have no outcome yet, and knows which runs are stored.
// A server's is a jobstore.File, and a command's own a jobstore.Memory.
type JobStore interface {
	// Jobs gives the jobs that an earlier dispatcher left, in their order of arrival.
	Jobs() (entries []jobstore.Entry, damaged []protocol.ID, err error)
	// Commit writes jobs, and then drops the jobs of stored runs, all at once.
	Commit(jobs []jobstore.Entry, stored []jobstore.Stored) error
	// Has reports whether a run is stored.
	Has(id protocol.ID) bool
	// Setbacks gives what SetSetbacks last wrote.
	Setbacks() protocol.Setbacks
	SetSetbacks(protocol.Setbacks) error
}

// Config describes a dispatcher.
type Config struct {
	// Open gives a registered app's history.
	Open  func(protocol.AppID) (History, error)
	Store JobStore
	Retry RetryPolicy
	// Local says that the one worker and the clients are the user's own command. Runs then
	// name no worker or attempt, and a fault is not stored, since the user is there to mend it.
	Local bool

	IntakeOnDisk bool // keeps the stream of outcomes there, and not in memory
	Queues       []scheduler.Queue
	Promised     []scheduler.Offer // what pilots can bring
	Log          func(format string, args ...any)
}

// sender carries what a dispatcher says. Any message may get lost: a worker's
// next report shows what it missed, and a client asks after its jobs.
type sender interface {
	sendOrders(to protocol.WorkerID, orders protocol.Orders)
	sendResults(to protocol.ClientID, results []protocol.Result)
	connected() bool
}

// Dispatcher is safe for concurrent use.
type Dispatcher struct {
	Config
	out sender
	now func() time.Time

	links   *links // nil unless it was made by Start
	closing chan struct{}
	wake    chan struct{}
	drained chan struct{} // ends a rest in which outcomes are gathered
	loops   sync.WaitGroup
	inbox   inbox

	mu        sync.Mutex
	board     *scheduler.Board
	jobs      map[protocol.ID]*job
	workers   map[protocol.WorkerID]*worker
	kinds     []string
	gpuSpeeds map[string]float64 // by kind; 0 if unmeasured
	stranded  map[protocol.ID]stranding
	timings   map[string]*timings // by history
	sequence  uint64
	opens     time.Time // nothing is placed before
	ticked    time.Time
	orders    map[protocol.WorkerID]*protocol.Orders
	pending   pending
	totals    Totals
	clusters  []protocol.ClusterStatus
	setbacks  protocol.Setbacks
}

// newDispatcher gives a dispatcher with the jobs that its store holds. It starts no goroutine and
// reads no other clock: it acts only when it is handed a message, or told to tick or to flush.
func newDispatcher(config Config, out sender, now func() time.Time) (*Dispatcher, error) {
	if config.Log == nil {
		config.Log = func(string, ...any) {}
	}

	d := &Dispatcher{
		Config:    config,
		out:       out,
		now:       now,
		closing:   make(chan struct{}),
		wake:      make(chan struct{}, 1),
		drained:   make(chan struct{}, 1),
		inbox:     inbox{filled: make(chan struct{}, 1)},
		setbacks:  config.Store.Setbacks(),
		gpuSpeeds: map[string]float64{},
		board:     scheduler.NewBoard(config.Queues),
		jobs:      map[protocol.ID]*job{},
		workers:   map[protocol.WorkerID]*worker{},
		stranded:  map[protocol.ID]stranding{},
		timings:   map[string]*timings{},
		ticked:    now(),
		orders:    map[protocol.WorkerID]*protocol.Orders{},
		pending:   pending{changed: map[protocol.ID]*job{}, unnoted: map[protocol.ID]string{}},
	}
	return d, d.resume()
}

// event changes the dispatcher's state, places what can now start, and sends the orders that follow.
func (d *Dispatcher) event(change func(now time.Time)) {
	d.mu.Lock()
	defer d.mu.Unlock()

	now := d.now()
	change(now)
	if !now.Before(d.opens) {
		for _, p := range d.board.Place(now) {
			d.lease(p, now)
		}
		d.sendAhead(now)
	}
	if d.pending.gathering && d.board.Unplaced() <= backlog {
		d.pending.gathering = false
		signal(d.drained)
	}

	for id, orders := range d.orders {
		d.out.sendOrders(id, *orders)
	}
	clear(d.orders)
}

func (d *Dispatcher) ordersFor(id protocol.WorkerID) *protocol.Orders {
	if d.orders[id] == nil {
		d.orders[id] = &protocol.Orders{}
	}
	return d.orders[id]
}

// tickPeriod is the time between calls of tick.
func (d *Dispatcher) tickPeriod() time.Duration { return min(d.Retry.heartbeat(), time.Second) }

// tick ends the leases of silent workers, and lets the board weigh waits that have grown.
func (d *Dispatcher) tick() {
	d.readReports()
	d.event(func(now time.Time) {
		// While the dispatcher itself was stalled or cut off, silence meant nothing.
		cutOff := now.Sub(d.ticked) > 3*d.tickPeriod() || !d.out.connected()
		d.ticked = now

		for _, w := range d.workers {
			if cutOff {
				w.heard = now
			} else if d.Retry.expired(now.Sub(w.heard)) {
				d.lose(w)
			}
		}
		d.endStranded(now)
	})
}
