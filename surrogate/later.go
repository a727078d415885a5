package surrogate

import (
	"fmt"
	"slices"
)

// The latest runs that another model forecast, or none did, are predicted
// afresh. A prediction may cost the square of the number of points, so a large
// model does so for fewer of them.
const (
	rescoreWork = 1 << 22
	minRescored = 16
	maxRescored = 256
)

// auditsAfter brings the gate's state up to date with no need of a learner. It is
// the stricter of two: by the forecasts that were stored with the runs, and by those
// of s alone, since the hits of a newer model say nothing for one that is pinned.
func (s *Surrogate) auditsAfter(later []Observation) auditState {
	audits := s.auditsByForecast(later)
	audits.mergeStricter(s.auditsByForecast(s.rescored(later)))
	return audits
}

func (s *Surrogate) auditsByForecast(later []Observation) auditState {
	audits := s.state.Ledger
	for _, o := range later {
		audits.record(s.state.Problem, s.state.Epoch, o)
	}
	return audits
}

// rescored gives the latest runs with the forecasts of s. Failed runs have a budget
// of their own, so that no number of them hides the misses before them.
func (s *Surrogate) rescored(later []Observation) []Observation {
	points := max(1, len(s.state.Sites))
	validLeft := min(max(minRescored, rescoreWork/points/points), maxRescored)
	failedLeft := validLeft

	var scored []Observation
	for _, o := range slices.Backward(later) {
		left := &validLeft
		if !o.Valid {
			left = &failedLeft
		}
		switch {
		case o.Origin == Trial:
		case s.made(o.Forecast):
			scored = append(scored, o)
		case *left > 0:
			*left--
			o.Forecast = s.forecastOf(o)
			scored = append(scored, o)
		}
	}
	slices.Reverse(scored)
	return scored
}

// made reports whether f came from the model of s. Surrogates that have no
// model cannot be told apart.
func (s *Surrogate) made(f *Forecast) bool {
	return f != nil && s.model != nil && f.Epoch == s.state.Epoch &&
		(f.Model == s.state.ModelID || s.state.Student != nil && f.Model == s.state.Student.ID)
}

// forecastOf gives what s expects of a later run, or nil.
func (s *Surrogate) forecastOf(o Observation) *Forecast {
	if s.made(o.Forecast) {
		return o.Forecast
	}
	f := s.assess(o.X, nil).Forecast
	if f != nil && o.Forecast != nil {
		f.Audit = o.Forecast.Audit
		// A failure that was foreseen, perhaps by a limit that only the caller knows,
		// is no miss. It still keeps answers away from that place.
		f.Vetoed = f.Vetoed || o.Forecast.Vetoed && !o.Valid
	}
	return f
}

// missedNear describes a later run beside w that s gets wrong, and by more than its bound there,
// or gives "". The gate opens again after a miss, but the model stays wrong at that place.
func (s *Surrogate) missedNear(w []float64, later []Observation) string {
	st := &s.state
	p := st.Problem
	if len(later) == 0 {
		return ""
	}
	// Of runs at one point, the latest come first.
	runs := make([]designPoint, len(later))
	for i, o := range later {
		runs[len(later)-1-i].X = p.warp(o.X)
	}
	around := s.around(w, -1)
	for _, n := range st.Support.nearest(runs, w, p.closeBy(), -1, nil) {
		if n.distance > around[len(around)-1].distance {
			break
		}
		// A valid trial is no check, but its result is as true as any.
		o := later[len(later)-1-n.index]
		o.Origin, o.Forecast = Call, s.forecastOf(o)
		c, _ := p.compare(o)
		for i, err := range c.errs {
			if out := p.Outputs[i]; err > max(1, c.bounds[i]) {
				return fmt.Sprintf("the model is off by %s in %s at a later run near these inputs", out.format(err), out.Name)
			}
		}
	}
	return ""
}
