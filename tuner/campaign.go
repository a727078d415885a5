package tuner

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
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
	Reason        string
}

// Campaign searches for the best setting. All that it knows comes from the
// history that it is given, so a new one continues where another stopped. It
// keeps caches, and is not safe for concurrent use.
type Campaign struct {
	space                 Space
	options               Options
	sampler               *sampler
	transfer              *transfer
	usual, unguided, even memory // of the search's models
	finals                memory // of the model that ranks finalists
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
	options.Inputs = slices.Clone(options.Inputs)
	options.Open = slices.DeleteFunc(slices.Clone(options.Open), func(i int) bool {
		options.Inputs[i] = space.Inputs[i].at(0.5)
		return space.Inputs[i].size() == 1
	})
	return &Campaign{space: space, options: options}, nil
}

// maxLosses is how often a lost trial is made before the campaign gives it up.
const maxLosses = 3

// situation is a history, sorted for one step.
type situation struct {
	*Campaign
	all       []*Trial // every finished trial
	here      []*Trial // those from this source at the campaign's inputs
	others    []*Trial // the rest
	current   []*Trial // the campaign's own trials that count against its cap
	pending   []*Trial
	lost      *Trial           // one that is owed again
	finished  int              // the length of here before it was shortened
	forgotten map[key]struct{} // settings that were cut from here
	scale     scale
	rng       *rand.Rand
	timeLeft  float64
}

func (c *Campaign) survey(history []Trial, timeLeft float64) *situation {
	s := &situation{Campaign: c, timeLeft: timeLeft}
	var owed []*Trial
	losses := map[key]int{}
	trials := c.space.usable(history)
	for _, list := range []*[]*Trial{&s.all, &s.here, &s.others, &s.current} {
		*list = make([]*Trial, 0, len(trials))
	}
	for _, t := range trials {
		ours := t.Source == 0 && c.covers(t.Inputs)
		if ours && t.Current {
			if i := slices.IndexFunc(owed, t.repeats); i >= 0 {
				owed = slices.Delete(owed, i, i+1)
			}
			if t.Outcome == Lost {
				k := pointKey(t.Inputs, t.Knobs)
				if losses[k]++; losses[k] < maxLosses {
					owed = append(owed, t)
					continue
				}
			}
			s.current = append(s.current, t)
		}
		switch {
		case t.finished() && ours:
			s.all, s.here = append(s.all, t), append(s.here, t)
		case t.finished():
			s.all, s.others = append(s.all, t), append(s.others, t)
		case t.Outcome == Pending && ours:
			s.pending = append(s.pending, t)
		}
	}
	for _, t := range owed {
		if _, ok := c.space.adapt(t.Inputs, t.Knobs); ok && s.lost == nil {
			s.lost = t
		}
	}
	s.finished = len(s.here)
	s.scale = newScale(&c.space, s.here, 0)
	s.rng = rand.New(rand.NewPCG(c.options.Seed, uint64(keyOf([]float64{float64(len(s.here) + len(s.pending))}))))
	return s
}

// shorten cuts a long history down to the runs of the settings that matter: the
// best, the latest, the confirmed and an even spread. Of the others it notes only
// that they were tried.
func (s *situation) shorten() {
	const each = 2 * maxModelled
	if len(s.here) <= 8*each {
		return
	}
	keep := map[key]bool{}
	for _, t := range lowest(filter(s.here, (*Trial).valid), each, s.scale.loss) {
		keep[keyOf(t.Knobs)] = true
	}
	stride := 1 << bits.Len(uint(len(s.here)/each))
	for i, t := range s.here {
		if i%stride == 0 || i >= len(s.here)-each || t.Role != Search {
			keep[keyOf(t.Knobs)] = true
		}
	}
	s.forgotten = make(map[key]struct{}, len(s.here))
	s.here = filter(s.here, func(t *Trial) bool {
		k := keyOf(t.Knobs)
		if !keep[k] {
			s.forgotten[k] = struct{}{}
		}
		return keep[k]
	})
}

func (t *Trial) repeats(other *Trial) bool {
	return t.Role == other.Role && pointKey(t.Inputs, t.Knobs) == pointKey(other.Inputs, other.Knobs)
}

// covers reports whether inputs agree with those that the campaign pins.
func (c *Campaign) covers(inputs []float64) bool {
	for i, v := range c.options.Inputs {
		if v != inputs[i] && (!math.IsNaN(v) || !math.IsNaN(inputs[i])) && !slices.Contains(c.options.Open, i) {
			return false
		}
	}
	return true
}

// Next gives the campaign's next move. The history includes pending trials, and
// secondsLeft is +Inf if there is no time budget.
func (c *Campaign) Next(history []Trial, secondsLeft float64) Step {
	s := c.survey(history, secondsLeft)
	var step Step
	switch {
	case c.options.Trials > 0 && len(s.current) >= c.options.Trials:
		step.Reason = "the trials are used up"
	case secondsLeft <= 0:
		step.Reason = "the time is used up"
	case s.lost != nil:
		step = Step{Action: Run, Inputs: s.lost.Inputs, Knobs: s.lost.Knobs, Role: s.lost.Role, Reason: "again, since its run was lost"}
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

func (s *situation) nextPinned() Step {
	inputs := s.options.Inputs
	s.shorten()
	e := weigh(&s.space, s.scale, s.here)
	if step, ok := s.baseline(inputs); ok {
		return step
	}
	if !s.options.Exact {
		if step, ok := s.confirm(e, false); ok {
			return step
		}
	}
	if step, ok := s.search(e); ok {
		return step
	}
	if !s.options.Exact {
		if step, ok := s.confirm(e, true); ok {
			return step
		}
	}
	if len(s.here)+len(s.current) == 0 {
		return Step{Reason: "no setting was found that the constraints allow"}
	}
	return Step{Reason: "every allowed setting has been tried"}
}

// baseline gives the campaign's first step, if it is still due.
func (s *situation) baseline(inputs []float64) (Step, bool) {
	isDefault := func(t *Trial) bool { return s.space.isDefault(t.Knobs) }
	if slices.ContainsFunc(s.current, isDefault) || s.options.Exact && slices.ContainsFunc(s.here, isDefault) {
		return Step{}, false
	}
	knobs, ok := s.space.defaultAt(inputs)
	return Step{Action: Run, Inputs: inputs, Knobs: knobs, Role: Baseline, Reason: "the default, to compare with"}, ok
}

// horizon is the number of trials by which the campaign must have a confirmed
// winner, or 0 if only time limits it.
func (s *situation) horizon() int {
	if s.options.Trials > 0 || !math.IsInf(s.timeLeft, 1) {
		return s.options.Trials
	}
	horizon := 30
	for horizon <= len(s.current) {
		horizon *= 2
	}
	return horizon
}

// spent estimates the wall seconds that the campaign has used.
func (s *situation) spent() float64 {
	sum := 0.0
	for _, t := range s.current {
		sum += t.Seconds
	}
	return sum / float64(len(s.pending)+1)
}

// cutoff is the time after which a trial cannot beat one that takes the given
// seconds, even if the machine has become much busier.
func (s *situation) cutoff(seconds float64) float64 {
	if !s.options.Timed || s.options.Exact || s.space.objectives() > 1 || !(seconds > 0) {
		return 0
	}
	return 4*seconds + 1
}
