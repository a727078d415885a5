package surrogate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/surtune/surtune/internal/models/stats"
)

// A model takes whatever it cannot follow for noise: a step, a narrow peak, too
// few runs. So its estimate is believed only when the runs bear it out.
const (
	// manyPoints may show noise with no repeat, by the scatter between neighbours.
	manyPoints = 50
	// Repeats that scatter quietRepeats times less than would drown the
	// tolerance rule noise out.
	quietRepeats = 10
	// noiseRepeats points are run again to tell noise from misfit, once there are
	// repeatFrom points at the latest. They are picked among repeatChoices.
	noiseRepeats  = 3
	repeatFrom    = 40
	repeatChoices = 16
	// notableNoise is the share of a tolerance from which noise is worth repeats to measure.
	notableNoise = 0.15
	// faintNoise is the share from which one repeat is worth while, to learn whether the program is random.
	faintNoise = 0.01
	// roundOffNoise is the share below which it is not worth a word.
	roundOffNoise = 1e-3
	// medianNormal is the median size of a standard normal error.
	medianNormal = 0.6745
	// maxPlane is the most places in a point for which a plane is fitted.
	maxPlane = 10
)

// confirmNoise gives the noise of output o, in tolerances, that the runs bear
// out, given a model's estimate. It reports false if repeats would help to tell.
func (s *Surrogate) confirmNoise(o int, estimate float64, samples []*sample) (noise float64, known bool) {
	p := s.state.Problem
	repeats, repeated := p.repeatScatter(o, samples)
	switch {
	case repeated && !p.tooNoisy(quietRepeats*repeats):
		return repeats, true
	case !p.tooNoisy(estimate), p.tooNoisy(repeats), s.neighboursScatter(o, samples):
		return estimate, repeated || estimate < notableNoise
	}
	return repeats, false
}

// NoiseMeasured reports whether some point has been run twice. Until then, what the
// status gives as noise may be detail of a deterministic program that the model misses.
func (s *Surrogate) NoiseMeasured() bool {
	return s != nil && slices.ContainsFunc(s.state.Sites, func(t designPoint) bool { return t.Valid > 1 })
}

// scatter describes noise that is too large for an output's tolerance, given in tolerances.
func (s *Surrogate) scatter(out Output, noise float64) string {
	size := out.format(noise * s.state.Problem.normalScale())
	if s.NoiseMeasured() {
		return fmt.Sprintf("%s scatters by ±%s from run to run, and its tolerance is %s", out.Name, size, out.format(1))
	}
	return fmt.Sprintf("%s differs by ±%s between neighbouring inputs, and its tolerance is %s; "+
		"only a point run twice can tell noise from fine detail", out.Name, size, out.format(1))
}

// meansNote ends the reason for an answer, by saying which of its values are the means of noisy runs.
func (s *Surrogate) meansNote() (note string) {
	for o, status := range s.state.Outputs {
		out := s.state.Problem.Outputs[o]
		if noise := status.Noise / out.Tolerance; noise > roundOffNoise && s.NoiseMeasured() {
			note += fmt.Sprintf("; %s is a mean, about which runs scatter by %s", out.Name, out.format(noise))
		}
	}
	return note
}

// repeatScatter gives the standard deviation of output o between runs at one
// point, in tolerances. It reports false if no point has two valid runs.
func (p Problem) repeatScatter(o int, samples []*sample) (float64, bool) {
	var deviations []float64
	for _, m := range samples {
		if m.Valid < 2 {
			continue
		}
		mean, unbias := p.split(m.mean)[o], math.Sqrt(float64(m.Valid)/float64(m.Valid-1))
		for _, y := range evenly(m.runs, manyRepeats) {
			deviations = append(deviations, unbias*p.Outputs[o].errorOf(p.split(y)[o], mean))
		}
	}
	return rootMeanSquare(deviations), deviations != nil
}

// neighboursScatter reports whether, at most of many points, output o strays too
// far for its tolerance both from the model and from the trend of the nearest
// runs. Active runs are left out, since they gather where the model is wrong.
func (s *Surrogate) neighboursScatter(o int, samples []*sample) bool {
	p := s.state.Problem
	var scored, spread []int
	for i, m := range samples {
		if m.Errs != nil {
			scored = append(scored, i)
		}
		if m.Errs != nil && !m.active {
			spread = append(spread, i)
		}
	}
	if len(scored) < manyPoints {
		return false
	}
	var fromModel, fromTrend []float64
	for _, i := range evenly(spread, 2*manyPoints) {
		fromModel = append(fromModel, samples[i].Errs[o])
		fromTrend = append(fromTrend, s.offTrend(o, i, samples))
	}
	return p.tooNoisy(min(stats.Quantile(fromModel, 0.5), stats.Quantile(fromTrend, 0.5)) / medianNormal)
}

// offTrend gives the distance of output o at sample i, in tolerances, from a
// plane through its neighbours. It is maxTolerances where there is no such plane.
func (s *Surrogate) offTrend(o, i int, samples []*sample) float64 {
	p, sup, at := s.state.Problem, s.state.Support, samples[i]
	terms := 1 + len(at.X)
	if len(at.X) > maxPlane {
		return maxTolerances
	}
	near := sup.nearest(s.state.Sites, at.X, 2*terms, i, hasValid)
	design := mat.NewDense(len(near)+terms, terms, nil)
	values := mat.NewDense(len(near)+terms, p.Outputs[o].size(), nil)
	for row, n := range near {
		m := samples[n.index]
		design.Set(row, 0, 1)
		for j, ax := range sup.Axes {
			design.Set(row, 1+j, (m.X[j]-at.X[j])*ax.Weight)
		}
		values.SetRow(row, p.split(m.mean)[o])
	}
	// An input that is the same among the neighbours gets no slope.
	const ridge = 1e-6
	for j := 1; j < terms; j++ {
		design.Set(len(near)+j, j, ridge)
	}
	var plane mat.Dense
	if plane.Solve(design, values) != nil {
		return maxTolerances
	}
	return p.Outputs[o].errorOf(plane.RawRowView(0), p.split(at.runs[0])[o])
}

// repeatable gives points that are worth running again to measure the noise, or
// nil if enough have been.
func repeatable(samples []*sample) [][]float64 {
	if repeatedPoints(samples) >= noiseRepeats {
		return nil
	}

	var points [][]float64
	for _, m := range samples {
		if m.Valid > 0 && !m.isRepeated() && !m.active {
			points = append(points, m.point)
		}
	}
	return evenly(points, repeatChoices)
}

func (m *sample) isRepeated() bool { return m.Valid > 0 && m.Valid+m.Failures > 1 }

func repeatedPoints(samples []*sample) (n int) {
	for _, m := range samples {
		if m.isRepeated() {
			n++
		}
	}
	return n
}

// nextRepeat gives a point of the space to run again, or nil if there is no need.
func (s *Surrogate) nextRepeat(sp *Space, pending [][]float64) []float64 {
	var free [][]float64
	for _, x := range s.state.Repeatable {
		if !slices.ContainsFunc(pending, func(y []float64) bool { return slices.Equal(x, y) }) {
			free = append(free, x)
		}
	}
	at := slices.IndexFunc(free, sp.holds)
	if at < 0 || len(s.state.Repeatable)-len(free) >= noiseRepeats {
		return nil
	}
	return slices.Clone(free[at])
}
