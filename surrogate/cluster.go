package surrogate

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An optimiser subtracts the results of close calls. An answer and a real run, or the
// answers of two models, differ by an error that may be far larger than the true
// difference. So close calls form a cluster, which is served as its first call was.

// Separations are shares of the stretch that the runs cover.
const (
	// twinRadius holds the steps of finite differences. A twin is the same call to
	// the gate: it tests nothing and teaches nothing that the first did not.
	twinRadius = 1e-4
	// closeRadius holds the steps of a search that has nearly ended.
	closeRadius = 1e-2
)

const (
	// twinChange, in tolerances, is the most by which the results of twins differ.
	twinChange = 0.1
	// maxServed calls are remembered, so that several callers can take turns.
	maxServed = 8
	// maxServedValues bounds the answers that are remembered, beyond the latest.
	maxServedValues = 1 << 14
	// maxTwins ends a cluster of twins, so that a caller that stays put is audited too.
	maxTwins = 200
)

// Served remembers how the latest calls were served, so that close ones can be
// served alike. The zero value remembers none. A gob can hold it.
type Served struct {
	Calls []servedCall // oldest first; twins are only counted
	// Unaudited counts the clusters that were answered since the latest check.
	Unaudited int
	// Together counts the latest calls in a row that lay near most of those before them.
	Together int
	// Draw is the next call's. Close calls that start at the same moment thus share one.
	Draw float64
}

// servedCall is a call that later ones may follow.
type servedCall struct {
	X      []float64 // warped
	Reason Reason
	// Mean, Bound and the rest are those of the answer, if the reason is Vouched.
	Mean, Bound  []float64
	Model, Epoch string
	Repeat       bool
	// Rank is the number of calls before it in its cluster, and Twins that of its own twins.
	Rank, Twins int
}

// lead is the call that another follows.
type lead struct {
	*servedCall
	twin bool
}

// Note gives what is remembered once the call at x has been served as v says. The
// draw is uniform in [0, 1). Note changes neither s, which may be nil, nor served.
func (s *Surrogate) Note(served Served, x []float64, v Verdict, draw float64) *Served {
	served.Draw = draw
	if s == nil || !s.state.Problem.isPoint(x) {
		return &served
	}

	served.Calls = slices.Clone(served.Calls)
	call := newServedCall(s.state.Problem.warp(x), v)
	l := s.leadOf(&served, call.X)
	switch follows := l.servedCall != nil && (l.Reason == Vouched) == (v.Reason == Vouched); {
	case follows && l.twin:
		l.Twins++
		return &served
	case follows:
		call.Rank = l.Rank + 1
	case v.Action() == Answer:
		served.Unaudited++
	case v.Action() != Refuse:
		served.Unaudited = 0
	}

	served.Together = served.togetherAfter(s.state.Support, call.X)
	room := min(maxServed-1, maxServedValues/(len(x)+2*s.state.Problem.values()))
	served.Calls = append(served.Calls[max(0, len(served.Calls)-room):], call)
	return &served
}

func newServedCall(w []float64, v Verdict) servedCall {
	call := servedCall{X: w, Reason: v.Reason}
	if f := v.Forecast; v.Reason == Vouched {
		call.Mean, call.Bound, call.Model, call.Epoch, call.Repeat = v.Mean, v.Bound, f.Model, f.Epoch, f.Repeat
	}
	return call
}

// leadOf gives the call that one at w follows, or the zero value if it starts a cluster.
func (s *Surrogate) leadOf(served *Served, w []float64) lead {
	if served == nil {
		return lead{}
	}

	var latestClose *servedCall
	inStencil := false
	for i := range slices.Backward(served.Calls) {
		call := &served.Calls[i]
		if len(call.X) != len(w) {
			return lead{}
		}

		switch d := s.state.Support.separation(call.X, w); {
		case d == 0, d <= twinRadius && call.Twins >= maxTwins+2*len(w):
			return lead{}
		case d <= twinRadius:
			return lead{call, true}
		case d <= closeRadius:
			if latestClose == nil {
				latestClose = call
			}
			inStencil = inStencil || differences(call.X, w) == 1
		}
	}

	// A cluster ends once it could hold a central difference, but not in the middle of one.
	size := 2*len(w) + 1
	if inStencil {
		size *= 2
	}
	if latestClose == nil || latestClose.Rank+1 >= size || served.scans(s.state.Support, w) {
		return lead{}
	}
	return lead{latestClose, false}
}

// scans reports whether w is the fourth call in a line. A scan must be audited
// as it goes, or a whole stretch of it might be wrong.
func (served *Served) scans(sup support, w []float64) bool {
	if len(served.Calls) < 3 {
		return false
	}
	last := served.Calls[len(served.Calls)-3:]
	step := stepBetween(last[1].X, last[2].X)
	return sup.parallel(stepBetween(last[0].X, last[1].X), step) && sup.parallel(step, stepBetween(last[2].X, w))
}

// clustered reports whether any of the calls has followed another.
func (served *Served) clustered() bool {
	return served != nil && slices.ContainsFunc(served.Calls, func(c servedCall) bool { return c.Rank+c.Twins > 0 })
}

// drawAt shifts the shared draw by an amount that is the same throughout a small cell around w.
func (served *Served) drawAt(sup support, w []float64) float64 {
	// The offset keeps round values off the cells' walls.
	const cell, offset = 10 * twinRadius, math.Phi
	var key []byte
	for j, v := range w {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(math.Floor(v*sup.Axes[j].Weight/cell+offset)))
	}
	_, draw := math.Modf(served.Draw + float64(crc32.ChecksumIEEE(key))/(1<<32))
	return draw
}

// differences counts the places in which two points differ.
func differences(a, b []float64) (n int) {
	for j := range a {
		if a[j] != b[j] {
			n++
		}
	}
	return n
}

// follow serves the call at x as its lead was, given the verdict v on the call
// alone. It reports false if the call must be decided afresh. The function gives the
// means at a warped point, by whichever would answer.
func (g *Gate) follow(l lead, v Verdict, x []float64, meanAt func(w []float64) []float64) (Verdict, bool) {
	switch {
	case l.servedCall == nil || v.Forecast == nil:
		return v, false
	case l.Reason != Vouched:
		return g.followRun(l, v, x), true
	case l.Epoch != g.s.state.Epoch || g.s.model == nil || len(l.Mean) != len(v.Mean):
		return v, false
	case l.twin:
		return g.continueAnswer(l, v, x, meanAt)
	}

	v = g.admit(v, x)
	if v.Reason == Vouched && l.Model != v.Forecast.Model && v.Forecast.Step == nil {
		v = g.s.state.Problem.levelled(v, l, meanAt(l.X))
	}
	return v, true
}

// followRun has the call run, as its lead was.
func (g *Gate) followRun(l lead, v Verdict, x []float64) Verdict {
	v = g.admit(v, x)
	if v.Reason == Vouched {
		v = v.because(l.Reason, "a call close to this one was run, and close calls are served alike")
		v.Joined = true
	}
	if l.twin {
		v.Forecast.Vetoed, v.Forecast.Step = true, nil
	}
	return v
}

// continueAnswer gives a twin its lead's answer, moved along the model's slope. That holds
// across retraining, and the slope is taken over a step that rounding cannot spoil.
func (g *Gate) continueAnswer(l lead, v Verdict, x []float64, meanAt func([]float64) []float64) (Verdict, bool) {
	const slopeStep = 1e-3
	p, w := g.s.state.Problem, g.s.state.Problem.warp(x)
	if v.Reason == RunsFailHere || !p.isInRange(x) || g.audits.hitsNeeded(l.Repeat) > 0 {
		return v, false
	}

	step, stretch := stepBetween(l.X, w), slopeStep/g.s.state.Support.separation(l.X, w)
	ahead := meanAt(floats.AddScaledTo(make([]float64, len(w)), l.X, stretch, step))
	behind := meanAt(floats.AddScaledTo(make([]float64, len(w)), l.X, -stretch, step))
	mean := floats.AddScaledTo(make([]float64, len(ahead)), l.Mean, 0.5/stretch, stepBetween(behind, ahead))
	if !finite(mean) || p.worstError(mean, l.Mean) > twinChange || p.worstError(mean, v.Mean) > 1 {
		return v, false
	}

	v.Mean, v.Bound, v.Forecast.Model = mean, slices.Clone(l.Bound), l.Model
	v.Forecast.Vetoed = true // it is no check, should the caller run it after all
	return v.because(Vouched, "a call close to this one was answered, and close calls are served alike"), true
}

// levelled shifts an answer by as much as today's model, which gives atLead there,
// differs from the one that answered the lead. It does so only within the tolerances.
func (p Problem) levelled(v Verdict, l lead, atLead []float64) Verdict {
	mean, bound := slices.Clone(v.Mean), slices.Clone(v.Bound)
	for j, shift := range stepBetween(atLead, l.Mean) {
		mean[j] += shift
		bound[j] += math.Abs(shift)
	}

	if finite(mean) && slices.Max(p.spreadsOf(estimate{mean: mean, spread: bound})) <= 1 {
		v.Mean, v.Bound, v.Forecast.Model = mean, bound, l.Model
	}
	return v
}
