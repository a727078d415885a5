package surrogate

import "slices"

// A search without gradients keeps its best result and compares the next ones with it. If that
// is an answer which errs on the good side, neither a run nor a later model can beat it, and
// the search contracts onto a wrong point. So it is run wherever its results differ by little
// more than an answer's error. Those runs narrow the bounds there, until it is answered again.

const (
	// searchRadius, as a share of the stretch that the runs cover, holds the calls that a search compares.
	searchRadius = 0.15
	// minTogether calls in a row, each near most of those before it, are no random draws.
	minTogether = 6
	// Results that differ by less than tieBounds times a bound are tied, and maxTies of them may be chance.
	tieBounds = 3
	maxTies   = 1
	// negligibleBound, in tolerances, is too small an error to stop a search.
	negligibleBound = 0.03
)

// refuseTie refuses the answer v at w, if its error could decide the comparisons of a search.
func (s *Surrogate) refuseTie(v Verdict, w []float64, since Since) Verdict {
	if v.Reason != Vouched || v.Forecast.Repeat || since.Pinned || s.model == nil {
		return v
	}
	bound := s.avoidableError(v.Forecast)
	if bound <= negligibleBound {
		return v
	}

	ties := 0
	for _, other := range since.Served.comparedWith(s.state.Support, w) {
		if s.state.Problem.worstError(s.model.Mean(other), v.Mean) < tieBounds*bound {
			ties++
		}
	}
	if ties <= maxTies {
		return v
	}
	return v.vetoed(BoundTooWide, "the latest calls look like a search, and their results differ "+
		"by so little that an answer's error could stop it at a wrong point")
}

// avoidableError gives the widest of a forecast's bounds, in tolerances. It leaves out
// those that are mostly noise, of which a run would have as much.
func (s *Surrogate) avoidableError(f *Forecast) (widest float64) {
	p := s.state.Problem
	for o, e := range f.Outputs {
		out := p.Outputs[o]
		noise := p.normalScale() * s.state.Outputs[o].Noise / out.Tolerance
		if bound := e.bound(out); bound > 2*noise {
			widest = max(widest, bound)
		}
	}
	return widest
}

// comparedWith gives the latest calls near w, if they look like a search without gradients: they
// have kept together, as random draws do not, and they zigzag, as a scan or a trajectory does not.
func (served *Served) comparedWith(sup support, w []float64) [][]float64 {
	if served == nil || served.Together < minTogether {
		return nil
	}

	var path [][]float64
	for _, call := range served.Calls {
		if len(call.X) != len(w) || call.Twins > 0 {
			return nil
		}
		path = append(path, call.X)
	}

	path = append(path, w)
	if served.scans(sup, w) || !sup.turnsBack(path) || sup.holdsStencil(path) {
		return nil
	}
	return served.near(sup, w)
}

// near gives the remembered calls that a search would compare with one at w.
func (served *Served) near(sup support, w []float64) (points [][]float64) {
	for _, call := range served.Calls {
		if len(call.X) == len(w) && sup.separation(call.X, w) <= searchRadius {
			points = append(points, call.X)
		}
	}
	return points
}

// togetherAfter gives Together once there has been a call at w.
func (served *Served) togetherAfter(sup support, w []float64) int {
	if len(served.near(sup, w)) < maxServed/2 {
		return 0
	}
	return served.Together + 1
}

// turnsBack reports whether some step of a path goes against the one before it.
func (sup support) turnsBack(path [][]float64) bool {
	for i := 2; i < len(path); i++ {
		if sup.dot(stepBetween(path[i-2], path[i-1]), stepBetween(path[i-1], path[i])) < 0 {
			return true
		}
	}
	return false
}

// holdsStencil reports whether two of the points could be those of a finite difference.
func (sup support) holdsStencil(points [][]float64) bool {
	for i, a := range points {
		if slices.ContainsFunc(points[:i], func(b []float64) bool {
			return differences(a, b) == 1 && sup.separation(a, b) <= closeRadius
		}) {
			return true
		}
	}
	return false
}
