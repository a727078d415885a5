package gp

import "gonum.org/v1/gonum/floats"

// PredictJoint writes the mean of the latent function at each row to mean, and
// the covariance between rows i and j to covariance[i*len(x)+j].
func (p *Process) PredictJoint(x [][]float64, mean, covariance []float64) {
	mean, covariance = mean[:len(x)], covariance[:len(x)*len(x)]
	p.inner.PredictJoint(x, mean, covariance)
	floats.Scale(p.scale, mean)
	floats.AddConst(p.centre, mean)
	floats.Scale(p.scale*p.scale, covariance)
}
