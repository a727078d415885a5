package surrogate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Beyond its data a model's own spread says little. There the gate controls its
// steps as an integrator does: a call is a step from a real run, and is answered
// if the latest steps of that kind and about that length came out right.

const (
	// maxSteps are remembered.
	maxSteps = 64
	// A step is vouched for by so many that were at least 1/stepGrowth as long. Those
	// along a scan are much alike, and others are not.
	scanWitnesses  = 3
	otherWitnesses = 10
	stepGrowth     = 2.1
	// stepSafety times the worst of their errors must be within the tolerance.
	stepSafety = 2
)

// Step is the way from a real run to a call beyond the data. Its JSON form is stable.
type Step struct {
	// By is the change of each place in a point, in logarithms for a log input.
	By []float64 `json:"by"`
	// Scan says that the call went on from the latest run, along one input or in a straight line.
	Scan bool `json:"scan,omitempty"`
}

func (f *Forecast) scans() bool { return f.Step != nil && f.Step.Scan }

// scanned reports whether a tenth or more of the runs were steps of a scan.
func scanned(runs []Observation) bool {
	steps := 0
	for _, o := range runs {
		if o.Forecast != nil && o.Forecast.scans() {
			steps++
		}
	}
	return steps >= scanWitnesses && 10*steps >= len(runs)
}

// testedStep is a step with each output's error, in tolerances.
type testedStep struct {
	Step Step
	To   []float64 // warped
	Errs []float64
}

func (t testedStep) missedInScan() bool { return t.Step.Scan && slices.Max(t.Errs) > 1 }

// testedSteps gives the latest of the known steps and of those that some later runs have tested.
func (p Problem) testedSteps(known []testedStep, epoch string, runs []Observation) []testedStep {
	steps := slices.Clip(known)
	for _, o := range runs {
		f := o.Forecast
		if f == nil || f.Step == nil || f.Epoch != epoch || len(f.Step.By) != len(o.X) {
			continue
		}

		c, ok := p.compare(o)
		if !o.Valid {
			c.errs = slices.Repeat([]float64{maxTolerances}, len(p.Outputs))
		}
		if ok {
			steps = append(steps, testedStep{*f.Step, p.warp(o.X), c.errs})
		}
	}
	return steps[max(0, len(steps)-maxSteps):]
}

// extrapolate takes up a call at x that v refuses for want of runs around it. The
// refusal stands unless such steps have been right, but its run then tests one.
//
// Once a scan has missed, all its calls are taken up. Its runs are too sparse, and
// too close along each line, for the model's validation to show where it is wrong.
func (s *Surrogate) extrapolate(v Verdict, x []float64, later []Observation) Verdict {
	st := &s.state
	p := st.Problem
	if v.Reason != OutsideData && v.Reason != BoundTooWide && v.Reason != Vouched ||
		v.Forecast == nil || v.Forecast.Repeat || s.model == nil {
		return v
	}

	tested := p.testedSteps(st.Steps, st.Epoch, later)
	if v.Reason == Vouched && !slices.ContainsFunc(tested, testedStep.missedInScan) {
		return v
	}

	w := p.warp(x)
	step, mean := s.stepTo(w, later)
	if v.Reason != OutsideData && !step.Scan || !s.mayExtrapolate(x, w, later) {
		return v
	}
	if v.Reason == Vouched {
		v = v.vetoed(NearCliff, "this scan has missed before, and no step like this one has been right since")
	}

	floats.Add(mean, v.Mean)
	if !finite(mean) {
		return v
	}

	for o, part := range p.split(mean) {
		v.Forecast.Outputs[o].Mean = part
	}
	v.Mean, v.Forecast.Step = slices.Clone(mean), &step

	widths := s.stepWidths(step, tested)
	if widths == nil || slices.Max(widths) > 1 || st.Support.passesMiss(step, w, tested) {
		return v
	}
	return s.stepVerdict(step, mean, widths)
}

// mayExtrapolate reports whether x, warped as w, is new only in numbers that vary
// smoothly, and lies beside no failure and no cliff.
func (s *Surrogate) mayExtrapolate(x, w []float64, later []Observation) bool {
	st := &s.state
	for j, in := range st.Problem.columns() {
		if (!in.isNumber() || in.isStepped()) && !st.Support.Axes[j].covers(w[j]) || in.Width > 1 {
			return false
		}
	}
	return st.Problem.isInRange(x) && !s.failsNear(w, -1, later) && s.cliffAmong(s.scoredNear(w, -1)) == ""
}

// stepTo gives the step that leads to w, and the model's error at the run that it starts from.
func (s *Surrogate) stepTo(w []float64, later []Observation) (step Step, residual []float64) {
	st := &s.state
	p := st.Problem
	runs := append(slices.Clip(st.Latest), p.latestRuns(later)...)
	if n := len(runs); n >= 2 {
		from := runs[n-1]
		by := stepBetween(from.X, w)
		inLine := differences(from.X, w) == 1 || st.Support.parallel(stepBetween(runs[n-2].X, from.X), by)
		if inLine && !s.overtaken(w, by) {
			return Step{By: by, Scan: true}, stepBetween(s.model.Mean(from.X), from.Y)
		}
	}

	nearest := st.Support.nearest(st.Sites, w, 1, -1, hasValid)[0]
	return Step{By: stepBetween(st.Sites[nearest.index].X, w)}, make([]float64, p.values())
}

// overtaken reports whether a design point lies on the line of a step to w, and nearer than its start.
func (s *Surrogate) overtaken(w, by []float64) bool {
	sup := s.state.Support
	length := sup.length(by)
	return slices.ContainsFunc(s.state.Sites, func(t designPoint) bool {
		return sup.distance(t.X, w) < length*minCosine && sup.aligned(stepBetween(t.X, w), by)
	})
}

// pastRun is a valid run at a warped point.
type pastRun struct{ X, Y []float64 }

// latestRuns gives the last two valid runs, or as many as there are.
func (p Problem) latestRuns(runs []Observation) (latest []pastRun) {
	for _, o := range slices.Backward(runs) {
		if o.Valid {
			latest = slices.Insert(latest, 0, pastRun{p.warp(o.X), slices.Clone(o.Y)})
		}
		if len(latest) == 2 {
			break
		}
	}
	return latest
}

// stepWidths gives the error that each output may have after a step, in tolerances,
// or nil if too few like it were tested.
func (s *Surrogate) stepWidths(step Step, tested []testedStep) []float64 {
	st := &s.state
	needed := otherWitnesses
	if step.Scan {
		needed = scanWitnesses
	}

	widths := make([]float64, len(st.Outputs))
	for o, out := range st.Outputs {
		widths[o] = st.Problem.normalScale() * out.Noise / st.Problem.Outputs[o].Tolerance
	}

	for _, t := range slices.Backward(tested) {
		if t.Step.Scan != step.Scan || step.Scan && !st.Support.aligned(t.Step.By, step.By) {
			continue
		}

		growth := max(1, st.Support.length(step.By)/st.Support.length(t.Step.By))
		for o, err := range t.Errs {
			widths[o] = max(widths[o], stepSafety*growth*err)
		}
		if growth <= stepGrowth {
			needed--
		}
		if needed == 0 {
			return widths
		}
	}
	return nil
}

// passesMiss reports whether a scan's step to w passes the place along its line at which
// a parallel one missed. A cliff that crosses one row of a scan crosses the next nearby.
func (sup support) passesMiss(step Step, w []float64, tested []testedStep) bool {
	const nearby = 0.1
	return step.Scan && slices.ContainsFunc(tested, func(t testedStep) bool {
		if !t.missedInScan() || !sup.aligned(t.Step.By, step.By) {
			return false
		}

		// This step goes from minus its length to 0.
		end := sup.dot(stepBetween(w, t.To), step.By) / sup.length(step.By)
		start := end - sup.dot(t.Step.By, step.By)/sup.length(step.By)
		return min(start, end) < nearby && max(start, end) > -sup.length(step.By)-nearby
	})
}

// stepVerdict vouches for a step's mean, given the errors that it may have, in tolerances.
func (s *Surrogate) stepVerdict(step Step, mean, widths []float64) Verdict {
	p := s.state.Problem
	pr := estimate{mean: mean, noise: make([]float64, len(mean))}
	for o, part := range p.split(mean) {
		for _, m := range part {
			pr.spread = append(pr.spread, widths[o]*p.Outputs[o].allowed(m))
		}
	}

	v := s.bounded(pr, slices.Repeat([]float64{1}, len(widths)), make([]float64, len(widths)))
	if v.Reason == Vouched {
		v.Detail = fmt.Sprintf("%s, by the latest runs that went as far beyond the data", withinTolerance)
	}
	if v.Forecast != nil {
		v.Forecast.Step = &step
	}
	return p.widenedToTolerances(v)
}

// widenedToTolerances makes no bound narrower than its tolerance. Steps and
// audits show that answers keep within that, but are too few to show by how much.
func (p Problem) widenedToTolerances(v Verdict) Verdict {
	if v.Bound == nil {
		return v
	}

	v.Bound = slices.Clone(v.Bound)
	means := p.split(v.Mean)
	for o, bounds := range p.split(v.Bound) {
		for j := range bounds {
			bounds[j] = max(bounds[j], p.Outputs[o].allowed(means[o][j]))
		}
	}
	return v
}

func stepBetween(from, to []float64) []float64 {
	return floats.SubTo(make([]float64, len(to)), to, from)
}

func (sup support) dot(a, b []float64) (sum float64) {
	for j := range sup.Axes {
		sum += a[j] * b[j] * sup.Axes[j].Weight * sup.Axes[j].Weight
	}
	return sum
}

func (sup support) length(step []float64) float64 { return math.Sqrt(sup.dot(step, step)) }

// minCosine is that of the widest angle between steps of one line.
const minCosine = 0.99

// parallel reports whether two steps go the same way, and aligned whether they go that or the opposite way.
func (sup support) parallel(a, b []float64) bool { return sup.cosine(a, b) >= minCosine }
func (sup support) aligned(a, b []float64) bool  { return math.Abs(sup.cosine(a, b)) >= minCosine }

// cosine is NaN if either step is none.
func (sup support) cosine(a, b []float64) float64 {
	return sup.dot(a, b) / sup.length(a) / sup.length(b)
}
