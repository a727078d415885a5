package surrogate

import (
	"cmp"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// Some programs go astray at random, wherever they run. Bounds take such runs for places where
// the model is weak, and stay narrow between them. Each also spoils the held-out predictions
// of its neighbours, whose errors then widen its own bound, as if it had been foreseen.

const (
	// maxTested points are searched for outliers.
	maxTested = 1000
	// An outlier is a miss with outlierRatio times the median error of its neighbours.
	outlierRatio = 3
	// minOutliers are more than the tail of ordinary noise gives in a short sweep.
	minOutliers = 2
	// outlierRepeats of them are run again.
	outlierRepeats = 2
)

// unforeseen gives the share of runs that miss with no warning, if it may be above the risk, and else 0.
func (s *Surrogate) unforeseen(samples []*sample) float64 {
	scored := s.testedPoints()
	astray := s.runsAstray(samples, scored)
	if astray >= minOutliers && upperBound(astray, len(scored)) > s.state.Problem.Risk {
		return float64(astray) / float64(len(scored))
	}
	return s.surestMisses(scored)
}

// runsAstray counts the outliers among some points, if they may be chance: if a repeat has missed
// the tolerance, or if runs scatter at all and no outlier has come out the same again.
func (s *Surrogate) runsAstray(samples []*sample, scored []int) int {
	scatter := s.state.Problem.widestRepeat(samples)
	if scatter <= roundOffNoise {
		return 0
	}

	outliers := s.outliersAmong(scored)
	if scatter <= 1 && slices.ContainsFunc(outliers, func(i int) bool { return samples[i].Valid > 1 }) {
		return 0
	}
	return len(outliers)
}

// testedPoints gives the indices of design points that have held-out predictions.
func (s *Surrogate) testedPoints() (scored []int) {
	for i := range s.state.Sites {
		if isScored(&s.state.Sites[i]) {
			scored = append(scored, i)
		}
	}
	return evenly(scored, maxTested)
}

// widestRepeat gives the greatest difference between the first two runs at a point, in tolerances.
func (p Problem) widestRepeat(samples []*sample) (widest float64) {
	for _, m := range samples {
		if m.Valid > 1 {
			widest = max(widest, p.worstError(m.runs[0], m.runs[1]))
		}
	}
	return widest
}

// outliersAmong gives those of some design points at which the model missed, and did far
// better nearby. Only a second run tells whether that was chance or a feature of the simulator.
func (s *Surrogate) outliersAmong(scored []int) (outliers []int) {
	sites := s.state.Sites
	for _, i := range scored {
		err := slices.Max(sites[i].Errs)
		if err <= 1 {
			continue
		}

		var nearby []float64
		for _, n := range s.scoredNear(sites[i].X, i) {
			nearby = append(nearby, slices.Max(sites[n.index].Errs))
		}
		if err > outlierRatio*stats.Quantile(nearby, 0.5) {
			outliers = append(outliers, i)
		}
	}
	return outliers
}

// outliersToRepeat gives the outliers that are worth running again, to see whether the program goes astray at random.
func (s *Surrogate) outliersToRepeat(samples []*sample) (points [][]float64) {
	identical := 0
	for _, m := range samples {
		if m.Valid > 1 && slices.Equal(m.runs[0], m.runs[1]) {
			identical++
		}
	}
	if identical >= outlierRepeats || repeatedPoints(samples) >= noiseRepeats+outlierRepeats ||
		s.state.Problem.widestRepeat(samples) > 1 {
		return nil
	}

	left := outlierRepeats
	for _, i := range s.outliersAmong(s.testedPoints()) {
		if m := samples[i]; m.isRepeated() {
			left--
		} else {
			points = append(points, m.point)
		}
	}
	return evenly(points, max(left, 0))
}

// surestMisses gives the share of misses among the surer half of some points, if it may be above the risk.
func (s *Surrogate) surestMisses(scored []int) float64 {
	const minMisses = 3
	st := &s.state
	type test struct{ spread, err float64 }
	var tests []test
	for _, i := range scored {
		if spreads := s.heldOutSpreads(i); st.Calibration.missChance(spreads) <= st.Problem.Risk {
			tests = append(tests, test{slices.Max(spreads), slices.Max(st.Sites[i].Errs)})
		}
	}
	slices.SortFunc(tests, func(a, b test) int { return cmp.Compare(a.spread, b.spread) })
	tests = tests[:min(len(tests), len(scored)/2)]

	misses := 0.0
	for _, t := range tests {
		if t.err > 1 {
			misses++
		}
	}
	if misses < minMisses || misses+math.Sqrt(misses) <= st.Problem.Risk*float64(len(tests)) {
		return 0
	}
	return misses / float64(len(tests))
}
