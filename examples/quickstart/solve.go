package main

import "math"

// A solver improves the plate's temperatures once, and returns the largest
// change that it made.
type solver func() (change float64)

// solve iterates until a step changes no temperature by more than the share
// stop of the peak. As in many real codes, that proves little: a slow solver
// takes small steps long before it arrives.
func (p *plate) solve(step solver, stop float64) (iterations int) {
	const most = 200_000
	for iterations = 1; step() > stop*p.centre() && iterations < most; {
		iterations++
	}
	return iterations
}

// relaxation moves each point in turn omega times the way to what its
// neighbours ask: Gauss-Seidel at 1, successive over-relaxation above.
func (p *plate) relaxation(omega float64) solver {
	n, t, inverse := p.side, p.t, 1/p.diagonal
	return func() (change float64) {
		for row := n; row < n*(n-1); row += n {
			for k := row + 1; k < row+n-1; k++ {
				d := omega * ((p.h2*p.heat[k]+t[k-n]+t[k+n]+t[k+1]+t[k-1])*inverse - t[k])
				t[k] += d
				change = max(change, math.Abs(d))
			}
		}
		return change
	}
}

// conjugateGradients needs no setting, but each step costs more than a sweep.
func (p *plate) conjugateGradients() solver {
	r, direction, image := p.residual(), p.residual(), p.grid()
	size := dot(r, r)
	return func() (change float64) {
		if size == 0 {
			return 0
		}
		p.apply(image, direction)
		length := size / dot(direction, image)
		for k, d := range direction {
			p.t[k] += length * d
			r[k] -= length * image[k]
			change = max(change, math.Abs(length*d))
		}
		previous := size
		size = dot(r, r)
		for k, carry := 0, size/previous; k < len(r); k++ {
			direction[k] = r[k] + carry*direction[k]
		}
		return change
	}
}

func dot(a, b []float64) (sum float64) {
	for k := range a {
		sum += a[k] * b[k]
	}
	return sum
}
