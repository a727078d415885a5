package uncertainty

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/sampleuv"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/models"
)

// Exploring runs widen the scores by these factors. A model cannot know of a failure
// mode that no run has met. One beyond a plane, with a probability of 0.1%, is met by
// one in nine of the runs that are widened for the tails, however many inputs there are.
const (
	bulkWidening = 1.4
	tailWidening = 2.5
)

const (
	// exploreShare of the budget is spent before a model is asked, and one in exploreEvery of the later runs.
	exploreShare = 0.35
	exploreEvery = 8
	// candidates is the size of the sample from which a batch is picked.
	candidates = 1 << 14
)

// Request is a run that a study wants.
type Request struct {
	Point []float64
	Level int
	Role  Role
}

// BatchSize gives the number of runs to ask for next, as a multiple of jobs where the budget allows.
func BatchSize(made, budget, jobs int) int {
	size := max(4, made/8, int(exploreShare*float64(budget))-made)
	return min((size+jobs-1)/jobs*jobs, budget-made)
}

// Next gives the runs to make now, as many at each level of fidelity as counts says. It
// gives fewer if few new points are left. A finer level gets some of the points of a
// coarser one, since the difference between them is what it has to teach.
func (p *Problem) Next(runs []Run, counts []int, budget int) ([]Request, error) {
	const hopeless = 24
	own := where(runs, func(r Run) bool { return r.Role != Other })
	valid := where(runs, func(r Run) bool { return r.Level == p.Truth && r.Outputs != nil })
	if len(valid) == 0 && len(where(own, func(r Run) bool { return r.Level == p.Truth })) >= hopeless {
		return nil, ErrTooFewValid
	}

	var requests []Request
	counts = slices.Clone(counts)
	if len(valid) > 0 && counts[p.Truth] > 0 && !slices.ContainsFunc(own, func(r Run) bool { return r.Role == Repeat }) {
		requests = append(requests, Request{valid[len(valid)-1].Point, p.Truth, Repeat})
		counts[p.Truth]--
	}

	var doubtful [][]float64
	if len(valid) >= minValid && len(own) >= int(exploreShare*float64(budget)) {
		var err error
		doubtful, err = p.mostDoubtful(runs, slices.Max(counts))
		if err != nil {
			return nil, err
		}
	}

	for level, count := range counts {
		made := where(runs, func(r Run) bool { return r.Level == level })
		requests = append(requests, p.requestsAt(level, count, made, doubtful)...)
	}
	return requests, nil
}

// requestsAt gives count new points for one level: the doubtful ones, and exploring ones between and after them.
func (p *Problem) requestsAt(level, count int, made []Run, doubtful [][]float64) (requests []Request) {
	const maxPassed = 20_000 // points in a row that are barred or known
	sequence := newScores(len(p.Factors), p.Seed)
	for place, passed := 0, 0; len(requests) < count && passed < maxPassed; {
		request := Request{Level: level, Role: Explore}
		if len(doubtful) > 0 && (len(made)%exploreEvery != 0 || passed > maxPassed/2) {
			request.Point, request.Role, doubtful = doubtful[0], Refine, doubtful[1:]
		} else {
			request.Point = p.exploring(sequence.at(place), place)
			place++
		}

		request.Point = p.Rounded(request.Point)
		known := slices.ContainsFunc(made, func(r Run) bool { return slices.Equal(r.Point, request.Point) })
		if known || !p.allows(request.Point) {
			passed++
			continue
		}
		requests, made, passed = append(requests, request), append(made, Run{Point: request.Point}), 0
	}
	return requests
}

// exploring gives the point for the scores at some place in the sequence.
func (p *Problem) exploring(z []float64, place int) []float64 {
	widening := bulkWidening
	if len(p.Events) > 0 && place%3 != 0 {
		widening = tailWidening
	}
	for f, factor := range p.Factors {
		if factor.Even {
			z[f] *= math.Sqrt(widening) // or its runs would crowd its ends
		} else {
			z[f] *= widening
		}
	}
	return p.pointAt(z)
}

// mostDoubtful picks up to n points. The events take turns, and the outputs' distributions
// get a turn now and then. Each point is drawn by its doubt, times its squared distance
// from all runs and earlier picks, which spreads them over every stretch of a boundary.
func (p *Problem) mostDoubtful(runs []Run, n int) ([][]float64, error) {
	const turnsOfEvents = 7
	e, err := p.learn(runs, models.Quick)
	if err != nil {
		return nil, err
	}
	s, err := p.sample(p.affordable(min(candidates, p.samples())), uint64(len(runs)))
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(p.Seed, uint64(len(runs))))
	f := e.predict(s.points, random)

	var ofEvents [][]float64
	for _, event := range p.Events {
		if doubts := eventDoubts(event, s, f); floats.Sum(doubts) > 0 {
			ofEvents = append(ofEvents, doubts)
		}
	}
	turns := append(slices.Repeat(ofEvents, turnsOfEvents), outputDoubts(s, f))

	gaps, taken, failing := make([]float64, len(s.points)), s.positionsOf(p, runs), s.failing(p, runs)
	for i, at := range s.positions {
		if !failing[i] {
			gaps[i], _ = twoNearest(at, taken)
			gaps[i] = min(gaps[i], float64(len(at))) // or the far tails would get every run
		}
	}

	var picks [][]float64
	worth := make([]float64, len(gaps))
	for k := range n {
		floats.MulTo(worth, turns[(len(runs)+k)%len(turns)], gaps)
		pick, ok := sampleuv.NewWeighted(worth, random).Take()
		if !ok {
			continue
		}
		picks = append(picks, s.points[pick])
		for i, at := range s.positions {
			gaps[i] = min(gaps[i], stats.SquaredDistance(at, s.positions[pick]))
		}
	}
	return picks, nil
}

// eventDoubts gives each point's weight times the chance that the model puts it on the wrong side.
func eventDoubts(event Event, s *population, f forecast) []float64 {
	doubts := make([]float64, len(s.points))
	for i, point := range s.points {
		for _, within := range []float64{3, 2, 1.5, 1, 0.5} {
			if holds, fails := event.Judge(point, f.values[i], f.errs[i], within); holds || fails {
				break
			}
			doubts[i] = s.weights[i] * stats.NormalCDF(-within)
		}
	}
	return doubts
}

// outputDoubts gives each point's part in the squared error of the outputs, for the value
// of which that is largest. The root of the weight leans towards the tails, where quantiles lie.
func outputDoubts(s *population, f forecast) []float64 {
	doubts := make([]float64, len(s.points))
	for k := range f.values[0] {
		variance := stat.PopVariance(column(f.values, k), s.weights)
		for i, errs := range f.errs {
			if variance > 0 {
				doubts[i] = max(doubts[i], math.Sqrt(s.weights[i])*errs[k]*errs[k]/variance)
			}
		}
	}
	return doubts
}
