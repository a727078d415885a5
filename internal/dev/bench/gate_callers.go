package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/optimize"

	"github.com/surtune/surtune/surrogate"
)

// learnerLag is the number of calls of a quick program that pass while the learner works.
const learnerLag = 20

// scalarFunction is a simulator's first output.
type scalarFunction func(x []float64) float64

// caller makes calls, which it may choose by their results. One that comes to
// conclusions says how many were right, and how many it drew.
type caller func(wrapped, direct scalarFunction, inputs []surrogate.Input, r *rand.Rand) (right, of int)

// benchCallers lets optimisers, scans and samplers call generated functions through the gate.
func benchCallers(e env) error {
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "caller\tanswered %\twrong %\tworst stream %\tbounds hold %\toptima\tsuspect %\t"+
		"wrong and suspect\tCPU s\treasons for runs, % of calls")
	for _, c := range callerCases() {
		total := callerScore{reasons: map[surrogate.Reason]int{}}
		var err error
		cpu := cpuTime(func() {
			for seed := 0; seed < e.seeds && err == nil; seed++ {
				err = total.play(c, uint64(seed))
			}
		})
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}

		fmt.Fprintf(w, "%s\t%s\t%s\t%.1f\t%s\t%s\t%s\t%s\t%.0f\t%s\n", c.name, percentOf(total.answered, total.calls),
			percentOf(total.wrong, total.answered), 100*total.worst, percentOf(total.held, total.answered),
			shareOf(total.right, total.conclusions), percentOf(total.suspects, total.answered),
			shareOf(total.wrongSuspects, total.wrong), cpu.Seconds(), total.commonReasons())
	}
	return w.Flush()
}

// callerScore sums up the streams of one case.
type callerScore struct {
	calls, answered, wrong  int
	held                    int     // answers within their bounds
	worst                   float64 // the greatest share of wrong answers in one stream
	right, conclusions      int
	suspects, wrongSuspects int
	reasons                 map[surrogate.Reason]int
}

func (s *callerScore) play(c callerCase, seed uint64) error {
	r := rand.New(rand.NewPCG(seed, 5))
	simulate, p := c.generate(r), newPipeline(c.problem, seed, learnerLag)
	if err := p.sweep(c.swept, simulate); err != nil {
		return err
	}

	wrapped := func(x []float64) float64 { return p.call(slices.Clone(x), simulate(x))[0] }
	right, of := c.caller(wrapped, func(x []float64) float64 { return simulate(x)[0] }, c.problem.Inputs, r)

	s.calls, s.answered, s.wrong = s.calls+p.calls, s.answered+len(p.answers), s.wrong+p.wrong()
	s.held += p.held
	s.worst = max(s.worst, float64(p.wrong())/float64(max(1, len(p.answers))))
	s.right, s.conclusions = s.right+right, s.conclusions+of
	suspects, wrongSuspects := p.suspects()
	s.suspects, s.wrongSuspects = s.suspects+suspects, s.wrongSuspects+wrongSuspects
	for reason, n := range p.reasons {
		s.reasons[reason] += n
	}
	return p.err
}

func (s *callerScore) commonReasons() string {
	var parts []string
	for _, reason := range slices.SortedFunc(maps.Keys(s.reasons), func(a, b surrogate.Reason) int {
		return cmp.Or(s.reasons[b]-s.reasons[a], int(a-b))
	}) {
		if reason != surrogate.Vouched && 200*s.reasons[reason] >= s.calls {
			parts = append(parts, fmt.Sprint(reason, " ", percentOf(s.reasons[reason], s.calls)))
		}
	}
	return strings.Join(parts, ", ")
}

func shareOf(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%d of %d", part, whole)
}

// optimiser minimises from several starts. It is right if it ends within 2% of
// where it does without the gate. A step of 0 asks for Nelder and Mead's method,
// and any other for L-BFGS with forward differences.
func optimiser(starts int, step float64) caller {
	return func(wrapped, direct scalarFunction, inputs []surrogate.Input, r *rand.Rand) (right, of int) {
		for range starts {
			start := randomPoint(inputs, r)
			if direct(minimise(wrapped, start, step)) <= 1.02*direct(minimise(direct, start, step)) {
				right++
			}
		}
		return right, starts
	}
}

// minimise gives the best point that it finds in the unit cube.
func minimise(f scalarFunction, start []float64, step float64) []float64 {
	// A triangle wave folds all of space into the cube.
	folded := func(x []float64) []float64 {
		inside := make([]float64, len(x))
		for j, v := range x {
			inside[j] = math.Abs(math.Remainder(v, 2))
		}
		return inside
	}

	var value float64
	problem := optimize.Problem{Func: func(x []float64) float64 {
		value = f(folded(x))
		return value
	}}
	method, evaluations := optimize.Method(&optimize.NelderMead{}), 300
	if step > 0 {
		method, evaluations = &optimize.LBFGS{Linesearcher: &optimize.MoreThuente{}}, 60
		problem.Grad = func(gradient, x []float64) {
			fd.Gradient(gradient, problem.Func, x, &fd.Settings{Step: step, OriginKnown: true, OriginValue: value})
		}
	}

	// An optimiser that gives up still has a best point.
	result, _ := optimize.Minimize(problem, start, &optimize.Settings{
		FuncEvaluations: evaluations, Converger: &optimize.FunctionConverge{Relative: 1e-6, Iterations: evaluations / 10},
	}, method)
	return folded(result.X)
}

// nestedLoops scans the unit cube, with the last input in the innermost loop.
func nestedLoops(counts ...int) caller {
	return func(wrapped, _ scalarFunction, _ []surrogate.Input, _ *rand.Rand) (right, of int) {
		var loop func(outer []float64)
		loop = func(outer []float64) {
			if len(outer) == len(counts) {
				wrapped(outer)
				return
			}
			n := counts[len(outer)]
			for i := range n {
				loop(append(outer, float64(i)/float64(n-1)))
			}
		}
		loop(nil)
		return 0, 0
	}
}

// sampler makes independent calls.
func sampler(calls int, draw func(inputs []surrogate.Input, r *rand.Rand) []float64) caller {
	return func(wrapped, _ scalarFunction, inputs []surrogate.Input, r *rand.Rand) (right, of int) {
		for range calls {
			wrapped(draw(inputs, r))
		}
		return 0, 0
	}
}

// centralPoint draws around the middle of the unit cube, whose faces are five deviations away.
func centralPoint(inputs []surrogate.Input, r *rand.Rand) []float64 {
	x := make([]float64, len(inputs))
	for j := range x {
		x[j] = 0.5 + 0.1*r.NormFloat64()
	}
	return x
}
