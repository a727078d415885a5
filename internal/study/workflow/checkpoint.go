package workflow

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
)

// checkpoints holds the good runs that earlier sittings of a flow made of one
// app as it is today, oldest first, under their task and inputs.
type checkpoints struct {
	spec  *spec.Spec
	runs  map[string][]record.Run
	moves moves // shared by the flow's apps
}

func (c checkpoints) load(app App, flow string) error {
	keptAt := map[record.ID]string{} // as stored, before any move
	runs, err := app.Runs(index.Query{Accept: func(r record.Run) bool {
		if r.Kept != "" {
			keptAt[r.ID] = r.Kept
		}
		return r.Flow == flow && r.Fingerprint == app.Fingerprint && r.Status == record.OK
	}})
	var doubted map[record.ID]bool
	doubtable := func(r record.Run) bool { return r.Source != record.FromRun || r.Start.IsWarm() }
	if err == nil && slices.ContainsFunc(runs, doubtable) {
		var history []record.Run
		history, err = app.Runs(index.Query{Accept: func(r record.Run) bool { return r.Fingerprint == app.Fingerprint }})
		doubted = doubtedResults(app.App, history)
	}
	for _, run := range runs {
		c.moves.note(run.Kept, keptAt[run.ID])
		if key := c.key(run.Node, run.Inputs); !doubted[run.ID] {
			c.runs[key] = append(c.runs[key], run)
		}
	}
	return err
}

// doubtedResults gives the answers and the warm runs that later evidence speaks against, and the replays of those.
func doubtedResults(app engine.App, history []record.Run) map[record.ID]bool {
	doubted := map[record.ID]bool{}
	for _, run := range app.Suspects(history) {
		doubted[run.ID] = true
	}

	history = app.Rejudge(record.InOrder(history))
	doubtsStart := app.DoubtsStart(history)
	for _, run := range history {
		replayed := run.Cache != nil && doubted[run.Cache.Replays]
		if replayed || run.Start.IsWarm() && (app.Spec.Disagrees(run) || doubtsStart(run)) {
			doubted[run.ID] = true
		}
	}
	return doubted
}

func (c checkpoints) key(label string, inputs record.Values) string {
	return label + "\x00" + keyOf(spec.Names(c.spec.Inputs), portable(inputs))
}

// take gives the newest run that can stand for a call and began after a time.
// It gives a run only once, so like lines of a stream keep their own runs.
func (c checkpoints) take(call *engine.Call, after time.Time) (record.Run, bool) {
	key := c.key(call.Node, call.Inputs)
	if len(c.runs[key]) == 0 && len(c.moves) > 0 {
		key = c.key(call.Node, c.moves.undo(call.Inputs))
	}

	for i, run := range slices.Backward(c.runs[key]) {
		if run.Position().After(after) && c.serves(run, call) {
			c.runs[key] = slices.Delete(c.runs[key], i, i+1)
			if len(c.runs[key]) == 0 {
				delete(c.runs, key)
			}
			// A file with the same content may lie elsewhere by now.
			run.Inputs = call.Inputs
			return run, true
		}
	}
	return record.Run{}, false
}

func (c checkpoints) serves(run record.Run, call *engine.Call) bool {
	if run.Source == record.FromSurrogate {
		mustRun := call.MustRun != "" || call.Seed != 0 || len(call.Knobs)+len(c.spec.Keep) > 0
		return !mustRun && c.tolerable(run)
	}
	if run.Approximate != call.Approximate || call.Seed != 0 && call.Seed != run.Seed ||
		len(call.Knobs) > 0 != (run.Purpose == record.Manual) {
		return false
	}
	for name, value := range call.Knobs {
		if used, active := run.Knobs[name]; active && used.Key() != value.Key() {
			return false
		}
	}
	return c.spec.Assess(run).Status == record.OK && filesRemain(run)
}

// tolerable reports whether an answer meets the tolerances and limits that the spec has now.
func (c checkpoints) tolerable(answer record.Run) bool {
	for _, f := range c.spec.AnsweredFiles {
		if widest := answer.Bounds[f.Name]; len(widest) != 1 || widest[0] > f.Tolerance.Amount {
			return false
		}
	}
	for _, o := range c.spec.ToleratedOutputs() {
		means, bounds := answer.Outputs[o.Name], answer.Bounds[o.Name]
		if len(means) == 0 || len(bounds) != len(means) {
			return false
		}
		allowed := o.Tolerance.Amount
		if o.Tolerance.Relative {
			allowed *= max(math.Abs(slices.Min(means)), math.Abs(slices.Max(means)))
		}
		if slices.Max(bounds) > allowed {
			return false
		}
	}
	return len(c.spec.Tolerated()) > 0 && c.spec.MayViolate(answer.Inputs, answer.Outputs, answer.Bounds) == nil
}

func filesRemain(run record.Run) bool {
	return !slices.ContainsFunc(run.KeptFiles, func(name string) bool {
		_, err := os.Lstat(filepath.Join(run.Kept, name))
		return err != nil
	})
}
