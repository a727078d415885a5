package uncertainty

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/models"
)

// critical is the half width of a 95% interval, in standard errors.
const critical = 1.96

func (p *Problem) samples() int {
	if len(p.Events) > 0 {
		return cmp.Or(p.Samples, 1<<17)
	}
	return cmp.Or(p.Samples, 1<<15)
}

// affordable bounds the size of a sample by the memory of its predictions.
func (p *Problem) affordable(n int) int {
	const maxValues, fewest = 1 << 22, 1 << 10
	return min(n, max(maxValues/(p.width()+len(p.Inputs)), fewest))
}

// Conclude fits the final model to the runs, and gives the figures that follow from it.
//
// An interval takes the model to be off by its whole error bound at every point, in the
// direction that matters. Errors partly cancel in truth, so it errs on the wide side.
func (p *Problem) Conclude(runs []Run) (*propagation.Result, error) {
	e, err := p.learn(runs, models.Thorough)
	if err != nil {
		return nil, err
	}
	s, err := p.sample(p.affordable(p.samples()), 0)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(p.Seed, 0))
	f, failing := e.predict(s.points, random), s.failing(p, runs)

	r := &propagation.Result{
		Outputs: map[string]propagation.Output{}, Events: []propagation.Event{}, Sensitivity: []propagation.Index{},
	}
	r.Failing, _ = s.probability(failing)
	if r.Failing > 0.999 {
		return nil, ErrTooFewValid
	}

	unexplored := s.unexplored(s.positionsOf(p, where(runs, func(r Run) bool { return r.Level == p.Truth })), random)
	for _, event := range p.Events {
		r.Events = append(r.Events, probabilityOf(event, s, f, failing, unexplored))
	}
	tooPoor := p.describeOutputs(r, s, f, failing)
	p.addIndices(r, e, s, tooPoor)
	return r, nil
}

// probability gives the weight of the marked points, and its standard error. That is the
// error of independent draws, and a Sobol sequence does better.
func (s *population) probability(marked []bool) (share, se float64) {
	for i, w := range s.weights {
		if marked[i] {
			share += w
		}
	}
	share = min(share, 1)

	variance := 0.0
	for i, w := range s.weights {
		if marked[i] {
			variance += w * w * (1 - share) * (1 - share)
		} else {
			variance += w * w * share * share
		}
	}
	return share, math.Sqrt(variance)
}

// probabilityOf counts an event as not happening where runs go wrong, and as possible there.
func probabilityOf(event Event, s *population, f forecast, failing []bool, unexplored float64) propagation.Event {
	n := len(s.points)
	surely, likely, possibly := make([]bool, n), make([]bool, n), make([]bool, n)
	for i, point := range s.points {
		if failing[i] {
			possibly[i] = true
			continue
		}
		holds, fails := event.Judge(point, f.values[i], f.errs[i], critical)
		surely[i], likely[i], possibly[i] = holds, holds, !fails
		if !holds && !fails {
			likely[i], _ = event.Judge(point, f.values[i], f.errs[i], 0)
		}
	}

	least, _ := s.probability(surely)
	most, _ := s.probability(possibly)
	share, se := s.probability(likely)
	unexplored = max(unexplored, 1/float64(n)) // a rarer event may have no point in the sample
	return propagation.Event{Event: event.Name, Probability: share, Interval: propagation.Interval{
		Lo: max(share-math.Hypot(share-least, critical*se)-unexplored*share, 0),
		Hi: min(share+math.Hypot(most-share, critical*se)+unexplored*(1-share), 1),
	}}
}

// unexplored gives the probability that a failure mode may have although no run has met it,
// which no model's error bound allows for. It is the weight beyond the outermost run in
// some direction, for all but a twentieth of the directions.
func (s *population) unexplored(runs [][]float64, random *rand.Rand) float64 {
	const directions = 100
	beyond := make([]float64, directions)
	direction := make([]float64, len(s.scales))
	for k := range beyond {
		for j := range direction {
			direction[j] = random.NormFloat64()
		}
		outermost := math.Inf(-1)
		for _, at := range runs {
			outermost = max(outermost, floats.Dot(at, direction))
		}
		for i, at := range s.positions {
			if floats.Dot(at, direction) > outermost {
				beyond[k] += s.weights[i]
			}
		}
	}
	return stats.Quantile(beyond, 0.95)
}

// describeOutputs adds the distribution of each value to r. For each output it says
// whether the model is too poor for Sobol indices.
func (p *Problem) describeOutputs(r *propagation.Result, s *population, f forecast, failing []bool) []bool {
	var valid forecast
	var weights []float64
	for i, w := range s.weights {
		if !failing[i] {
			valid.values, valid.errs = append(valid.values, f.values[i]), append(valid.errs, f.errs[i])
			weights = append(weights, w)
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)

	var tooPoor []bool
	first := 0
	for _, out := range p.Outputs {
		squaredError, variance := 0.0, 0.0
		for k := range out.Width {
			m := marginal{column(valid.values, first+k), column(valid.errs, first+k), weights}
			name, described := out.Name, m.describe()
			if out.Width > 1 {
				name, described.Histogram = fmt.Sprintf("%s[%d]", name, k), nil
			}
			r.Names, r.Outputs[name] = append(r.Names, name), described
			squaredError, variance = squaredError+m.squaredError(), variance+described.SD*described.SD
		}
		tooPoor = append(tooPoor, stats.TooPoorForSobol(squaredError, variance))
		first += out.Width
	}
	return tooPoor
}
