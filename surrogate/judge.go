package surrogate

import (
	"fmt"
	"slices"
)

// Since is what has happened since a surrogate was learned.
type Since struct {
	// Runs are the observations that were not in its history, in time order.
	Runs []Observation
	// Answers counts the calls that it has answered.
	Answers int
	// Auditing counts the audits that have started but not finished.
	Auditing int
	// Served, if not nil, keeps close calls alike and spaces the audits evenly.
	// [Surrogate.Note] brings it up to date after each call.
	Served *Served
	// Pinned says that answers must not depend on the later runs, so none is given beyond the data.
	Pinned bool
}

// Judge decides one call at the point x. The draw is uniform in [0, 1), and
// must be independent between calls: it picks the audits.
//
// Judge does not change s and is safe for concurrent use. A nil s has learned
// nothing, and refuses.
func (s *Surrogate) Judge(x []float64, since Since, draw float64) Verdict {
	if s == nil {
		return Verdict{Reason: TooFewRuns, Detail: "nothing has been learned yet"}
	}

	later := s.state.Problem.usable(since.Runs)
	v := s.assess(x, later)
	if !since.Pinned {
		v = s.extrapolate(v, x, later)
	}
	if v.Forecast == nil {
		return v
	}

	w := s.state.Problem.warp(x)
	l := s.leadOf(since.Served, w)
	if v.Reason != Vouched && !l.twin {
		return v
	}

	// The model's verdict needs no more of a gate than this.
	g := Gate{s: s, audits: s.auditsAfter(later), recent: later}
	switch followed, ok := g.follow(l, v, x, s.model.Mean); {
	case ok && l.twin:
		return followed
	case ok:
		return s.refuseTie(followed, w, since)
	}

	lot := auditLot{draw: draw, auditing: since.Auditing, served: since.Served}
	if since.Served != nil && len(since.Served.Calls) > 0 && draw < 1 {
		lot.draw = since.Served.drawAt(s.state.Support, w)
	}
	// The counts are of calls, and would have clusters audited far too often.
	if !since.Served.clustered() {
		lot.counts = callCounts{answers: since.Answers, checks: g.audits.Checks - s.state.Ledger.Checks + since.Auditing}
	}
	return s.refuseTie(g.decide(v, x, lot), w, since)
}

// Judge decides a call at at.X by the rules of [Surrogate.Judge], with a forecast
// from whichever would answer: the distilled network or, where that cannot and slow
// is set, the model that it was distilled from.
//
// It counts the call in at, by which it knows when an audit is overdue. A draw of
// 1 only asks: it is not counted, and never audited.
func (g *Gate) Judge(at *Prediction, slow bool, draw float64, auditing int) Verdict {
	var v Verdict
	switch reason := g.askNetwork(at); {
	case reason == Vouched:
		v = g.assessNetwork(at)
	case slow:
		later := g.laterRuns()
		v = g.s.extrapolate(g.s.assess(at.X, later), at.X, later)
	default:
		v = Verdict{Reason: reason, Detail: "the distilled network cannot vouch for these inputs"}
	}
	if draw >= 1 {
		return g.decide(v, at.X, auditLot{draw: draw, auditing: auditing})
	}

	if followed, ok := g.follow(at.leadIn(g), v, at.X, g.meansBehind(v, at)); ok {
		at.latest.Twins++
		return followed
	}

	counts := at.countsOf(g.s)
	v = g.decide(v, at.X, auditLot{draw: draw, auditing: auditing, counts: *counts})
	switch v.Action() {
	case Answer:
		counts.answers++
	case Audit, Probe:
		counts.checks++
	}
	at.remember(v)
	return v
}

// decide says how the call at x is served, given the verdict on its prediction alone.
func (g *Gate) decide(v Verdict, x []float64, lot auditLot) Verdict {
	v = g.admit(v, x)
	if v.Reason != Vouched {
		return v
	}

	p, repeat := g.s.state.Problem, v.Forecast.Repeat
	if g.s.state.Calibration.Scanned && !repeat {
		v = p.widenedToTolerances(v)
	}
	if lot.auditing >= g.audits.openAudits(p, repeat) {
		return v.because(AwaitingAudits,
			fmt.Sprintf("%d audits are still running, and answers wait for their results", lot.auditing))
	}

	rate := g.audits.auditRate(p, repeat)
	if v.Forecast.Step != nil || g.audits.Alerted {
		rate = p.raisedRate(rate, firstAuditRate)
	}
	drawn := lot.draws(rate)
	if !v.Forecast.scans() && g.s.state.Support.extrapolates(p.warp(x)) {
		rate = p.raisedRate(rate, edgeAuditRate)
		drawn = drawn || lot.draw < rate
	}
	if drawn {
		v.Forecast.Audit = true
		return v.because(Audited, fmt.Sprintf("%.3g%% of such calls are run to check the surrogate", 100*rate))
	}
	return v
}

// admit refuses even a prediction that is good enough in itself, while the gate is closed or near a miss.
func (g *Gate) admit(v Verdict, x []float64) Verdict {
	if v.Reason != Vouched {
		return v
	}

	// A loop can repeat one point many times before a learner sees it, and must not open the gate so.
	repeat := v.Forecast.Repeat || slices.ContainsFunc(g.recent, func(o Observation) bool { return slices.Equal(o.X, x) })
	v.Forecast.Repeat = repeat
	if needed := g.audits.hitsNeeded(repeat); needed > 0 {
		return v.because(g.audits.whyClosed(needed))
	}

	// While the gate is closed such a call stays a check, which may reveal a change.
	if detail := g.missedNear(g.s.state.Problem.warp(x), v.Forecast); detail != "" {
		return v.vetoed(NearCliff, detail)
	}
	return v
}

// missedNear describes a later run beside w that the source of the forecast gets
// wrong, or gives "". The network was tried on each run as it came. The model is
// too slow for that, and is tried here on the nearest.
func (g *Gate) missedNear(w []float64, f *Forecast) string {
	if f.scans() {
		return "" // it starts from the latest run, and the steps before it have set its bound
	}
	if !f.byNetwork() {
		return g.s.missedNear(w, g.laterRuns())
	}
	if g.excludedAt(w) != Vouched {
		return "the distilled network was out of tolerance at a later run near these inputs"
	}
	return ""
}
