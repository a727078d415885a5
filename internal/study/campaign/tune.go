package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// ErrNoTrial says that a search had no time for even one trial.
var ErrNoTrial = errors.New("the budget ran out before the first trial had ended")

// Tuning is a request to search the knobs.
type Tuning struct {
	Pinned record.Values // the inputs that it lacks are tuned across their range
	Trials int           // in all, over every session; 0 for no cap
	Budget time.Duration // for this session; 0 for none
	// Full holds the values of ordinary calls for the inputs with trial values. With
	// it, the leaders of the short trials are confirmed on longer runs.
	Full record.Values

	// mayRestart is false for `ask`, whose every call resumes the campaign.
	mayRestart bool
}

// Tuned is the outcome of tuning.
type Tuned struct {
	Report tuner.Report
	Trials []record.Run // in the order tried; lost ones left out
	Fresh  int          // how many of them this session made
	Ending string       // why the search stopped
	// References holds the runs that were made only to compare the trials with.
	References []record.Run
}

// tuning is the strategy of `tune`.
type tuning struct {
	*Session
	Tuning
	name       string
	translator encode.Tuner
	search     *tuner.Campaign
	began      time.Time
	long       lengthening

	runs            []record.Run // the history, rejudged
	history         []tuner.Trial
	pending         []record.Run
	askedReferences []record.Run   // those that `ask` has handed out, and that are not yet told
	horizon         record.Horizon // of the runs that are known
	steps           int            // assigned so far, lost ones included
	spent           float64
	Tuned
}

// Tune searches the knobs. After an interruption it gives the outcome so far
// together with the context's error.
func (s *Session) Tune(ctx context.Context, request Tuning) (*Tuned, error) {
	request.mayRestart = true
	runs, err := s.History.Runs()
	if err != nil {
		return nil, err
	}
	t, err := s.resumeTuning(request, runs)
	if err != nil {
		return nil, err
	}
	if done := len(t.Tuned.Trials); done > 0 && (request.Trials == 0 || done < request.Trials) {
		s.Meter.Notice("continuing from " + human.Count(done, "finished trial"))
	}
	marker := s.App.State.TuningMarker(t.name, request.Trials)
	_ = marker.Claim() // a session that was killed may have left it
	defer marker.Hold()()
	if s.Announce != nil {
		defer s.Announce(s.App, t.name, request.Trials)()
	}

	runCtx := ctx
	if request.Budget > 0 {
		// The tuner plans to end in time; this stops a trial that outlasts its estimate.
		var cancel func()
		runCtx, cancel = context.WithTimeout(ctx, request.Budget+request.Budget/20)
		defer cancel()
	}
	jobs := s.Jobs
	if s.Elastic {
		jobs = 1 // each trial then learns from all before it
	}
	_, err = s.drive(ctx, runCtx, t.checked(jobs), jobs)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	if runCtx.Err() != nil && ctx.Err() == nil {
		t.Ending = "the budget ran out"
		if len(t.Tuned.Trials) == 0 {
			return nil, fmt.Errorf("%w; raise --budget, or shorten the runs with `trial:` values", ErrNoTrial)
		}
	}
	t.conclude()
	return &t.Tuned, ctx.Err()
}

// conclude puts the trials in order, as the whole history judges them, and reports on them.
func (t *tuning) conclude() {
	if t.App.Spec.Agrees() {
		t.Tuned.Trials, _ = trialsOf(t.name, t.runs)
	}
	slices.SortFunc(t.Tuned.Trials, func(a, b record.Run) int { return cmp.Compare(a.Step, b.Step) })
	t.Report = t.search.Report(t.history)
}

// trialsOf gives a campaign's trials and its reference runs, without the lost ones.
func trialsOf(campaign string, runs []record.Run) (trials, references []record.Run) {
	for _, r := range runs {
		switch {
		case r.Campaign != campaign, r.Status == record.Lost:
		case r.Purpose == record.Reference:
			references = append(references, r)
		default:
			trials = append(trials, r)
		}
	}
	return trials, references
}

// learn adds a finished run to what the tuner knows.
func (t *tuning) learn(run record.Run) {
	t.horizon = t.horizon.With(run)
	if t.App.Spec.Agrees() {
		// A new reference, or one more run of a noisy setting, bears on the earlier trials too.
		t.runs = t.App.Rejudge(append(t.runs, run))
		t.history = t.translator.Trials(t.runs, t.name)
	} else if trial, ok := t.translator.Trial(run); ok {
		trial.Current = true
		t.history = append(t.history, trial)
	}
}

func (s *Session) resumeTuning(request Tuning, runs []record.Run) (*tuning, error) {
	t := &tuning{Session: s, Tuning: request, translator: s.App.Tuner(), began: time.Now()}
	t.long = lengthen(s.App.Spec, request.Pinned, request.Full)
	runs = s.App.Rejudge(runs)
	t.name, t.horizon = t.round(runs), record.Horizon{}.With(runs...)
	t.runs, t.history = runs, t.translator.Trials(runs, t.name)
	t.Tuned.Trials, t.References = trialsOf(t.name, runs)
	for _, r := range runs {
		if r.Campaign == t.name {
			t.steps = max(t.steps, r.Step)
		}
	}
	options, err := t.translator.Options(request.Pinned)
	if err != nil {
		return nil, err
	}
	options.Seed, options.Trials, options.LongRuns = s.seedOf(t.name), request.Trials, t.long.factor
	t.search, err = tuner.NewCampaign(t.translator.Space(request.Pinned), options)
	if err != nil {
		return nil, s.App.Spec.Errorf(0, "%v", err)
	}
	return t, nil
}

// round names the campaign that the request continues. Should that be spoiled,
// the same command starts the next round.
func (t *tuning) round(runs []record.Run) string {
	s, goal := t.Session, t.App.Spec.Goal()
	if t.long.given {
		goal += valuesKey(s.App.Spec.Inputs, t.long.inputs)
	}
	name := func(n int) string {
		return s.name("tune", t.Pinned, goal, fmt.Sprint(s.App.Machine, n))
	}
	for n := 0; ; n++ {
		next := name(n + 1)
		switch {
		case slices.ContainsFunc(runs, func(r record.Run) bool { return r.Campaign == next }):
		case t.mayRestart && s.App.Tuner().Spoiled(runs, name(n)):
			s.Meter.Notice("starting afresh, since the last campaign had no result or its winner has gone wrong since")
			return next
		default:
			return name(n)
		}
	}
}

func (t *tuning) secondsLeft() float64 {
	if t.Budget == 0 {
		return math.Inf(1)
	}
	return (t.Budget - time.Since(t.began)).Seconds()
}

func (t *tuning) next(context.Context) (*record.Assignment, error) {
	history := slices.Clip(t.history)
	for _, r := range t.pending {
		if trial, ok := t.translator.Trial(r); ok {
			trial.Current = true
			history = append(history, trial)
		}
	}
	step := t.search.Next(history, t.secondsLeft())
	if step.Action == tuner.Done {
		t.Ending = step.Reason
	}
	if step.Action != tuner.Run {
		return nil, nil
	}
	run, err := t.App.Trial(step, t.Pinned)
	if err != nil {
		return nil, err
	}
	run.Inputs = t.besideReference(run)
	if run.Long {
		run.Inputs = merged(run.Inputs, t.long.inputs)
	}
	t.steps++
	run.Campaign, run.Step, run.Seed = t.name, t.steps, t.runSeed(t.steps)
	run.Follows = t.horizon
	t.pending = append(t.pending, run)

	assignment := &record.Assignment{Run: run, Cutoff: step.Cutoff}
	t.holdToLeader(assignment)
	return assignment, nil
}

func (t *tuning) ended(run record.Run) error {
	t.pending = slices.DeleteFunc(t.pending, func(r record.Run) bool { return r.ID == run.ID })
	s := t.App.Spec
	if run.Status == record.OK && run.Objective == nil {
		return fmt.Errorf("%w; a measure is absent when it would not cover every rank, as under srun, "+
			"so optimise seconds or an output", s.Assess(run).NoGoal)
	}
	t.learn(run)
	if run.Status == record.Lost {
		return nil
	}
	t.Tuned.Trials = append(t.Tuned.Trials, run)
	t.Fresh++
	t.spent = time.Since(t.began).Seconds()
	t.show(run)
	return nil
}
