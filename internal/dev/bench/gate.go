package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"text/tabwriter"

	"github.com/surtune/surtune/surrogate"
)

// benchGate sends generated functions' callers through the gate, and then the recorded tables.
func benchGate(e env) error {
	if err := benchCallers(e); err != nil {
		return err
	}
	fmt.Fprintln(e.out)
	return benchTables(e)
}

// benchTables streams recorded simulations through the gate, one row a call.
//
// The reference figures are those of a simpler gate on the same tables: a
// process's spread with conformal scaling, 20 runs of probation and 10% audits.
func benchTables(e env) error {
	cases, err := gateCases(e)
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "calls\torder\tanswered %\twrong %\treference\twrong after shift\treopened\tCPU s")
	for _, c := range cases {
		for _, order := range []callOrder{shuffled, sortedByInput, shiftedMidway} {
			var total gateScore
			cpu := cpuTime(func() {
				for seed := 0; seed < e.seeds && err == nil; seed++ {
					err = total.stream(c.problem, c.calls(order, seed), uint64(seed))
				}
			})
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			shift := "\t"
			if order == shiftedMidway {
				shift = fmt.Sprintf("%.1f\t%d of %d", float64(total.wrongLate)/float64(e.seeds), total.reopened, e.seeds)
			}
			fmt.Fprintf(w, "%s\t%s\t%.1f\t%.2f\t%s\t%s\t%.0f\n", c.name, order, 100*float64(total.answered)/float64(total.calls),
				100*float64(total.wrong)/float64(max(1, total.answered)), c.reference[order], shift, cpu.Seconds())
		}
	}
	return w.Flush()
}

type callOrder string

const (
	shuffled callOrder = "shuffled"
	// sortedByInput takes each input in turn as the seed grows.
	sortedByInput callOrder = "sorted"
	// shiftedMidway adds twice the tolerance to the second half of a shuffle.
	shiftedMidway callOrder = "shifted"
)

// simulated is a call with the result that a run would give.
type simulated struct {
	x []float64
	y float64
}

func (c gateCase) calls(order callOrder, seed int) []simulated {
	rng := rand.New(rand.NewPCG(uint64(seed), 1))
	calls := slices.Clone(c.rows)
	rng.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	switch order {
	case sortedByInput:
		by := seed % len(c.problem.Inputs)
		slices.SortStableFunc(calls, func(a, b simulated) int { return cmp.Compare(a.x[by], b.x[by]) })
	case shiftedMidway:
		for i := len(calls) / 2; i < len(calls); i++ {
			calls[i].y += 2 * c.problem.Outputs[0].Tolerance
		}
	}
	return calls
}

type gateScore struct {
	calls, answered, wrong int
	// wrongLate counts wrong answers in the second half of the calls, and
	// reopened the streams with ten right answers there.
	wrongLate, reopened int
}

// stream plays the calls, and learns whenever that is due.
func (g *gateScore) stream(problem surrogate.Problem, calls []simulated, seed uint64) error {
	p := newPipeline(problem, seed, 0)
	play := func(calls []simulated) {
		for _, call := range calls {
			p.call(call.x, []float64{call.y})
		}
	}

	play(calls[:len(calls)/2])
	answeredEarly, wrongEarly := len(p.answers), p.wrong()
	play(calls[len(calls)/2:])

	wrongLate := p.wrong() - wrongEarly
	g.calls, g.answered, g.wrong = g.calls+p.calls, g.answered+len(p.answers), g.wrong+p.wrong()
	g.wrongLate += wrongLate
	if len(p.answers)-answeredEarly-wrongLate >= 10 {
		g.reopened++
	}
	return p.err
}
