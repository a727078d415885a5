package dispatcher

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

const lease = 10 * time.Second

// journal is a History in memory.
type journal struct {
	mu   sync.Mutex
	runs []record.Run
	past []record.Run
	err  error // what Store gives
	ran  func(fingerprint string)
}

func (*journal) Key() string { return "history" }

func (j *journal) Ran(fingerprint string) {
	if j.ran != nil {
		j.ran(fingerprint)
	}
}

func (j *journal) Recent() []record.Run { return j.past }

func (j *journal) Store(outcomes []*protocol.Outcome) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range outcomes {
		if j.err == nil {
			j.runs = append(j.runs, o.Run)
		}
	}
	return j.err
}

func (j *journal) open(id protocol.AppID) (History, error) {
	if id != "app" {
		return nil, errors.New("no such app")
	}
	return j, nil
}

// rig is a dispatcher whose clock, workers and client the test plays.
type rig struct {
	*Dispatcher
	t       *testing.T
	config  Config
	path    string // of the job store
	clock   time.Time
	journal journal
	cut     bool

	workers []*fakeWorker
	results []protocol.Result
}

// fakeWorker holds what it is told to start until that is released.
type fakeWorker struct {
	rig     *rig
	id      protocol.WorkerID
	offer   scheduler.Offer
	held    []protocol.Order
	stopped []protocol.Attempt
	silent  bool // it sends no reports
	deaf    bool // it gets no orders
	leaving bool

	revision  int
	roundTrip float64
	recalled  []protocol.Attempt
}

// newServer gives a rig with a job store on disk, and three attempts at each job.
func newServer(t *testing.T) *rig {
	r := &rig{t: t, path: filepath.Join(t.TempDir(), "queue.db")}
	r.config = Config{Retry: RetryPolicy{Lease: lease, Attempts: 3, Writes: true}}
	r.restart()
	return r
}

// newLocal gives a rig that is set up as a command's own dispatcher is.
func newLocal(t *testing.T) *rig {
	r := &rig{t: t, config: Config{Store: &jobstore.Memory{}, Local: true}}
	r.restart()
	return r
}

// restart stands for a crash: only what was flushed is left.
func (r *rig) restart() {
	r.t.Helper()
	if r.clock.IsZero() {
		r.clock = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	if file, open := r.config.Store.(*jobstore.File); open {
		r.must(file.Close())
	}
	if r.path != "" {
		file, err := jobstore.Open(r.path)
		r.must(err)
		r.t.Cleanup(func() { _ = file.Close() })
		r.config.Store = file
	}

	var err error
	r.config.Open = r.journal.open
	r.Dispatcher, err = newDispatcher(r.config, r, func() time.Time { return r.clock })
	r.must(err)
	r.clock = r.clock.Add(time.Millisecond)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) connected() bool { return !r.cut }

func (r *rig) sendResults(_ protocol.ClientID, results []protocol.Result) {
	r.results = append(r.results, results...)
}

func (r *rig) sendOrders(to protocol.WorkerID, o protocol.Orders) {
	w := r.workers[slices.IndexFunc(r.workers, func(w *fakeWorker) bool { return w.id == to })]
	if w.deaf {
		return
	}
	w.stopped, w.recalled = append(w.stopped, o.Stop...), append(w.recalled, o.Recall...)
	w.held = slices.DeleteFunc(append(w.held, o.Start...), func(order protocol.Order) bool {
		return slices.Contains(o.Release, protocol.AttemptOf(order.Run))
	})
}

// join adds a worker with one core.
func (r *rig) join(name string) *fakeWorker {
	return r.joinWith(name, scheduler.Offer{Kind: "cpu", Cores: []int{0}})
}

func (r *rig) joinWith(name string, offer scheduler.Offer) *fakeWorker {
	w := &fakeWorker{rig: r, id: protocol.WorkerID(name), offer: offer, revision: protocol.Revision}
	r.workers = append(r.workers, w)
	w.report()
	return w
}

// pass lets time go by, with a report from each worker, a tick and a flush in every second.
func (r *rig) pass(d time.Duration) {
	for end := r.clock.Add(d); r.clock.Before(end); {
		r.clock = r.clock.Add(time.Second)
		for _, w := range r.workers {
			if !w.silent {
				w.report()
			}
		}
		r.tick()
		r.flush()
	}
}

func newJob(id protocol.ID, options ...protocol.Option) protocol.Job {
	if options == nil {
		options = []protocol.Option{{Need: scheduler.Need{Cores: 1}}}
	}
	run := record.New("app", record.Call, nil)
	run.ID = id
	return protocol.Job{App: "app", Assignment: record.Assignment{Run: run}, Options: options, Client: "client"}
}

// offer submits a job, and gives why it is refused.
func (r *rig) offer(job protocol.Job) (refusal string) {
	r.t.Helper()
	receipts, err := r.submit(protocol.Submission{Jobs: []protocol.Job{job}})
	r.must(err)
	return receipts[0].Refusal
}

// add submits plain jobs, which must be taken.
func (r *rig) add(ids ...protocol.ID) {
	r.t.Helper()
	for _, id := range ids {
		if refusal := r.offer(newJob(id)); refusal != "" {
			r.t.Fatal(refusal)
		}
	}
}

// send hands an outcome over, and gives whether it has been acknowledged by now.
func (r *rig) send(o protocol.Outcome) (acknowledged *bool) {
	acknowledged = new(false)
	r.outcomes([]protocol.Outcome{o}, func() { *acknowledged = true })
	return acknowledged
}

// stored flushes, and checks the journal's runs, each as "ID status".
func (r *rig) stored(want ...string) []record.Run {
	r.t.Helper()
	r.flush()
	var got []string
	for _, run := range r.journal.runs {
		got = append(got, fmt.Sprint(run.ID, " ", run.Status))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the journal holds %q, want %q", got, want)
	}
	return r.journal.runs
}

// queued checks the jobs that the status lists, each as "ID state".
func (r *rig) queued(want ...string) {
	r.t.Helper()
	var got []string
	for _, j := range r.Status(protocol.Filter{Most: 100}).Jobs {
		got = append(got, fmt.Sprint(j.ID, " ", j.State))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the queue holds %q, want %q", got, want)
	}
}

func (r *rig) says(got, want string) {
	r.t.Helper()
	if !strings.Contains(got, want) {
		r.t.Errorf("got %q, want %q", got, want)
	}
}

func (w *fakeWorker) report() {
	report := protocol.Report{
		Worker: w.id, Name: string(w.id), Offer: w.offer, Leaving: w.leaving, RoundTrip: w.roundTrip, Revision: w.revision,
	}
	for _, order := range w.held {
		held := protocol.Held{Attempt: protocol.AttemptOf(order.Run), Option: order.Option, Grant: *order.Grant}
		report.Held = append(report.Held, held)
	}
	w.rig.report(report)
}

// holds checks the worker's attempts, each as "ID#number".
func (w *fakeWorker) holds(want ...string) {
	w.rig.t.Helper()
	var got []string
	for _, order := range w.held {
		got = append(got, fmt.Sprint(order.Run.ID, "#", order.Run.Attempt))
	}
	if !slices.Equal(got, want) {
		w.rig.t.Fatalf("worker %s holds %q, want %q", w.id, got, want)
	}
}

// outcome gives what comes of the worker's latest order.
func (w *fakeWorker) outcome(status record.Status) protocol.Outcome {
	run := w.held[len(w.held)-1].Run
	run.Status, run.Reason, run.Seconds, run.Machine.Kind = status, "the worker's reason", new(1.0), w.offer.Kind
	return protocol.Outcome{Run: run, Worker: w.id}
}

// end sends the outcome of the worker's latest order.
func (w *fakeWorker) end(status record.Status) { w.rig.send(w.outcome(status)) }

// lackProgram says that the worker's latest order could not be started.
func (w *fakeWorker) lackProgram() {
	o := w.outcome(record.Lost)
	o.Fault, o.Missing = "no such program", true
	w.rig.send(o)
}
