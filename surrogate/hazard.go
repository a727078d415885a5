package surrogate

import "slices"

// maxHazards bounds the places of recent misses that a Gate keeps answers away
// from. Learning takes them in; until then the ledger answers for older ones.
const maxHazards = 32

// hazard surrounds a run that went wrong after the surrogate was learned.
type hazard struct {
	w      []float64
	radius float64
	reason Reason
	run    Observation
}

// mark keeps answers away from a run that failed, or that this model got wrong.
func (g *Gate) mark(o Observation) {
	p := g.s.state.Problem
	reason := RunsFailHere
	if o.Valid {
		if !g.misses(o) {
			return
		}
		reason = NearCliff
	}
	w := p.warp(o.X)
	if around := g.s.around(w, -1); len(around) > 0 {
		g.avoid(hazard{w, min(around[len(around)-1].distance, g.s.state.Support.Reach), reason, o})
	}
}

// misses reports whether the gate would answer a valid run wrongly. Its model is
// slow, so it is asked only about runs that another model missed.
func (g *Gate) misses(o Observation) bool {
	s, p := g.s, g.s.state.Problem
	_, missed := p.Check(o)
	if s.made(o.Forecast) || s.model == nil {
		return missed && s.model != nil
	}
	at := NewGlance(p)
	copy(at.X, o.X)
	switch {
	case g.consult(at) == Vouched:
		o.Forecast = s.studentVerdict(at).Forecast
	case missed:
		o.Forecast = s.assess(o.X, nil).Forecast
	default:
		return false
	}
	o.Origin = Call // a valid trial is no check, but its result is as true as any
	_, missed = p.Check(o)
	return missed
}

func (g *Gate) avoid(h hazard) {
	if !slices.ContainsFunc(g.hazards, func(old hazard) bool { return slices.Equal(old.w, h.w) }) {
		g.hazards = append(slices.Clip(g.hazards[max(0, len(g.hazards)+1-maxHazards):]), h)
	}
}

func (g *Gate) hazardAt(w []float64) Reason {
	for i := range g.hazards {
		if h := &g.hazards[i]; g.s.state.Support.distance(h.w, w) <= h.radius+quickError {
			return h.reason
		}
	}
	return Vouched
}
