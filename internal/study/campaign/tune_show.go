package campaign

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/format/progress"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// show gives a finished trial its progress line. That names only the knobs which differ from the default.
func (t *tuning) show(run record.Run) {
	s := t.App.Spec
	result := ""
	if run.Objective != nil {
		result = s.Objectives[0].String() + " " + human.Number(*run.Objective)
	}
	step := progress.Step{Done: len(t.Tuned.Trials), Total: t.Tuning.Trials, Event: describe(run, t.label(run), result)}

	left := t.secondsLeft()
	if step.Total > 0 {
		left = min(left, t.spent/float64(t.Fresh)*float64(step.Total-step.Done))
	}
	step.Left = time.Duration(max(left, 0) * float64(time.Second))

	if best := t.search.Best(t.history); best != nil && t.onePlace() {
		changes := spec.DescribeChanges(s.Knobs, t.translator.ActiveKnobs(t.Pinned, best.Knobs))
		step.Best = fmt.Sprintf("best %s: %s", human.Number(best.Objectives[0]), cmp.Or(changes, "the default"))
	}
	t.Meter.Show(step)
}

// label says what sets a trial apart from the default at the pinned inputs.
func (t *tuning) label(run record.Run) string {
	s := t.App.Spec
	label := cmp.Or(spec.DescribeChanges(s.Knobs, run.Knobs), "the default")

	moved := slices.DeleteFunc(slices.Clone(s.Inputs), func(v spec.Variable) bool {
		_, pinned := t.Pinned[v.Name]
		_, lengthened := t.long.inputs[v.Name]
		return pinned && (!lengthened || !run.Long)
	})
	if len(moved) > 0 {
		label += " at " + spec.Describe(moved, run.Inputs)
	}
	return label + map[record.Purpose]string{record.Confirm: " (again)", record.Ablation: " (ablation)"}[run.Purpose]
}
