package kriging

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Fit moves the hyperparameters from start towards the mode of their posterior
// by damped Newton steps. It stops after the given number of steps, or once a
// step lowers the misfit by less than tolerance. A step costs about n³ flops.
func Fit(start Kernel, x [][]float64, y []float64, steps int, tolerance float64) (*Process, error) {
	n := len(x)
	p, err := Condition(start, x, y)
	if err != nil || steps <= 0 {
		return p, err
	}
	w, spare := newMatrix(n, n), newMatrix(n, n)
	misfit, damping := p.Misfit(), 1.0
	for range steps {
		s := p.score(w, spare)
		gain := 0.0
		for range 6 {
			k, promised := s.step(p.Kernel, &damping)
			if promised < tolerance/4 {
				break
			}
			if next, err := conditionIn(spare, k, x, y); err == nil && next.Misfit() < misfit {
				gain = misfit - next.Misfit()
				misfit -= gain
				p, spare = next, p.factor
				if gain > promised/2 {
					damping /= 4
				} else if gain < promised/4 {
					damping *= 3
				}
				break
			}
			damping = max(damping*6, 1)
		}
		if gain < tolerance {
			break
		}
	}
	return p, nil
}

// longestStep bounds the move of any one hyperparameter in a step.
const longestStep = 2.0

// step returns the kernel one damped step from k, and the fall in misfit that
// the quadratic model promises. It raises the damping until the step is short.
func (s score) step(k Kernel, damping *float64) (Kernel, float64) {
	k = k.Clone()
	params := k.Params()
	system, move := newMatrix(len(params), len(params)), make([]float64, len(params))
	for range 40 {
		for j, h := range params {
			g := s.gradient[j]
			copy(system.Row(j), s.curvature.Row(j))
			// The average information can vanish where the slope does not.
			system.Row(j)[j] += *damping + math.Min(math.Abs(g)/4, 1)
			if h.Value <= h.Min && g > 0 || h.Value >= h.Max && g < 0 {
				system.Row(j)[j] = 1e30
			}
			move[j] = -g
		}
		if factorize(system) {
			solveLowerVec(system, move)
			solveUpperVec(system, move)
			if floats.Norm(move, math.Inf(1)) <= longestStep {
				for j, h := range params {
					h.Value = min(max(h.Value+move[j], h.Min), h.Max)
				}
				return k, -floats.Dot(move, s.gradient) / 2
			}
		}
		*damping = max(*damping*2, 0.1)
	}
	return k, 0
}
