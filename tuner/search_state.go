package tuner

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// maxLosses is how often a lost trial is made before the campaign gives it up.
const maxLosses = 3

// searchState is a history, sorted for one step.
type searchState struct {
	*Campaign
	all       []*Trial // every finished trial
	here      []*Trial // those from this source at the campaign's inputs
	others    []*Trial // the rest
	current   []*Trial // the campaign's own trials that count against its cap
	pending   []*Trial
	long      []*Trial         // the finished long runs, which all, here and others leave out
	lost      *Trial           // one that is owed again
	finished  int              // the length of here before it was shortened
	forgotten map[key]struct{} // settings that were cut from here
	scale     scale
	rng       *rand.Rand
	timeLeft  float64
}

func (c *Campaign) stateOf(history []Trial, timeLeft float64) *searchState {
	s := &searchState{Campaign: c, timeLeft: timeLeft}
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
				losses[k]++
				if losses[k] < maxLosses {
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

	s.all, _ = splitLong(s.all)
	s.others, _ = splitLong(s.others)
	s.here, s.long = splitLong(s.here)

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
func (s *searchState) shorten() {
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
	return t.Role == other.Role && t.Long == other.Long &&
		pointKey(t.Inputs, t.Knobs) == pointKey(other.Inputs, other.Knobs)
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

// horizon is the number of trials by which the campaign must have a confirmed
// winner, or 0 if only time limits it.
func (s *searchState) horizon() int {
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
func (s *searchState) spent() float64 {
	sum := 0.0
	for _, t := range s.current {
		sum += t.Seconds
	}
	return sum / float64(len(s.pending)+1)
}

// cutoff is the time after which a trial cannot beat one that takes the given
// seconds, even if the machine has become much busier.
func (s *searchState) cutoff(seconds float64) float64 {
	if !s.options.Timed || s.options.Exact || s.space.objectives() > 1 || !(seconds > 0) {
		return 0
	}
	return 4*seconds + 1
}
