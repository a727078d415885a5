package tuner

import (
	"errors"
	"fmt"
	"slices"
)

// Options describes a campaign.
type Options struct {
	Seed uint64
	// Trials caps the campaign's trials, confirmations included. With 0 and no
	// time budget it goes on for ever, confirming before 30, 60, 120... trials.
	Trials int
	// Inputs pins each input to a value. Those listed in Open are instead
	// tuned across their range, and their entries here are ignored.
	Inputs []float64
	Open   []int
	// Exact says that a setting always gives the same result, as in a replay.
	// Nothing is then run twice.
	Exact bool
	// Timed says that the objective grows with a run's wall time, so that a slow
	// trial can be cut off.
	Timed bool
	// Repair, if not nil, is given each choice of the open inputs. It gives them back
	// or, if the constraints bar them, others. Equal inputs must give equal results.
	Repair func(inputs []float64) []float64
	// Strategy picks the settings to try. If it is empty, it is Bayesian.
	Strategy Strategy
	// Ablate spends some trials on putting the leader's knobs back to their defaults. Those
	// that do not pay stay there, and the report gives the gain of each other. It needs
	// pinned inputs and one objective, and does nothing with Exact.
	Ablate bool
	// LongRuns, if not 0, says that the trials are shortened runs, and about how many times
	// as long a run is that a Step marks as Long. The leaders are confirmed on such runs.
	LongRuns float64
}

// Action says what a campaign wants next.
type Action uint8

// The actions of a Step.
const (
	Done Action = iota // nothing is left to do, and nothing is pending
	Run                // make this trial
	Wait               // ask again when a pending trial has ended
)

// Step is a campaign's next move. Only Action and Reason are set unless it is a Run.
type Step struct {
	Action        Action
	Inputs, Knobs []float64
	Role          Role
	Cutoff        float64 // wall seconds after which the trial cannot win; 0 for no limit
	Long          bool    // see Options.LongRuns
	Reason        string
}

// Campaign searches for the best setting. All that it knows comes from the
// history that it is given, so a new one continues where another stopped. It
// keeps caches, and is not safe for concurrent use.
type Campaign struct {
	space                        Space
	options                      Options
	searcher                     searcher
	sampler                      *sampler
	transfer                     *transfer
	usual, noTransfer, isotropic memory      // of the search's models
	finals                       memory      // of the model that ranks finalists
	expected                     expectation // of the latest ablation
}

// NewCampaign checks a space and options.
func NewCampaign(space Space, options Options) (*Campaign, error) {
	if err := space.check(); err != nil {
		return nil, err
	}
	if len(options.Inputs) != len(space.Inputs) {
		return nil, fmt.Errorf("%d values are given for %d inputs", len(options.Inputs), len(space.Inputs))
	}
	if options.Trials < 0 {
		return nil, errors.New("the number of trials is negative")
	}
	for _, i := range options.Open {
		if i < 0 || i >= len(space.Inputs) || undeclared(&space.Inputs[i]) {
			return nil, fmt.Errorf("input %d has no range to tune across; give it a value or a range", i+1)
		}
	}
	searcher, err := searcherFor(options.Strategy)
	if err != nil {
		return nil, err
	}

	options.Inputs = slices.Clone(options.Inputs)
	options.Open = slices.DeleteFunc(slices.Clone(options.Open), func(i int) bool {
		options.Inputs[i] = space.Inputs[i].at(0.5)
		return space.Inputs[i].size() == 1
	})
	return &Campaign{space: space, options: options, searcher: searcher}, nil
}

// Next gives the campaign's next move. The history includes pending trials, and
// secondsLeft is +Inf if there is no time budget.
func (c *Campaign) Next(history []Trial, secondsLeft float64) Step {
	s := c.stateOf(history, secondsLeft)
	var step Step
	switch {
	case c.options.Trials > 0 && len(s.current) >= c.options.Trials:
		step.Reason = "the trials are used up"
	case secondsLeft <= 0:
		step.Reason = "the time is used up"
	case s.lost != nil:
		step = Step{
			Action: Run,
			Inputs: s.lost.Inputs,
			Knobs:  s.lost.Knobs,
			Role:   s.lost.Role,
			Long:   s.lost.Long,
			Reason: "again, since its run was lost",
		}
	case len(c.options.Open) > 0:
		step = s.nextOpen()
	default:
		step = s.nextPinned()
	}
	if step.Action == Done && len(s.pending) > 0 {
		return Step{Action: Wait, Reason: "the last trials are still running"}
	}
	step.Inputs, step.Knobs = slices.Clone(step.Inputs), slices.Clone(step.Knobs)
	return step
}

func (s *searchState) nextPinned() Step {
	inputs := s.options.Inputs
	s.shorten()
	e := newEvidence(&s.space, s.scale, s.here)

	if step, ok := s.baseline(inputs); ok {
		return step
	}
	if !s.options.Exact {
		if step, ok := s.confirm(e, false); ok {
			return step
		}
	}
	if step, ok := s.searcher.pinned(s, e); ok {
		return s.limitSpareTrial(e, step)
	}
	if !s.options.Exact {
		if step, ok := s.confirm(e, true); ok {
			return step
		}
	}

	if len(s.here)+len(s.current) == 0 {
		return Step{Reason: "no setting was found that the constraints allow"}
	}
	if s.sampler.member == nil {
		return Step{Reason: "no further allowed setting was found"}
	}
	return Step{Reason: "every allowed setting has been tried"}
}

// baseline gives the campaign's first step, if it is still due.
func (s *searchState) baseline(inputs []float64) (Step, bool) {
	isDefault := func(t *Trial) bool { return s.space.isDefault(t.Knobs) }
	if slices.ContainsFunc(s.current, isDefault) || s.options.Exact && slices.ContainsFunc(s.here, isDefault) {
		return Step{}, false
	}
	knobs, ok := s.space.defaultAt(inputs)
	return Step{Action: Run, Inputs: inputs, Knobs: knobs, Role: Baseline, Reason: "the default, to compare with"}, ok
}
