package dispatcher

import (
	"sync"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// failurePenalty makes a device on which a run went wrong look so slow, in
// seconds, that like runs avoid it. With no time at all it would look untried.
const failurePenalty = 1e5

// timings predicts the run times of one history. The dispatcher's lock guards it.
type timings struct {
	seeded  sync.Once
	learned scheduler.Timings
	worked  protocol.AppID // the last of its apps that some worker could run
}

// timingsOf gives a history's timings, which first learn from the stored runs.
func (d *Dispatcher) timingsOf(history History) *timings {
	d.mu.Lock()
	t := d.timings[history.Key()]
	if t == nil {
		t = &timings{}
		d.timings[history.Key()] = t
	}
	d.mu.Unlock()
	t.seeded.Do(func() {
		runs := history.Recent()
		d.mu.Lock()
		defer d.mu.Unlock()
		for _, run := range runs {
			t.learn(run)
		}
	})
	return t
}

// learn takes in a run that was made as an ordinary call would be.
func (t *timings) learn(run record.Run) {
	seconds, device := run.Elapsed(), run.Knobs[spec.DeviceKnob].Text
	switch {
	case run.Source != record.FromRun, run.Status == record.Lost, run.Purpose == record.Search, run.Short,
		run.Purpose == record.Ablation,
		run.Start.IsWarm():
		return
	case run.Status != record.OK && run.Purpose == record.Explore && run.Decision.Placement != "":
		seconds = max(failurePenalty, 100*seconds)
	case run.Status != record.OK, run.Seconds == nil:
		return
	}
	t.learned.Add(run.Inputs.Features(), run.Machine.Kind+" "+device, seconds)
}

// predict gives a run's seconds on a kind of worker and a device, or 0.
func (t *timings) predict(features scheduler.Features, kind, device string) float64 {
	seconds := t.learned.Predict(features, kind+" "+device)
	if seconds > 0 || device != "" && device != "cpu" {
		return seconds
	}
	// An app that uses no GPU keys its times by the CPU alone.
	return t.learned.Predict(features, machine.WithoutGPUs(kind)+" "+device)
}
