package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/surtune/surtune/internal/runner/restart"
	"github.com/surtune/surtune/internal/store/record"
)

// executeWarm makes a run from its planned start, with its streams held back. If that
// goes wrong in any way, it makes the run from cold, and the outcome is that one's.
func (r Runner) executeWarm(ctx context.Context, assignment record.Assignment) (Outcome, error) {
	planned, began := assignment.Run, time.Now()
	attempt := assignment
	attempt.Run.Outputs, attempt.Cutoff = record.Quantities{}, planned.Warm.Plan.Cutoff

	outcome, err := r.executeTentative(ctx, attempt)
	if err == nil && r.endsCall(outcome.Run) {
		outcome.Run.Warm.Plan = nil
		return outcome, nil
	}

	setback, why := r.setback(outcome.Run, err)
	assignment.Run = planned.StartedCold(fmt.Sprintf("since the %s start %s", planned.Start, why))
	warm := planned.Warm
	warm.Plan, warm.Overhead, warm.Setback = nil, time.Since(began).Seconds(), setback
	if setback == record.Disagreed && outcome.Run.Agreement.Deviation != nil {
		warm.Deviation = *outcome.Run.Agreement.Deviation
	}
	assignment.Run.Warm = warm

	outcome, err = r.Execute(ctx, assignment)
	if setback == record.Disagreed && outcome.Run.Status == record.OK {
		outcome.Warnings = append(outcome.Warnings, "a warm start led to another result than a cold one, "+
			"so this is the cold run's, and such warm starts are now off near these inputs; "+
			"the problem may have several solutions, or the solver may stop too early for `agree`; "+
			"earlier warm results that were not checked may be off too, so repeat those calls")
	}
	return outcome, err
}

// setback says what became of a warm attempt. It leaves out the attempt's wrong values.
func (r Runner) setback(attempt record.Run, err error) (_ record.Setback, why string) {
	switch {
	case errors.Is(err, restart.ErrNoState):
		return record.NoState, "could not be made: " + err.Error()
	case err != nil:
		return record.WentWrong, "could not be made: " + err.Error()
	case attempt.Status == record.Timeout:
		return record.TooSlow, "took longer than a cold run would"
	case r.Spec.Disagrees(attempt):
		return record.Disagreed, "did not agree with a cold run"
	}
	return record.WentWrong, "led to a run that was not valid"
}

// writeStart puts the planned start, if there is one, over the deck.
func (a *attempt) writeStart(ctx context.Context) (err error) {
	if a.Spec.Warm != nil && a.Run.Start == "" {
		a.Run.Start = record.Cold
	}
	if a.Run.Warm.Plan == nil {
		return nil
	}

	began, plan := time.Now(), *a.Run.Warm.Plan
	a.Run.Start, err = restart.Write(ctx, a.Files(), a.Run.Warm.Tried, plan, a.dir)
	a.Run.Warm.Overhead += time.Since(began).Seconds()
	if a.Run.Start != a.Run.Warm.Tried {
		a.Run.Decision.Start = "from the nearest run's state, since no other lines up with it as numbers"
	}
	return err
}

// saveState keeps a valid run's final state. That of a run which may depend on more than its inputs is of no use.
func (a *attempt) saveState(ctx context.Context) {
	if a.Spec.Warm == nil || a.Run.Status != record.OK || a.Dir != "" || a.Traceless || a.Stdin.UsedUp() {
		return
	}

	began := time.Now()
	state, err := restart.Save(ctx, a.Files(), a.Spec.Warm, a.dir)
	a.Run.Warm.Overhead += time.Since(began).Seconds()
	if err != nil {
		a.warnf("warm: no later run can start from this one: %v", err)
		return
	}
	a.Run.Stored = append(a.Run.Stored, state)
}

// checkWarm refuses a start that would undo the values filled into a template.
func (d *deck) checkWarm() error {
	w := d.spec.Warm
	for _, it := range d.items {
		switch {
		case w == nil:
		case it.template != nil && w.Replaces(it.name):
			return d.spec.Errorf(w.Line, "warm: the start would replace %s, which is filled in from a template, and the "+
				"run would solve an earlier run's problem; set its values with `edit:`, which comes after the start", it.name)
		case it.mode.IsDir() && it.name == w.To && !w.IntoFolder:
			return d.spec.Errorf(w.Line, "warm: to: %s is a folder under `files:`; to put the state into it, write %[1]s/", w.To)
		}
	}
	return nil
}
