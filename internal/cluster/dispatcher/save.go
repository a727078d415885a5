package dispatcher

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	// maxGroup bounds how many runs share one file of the journal.
	maxGroup = 1024
	// While more jobs than backlog wait, no worker waits for a client, so
	// outcomes are gathered for a while: a sync costs more than a short run.
	backlog = 32
	gather  = 250 * time.Millisecond
)

// pending is what is not yet on disk. The dispatcher's lock guards it.
type pending struct {
	items   []item
	changed map[protocol.ID]*job
	// unnoted holds the history of each run that is in the journal, but not yet noted in the job store.
	unnoted   map[protocol.ID]string
	setbacks  bool // their record has changed
	failing   bool
	gathering bool // the writer rests, since there is a backlog
}

// item is a run to store.
type item struct {
	history   History
	outcome   protocol.Outcome
	app       protocol.AppID    // of its job, if it had one
	probe     bool              // it only tells the app's fingerprint, and is not journaled
	client    protocol.ClientID // to tell, if any
	mustStore bool              // try until it is stored
	done      func(error)       // called under the dispatcher's lock
	err       error
}

func (d *Dispatcher) store(it item) {
	d.pending.items = append(d.pending.items, it)
	d.nudge()
}

// changed has a job written with the next group, or within a second. A lease
// that a crash takes along is found again in its worker's reports.
func (d *Dispatcher) changed(j *job) {
	if !j.Probe {
		d.pending.changed[j.Run.ID] = j
	}
}

func (d *Dispatcher) nudge() { signal(d.wake) }

// signal never waits: one signal in the channel's buffer stands for any number.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Deliver stores runs that were made elsewhere, less those that it has, and returns when they are on disk.
func (d *Dispatcher) Deliver(history History, runs []record.Run) (err error) {
	results := make(chan error, len(runs))
	c := d.timingsOf(history)
	d.mu.Lock()
	for _, run := range runs {
		c.learn(run)
		d.store(item{history: history, outcome: protocol.Outcome{Run: run}, done: func(err error) { results <- err }})
	}
	d.mu.Unlock()
	for range runs {
		select {
		case result := <-results:
			err = cmp.Or(err, result)
		case <-d.closing:
			return transport.ErrUnreachable
		}
	}
	return err
}

// save is the one writer of journals, which is why no run is stored twice.
func (d *Dispatcher) save() {
	for {
		select {
		case <-d.closing:
			d.flush()
			return
		case <-d.wake:
		}
		if pause := d.flush(); pause > 0 {
			select {
			case <-d.closing:
			case <-d.drained:
			case <-time.After(pause):
			}
		}
	}
}

// flush writes what is pending: runs to their journals, and only then the job store. It gives the time to rest.
func (d *Dispatcher) flush() (pause time.Duration) {
	d.saveSetbacks()
	items, entries, unnoted := d.takePending()
	if len(items)+len(entries)+len(unnoted) == 0 {
		return 0
	}

	tellFingerprints(items)
	fresh := d.journal(items, unnoted)
	failure := d.note(entries, unnoted)
	if failure == nil {
		clear(unnoted)
	}
	for _, it := range items {
		failure = cmp.Or(failure, it.err)
	}

	var results map[protocol.ClientID][]protocol.Result
	d.event(func(time.Time) {
		d.pending.unnoted = unnoted
		for _, run := range fresh {
			d.totals.count(run)
		}
		results = d.settle(items)
		pause = d.pauseAfter(failure)
	})

	for client, batch := range results {
		d.out.sendResults(client, batch)
	}
	return pause
}

func (d *Dispatcher) takePending() (items []item, entries []jobstore.Entry, unnoted map[protocol.ID]string) {
	d.mu.Lock()
	defer d.mu.Unlock()

	for _, j := range d.pending.changed {
		entries = append(entries, j.Entry)
	}
	clear(d.pending.changed)
	items, d.pending.items = d.pending.items, nil
	return items, entries, maps.Clone(d.pending.unnoted)
}

// settle ends the items that were written or given up, and gives what their clients are to be told.
func (d *Dispatcher) settle(items []item) map[protocol.ClientID][]protocol.Result {
	results := map[protocol.ClientID][]protocol.Result{}
	for _, it := range items {
		if it.err != nil && it.mustStore {
			d.pending.items = append(d.pending.items, it)
			continue
		}

		result := protocol.Result{Outcome: it.outcome}
		result.Log = nil
		if it.err != nil {
			result.Unstored = it.err.Error()
		}
		it.done(it.err)
		if it.client != "" {
			results[it.client] = append(results[it.client], result)
		}
	}
	return results
}

// pauseAfter gives the time to rest after a flush, and logs the first of a series of failures.
func (d *Dispatcher) pauseAfter(failure error) time.Duration {
	if failure != nil && !d.pending.failing {
		d.Log("cannot write the state folder: %v; outcomes are held until there is room", failure)
	}
	d.pending.failing = failure != nil
	d.pending.gathering = failure == nil && d.board.Unplaced() > backlog

	switch {
	case failure != nil && d.Retry.Writes:
		return time.Second
	case d.pending.gathering:
		return gather
	}
	return 0
}

// tellFingerprints tells each app's history what its latest run has found.
func tellFingerprints(items []item) {
	told := map[protocol.AppID]bool{}
	for _, it := range slices.Backward(items) {
		if it.app != "" && it.outcome.Run.Status != record.Lost && !told[it.app] {
			told[it.app] = true
			it.history.Ran(it.outcome.Run.Fingerprint)
		}
	}
}

// journal appends the runs that are new, sets each item's error, and adds the stored ones to unnoted.
func (d *Dispatcher) journal(items []item, unnoted map[protocol.ID]string) (fresh []record.Run) {
	groups, first := map[string][]*item{}, map[protocol.ID]*item{}
	for i := range items {
		it, id := &items[i], items[i].outcome.Run.ID
		it.err = nil
		if !it.probe && unnoted[id] == "" && first[id] == nil && !d.Store.Has(id) {
			groups[it.history.Key()], first[id] = append(groups[it.history.Key()], it), it
		}
	}
	for key, group := range groups {
		for some := range slices.Chunk(group, maxGroup) {
			outcomes := make([]*protocol.Outcome, len(some))
			for i, it := range some {
				outcomes[i] = &it.outcome
			}
			err := some[0].history.Store(outcomes)
			for _, it := range some {
				it.err = err
				if err == nil {
					unnoted[it.outcome.Run.ID], fresh = key, append(fresh, it.outcome.Run)
				}
			}
		}
	}
	for i := range items {
		if original := first[items[i].outcome.Run.ID]; original != nil {
			items[i].err = original.err
		}
	}
	return fresh
}

func (d *Dispatcher) note(entries []jobstore.Entry, unnoted map[protocol.ID]string) error {
	if len(entries)+len(unnoted) == 0 {
		return nil
	}
	var stored []jobstore.Stored
	for id, history := range unnoted {
		stored = append(stored, jobstore.Stored{ID: id, History: history})
	}
	return d.Store.Commit(entries, stored)
}
