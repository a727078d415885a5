package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// feasibility models the ways in which a run can be invalid: one model for
// each limit, and one for whatever the limits do not explain.
type feasibility []feasibilityModel

// feasibilityModel predicts one of them.
type feasibilityModel struct {
	limit int // -1 for crashes and unexplained breaks
	// chance gives the chance that each row stays a margin clear of this way to fail.
	chance func(x [][]float64, margin float64) []float64
	excess *regression // the model behind chance, for a graded limit
}

// fitFeasibility learns from trials, whose features are x. It keeps its
// hyperparameters in fitters, by limit.
func fitFeasibility(trials []*Trial, x [][]float64, fitters map[int]*fitter, history int) feasibility {
	limits := 0
	for _, t := range trials {
		limits = max(limits, len(t.Limits))
	}
	var all feasibility
	for limit := -1; limit < limits; limit++ {
		rows, excess, graded := excesses(trials, x, limit)
		switch {
		case len(rows) == 0:
		case graded && slices.Max(excess) > -2:
			if fitters[limit] == nil {
				fitters[limit] = &fitter{}
			}
			y := squeezed(excess)
			r := fitters[limit].fit(rows, y, trendOf(rows, y), history)
			all = append(all, feasibilityModel{limit: limit, chance: r.chanceBelow, excess: r})
		case slices.Max(excess) > 0:
			for i, v := range excess {
				excess[i] = -math.Copysign(1, v)
			}
			all = append(all, feasibilityModel{limit: limit, chance: classify(rows, excess).chance})
		}
	}
	return all
}

// excesses gives the rows of the trials that show how far they went past a limit, and
// those amounts. It also reports whether the limit is graded.
func excesses(trials []*Trial, x [][]float64, limit int) (rows [][]float64, excess []float64, graded bool) {
	for i, t := range trials {
		v := unexplained(t)
		if limit >= 0 {
			v = t.excess(limit)
		}
		if !math.IsNaN(v) {
			rows, excess = append(rows, x[i]), append(excess, v)
			graded = graded || limit >= 0 && t.Limits[limit].graded()
		}
	}
	return rows, excess, graded
}

// squeezed keeps the shape of excesses near the bound, and plays down how far a blow-up went.
func squeezed(excess []float64) []float64 {
	y := make([]float64, len(excess))
	for i, v := range excess {
		y[i] = math.Asinh(v)
	}
	return y
}

// refine lets the models of graded limits learn from more trials than they were fitted to.
func (fs feasibility) refine(trials []*Trial, x [][]float64) {
	for _, f := range fs {
		if f.excess != nil {
			rows, excess, _ := excesses(trials, x, f.limit)
			f.excess.refine(rows, squeezed(excess))
		}
	}
}

// chanceBelow gives the chance that a run at each row measures below -margin.
func (r *regression) chanceBelow(x [][]float64, margin float64) []float64 {
	mean, spread := r.predict(x)
	for i := range mean {
		mean[i] = stats.NormalCDF(-(mean[i] + margin) / math.Hypot(spread[i], r.noise()))
	}
	return mean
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
func (fs feasibility) chance(x [][]float64, limitSD func(int) float64) []float64 {
	const marginSDs = 1.5
	p := slices.Repeat([]float64{1}, len(x))
	for _, h := range fs {
		margin := 0.0
		if h.limit >= 0 && limitSD != nil {
			margin = marginSDs * limitSD(h.limit)
		}
		for i, chance := range h.chance(x, margin) {
			p[i] *= max(chance, 1e-9)
		}
	}
	return p
}
