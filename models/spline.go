package models

import (
	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/gp"
)

// splines interpolates any values at a sample's points, none of which is repeated, from one factorisation.
type splines struct {
	points   [][]float64
	process  *gp.Process
	variance []float64 // of each row given the others, noise included
}

func (s *search) newSplines() (splines, error) {
	p, err := condition(s.encoding.splineKernel(), s.x, make([]float64, len(s.x)))
	if err != nil {
		return splines{}, err
	}

	_, variance := p.HoldOut(nil)
	floats.AddConst(p.Kernel.Noise(s.x[0]), variance)
	return splines{s.x, p, variance}, nil
}

// through gives the spline through some values, as if a search had chosen it.
func (s splines) through(values []float64) choice {
	w := warpsFor(values, 0)[0]
	y := w.applyAll(values)
	learner := &process{kernel: s.process.Kernel, weights: s.process.WeightsFor(y)}
	learner.attach(s.points)

	c := choice{
		stack:     stack{{family: families[0], learner: learner, warp: w, weight: 1}},
		reference: kernelFit{kernel: learner.kernel, warp: w},
		values:    values, norm: floats.Norm(values, 2), memberVariance: make([]float64, len(y)),
	}
	for i, weight := range learner.weights {
		c.heldOut = append(c.heldOut, w.invert(y[i]-weight*s.variance[i]))
	}
	return c
}
