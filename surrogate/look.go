package surrogate

import "slices"

// This is the gate's fast path, which answers from the distilled network. What it
// does not answer goes to [Gate.Judge].

// Look asks the network about at.X, and allocates nothing. If it gives Vouched,
// the prediction holds an answer, unless Audits draws the call.
func (g *Gate) Look(at *Prediction) Reason {
	switch reason := g.askNetwork(at); {
	case reason != Vouched:
		return reason
	case g.rate < 1 && len(g.zones) == 0:
		return Vouched
	case g.audits.hitsNeeded(false) == 0, g.audits.hitsNeeded(true) == 0 && g.s.hasRun(at.X):
		return g.excludedAt(at.warped)
	case g.audits.Missed:
		return ClosedByAudits
	}
	return OnProbation
}

// askNetwork says whether the network can vouch for at.X, whatever the gate's state.
func (g *Gate) askNetwork(at *Prediction) Reason {
	net := g.s.state.Student
	if net == nil {
		return TooFewRuns
	}
	at.Edge = false
	x, warped := at.X[:len(g.limits)], at.warped[:len(g.limits)]
	for j := range g.limits {
		l, v := &g.limits[j], x[j]
		if inside := v >= l.inner[0] && v <= l.inner[1]; !inside {
			if !l.holds(v) {
				return OutsideData
			}
			at.Edge = at.Edge || v < l.min || v > l.max
		}
		if l.log {
			v = quickLog(v)
		}
		warped[j] = v
	}
	if reason := net.region.at(at.warped); reason != Vouched {
		return reason
	}
	if !at.answer(net, g.s.state.Problem.Outputs) {
		return BoundTooWide
	}
	return Vouched
}

// Audits reports whether a call that Look vouched for must go to Judge all the same,
// given a uniform draw and the number of audits that are under way. If not, it counts an answer.
func (g *Gate) Audits(at *Prediction, draw float64, auditing int) bool {
	counts := at.countsOf(g.s)
	if at.followsLatest(g) || draw < g.rate || at.Edge && draw < g.s.state.Problem.raisedRate(0, edgeAuditRate) ||
		counts.overdue(g.rate) ||
		auditing >= minOpenAudits && auditing >= g.audits.openAudits(g.s.state.Problem, false) {
		return true
	}

	counts.answers++
	at.remember(Verdict{
		Reason: Vouched, Mean: at.Mean, Bound: at.Bound, Forecast: &Forecast{
			Model: g.s.state.Student.ID, Epoch: g.s.state.Epoch,
		},
	})
	return false
}

// meansBehind gives the function of a warped point that made the verdict on at: the network or the model.
func (g *Gate) meansBehind(v Verdict, at *Prediction) func(w []float64) []float64 {
	if !v.Forecast.byNetwork() {
		return g.s.model.Mean
	}
	return func(w []float64) []float64 {
		copy(at.warped, w)
		at.predict(g.s.state.Student, g.s.state.Problem.Outputs)
		return slices.Clone(at.Mean)
	}
}

// assessNetwork is assess for a prediction that the network vouches for.
func (g *Gate) assessNetwork(at *Prediction) Verdict {
	v := g.s.networkVerdict(at)
	if g.excludedAt(at.warped) == RunsFailHere {
		return v.vetoed(RunsFailHere, failuresNear)
	}
	return v
}

// networkVerdict words a prediction that the network vouches for.
func (s *Surrogate) networkVerdict(at *Prediction) Verdict {
	p, net := s.state.Problem, s.state.Student
	f := &Forecast{Model: net.ID, Epoch: s.state.Epoch, Repeat: s.hasRun(at.X)}
	for o, mean := range p.split(slices.Clone(at.Mean)) {
		out := p.Outputs[o]
		e := Expected{Name: out.Name, Mean: mean, Scale: net.Widths[o].Scale}
		for _, m := range mean {
			e.Spread = append(e.Spread, at.spreads[o]*out.allowed(m))
		}
		f.Outputs = append(f.Outputs, e)
	}
	return Verdict{
		Reason:   Vouched,
		Detail:   withinTolerance,
		Mean:     slices.Clone(at.Mean),
		Bound:    slices.Clone(at.Bound),
		Forecast: f,
	}
}
