package models

import (
	"math"

	"github.com/surtune/surtune/internal/models/gp"
)

const (
	// exploreShare is the part of a search's work that goes to kernels.
	exploreShare = 0.75
	// clearGain is how far a richer kernel must raise the log evidence to be built on.
	clearGain = 2
)

// exploration is a walk through the grammar of kernels, all fitted to the same rows.
type exploration struct {
	*search
	rows, steps, prunings int

	best kernelFit
	fits []kernelFit
}

// explore enriches the pilot kernel while work remains, building on each
// stage that raises the evidence. It returns every stage.
func (s *search) explore() []kernelFit {
	x := exploration{search: s, steps: 8, prunings: 1}
	if s.effort == Thorough {
		x.steps, x.prunings = 14, 2
	}
	pilot, plain := s.pilotSearch()
	x.rows = s.affordableRows(pilot.kernel, exploreShare, 5*x.steps, maxKernelRows)
	x.best = x.add(pilot.kernel, pilot.warp, x.steps)

	// The evidence can favour a curve for how it evens out the noise, though it spoils the mean, and a
	// smooth kernel errs badly where it errs. So the simplest models of the plain values always stand too.
	straight := plain[0].warp
	if !s.spansDecades(x.best.warp) {
		x.add(plain[0].kernel, straight, x.steps/2)
		x.add(s.encoding.splineKernel(), straight, 3)
	}
	x.add(s.encoding.planeKernel(), x.best.warp, x.steps/2)
	if x.rows < 30 || math.IsInf(x.best.negLogEvidence, 1) {
		return x.fits
	}

	if s.encoding.plain > 1 {
		x.tryStructures(likeliest(plain).kernel)
	}
	x.tryDetails()
	if x.best.warp != straight && !s.spansDecades(x.best.warp) {
		x.best.warp = straight
		x.try(x.best.kernel, 0)
	}
	return x.fits
}

// add fits a kernel, and keeps it as a stage.
func (x *exploration) add(k gp.Kernel, w warp, steps int) kernelFit {
	fit := x.fitKernel(k, w, x.rows, steps)
	x.fits = append(x.fits, fit)
	return fit
}

// try fits a richer form of the best kernel, if there are rows and work enough, and reports whether it is better.
func (x *exploration) try(k gp.Kernel, prunings int) bool {
	if x.spent > exploreShare*x.work || 2*len(k.Params()) > x.rows {
		return false
	}

	fit := x.fitKernel(k, x.best.warp, x.rows, x.steps)
	fit.hide(x.best.hidden)
	for range prunings {
		fit = x.prune(fit, x.steps/3)
	}
	x.fits = append(x.fits, fit)
	return x.promote(fit)
}

func (x *exploration) promote(fit kernelFit) bool {
	if fit.negLogEvidence > x.best.negLogEvidence-clearGain {
		return false
	}
	x.best = fit
	return true
}

// tryStructures asks whether the function varies along combinations of inputs, is a sum of curves, or both.
func (x *exploration) tryStructures(plain gp.Kernel) {
	e, before := x.encoding, x.best
	turned := x.try(e.withRotation(x.best.kernel, 3), x.prunings)
	if turned && e.plain > 4 {
		x.try(e.withRotation(x.best.kernel, 10), x.prunings)
	}
	if x.spent > exploreShare*x.work {
		return
	}

	sum := withMainEffects(withShape(plain, before.kernel.Terms[0].Shape), min(x.rows/8, 12))
	fit := x.add(sum, before.warp, x.steps)
	x.promote(fit)
	if turned && fit.negLogEvidence < before.negLogEvidence-clearGain {
		x.try(e.withRotation(fit.kernel, 3), x.prunings)
	}
}

// tryDetails tries finer terms, noise that varies, and a smoother shape.
func (x *exploration) tryDetails() {
	const mostDetailTerms = 3
	finer := x.try(withDetailTerm(x.best.kernel, gp.Matern52), 0)
	x.try(x.encoding.withVaryingNoise(x.best.kernel, min(x.rows/15, 8)), 0)
	if x.effort != Thorough {
		return
	}

	if shape := x.best.kernel.Terms[0].Shape; shape < gp.Gaussian {
		x.try(withShape(x.best.kernel, shape+1), 0)
	}
	for terms := 1; finer && terms < mostDetailTerms; terms++ {
		finer = x.try(withDetailTerm(x.best.kernel, gp.Matern32), 0)
	}
}
