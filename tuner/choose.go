package tuner

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// ErrNothingAllowed says that the constraints allow no setting at some inputs.
var ErrNothingAllowed = errors.New("no setting was found that the constraints allow at these inputs")

// Choice is the knobs for one call.
type Choice struct {
	Knobs  []float64
	Reason string
	// Exploring says that Knobs is an experiment. If it fails, the call is made
	// again with Trusted, which otherwise equals Knobs.
	Exploring bool
	Trusted   []float64
	// FellBack says that a setting that was trusted has started failing or has
	// slowed down. Reason tells which, and the user should see it.
	FellBack bool
	// Objective is the expected first objective of Trusted, and Chance its chance
	// of a valid run. Each is NaN if nothing is known.
	Objective, Chance float64
}

// Choose picks the knobs of a call. The trials in later are those that the policy
// was not learned from. With explore it picks an experiment, if it has one. The
// seed matters only then.
func (p Policy) Choose(space Space, inputs []float64, later []Trial, explore bool, seed uint64) (Choice, error) {
	if err := space.check(); err != nil {
		return Choice{}, err
	}
	if len(inputs) != len(space.Inputs) {
		return Choice{}, fmt.Errorf("%d values are given for %d inputs", len(inputs), len(space.Inputs))
	}
	st := &p.stored
	if st.Inputs != len(space.Inputs) || st.Knobs != len(space.Knobs) {
		st = &stored{}
	}
	own := filter(space.usable(later), func(t *Trial) bool { return t.Source == 0 })
	w := newCallMonitor(st, inputs, own)
	rng := rand.New(rand.NewPCG(seed, uint64(keyOf(inputs))))

	c, ok := st.trust(&space, inputs, w)
	if !ok {
		var err error
		c, err = st.fallBack(&space, inputs, w.trouble)
		if err != nil {
			return Choice{}, err
		}
	}
	c.Trusted = slices.Clone(c.Knobs)
	if explore {
		if knobs, reason := st.experiment(&space, inputs, c.Trusted, own, w, rng); knobs != nil {
			c.Knobs, c.Reason, c.Exploring, c.FellBack = knobs, reason, true, false
		}
	}
	return c, nil
}

// Expect gives the first objective that the policy expects of a setting at some inputs, or NaN if it has no idea.
func (p Policy) Expect(space Space, inputs, knobs []float64) float64 {
	if p.stored.Inputs != len(inputs) {
		return math.NaN()
	}

	entry, _ := p.stored.lookUp(inputs)
	for _, known := range entry.Picks {
		if adapted, ok := space.adapt(inputs, known.Knobs); ok && slices.Equal(adapted, knobs) {
			return p.stored.Scale.objective(known.Loss)
		}
	}
	return math.NaN()
}

// trust gives the best setting that is known, allowed and not in trouble.
func (st *stored) trust(space *Space, inputs []float64, w *callMonitor) (Choice, bool) {
	entry, reason := st.lookUp(inputs)
	picks := slices.Clone(entry.Picks)
	if space.hasDefault() && !slices.ContainsFunc(picks, func(p pick) bool { return space.isDefault(p.Knobs) }) {
		picks = append(picks, pick{Knobs: space.Default, Loss: math.NaN(), Chance: math.NaN()})
	}
	_, defaultAllowed := space.defaultAt(inputs)
	var allowed []pick
	for _, p := range picks {
		if knobs, ok := space.adapt(inputs, p.Knobs); ok && (!p.unsupported || !defaultAllowed) {
			allowed = append(allowed, pick{Knobs: knobs, Loss: p.Loss, Chance: p.Chance})
		}
	}
	if len(allowed) == 0 {
		return Choice{}, false
	}
	first := allowed[0]
	switch isDefault := space.isDefault(first.Knobs); {
	case isDefault && len(entry.Picks) == 0:
		reason = "the default; nothing better is known yet"
	case isDefault && picks[0].unsupported:
		reason = "the default, since too little was measured near these inputs to leave it"
	case isDefault && !space.isDefault(picks[0].Knobs):
		reason = "the default, since the tuned setting is not allowed at these inputs"
	case isDefault:
		reason = "the default; no setting has been shown to beat it"
	}
	c := Choice{Reason: reason}
	if entry.Deposed {
		c.Reason, c.FellBack = "a fallback, since the tuned setting has failed; tune again", true
	}

	chosen := first
	healthy := slices.DeleteFunc(slices.Clone(allowed), func(p pick) bool { return w.trouble(p.Knobs) != "" })
	if trouble := w.trouble(first.Knobs); trouble != "" && len(healthy) > 0 {
		chosen, c.FellBack = healthy[0], true
		c.Reason = "a fallback, since the trusted setting " + trouble
	} else if !entry.Borrowed && slices.Equal(entry.Inputs, inputs) && len(healthy) > 1 {
		if now := w.currentLoss(first, entry.Noise); now > first.Loss {
			chosen = least(healthy, func(p pick) float64 { return w.currentLoss(p, entry.Noise) })
			c.Reason += "; it has slowed down, but is still the best known"
			if !slices.Equal(chosen.Knobs, first.Knobs) {
				c.Reason, c.FellBack = "a fallback, since the tuned setting has slowed down; tune again", true
			}
		}
	}
	c.Knobs, c.Chance, c.Objective = chosen.Knobs, chosen.Chance, st.Scale.objective(chosen.Loss)
	return c, true
}

// lookUp gives what is known for some inputs, and where it comes from.
func (st *stored) lookUp(inputs []float64) (tuned, string) {
	here := keyOf(inputs)
	if i := slices.IndexFunc(st.Tuned, func(t tuned) bool { return keyOf(t.Inputs) == here }); i >= 0 {
		switch t := st.Tuned[i]; {
		case t.Borrowed:
			return t, "the winner on another machine, build or command line"
		case t.Untuned:
			return t, "the best setting that calls have tried, with no tuning"
		case t.Verdict == Unconfirmed || t.Verdict == NoBaseline:
			return t, "the best setting seen, which is clearly ahead"
		default:
			return t, "the tuned setting"
		}
	}
	if st.Chart != nil {
		return tuned{Picks: st.Chart.picks(inputs), Borrowed: true}, "the best safe setting predicted for these inputs"
	}
	if len(st.Tuned) == 0 {
		return tuned{}, ""
	}
	// With one set of inputs in the history, nothing tells how others compare.
	entry := tuned{Borrowed: true}
	for _, p := range st.Tuned[0].Picks {
		entry.Picks = append(entry.Picks, pick{Knobs: p.Knobs, Loss: math.NaN(), Chance: math.NaN()})
	}
	return entry, "the setting tuned at other inputs"
}
