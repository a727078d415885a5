package models

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surtune/surtune/models/internal/kriging"
	"github.com/surtune/surtune/models/network"
)

// search finds the blend for one number: an output, or a mode of a field.
type search struct {
	*sample
	encoding *encoding
	values   []float64 // for each row
	work     float64   // what the search may spend, in floating-point operations
	effort   Effort
	trainer  network.Trainer
	random   *rand.Rand

	guide      tuned // the most probable process
	candidates []candidate
}

// candidate is a member with its cross-validated prediction for each group.
type candidate struct {
	member
	heldOut []float64
}

// tuned is a kernel fitted to warped values.
type tuned struct {
	kernel kriging.Kernel
	warp   warp
	misfit float64 // comparable among fits to the same rows, whatever the warp
}

// affordableRows returns how many rows, up to limit, the given number of
// Newton steps can take within a share of the work.
func (s *search) affordableRows(share float64, steps, limit int) int {
	n := min(len(s.x), limit)
	perPair := 400 + 30*float64(s.encoding.plain)
	for n > 60 && float64(steps)*square(float64(n))*(1.2*float64(n)+perPair) > share*s.work {
		n -= n / 50
	}
	return n
}

// tune fits a kernel to the first n rows.
func (s *search) tune(k kriging.Kernel, w warp, n, steps int) tuned {
	p, err := kriging.Fit(k, s.x[:n], w.applyAll(s.values[:n]), steps, 0.1+float64(n)/2000)
	if err != nil {
		return tuned{k, w, math.Inf(1)}
	}
	misfit := p.Misfit()
	for _, v := range s.values[:n] {
		misfit += math.Log(w.stretch(v))
	}
	return tuned{p.Kernel, w, misfit}
}

func likeliest(fits []tuned) tuned {
	best := fits[0]
	for _, f := range fits {
		if f.misfit < best.misfit {
			best = f
		}
	}
	return best
}

// scout chooses the warp and the smoothness on a few rows.
func (s *search) scout() tuned {
	n := s.affordableRows(0.25, 60, 400)
	var fits []tuned
	start := s.encoding.plainKernel()
	for i, w := range warpsFor(s.values) {
		fit := s.tune(start, w, n, 15)
		if i > 0 {
			fit.misfit += 2 // a curve must earn its place
		}
		fits = append(fits, fit)
	}
	best := likeliest(fits)
	fits = []tuned{s.tune(s.encoding.bent(best.kernel, min(n/12, 16)), best.warp, n, 10)}
	for _, shape := range []kriging.Shape{kriging.Matern72, kriging.Gaussian, kriging.Matern32} {
		// A few rows cannot show that a function is very smooth, and believing so is costly.
		if n >= 20 {
			fits = append(fits, s.tune(shaped(likeliest(fits).kernel, shape), best.warp, n, 8))
		}
	}
	return likeliest(fits)
}

// explore enriches the scouted kernel step by step, and returns every stage.
func (s *search) explore() []tuned {
	stages, steps := 3, 8
	if s.effort == Thorough {
		stages, steps = 5, 14
	}
	first := s.scout()
	n := s.affordableRows(0.55, stages*steps, 2000)
	fits := []tuned{s.tune(first.kernel, first.warp, n, steps)}
	best := fits[0]
	// Each stage is built on only if it gains more than its new parameters would by chance.
	try := func(k kriging.Kernel) {
		fit := s.tune(k, best.warp, n, steps)
		fit.misfit += 0.5 * float64(len(k.Params())-len(fits[0].kernel.Params()))
		fits = append(fits, fit)
		best = likeliest(fits)
	}
	if n < 30 {
		return fits
	}
	try(s.encoding.uneven(best.kernel, min(n/15, 8)))
	try(layered(best.kernel, kriging.Matern52))
	if s.effort == Thorough && s.encoding.plain > 1 {
		try(turned(best.kernel, 3))
		try(layered(best.kernel, kriging.Matern32))
	}
	return fits
}

// resume refits the processes of an earlier blend, or returns nil if it cannot.
func (s *search) resume(previous blend) []tuned {
	const steps = 3
	var fits []tuned
	warps := warpsFor(s.values)
	for _, m := range previous {
		p, ok := m.learner.(*process)
		if !ok {
			continue
		}
		// Two warps may share a curve; the nearer unit tells them apart.
		remoteness := func(w warp) float64 { return math.Abs(math.Log(math.Abs(w.unit / m.warp.unit))) }
		match := -1
		for i, w := range warps {
			if w.curve == m.warp.curve && (match < 0 || remoteness(w) < remoteness(warps[match])) {
				match = i
			}
		}
		if match < 0 {
			return nil
		}
		fits = append(fits, s.tune(p.kernel, warps[match], s.affordableRows(0.5, steps*len(previous), 2000), steps))
	}
	return fits
}

// condition returns a tuned process on the first n rows. More rows than it was
// tuned on can make its matrix singular, which more noise cures.
func condition(k kriging.Kernel, x [][]float64, y []float64) (*kriging.Process, error) {
	p, err := kriging.Condition(k, x, y)
	for tries := 0; err != nil && tries < 20; tries++ {
		k = k.Clone()
		k.LogNoise.Value += 2
		p, err = kriging.Condition(k, x, y)
	}
	return p, err
}

// addProcess conditions a tuned kernel on the first n rows and makes it a candidate.
func (s *search) addProcess(t tuned, n int) error {
	y := t.warp.applyAll(s.values[:n])
	p, err := condition(t.kernel, s.x[:n], y)
	if err != nil {
		return err
	}
	groups := s.groupsIn(n)
	residual, _ := p.HoldOut(groups)
	growth := slices.Repeat([]float64{1}, n)
	if n <= 2000 {
		growth = p.Optimism()
	}
	heldOut := make([]float64, s.groups)
	for g := range heldOut {
		if g >= n {
			heldOut[g] = t.warp.invert(p.At(s.x[g]))
			continue
		}
		shift := 0.0
		for _, i := range groups[g] {
			shift += (growth[i] - 1) * residual[i] / float64(len(groups[g]))
		}
		heldOut[g] = t.warp.invert(y[g] - residual[g] - shift)
	}
	learner := &process{kernel: p.Kernel, weights: p.Weights}
	learner.attach(s.x)
	s.candidates = append(s.candidates, candidate{member{learner: learner, warp: t.warp}, heldOut})
	return nil
}

// run gathers the candidates. A previous blend, if given, replaces the search for kernels.
func (s *search) run(previous blend) error {
	fits := s.resume(previous)
	if len(fits) == 0 {
		fits = s.explore()
	}
	s.guide = likeliest(fits)
	n := s.affordableRows(0.3, len(fits), maxProcessRows)
	for _, fit := range fits {
		if err := s.addProcess(fit, n); err != nil {
			return err
		}
	}
	if s.groups < 8*folds || s.encoding.plain == 0 {
		return nil
	}
	s.addTrees()
	return s.addNetworks()
}

// maxProcessRows bounds the memory of a fit and the size of a model.
const maxProcessRows = 4000
