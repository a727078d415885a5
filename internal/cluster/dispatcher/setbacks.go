package dispatcher

import (
	"slices"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

// keptSetbacks is how many lost workers, and how many repeats, are on record.
const keptSetbacks = 100

// prepend gives a new list, since a status or a flush may still be reading the old.
func prepend[T any](list []T, newest T) []T {
	return slices.Concat([]T{newest}, list[:min(len(list), keptSetbacks-1)])
}

func (d *Dispatcher) noteLost(w *worker) {
	d.Log("worker %s fell silent", w.Name)
	lost := protocol.LostWorker{Name: w.Name, Pilot: w.Pilot, Heard: w.heard.UTC(), Running: d.running(w)}
	d.setbacks.LostWorkers, d.pending.setbacks = prepend(d.setbacks.LostWorkers, lost), true
}

func (d *Dispatcher) noteRepeat(j *job, lost protocol.Outcome) {
	repeat := protocol.Repeat{
		ID: j.Run.ID, App: j.Run.App, Attempt: j.counted(j.Attempts), Worker: lost.Run.Worker,
		Ended: d.now().UTC(), Reason: lost.Run.Reason,
	}
	d.Log("run %s, attempt %d: %s; placing it again", repeat.ID, repeat.Attempt, repeat.Reason)
	d.totals.Retries++
	d.setbacks.Repeats, d.pending.setbacks = prepend(d.setbacks.Repeats, repeat), true
}

// saveSetbacks writes the record if it has changed.
func (d *Dispatcher) saveSetbacks() {
	d.mu.Lock()
	setbacks, changed := d.setbacks, d.pending.setbacks
	d.pending.setbacks = false
	d.mu.Unlock()

	if changed {
		_ = d.Store.SetSetbacks(setbacks) // the log has them too, and the next one tries again
	}
}
