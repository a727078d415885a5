package uncertainty

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/surrogate"
)

// Each factor is drawn through a standard normal score. Scaling the scores reaches
// into the tails of any distribution, and the weight that undoes it is known.

// scores is a Sobol sequence of standard normal vectors.
type scores struct{ space *surrogate.Space }

func newScores(dimensions int, seed uint64) scores {
	// all have a range
	space, _ := surrogate.NewSpace(slices.Repeat([]surrogate.Input{{Max: 1}}, dimensions), nil, nil, seed)
	return scores{space}
}

func (s scores) at(i int) []float64 {
	z, _ := s.space.Point(i)
	for j, u := range z {
		z[j] = distuv.UnitNormal.Quantile(u)
	}
	return z
}

// pointAt gives the point at which each factor has the given score.
func (p *Problem) pointAt(z []float64) []float64 {
	const farthest = 7 // beyond it, a probability rounds to 1
	point := make([]float64, len(p.Inputs))
	for f, factor := range p.Factors {
		factor.Draw(point, stats.NormalCDF(min(max(z[f], -farthest), farthest)))
	}
	return point
}

// population is a weighted sample of the inputs' distribution.
type population struct {
	points  [][]float64
	weights []float64 // they sum to 1
	// positions holds the points' features in standard deviations, for distances.
	positions [][]float64
	scales    []float64
	barred    float64 // the probability that the constraints removed
}

// sample draws up to n points. Every other one has widened scores, so that rare
// events get many points, and no weight is more than twice the usual one.
func (p *Problem) sample(n int, stream uint64) (*population, error) {
	const fewest = 50
	d := float64(len(p.Factors))
	widening := min(2, 1+2/math.Sqrt(d))
	sequence := newScores(len(p.Factors), p.Seed+1+stream)

	s := &population{}
	for i := range n / 2 {
		z := sequence.at(i)
		for _, scale := range []float64{1, widening} {
			floats.Scale(scale, z)
			densityRatio := math.Exp(floats.Dot(z, z)/2*(1-1/(widening*widening)) - d*math.Log(widening))
			weight := 1 / (1 + densityRatio)
			if point := p.pointAt(z); p.allows(point) {
				s.points, s.weights = append(s.points, point), append(s.weights, weight)
			} else {
				s.barred += weight
			}
		}
	}

	total := floats.Sum(s.weights)
	if total < fewest*floats.Max(append(s.weights, 1e-3)) {
		return nil, ErrNoRoom
	}
	floats.Scale(1/total, s.weights)
	s.barred /= s.barred + total
	s.standardise(p)
	return s, nil
}

func (s *population) standardise(p *Problem) {
	s.positions = p.featuresOf(s.points)
	for j := range p.Inputs {
		scale := stat.PopStdDev(column(s.positions, j), s.weights)
		if !(scale > 0) {
			scale = 1
		}
		s.scales = append(s.scales, scale)
	}
	for _, position := range s.positions {
		floats.Div(position, s.scales)
	}
}

// positionsOf places runs among the population.
func (s *population) positionsOf(p *Problem, runs []Run) [][]float64 {
	positions := make([][]float64, len(runs))
	for i, r := range runs {
		positions[i] = p.features(r.Point)
		floats.Div(positions[i], s.scales)
	}
	return positions
}

// failing tells the points at which runs would go wrong: those where two of the three
// nearest did, so that a flaky machine punches no holes in the distribution.
func (s *population) failing(p *Problem, runs []Run) []bool {
	fails := make([]bool, len(s.points))
	runs = where(runs, func(r Run) bool { return r.Level == p.Truth })
	bad := s.positionsOf(p, where(runs, func(r Run) bool { return r.Outputs == nil }))
	if len(bad) < 2 {
		return fails
	}

	good := s.positionsOf(p, where(runs, func(r Run) bool { return r.Outputs != nil }))
	for i, at := range s.positions {
		_, toBad := twoNearest(at, bad)
		_, toGood := twoNearest(at, good)
		fails[i] = toBad < toGood
	}
	return fails
}

// twoNearest gives the two least squared distances from a position to some others.
func twoNearest(at []float64, others [][]float64) (first, second float64) {
	first, second = math.Inf(1), math.Inf(1)
	for _, other := range others {
		if d := stats.SquaredDistance(at, other); d < second {
			first, second = min(first, d), max(first, d)
		}
	}
	return first, second
}

func column(rows [][]float64, j int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[j]
	}
	return values
}
