package main

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/surrogate"
)

// pipeline serves calls as the engine does, with no processes and no files.
type pipeline struct {
	problem surrogate.Problem
	seed    uint64
	random  *rand.Rand
	// lag is the number of calls that pass while the learner works.
	lag int

	s       *surrogate.Surrogate
	history []surrogate.Observation
	since   surrogate.Since
	// learning is the number of runs that the learner is at work on, until the call numbered learnedAt.
	learning, learnedAt int
	err                 error

	calls   int
	held    int // answers within their bounds
	answers []servedAnswer
	reasons map[surrogate.Reason]int
}

// servedAnswer is an answer, and what a run would have said of it.
type servedAnswer struct {
	surrogate.Answered
	wrong bool
}

func newPipeline(p surrogate.Problem, seed uint64, lag int) *pipeline {
	return &pipeline{
		problem: p, seed: seed, lag: lag, random: rand.New(rand.NewPCG(seed, 2)), reasons: map[surrogate.Reason]int{},
		since: surrogate.Since{Served: &surrogate.Served{}},
	}
}

// sweep starts the history with an active sweep.
func (p *pipeline) sweep(runs int, simulate func(x []float64) []float64) error {
	sw, err := newSweeper(p.problem, p.seed, true)
	if err != nil {
		return err
	}

	err = sw.extend(runs, simulate)
	p.s, p.history = sw.s, sw.history
	return err
}

// call serves the call at x, for which a run gives y.
func (p *pipeline) call(x, y []float64) []float64 {
	p.calls++
	defer p.learn()

	v := p.s.Judge(x, p.since, p.random.Float64())
	p.since.Served = p.s.Note(*p.since.Served, x, v, p.random.Float64())
	p.reasons[v.Reason]++
	if v.Action() == surrogate.Answer {
		p.since.Answers++
		p.answers = append(p.answers, servedAnswer{surrogate.Answered{X: x, Mean: v.Mean}, p.isWrong(v.Mean, y)})
		if withinBounds(v, y) {
			p.held++
		}
		return v.Mean
	}

	run := surrogate.Observation{ID: strconv.Itoa(len(p.history)), X: x, Y: y, Valid: true, Forecast: v.Forecast}
	p.history, p.since.Runs = append(p.history, run), append(p.since.Runs, run)
	return y
}

func (p *pipeline) isWrong(answer, truth []float64) bool {
	for o, out := range p.problem.Outputs {
		allowed := out.Tolerance
		if out.Relative {
			allowed *= math.Abs(truth[o])
		}
		if math.Abs(answer[o]-truth[o]) > allowed {
			return true
		}
	}
	return false
}

func withinBounds(v surrogate.Verdict, truth []float64) bool {
	for j, y := range truth {
		if math.Abs(v.Mean[j]-y) > v.Bound[j] {
			return false
		}
	}
	return true
}

// learn starts the learner if it is due, and takes its model once the lag has passed.
func (p *pipeline) learn() {
	if p.learning == 0 && p.s.Due(p.since.Runs) {
		p.learning, p.learnedAt = len(p.history), p.calls+p.lag
	}
	if p.learning == 0 || p.calls < p.learnedAt || p.err != nil {
		return
	}

	p.s, p.err = surrogate.Learn(p.problem, p.history[:p.learning], p.s,
		models.Options{Seed: p.seed, Effort: models.Quick})
	p.since.Runs, p.since.Answers, p.learning = p.history[p.learning:len(p.history):len(p.history)], 0, 0
}

// suspects counts the answers that the runs put in doubt, and the wrong ones among them.
func (p *pipeline) suspects() (all, wrong int) {
	answers := make([]surrogate.Answered, len(p.answers))
	for i, a := range p.answers {
		answers[i] = a.Answered
	}

	for i, doubt := range p.s.Doubts(p.history, answers) {
		if doubt == surrogate.Undoubted || doubt == surrogate.Confirmed {
			continue
		}
		all++
		if p.answers[i].wrong {
			wrong++
		}
	}
	return all, wrong
}

// wrong counts the answers that were out of tolerance.
func (p *pipeline) wrong() (n int) {
	for _, a := range p.answers {
		if a.wrong {
			n++
		}
	}
	return n
}
