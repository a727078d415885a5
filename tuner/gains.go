package tuner

import (
	"math"
	"slices"
)

// KnobGain is what real runs show about one knob in which the winner differs from the default.
type KnobGain struct {
	Knob int
	// Outcome is how the winner ran with that knob put back, and Pending if it has not.
	Outcome Outcome
	// Barred says that the constraints do not allow that setting.
	Barred bool
	// Objective is that setting's, if it was valid.
	Objective float64
	// Factor is how much worse it was, with a 95% interval; if it was stopped, at least so much.
	// It is nil for other outcomes, or if the objective is not always positive.
	Factor *Interval
	// Nearby says that the knob was put back in a good setting close to the winner, not in the winner itself.
	Nearby bool
}

// gains gives the gain of each of the winner's knobs. The first evidence that has tested a knob decides.
func (s *Space) gains(winner []float64, sources ...*evidence) []KnobGain {
	var gains []KnobGain
	for _, i := range s.changed(winner) {
		var found []KnobGain
		for _, e := range sources {
			found = append(found, s.gainOf(e, winner, i))
		}
		gains = append(gains, found[max(slices.IndexFunc(found, KnobGain.tested), 0)])
	}
	return gains
}

func (g KnobGain) tested() bool { return g.Barred || g.Outcome != Pending }

// gainOf looks for runs with the i-th knob put back: the winner's, or else those of the closest good setting.
func (s *Space) gainOf(e *evidence, winner []float64, i int) KnobGain {
	const good, alike = 24, 0.25
	own := e.byKey[keyOf(winner)]
	if own == nil || own.all.N == 0 {
		return KnobGain{Knob: i}
	}

	others := slices.DeleteFunc(e.candidates(), func(t *tally) bool {
		return t.knobs()[i] != winner[i] || math.Abs(t.all.Mean-own.all.Mean) > alike
	})
	distance := func(t *tally) float64 {
		return float64(len(slices.DeleteFunc(indices(len(winner)), func(j int) bool { return t.knobs()[j] == winner[j] })))
	}
	for _, t := range lowest(others, good, distance) {
		knobs, allowed := s.putBack(t.first, i)
		if !allowed && t == own {
			return KnobGain{Knob: i, Barred: true}
		}
		if without := e.byKey[keyOf(knobs)]; without != nil {
			g := e.compare(t, without)
			g.Knob, g.Nearby = i, t != own
			return g
		}
	}
	return KnobGain{Knob: i}
}

// compare gives how much worse a setting is without one of its knobs.
func (e *evidence) compare(with, without *tally) KnobGain {
	ours := with.all
	if with.fresh.N > 0 {
		ours = with.fresh
	}

	switch {
	case without.bad > 0 && without.lastBad.Outcome != Stopped:
		return KnobGain{Outcome: without.lastBad.Outcome, Objective: math.NaN()}
	case without.all.N == 0:
		g := KnobGain{Outcome: Stopped, Objective: math.NaN()}
		if bound := e.scale.loss(without.lastBad); !math.IsNaN(bound) {
			g.Factor = e.scale.speedup(gain{mean: bound - ours.Mean})
		}
		return g
	}

	g := gain{without.all.Mean - ours.Mean, e.criticalLoss(1) * math.Sqrt(1/ours.N+1/without.all.N)}
	if without == e.base {
		g = e.gain(with)
	}
	return KnobGain{Outcome: Valid, Objective: e.scale.objective(without.all.Mean), Factor: e.scale.speedup(g)}
}
