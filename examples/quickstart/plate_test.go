package main

import (
	"math"
	"testing"
)

// series sums the sine series of the exact peak and mean, for a spot so
// narrow that none of it lies beyond the edges.
func series(spot, cooling float64) (peak, mean float64) {
	for m := 1.0; m < 100; m += 2 {
		for n := 1.0; n < 100; n += 2 {
			k2 := math.Pi * math.Pi * (m*m + n*n)
			term := 4 * power * math.Exp(-k2*spot*spot/2) / (k2 + cooling)
			peak += term
			mean += term * math.Sin(m*math.Pi/2) * math.Sin(n*math.Pi/2) * 4 / (math.Pi * math.Pi * m * n)
		}
	}
	return peak, mean
}

func TestEverySolverReachesTheExactTemperatures(t *testing.T) {
	const spot, cooling = 0.08, 5
	peak, mean := series(spot, cooling)
	for _, method := range []string{"gauss-seidel", "sor", "cg"} {
		p := newPlate(cells, spot, cooling)
		step, err := p.solver(method, 1.9)
		if err != nil {
			t.Fatal(err)
		}
		p.solve(step, 1e-9)
		if !(math.Abs(p.centre()/peak-1) < 1e-3 && math.Abs(p.mean()/mean-1) < 1e-3) {
			t.Errorf("%s: peak %v and mean %v, want %v and %v", method, p.centre(), p.mean(), peak, mean)
		}
	}
}

func TestErrorBoundCoversAnEarlyStop(t *testing.T) {
	exact, hasty := newPlate(40, 0.1, 2), newPlate(40, 0.1, 2)
	exact.solve(exact.conjugateGradients(), 1e-13)
	hasty.solve(hasty.relaxation(1), 1e-3)
	miss := exact.centre() - hasty.centre()
	if bound := hasty.errorBound(); !(miss > 0.01*exact.centre() && miss <= bound && bound < 10*miss) {
		t.Errorf("the peak of %v is off by %v, with a bound of %v", exact.centre(), miss, bound)
	}
}
