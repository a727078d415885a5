package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/gp"
)

// kernelFit is a kernel fitted to the warped values of the first rows.
type kernelFit struct {
	kernel         gp.Kernel
	warp           warp
	rows           int
	negLogEvidence float64   // comparable for equal rows, whatever the warp
	freedom        float64   // how many hyperparameters the rows decided
	hidden         float64   // freedom that earlier pruning took out of that count
	variances      []float64 // of the hyperparameters
}

// hide records freedom that the priors have absorbed, and counts it against the evidence.
func (t *kernelFit) hide(freedom float64) {
	t.hidden = freedom
	t.negLogEvidence += freedom / 2
}

// maxKernelRows bounds the rows that hyperparameters are fitted to; more barely move them.
const maxKernelRows = 2000

// affordableRows returns how many rows, up to limit, the given number of
// Newton steps can take within a share of the work.
func (s *search) affordableRows(k gp.Kernel, share float64, steps, limit int) int {
	n := min(len(s.x), limit)
	for ; n > 60; n -= n / 50 {
		if conditioning, scoring := k.Work(n); float64(steps)*(conditioning+scoring) <= share*s.work {
			break
		}
	}
	return n
}

// fitKernel fits a kernel to the first n rows.
func (s *search) fitKernel(k gp.Kernel, w warp, n, steps int) kernelFit {
	t := kernelFit{kernel: k, warp: w, rows: n, negLogEvidence: math.Inf(1)}
	f, err := gp.Fit(k, s.x[:n], w.applyAll(s.values[:n]), steps, 0.1+float64(n)/2000)
	s.spent += f.Work
	if err != nil {
		return t
	}
	t.kernel = f.Kernel
	t.negLogEvidence, t.freedom, t.variances = f.Laplace()
	for _, v := range s.values[:n] {
		t.negLogEvidence += math.Log(w.stretch(v))
	}
	return t
}

func likeliest(fits []kernelFit) kernelFit {
	return slices.MinFunc(fits, func(a, b kernelFit) int { return cmp.Compare(a.negLogEvidence, b.negLogEvidence) })
}

// pilotSearch chooses the warp, the bends and the smoothness on a few rows. It also
// returns the plain kernel under each warp.
func (s *search) pilotSearch() (best kernelFit, plain []kernelFit) {
	start := s.encoding.plainKernel()
	n := s.affordableRows(start, 0.2, 60, 400)
	warps := warpsFor(s.values, s.negligible)
	if s.unwarped {
		warps = warps[:1]
	}
	for i, w := range warps {
		fit := s.fitKernel(start, w, n, 15)
		if i > 0 {
			fit.negLogEvidence += 2 // a curve must earn its place
		}
		plain = append(plain, fit)
	}

	// From long scales, a fit can take a quickly varying function for noise.
	if first := plain[0]; likeliest(plain).kernel.LogNoise.Value > -2 {
		plain[0] = likeliest([]kernelFit{first, s.fitKernel(withShorterScales(start), first.warp, n, 15)})
	}

	best = likeliest(plain)
	fits := []kernelFit{s.fitKernel(s.encoding.withBends(best.kernel, min(n/12, 16)), best.warp, n, 10)}
	// A few rows cannot show that a function is very smooth, and believing so is costly.
	if n < 20 {
		return fits[0], plain
	}
	for _, shape := range []gp.Shape{gp.Matern72, gp.Gaussian, gp.Matern32} {
		fits = append(fits, s.fitKernel(withShape(likeliest(fits).kernel, shape), best.warp, n, 8))
	}
	return likeliest(fits), plain
}

// prune refits with pruned priors. Pruning is itself a fit, so half of the
// freedom that it removes stays on the books.
func (s *search) prune(t kernelFit, steps int) kernelFit {
	if math.IsInf(t.negLogEvidence, 1) {
		return t
	}
	next := s.fitKernel(pruned(t.kernel, t.variances), t.warp, t.rows, steps)
	next.hide(t.hidden + max(t.freedom-next.freedom, 0)/2)
	return next
}

// resume refits the processes of an earlier stack, or returns nil if it cannot.
func (s *search) resume(previous stack) []kernelFit {
	const steps = 3
	var fits []kernelFit
	rows := 0
	for _, m := range previous {
		p, ok := m.learner.(*process)
		if !ok {
			continue
		}
		// The warp stays as it was, since the kernel is fitted to it. Values that
		// it cannot take, or that have moved far, call for a new search.
		for _, v := range s.values {
			if z := m.warp.apply(v); math.Abs(z) > 30 || math.Abs(m.warp.invert(z)-v) > 1e-6*m.warp.stretch(v) {
				return nil
			}
		}
		if rows == 0 {
			rows = s.affordableRows(p.kernel, 0.5, steps*len(previous), maxKernelRows)
		}
		fit := s.fitKernel(p.kernel, m.warp, rows, steps)
		fit.hide(p.hidden)
		fits = append(fits, fit)
	}
	return fits
}
