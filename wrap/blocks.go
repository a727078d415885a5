package wrap

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// Blocks tunes one long run from the inside. The program splits its work into
// blocks that each make the same progress, asks for knobs before each and reports
// after it. The knobs follow the run through its phases.
//
// A Blocks serves one run, and is not safe for concurrent use.
type Blocks[Knobs, Out any] struct {
	app        *app
	shape      *shape
	translator encode.Tuner
	tracker    *tuner.Tracker
	inputs     record.Values

	block int           // the number of the present one, from 1
	open  *record.Run   // the attempt that awaits its report
	start time.Duration // of that attempt

	rateLimits *rateLimits
}

// NewBlocks starts a run at the knobs' defaults. The inputs describe the run as
// a whole, for Config.Where and the journal; give struct{}{} if there are none.
// The objective must be positive. Explore, Risk and Audit are not used.
//
// Its error is always a fault of the Config or the types. Call Close when done.
func NewBlocks[Knobs, Out, In any](c Config, in In) (*Blocks[Knobs, Out], error) {
	s, err := describe[In, Knobs, Out](c)
	if err != nil {
		return nil, err
	}
	if err := s.unmeasurable(); err != nil {
		return nil, err
	}
	return newBlocks[Knobs, Out](c, s, s.inputs.values(unsafe.Pointer(&in)))
}

func newBlocks[Knobs, Out any](c Config, s *shape, inputs record.Values) (_ *Blocks[Knobs, Out], err error) {
	b := &Blocks[Knobs, Out]{shape: s, translator: encode.Tuner{Spec: s.spec}, inputs: inputs, block: 1}
	x, listed := b.translator.Point(b.inputs)
	switch {
	case s.tolerant():
		err = errors.New("a block is never answered by a surrogate; take the tolerances off its outputs")
	case len(s.knobs) == 0:
		err = errors.New("it has no knobs to tune")
	case !listed:
		err = errors.New("an input has a value that is not among its choices")
	default:
		b.tracker, err = tuner.NewTracker(b.translator.Space(b.inputs), x, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("wrapping %q: %w", c.Name, err)
	}
	b.app, b.rateLimits = open(c, s), newRateLimits()
	return b, nil
}

// Next gives the knobs of the coming block, and starts its clock. Until Report
// is called it gives the same knobs.
func (b *Blocks[Knobs, Out]) Next() (knobs Knobs) {
	setting, role := b.tracker.Next()
	b.open = &record.Run{
		Source:  record.FromRun,
		Purpose: record.Call,
		Inputs:  b.inputs,
		Knobs:   b.translator.ActiveKnobs(b.inputs, setting),
	}
	if role == tuner.Exploration {
		b.open.Purpose = record.Explore
	}
	b.shape.knobs.set(unsafe.Pointer(&knobs), b.open.Knobs)
	b.start = age()
	return knobs
}

// Report ends a block. If it broke a limit or gave an output that is not finite,
// redo is true: put the program's state back, and run the block again from Next.
//
// If no setting gets the block through, the error wraps ErrInvalid. The program
// may then stop, or accept the block and go on.
func (b *Blocks[Knobs, Out]) Report(out Out) (redo bool, err error) {
	took, run := age()-b.start, b.open
	b.open = nil
	if run == nil {
		return false, fmt.Errorf("%s: each Report needs a Next before it", b.app.Spec.Name)
	}
	run.Status, run.Seconds, run.Outputs = record.OK, new(max(took, 1).Seconds()),
		b.shape.outputs.quantities(unsafe.Pointer(&out))
	verdict := b.app.Spec.Assess(*run)
	trial, _ := b.translator.Trial(*run) // without an objective it is pending, and teaches nothing
	run.Status, run.Reason = verdict.Status, verdict.Problem
	if run.Status == record.OK && !(len(trial.Objectives) > 0 && trial.Objectives[0] > 0) {
		b.app.warn("objective", "block %d teaches the tuner nothing, since its objective is not a positive number", b.block)
		trial.Outcome = tuner.Valid
	}
	for i := range b.shape.numbers {
		if number := &b.shape.numbers[i]; notFinite(number.number(unsafe.Pointer(&out))) {
			run.Reason = fmt.Sprintf("output %q is not finite", number.name)
		}
	}
	b.note(run, verdict.Objectives, took)

	stuck := b.app.off || b.tracker.Observe(trial) != nil
	if run.Status != record.OK && !stuck {
		return true, nil
	}
	if run.Status != record.OK {
		err = fmt.Errorf("%s: %w: no setting got block %d through; with the last, %s", b.app.Spec.Name, ErrInvalid, b.block,
			run.Reason)
	}
	b.block++
	return false, err
}

// note records an attempt, or counts it if there are too many of its kind.
func (b *Blocks[Knobs, Out]) note(attempt *record.Run, objectives []float64, took time.Duration) {
	kind, why := &b.rateLimits.plain, "the setting in use"
	if attempt.Purpose == record.Explore {
		kind, why = &b.rateLimits.trials, "trying another setting"
	}
	if attempt.Status != record.OK {
		kind = &b.rateLimits.faults
	}
	switch {
	case b.app.off || b.app.closed.Load():
	case took < slowRun && !kind.take(age()):
		b.app.journal.counts.any().add(classOf(attempt.Status, unjudged), 1, took)
	default:
		run := b.app.NewRun(attempt.Purpose, b.inputs)
		run.Status, run.Knobs, run.Outputs, run.Cost = attempt.Status, attempt.Knobs, attempt.Outputs, attempt.Cost
		run.Started, run.Decision.Knobs = run.Started.Add(-took), fmt.Sprintf("block %d: %s", b.block, why)
		run.Reason = attempt.Reason
		if run.Status == record.OK {
			run.Reason = run.Decision.Knobs
		}
		if !slices.ContainsFunc(objectives, notFinite) {
			run.SetObjectives(objectives)
		}
		b.app.journal.add(run)
	}
}

// Close writes the remaining records. Its error says why some were lost. Later
// blocks are still tuned, but not recorded.
func (b *Blocks[Knobs, Out]) Close() error { return b.app.close() }
