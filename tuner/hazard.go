package tuner

import "math"

// hazards models the ways in which a run can be invalid: one regression for the
// excess over each limit, and one for whatever the limits do not explain.
type hazards []hazard

type hazard struct {
	*regression
	limit  int // -1 for crashes and unexplained breaks
	graded bool
}

// fitHazards learns from trials, whose features are x. It keeps its
// hyperparameters in fitters, by limit.
func fitHazards(trials []*Trial, x [][]float64, fitters map[int]*fitter, history int, trend bool) hazards {
	limits := 0
	for _, t := range trials {
		limits = max(limits, len(t.Limits))
	}
	var all hazards
	for limit := -1; limit < limits; limit++ {
		h := hazard{limit: limit}
		var rows [][]float64
		var y []float64
		threat := false
		for i, t := range trials {
			v := unexplained(t)
			if limit >= 0 {
				v = t.excess(limit)
			}
			if math.IsNaN(v) {
				continue
			}
			graded := limit >= 0 && t.Limits[limit].graded()
			h.graded = h.graded || graded
			threat = threat || v > 0 || graded && v > -2
			if graded {
				// What matters is the shape near the bound, not how far a blow-up went.
				v = math.Asinh(v)
			}
			rows, y = append(rows, x[i]), append(y, v)
		}
		if !threat {
			continue
		}
		var slopes []float64
		if trend && h.graded {
			slopes = ridge(rows, y, nil, trendPenalty)
		}
		if fitters[limit] == nil {
			fitters[limit] = &fitter{}
		}
		h.regression = fitters[limit].fit(rows, y, slopes, history)
		all = append(all, h)
	}
	return all
}

// unexplained is 1 for a bad run that broke no limit of known value, and -1 for
// any other that ran to its end.
func unexplained(t *Trial) float64 {
	if t.Outcome == Stopped && !math.IsNaN(t.objective(0)) {
		return math.NaN()
	}
	if t.valid() {
		return -1
	}
	for i := range t.Limits {
		if t.Outcome == Broke && t.excess(i) > 0 {
			return -1
		}
	}
	return 1
}

// chance gives, for each row, the chance of a valid run. Given limitSD, it asks
// for more: that the run lies far enough inside each noisy limit to stay there.
func (hs hazards) chance(x [][]float64, limitSD func(int) float64) []float64 {
	const margin = 1.5
	p := make([]float64, len(x))
	for i := range p {
		p[i] = 1
	}
	for _, h := range hs {
		mean, spread := h.predict(x)
		shift := 0.0
		if h.graded && limitSD != nil {
			shift = margin * limitSD(h.limit)
		}
		for i := range p {
			p[i] *= max(below(-(mean[i]+shift)/math.Hypot(spread[i], h.noise())), 1e-9)
		}
	}
	return p
}
