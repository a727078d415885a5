package surrogate

import (
	"math"
	"math/rand/v2"
	"slices"
)

// probe is a point at which the model and its gate were asked, for a network to learn from.
type probe struct {
	w      []float64 // warped
	reason Reason
	// mean is nil if the model's opinion is not worth learning. widths holds
	// each output's bound, in tolerances.
	mean, widths []float64
}

func (pr *probe) vouched() bool { return pr.reason == Vouched }

// unwarp is the inverse of warp, but for rounding, which stays in the declared range.
func (p Problem) unwarp(w []float64) []float64 {
	x := slices.Clone(w)
	for j, in := range p.columns() {
		if in.isNumber() && in.Log {
			x[j] = min(max(math.Exp(x[j]), in.Min), in.Max)
		}
	}
	return x
}

// probeAt makes the probe at w.
func (s *Surrogate) probeAt(w []float64) *probe {
	st := &s.state
	p := st.Problem
	// Much of the space may be empty, and a prediction costs far more than this search.
	if st.Support.nearest(st.Sites, w, 1, -1, nil)[0].distance > st.Support.FailedReach {
		return &probe{w: w, reason: OutsideData}
	}
	v := s.assess(p.unwarp(w), nil)
	pr := &probe{w: w, reason: v.Reason}
	if v.Mean != nil && (v.Reason == Vouched || v.Reason == BoundTooWide) {
		pr.mean, pr.widths = v.Mean, p.spreadsOf(estimate{mean: v.Mean, spread: v.Bound})
	}
	return pr
}

// probes asks at n points where calls may come. Most lie around the runs, and
// some around those that failed or missed, whose outline matters most.
func (s *Surrogate) probes(n int, r *rand.Rand) []*probe {
	st := &s.state
	spans := s.spans()
	if slices.ContainsFunc(spans, func(sp span) bool { return len(sp.stretches) == 0 }) {
		return nil
	}
	bad := slices.DeleteFunc(slices.Clone(st.Sites), func(t designPoint) bool { return !t.failedOrMissed() })
	probes := make([]*probe, n)
	for i := range probes {
		from := st.Sites
		if i%8 == 7 && len(bad) > 0 {
			from = bad
		}
		w := slices.Clone(from[r.IntN(len(from))].X)
		radius, lone := 1.5*st.Support.Reach*r.Float64()/math.Sqrt(float64(len(w))), r.IntN(len(w))
		for j, sp := range spans {
			switch {
			case i%8 < 2, i%8 == 2 && j == lone:
				w[j] = sp.anywhere(r)
			case sp.stepped:
			default:
				w[j] = sp.nearest(w[j] + radius*r.NormFloat64()/st.Support.Axes[j].Weight)
			}
		}
		probes[i] = s.probeAt(w)
	}
	return probes
}

// failedOrMissed reports whether a run failed at t, or the model was far off there.
func (t *designPoint) failedOrMissed() bool {
	return t.Failures > 0 || slices.ContainsFunc(t.Errs, func(err float64) bool { return err > cliffHeight })
}

// span holds the warped values of one place that are both covered and in the declared range.
type span struct {
	stretches    [][2]float64
	stepped, log bool
	min, max     float64 // of the data
}

func (s *Surrogate) spans() []span {
	var spans []span
	for j, in := range s.state.Problem.columns() {
		ax := s.state.Support.Axes[j]
		sp := span{stepped: in.isStepped(), log: in.isNumber() && in.Log, min: ax.Min, max: ax.Max}
		lo, hi := math.Inf(-1), math.Inf(1)
		if sp.log {
			lo, hi = math.Log(in.Min), math.Log(in.Max)
		} else if in.isNumber() {
			lo, hi = in.Min, in.Max
		}
		for _, seen := range ax.Seen {
			if stretch := [2]float64{max(seen[0], lo), min(seen[1], hi)}; stretch[0] <= stretch[1] {
				sp.stretches = append(sp.stretches, stretch)
			}
		}
		spans = append(spans, sp)
	}
	return spans
}

// limit is a span in the input's own unit, so that checking a value takes no logarithm.
type limit struct {
	span
	// inner is a stretch within the data, where most values lie.
	inner [2]float64
	// covered is the length of the stretches while they were warped.
	covered float64
}

// twinStep gives the most by which a twin's value differs from v.
func (l *limit) twinStep(v float64) float64 {
	if l.log {
		return twinRadius * l.covered * v
	}
	return twinRadius * l.covered
}

func (s *Surrogate) limits() []limit {
	var limits []limit
	columns := s.state.Problem.columns()
	for j, sp := range s.spans() {
		if in := columns[j]; sp.log {
			// Rounding must neither shut out a value that was run, nor let in one beyond the range.
			const slack = 1e-12
			unwarp := func(lo, hi float64) (float64, float64) {
				return max(math.Exp(lo-slack), in.Min), min(math.Exp(hi+slack), in.Max)
			}
			sp.min, sp.max = unwarp(sp.min, sp.max)
			for i, s := range sp.stretches {
				sp.stretches[i][0], sp.stretches[i][1] = unwarp(s[0], s[1])
			}
		}
		l := limit{span: sp, inner: [2]float64{1, 0}, covered: s.state.Support.Axes[j].covered()}
		if len(sp.stretches) > 0 {
			l.inner = [2]float64{max(sp.stretches[0][0], sp.min), min(sp.stretches[0][1], sp.max)}
		}
		limits = append(limits, l)
	}
	return limits
}

func (sp *span) holds(v float64) bool {
	for _, s := range sp.stretches {
		if s[0] <= v && v <= s[1] {
			return true
		}
	}
	return false
}

func (sp *span) anywhere(r *rand.Rand) float64 {
	s := sp.stretches[r.IntN(len(sp.stretches))]
	return s[0] + r.Float64()*(s[1]-s[0])
}

func (sp *span) nearest(v float64) float64 {
	best := math.Inf(1)
	for _, s := range sp.stretches {
		if in := min(max(v, s[0]), s[1]); math.Abs(in-v) < math.Abs(best-v) {
			best = in
		}
	}
	return best
}
