package main

import "math"

// refinement is how many grid points the solver uses for each of the file's.
const refinement = 8

// evolve solves Burgers' equation, u_t + u·u_x = viscosity·u_xx, on a ring of
// length 1, and returns u after the given time at the points of initial.
func evolve(initial []float64, viscosity, duration float64) []float64 {
	u := refine(initial)
	dx := 1 / float64(len(u))
	// Explicit steps are stable while diffusion crosses less than a cell in
	// one, and outweighs the error of central differences.
	speed := topSpeed(initial)
	steps := math.Ceil(duration / (0.4 * min(dx*dx/viscosity, viscosity/(speed*speed))))
	dt := duration / steps

	// What leaves a cell enters the next, so the mean of u is conserved.
	flux := make([]float64, len(u))
	for range int(steps) {
		left := u[len(u)-1]
		for i, right := range u {
			flux[i] = (left*left+right*right)/4*dt/dx - (right-left)*viscosity*dt/(dx*dx)
			left = right
		}
		out := flux[0]
		for i := len(u) - 1; i >= 0; i-- {
			u[i] += flux[i] - out
			out = flux[i]
		}
	}

	final := make([]float64, len(initial))
	for i := range final {
		final[i] = u[i*refinement]
	}
	return final
}

// refine interpolates a periodic curve by cubics through four neighbours.
func refine(coarse []float64) []float64 {
	n := len(coarse)
	fine := make([]float64, n*refinement)
	for k := range fine {
		i, s := k/refinement, float64(k%refinement)/refinement
		a, b, c, d := coarse[(i+n-1)%n], coarse[i], coarse[(i+1)%n], coarse[(i+2)%n]
		fine[k] = s*(s-1)*((s+1)*d-(s-2)*a)/6 + (s+1)*(s-2)*((s-1)*b-s*c)/2
	}
	return fine
}

func topSpeed(u []float64) (speed float64) {
	for _, v := range u {
		speed = max(speed, math.Abs(v))
	}
	return speed
}

// resolved reports whether the steepest front that can form spans several cells.
func resolved(initial []float64, viscosity float64) bool {
	return topSpeed(initial)/float64(len(initial)*refinement) < viscosity/2
}
