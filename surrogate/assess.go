package surrogate

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/surtune/surtune/internal/models/stats"
)

// A held-out error of cliffHeight tolerances and cliffScore typical scores marks
// a place where the model cannot follow the simulator.
const (
	cliffHeight = 2
	cliffScore  = 3
)

const (
	withinTolerance = "every error bound is within its tolerance"
	failuresNear    = "runs at or near these inputs have failed or broken a limit"
)

// estimate is a model's opinion of one point, laid out like a result.
type estimate struct{ mean, spread, noise []float64 }

// assess says whether the surrogate can vouch for x, whatever the gate's state.
func (s *Surrogate) assess(x []float64, later []Observation) Verdict {
	st := &s.state
	p := st.Problem
	if !p.isPoint(x) {
		return Verdict{Reason: OutsideData, Detail: "the inputs are not of the kind or size that was learned"}
	}
	w := p.warp(x)
	here := s.siteAt(w)
	var v Verdict
	switch {
	case here != nil && here.hasEnoughRepeats(s.model != nil):
		v = s.assessRepeat(here)
	case s.model == nil:
		return Verdict{Reason: TooFewRuns, Detail: s.tooFew()}
	default:
		v = s.assessPrediction(w, s.predict(w))
	}
	if v.Forecast != nil {
		v.Forecast.Repeat = here != nil
	}
	uncovered := st.Support.uncovered(p, x, w)
	if uncovered != "" && !s.onlyFailsAt(x, w) {
		return v.vetoed(OutsideData, uncovered)
	}
	if uncovered != "" || s.failsNear(w, -1, later) {
		return v.vetoed(RunsFailHere, failuresNear)
	}
	if near := st.Support.nearest(st.Sites, w, 1, -1, hasValid); near[0].distance > st.Support.Reach {
		return v.vetoed(OutsideData, "no valid run has been near this combination of inputs")
	}
	return v
}

// onlyFailsAt reports whether x, warped as w, lacks valid runs because runs fail
// there, and not because none was tried.
func (s *Surrogate) onlyFailsAt(x, w []float64) bool {
	st := &s.state
	nearest := st.Support.nearest(st.Sites, w, 1, -1, nil)[0]
	return st.Sites[nearest.index].Valid == 0 && nearest.distance <= st.Support.FailedReach && st.Problem.isInRange(x)
}

// around gives the points that surround w. A point that has been run speaks for itself.
func (s *Surrogate) around(w []float64, skip int) []neighbour {
	near := s.state.Support.nearest(s.state.Sites, w, s.state.Problem.closeBy(), skip, nil)
	if len(near) > 0 && near[0].distance == 0 {
		return near[:1]
	}
	return near
}

func hasValid(t *designPoint) bool { return t.Valid > 0 }

func (s *Surrogate) tooFew() string {
	have := 0
	for _, t := range s.state.Sites {
		if t.Valid > 0 {
			have++
		}
	}
	detail := fmt.Sprintf("a model needs valid runs at %d different inputs, and has %d", s.state.Problem.minPoints(), have)
	if s.state.Stale > 0 {
		detail += " since the simulator changed"
	}
	return detail
}

// failsNear reports whether more than the risk's share of the runs around w
// failed. A failure among the later runs counts if it is as near as those.
func (s *Surrogate) failsNear(w []float64, skip int, later []Observation) bool {
	st := &s.state
	near := s.around(w, skip)
	share, radius := 0.0, 0.0
	for _, n := range near {
		t := &st.Sites[n.index]
		share += float64(t.Failures) / float64(t.Failures+t.Valid) / float64(len(near))
		radius = n.distance
	}
	return share > min(st.Problem.Risk, DefaultRisk) || slices.ContainsFunc(later, func(o Observation) bool {
		return !o.Valid && st.Support.distance(st.Problem.warp(o.X), w) <= radius
	})
}

// closeBy is the number of points that are likely to surround a point.
func (p Problem) closeBy() int { return min(2*len(p.Inputs)+2, 10) }

// assessRepeat judges a point by its own earlier runs.
func (s *Surrogate) assessRepeat(t *designPoint) Verdict {
	p := s.state.Problem
	scale := repeatScale(t.Valid, p.Risk)
	scales := slices.Repeat([]float64{scale}, len(p.Outputs))
	return s.bounded(estimate{mean: t.Mean, spread: t.SD, noise: t.SD}, scales, make([]float64, len(scales)))
}

// assessPrediction judges the model's prediction for w.
func (s *Surrogate) assessPrediction(w []float64, pr estimate) Verdict {
	st := &s.state
	p := st.Problem
	near := s.scoredNear(w, -1)
	noises := p.split(pr.noise)
	for o, spread := range p.split(pr.spread) {
		factor := s.localFactor(near, o)
		for j := range spread {
			spread[j] *= factor * st.Calibration.inflation(spread[j], noises[o][j])
			// A model takes a cliff for noise, but only noise shows in every run.
			noises[o][j] *= min(1, factor, st.Calibration.Typical[o])
		}
		if !st.Outputs[o].BelowNoise {
			clear(noises[o])
		}
	}
	v := s.bounded(pr, st.Calibration.Scales, st.Calibration.Floors)
	if detail := s.cliffAmong(near); detail != "" {
		return v.vetoed(NearCliff, detail)
	}
	if v.Reason != Vouched && v.Reason != BoundTooWide {
		return v
	}

	if share := st.Calibration.Unforeseen; share > 0 {
		return v.vetoed(BoundTooWide, fmt.Sprintf(
			"%.2g%% of runs have missed with no warning, so answers might miss more than the risk allows", 100*share))
	}

	chance := st.Calibration.missChance(p.spreadsOf(pr))
	// Beyond the data the scores understate the chance.
	if chance < st.Calibration.Affordable && !st.Support.extrapolates(w) {
		return s.spendRisk(v, chance)
	}
	if v.Reason == Vouched && chance > p.Risk {
		return v.vetoed(BoundTooWide,
			fmt.Sprintf("each bound is within its tolerance, but one of the outputs would miss in %.2g%% of such calls",
				100*chance))
	}
	return v
}

// cliffAmong describes a cliff beside the nearest points, or gives "". Its mark
// is an error that is large, and far larger than the model expected.
func (s *Surrogate) cliffAmong(near []neighbour) string {
	st := &s.state
	for _, n := range near[:min(len(near), st.Problem.closeBy())] {
		t := &st.Sites[n.index]
		for o, out := range st.Problem.Outputs {
			if t.Errs[o] > max(cliffHeight, cliffScore*st.Calibration.Typical[o]*t.Spreads[o]) {
				return fmt.Sprintf("%s changes abruptly near these inputs, where the model was off by %s", out.Name,
					out.format(t.Errs[o]))
			}
		}
	}
	return ""
}

// spreadsOf gives each output's spread in tolerances.
func (p Problem) spreadsOf(pr estimate) []float64 {
	means, spreads := p.split(pr.mean), p.split(pr.spread)
	sizes := make([]float64, len(p.Outputs))
	for o, out := range p.Outputs {
		sizes[o] = out.inTolerances(spreads[o], means[o])
	}
	return sizes
}

// bounded scales a prediction's spreads into bounds and compares them with the
// tolerances. A field gets one band, in proportion to its tolerance, since what
// is calibrated is its worst value.
func (s *Surrogate) bounded(pr estimate, scales, floors []float64) Verdict {
	p := s.state.Problem
	if !finite(pr.mean) || !finite(pr.spread) {
		return Verdict{Reason: OutsideData, Detail: "the model has no finite prediction for these inputs"}
	}
	v := Verdict{
		Reason: Vouched, Detail: withinTolerance + s.meansNote(),
		Mean: slices.Clone(pr.mean), Forecast: &Forecast{Model: s.state.ModelID, Epoch: s.state.Epoch},
	}
	means, spreads, noises := p.split(slices.Clone(pr.mean)), p.split(slices.Clone(pr.spread)), p.split(pr.noise)
	widest := 1.0
	for o, out := range p.Outputs {
		for j, spread := range spreads[o] {
			// Spreads are stored with every run, so they keep only the digits that
			// mean something.
			spreads[o][j] = roundTo3(max(spread, tinySpread*out.allowed(means[o][j])))
		}
		v.Forecast.Outputs = append(v.Forecast.Outputs, Expected{
			Name: out.Name, Mean: means[o], Spread: spreads[o], Scale: scales[o],
		})
		width := scales[o] * out.inTolerances(spreads[o], means[o])
		for j, mean := range means[o] {
			v.Bound = append(v.Bound, max(max(width, floors[o])*out.allowed(mean), scales[o]*spreads[o][j]))
		}
		if width <= widest {
			continue
		}
		widest = width
		v = v.because(BoundTooWide,
			fmt.Sprintf("%s is known to ±%s, and its tolerance is %s", out.Name, out.format(width), out.format(1)))
		if noise := out.inTolerances(noises[o], means[o]); p.tooNoisy(noise) {
			v = v.because(BelowNoise, s.scatter(out, noise))
		}
	}
	return v
}

// tooNoisy reports whether noise with this standard deviation, in tolerances,
// would make even a perfect model miss too often.
func (p Problem) tooNoisy(noise float64) bool { return noise*p.normalScale() > 1 }

// normalScale is the bound on a standard normal error at the problem's risk.
func (p Problem) normalScale() float64 { return stats.NormalCritical(p.Risk) }

// format prints a size given in tolerances the way the tolerance was stated.
func (out Output) format(size float64) string {
	if out.Relative {
		return strconv.FormatFloat(roundTo3(100*size*out.Tolerance), 'g', -1, 64) + "%"
	}
	return strconv.FormatFloat(size*out.Tolerance, 'g', 3, 64)
}

func roundTo3(v float64) float64 {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	if err != nil {
		return v
	}
	return rounded
}
