package infer

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// ErrNoRoom means that every value of the inputs is ruled out.
var ErrNoRoom = errors.New("no inputs were found at which every condition is allowed and gives valid runs")

// draw is a place in the unit cube. Its slice never changes.
type draw struct {
	u          []float64
	logDensity float64
}

// sampler draws from a density over the unit cube.
type sampler struct {
	logDensity func(u []float64) float64
	dimensions int
	random     *rand.Rand
}

// population finds the density's modes by sequential Monte Carlo (Del Moral,
// Doucet and Jasra, 2006): draws from the prior are reweighted, resampled and
// moved while the density's power rises from 0 to 1.
func (s *sampler) population(ctx context.Context, size int) ([]draw, error) {
	const maxStages, maxTries = 200, 200
	var draws []draw
	// Several times the size, since narrow modes are easily missed at the start.
	for try := 0; len(draws) < 3*size && try < maxTries*size && ctx.Err() == nil; try++ {
		u := make([]float64, s.dimensions)
		for i := range u {
			u[i] = s.random.Float64()
		}
		if d := s.logDensity(u); !math.IsInf(d, -1) {
			draws = append(draws, draw{u, d})
		}
	}
	if len(draws) == 0 && ctx.Err() == nil {
		return nil, ErrNoRoom
	}
	for stage, power := 1, 0.0; power < 1 && ctx.Err() == nil; stage++ {
		rise := 1 - power
		if stage < maxStages {
			rise = bearableRise(draws, rise)
		}
		if power += rise; power > 1-1e-9 {
			power = 1
		}
		draws = s.resample(draws, weightsOf(draws, rise), size)
		// Sweep until each draw has moved about twice.
		for sweep, moved := 0, 0; sweep < 10+s.dimensions && moved < size*(6+s.dimensions)/5 && ctx.Err() == nil; sweep++ {
			g := newGuide(draws, s.random)
			for i := range draws {
				if s.move(&draws[i], g, power) {
					moved++
				}
			}
		}
	}
	return draws, ctx.Err()
}

func weightsOf(draws []draw, power float64) []float64 {
	top, weights := best(draws).logDensity, make([]float64, len(draws))
	for i, d := range draws {
		weights[i] = math.Exp(power * (d.logDensity - top))
	}
	return weights
}

func best(draws []draw) draw {
	top := draws[0]
	for _, d := range draws {
		if d.logDensity > top.logDensity {
			top = d
		}
	}
	return top
}

// bearableRise gives the largest rise of the power, up to most, that leaves
// about half of the draws effective.
func bearableRise(draws []draw, most float64) float64 {
	rise := func(k int) float64 { return most * math.Pow(0.9, float64(k)) }
	return rise(sort.Search(2000, func(k int) bool {
		w := weightsOf(draws, rise(k))
		return square(floats.Sum(w))/floats.Dot(w, w) >= 0.45*float64(len(draws))
	}))
}

// resample picks draws in proportion to their weights, at even strides.
func (s *sampler) resample(draws []draw, weights []float64, size int) []draw {
	sums := floats.CumSum(weights, weights)
	picked, offset := make([]draw, size), s.random.Float64()
	for i := range picked {
		j := sort.SearchFloat64s(sums, (float64(i)+offset)/float64(size)*sums[len(sums)-1])
		picked[i] = draws[min(j, len(draws)-1)]
	}
	return picked
}

// move makes one Metropolis-Hastings step, and reports whether it was accepted.
func (s *sampler) move(d *draw, g *guide, power float64) bool {
	r := s.random
	u, logRatio := slices.Clone(d.u), 0.0
	switch kind := r.Float64(); {
	case kind < 0.55: // anywhere the population is, so also in another mode
		g.draw(u, r)
		if !inside(u) {
			return false
		}
		logRatio = g.logDensity(d.u) - g.logDensity(u)
	case kind < 0.9: // along the difference of two draws (ter Braak and Vrugt, 2008)
		a, b := g.draws[r.IntN(len(g.draws))].u, g.draws[r.IntN(len(g.draws))].u
		scale := 2.4 / math.Sqrt(2*float64(len(u))) * math.Pow(0.02, square(r.Float64()))
		for i := range u {
			u[i] += scale*(a[i]-b[i]) + 1e-9*r.NormFloat64()
		}
	default: // one input alone, which frees discrete and idle ones
		u[r.IntN(len(u))] += math.Pow(0.01, square(r.Float64())) * (2*r.Float64() - 1)
	}
	if !inside(u) {
		return false
	}
	next := draw{u, s.logDensity(u)}
	if math.Log(r.Float64()) >= power*(next.logDensity-d.logDensity)+logRatio || math.IsInf(next.logDensity, -1) {
		return false
	}
	*d = next
	return true
}

func inside(u []float64) bool { return slices.Min(u) > 0 && slices.Max(u) < 1 }

// chains runs Markov chains until they agree, or a cap is reached. Each starts
// in a population of its own, so a mode that only some have found shows as
// disagreement until the chains have crossed between them.
func (s *sampler) chains(ctx context.Context) ([][]draw, error) {
	const count, block, maxBlocks, wanted = 4, 1000, 8, 600
	var pooled []draw
	heads := make([]draw, count)
	for c := range heads {
		draws, err := s.population(ctx, 60+15*s.dimensions)
		if err != nil {
			return nil, err
		}
		heads[c], pooled = draws[s.random.IntN(len(draws))], append(pooled, draws...)
	}
	g, chains := newGuide(pooled, s.random), make([][]draw, count)
	for range maxBlocks {
		for c := range chains {
			for step := 0; step < block && ctx.Err() == nil; step++ {
				for range 1 + s.dimensions/4 {
					s.move(&heads[c], g, 1)
				}
				chains[c] = append(chains[c], heads[c])
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		settled := true
		for axis := range s.dimensions {
			rHat, effective := convergence(chains, axis)
			settled = settled && rHat < 1.01 && effective >= wanted
		}
		if settled {
			break
		}
	}
	return chains, nil
}
