// Package surrogate decides whether a call may be answered without a run.
//
// [Learn] turns a history of real runs into a [Surrogate]. Its
// [Surrogate.Judge] method answers a call, or says why the program must run.
// The promise is a long-run share of answers within tolerance, kept honest by
// random audits. It is never a guarantee for one call.
//
// The package is pure: history and random draws are arguments, and it touches
// no file, socket, process or clock.
package surrogate

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The usual values of Problem.Risk and Problem.Audit.
const (
	DefaultRisk  = 0.05
	DefaultAudit = 0.02
)

// Problem states what is asked of a surrogate.
//
// A point x holds the inputs' values in order, and a result y the outputs'
// values. A field takes as many places as its width.
type Problem struct {
	Inputs  []Input
	Outputs []Output
	// Risk is the long-run share of answers allowed outside tolerance.
	Risk float64
	// Audit is the lowest share of answerable calls that are run as a check.
	Audit float64
	// NoAudits says that an open gate runs no call as a check, whatever Audit is.
	NoAudits bool
}

// Input is a number, a named level or a field of numbers.
type Input struct {
	Name string
	// Min and Max are a number's declared range. They may be infinite, except
	// in a sweep.
	Min, Max     float64
	Log, Integer bool
	// Levels is the number of names, if the input is named. Its value is then
	// an index from 0.
	Levels int
	// Width is the number of values in a field. It is 0 or 1 otherwise.
	Width int
}

// Output is a number or a field. A field is within tolerance when every one of
// its values is.
type Output struct {
	Name  string
	Width int // values in a field; 0 or 1 for a number
	// Tolerance is in the output's unit or, if Relative, a share of the true
	// value (0.1 for 10%).
	Tolerance float64
	Relative  bool
}

// Equal reports whether a surrogate learned for p also serves q.
func (p Problem) Equal(q Problem) bool {
	return p.Risk == q.Risk && p.Audit == q.Audit && p.NoAudits == q.NoAudits &&
		slices.Equal(p.Inputs, q.Inputs) && slices.Equal(p.Outputs, q.Outputs)
}

func (p Problem) validate() error {
	switch {
	case !(p.Risk > 0 && p.Risk < 1):
		return fmt.Errorf("risk is %g; it must lie between 0 and 1", p.Risk)
	case !(p.Audit >= 0 && p.Audit <= 1):
		return fmt.Errorf("audit is %g; it must be from 0 to 1", p.Audit)
	case len(p.Outputs) == 0:
		return errors.New("no output has a tolerance, so there is nothing to answer")
	}
	for _, in := range p.Inputs {
		if !in.isNumber() {
			continue
		}
		if !(in.Min <= in.Max) {
			return fmt.Errorf("input %q: min %g is above max %g", in.Name, in.Min, in.Max)
		}
		if in.Log && in.Min <= 0 {
			return fmt.Errorf("input %q: a log range must start above 0, not at %g", in.Name, in.Min)
		}
	}
	for _, out := range p.Outputs {
		if !(out.Tolerance > 0) || math.IsInf(out.Tolerance, 0) {
			return fmt.Errorf("output %q: tolerance is %g; it must be a number above 0", out.Name, out.Tolerance)
		}
	}
	return nil
}

// checksToOpen is the number of clean checks that opens a new gate: as many as
// hold one miss at the allowed rate.
func (p Problem) checksToOpen() int { return max(5, int(math.Ceil(1/p.Risk-1e-9))) }

func (in Input) isNumber() bool { return in.Levels == 0 && in.Width <= 1 }

// excludes reports whether v is outside a number's declared range.
func (in Input) excludes(v float64) bool { return in.isNumber() && (v < in.Min || v > in.Max) }

// isStepped reports whether the input has so few values that each may be a
// regime of its own, as valencies 1, 2 and 3 are.
func (in Input) isStepped() bool { return in.Levels > 0 || in.Integer && in.Max-in.Min < 16 }

func (in Input) size() int   { return max(1, in.Width) }
func (out Output) size() int { return max(1, out.Width) }

// columns gives the input that each place in a point belongs to.
func (p Problem) columns() []Input {
	var columns []Input
	for _, in := range p.Inputs {
		for range in.size() {
			columns = append(columns, in)
		}
	}
	return columns
}

// isPoint reports whether x has the right length and holds values that a model
// can take. They may lie outside the declared range.
func (p Problem) isPoint(x []float64) bool {
	at := 0
	for _, in := range p.Inputs {
		if at+in.size() > len(x) {
			return false
		}
		v := x[at]
		if in.Levels > 0 && (v < 0 || v >= float64(in.Levels) || v != math.Floor(v)) || in.isNumber() && in.Log && v <= 0 {
			return false
		}
		at += in.size()
	}
	return at == len(x) && learnable(x)
}

// isInRange reports whether the point x is within every declared range.
func (p Problem) isInRange(x []float64) bool {
	for j, in := range p.columns() {
		if in.excludes(x[j]) {
			return false
		}
	}
	return true
}

// isNearRange reports whether the point x is within a quarter of each declared
// range of that range. A run farther out teaches little about the calls that may
// be answered, and stretches every scale.
func (p Problem) isNearRange(x []float64) bool {
	for _, in := range p.Inputs {
		v, lo, hi := x[0], in.Min, in.Max
		x = x[in.size():]
		if !in.isNumber() {
			continue
		}
		if in.Log {
			v, lo, hi = math.Log(v), math.Log(lo), math.Log(hi)
		}
		if slack := (hi - lo) / 4; v < lo-slack || v > hi+slack {
			return false
		}
	}
	return true
}

// values gives the length of a result.
func (p Problem) values() (n int) {
	for _, out := range p.Outputs {
		n += out.size()
	}
	return n
}

func (p Problem) isResult(y []float64) bool { return p.values() == len(y) && learnable(y) }

// warp gives x with log inputs replaced by their logarithms. Models and
// distances work on warped points.
func (p Problem) warp(x []float64) []float64 {
	w := slices.Clone(x)
	at := 0
	for _, in := range p.Inputs {
		if in.isNumber() && in.Log {
			w[at] = math.Log(w[at])
		}
		at += in.size()
	}
	return w
}

// split cuts a result into one slice for each output.
func (p Problem) split(y []float64) [][]float64 {
	parts := make([][]float64, len(p.Outputs))
	for o, out := range p.Outputs {
		parts[o], y = y[:out.size():out.size()], y[out.size():]
	}
	return parts
}

// allowed gives the error that is tolerated at the value v.
func (out Output) allowed(v float64) float64 {
	if out.Relative {
		return out.Tolerance * math.Abs(v)
	}
	return out.Tolerance
}

// maxTolerances caps sizes that are counted in tolerances, which are otherwise
// infinite when a relative tolerance meets a zero.
const maxTolerances = 1e6

// inTolerances gives the largest of the sizes, each counted in the tolerance at
// the matching value.
func (out Output) inTolerances(sizes, values []float64) float64 {
	worst := 0.0
	for j, size := range sizes {
		if size != 0 {
			worst = max(worst, size/out.allowed(values[j]))
		}
	}
	return min(worst, maxTolerances)
}

// errorOf gives the error of a prediction in tolerances: above 1 is a miss.
func (out Output) errorOf(predicted, actual []float64) float64 {
	errs := make([]float64, len(actual))
	for j := range errs {
		errs[j] = math.Abs(predicted[j] - actual[j])
	}
	return out.inTolerances(errs, actual)
}

// worstError gives the largest of the outputs' errors, in tolerances.
func (p Problem) worstError(predicted, actual []float64) (worst float64) {
	for _, out := range p.Outputs {
		n := out.size()
		worst = max(worst, out.errorOf(predicted[:n], actual[:n]))
		predicted, actual = predicted[n:], actual[n:]
	}
	return worst
}

// learnable reports whether all values are small enough to be squared and summed.
func learnable(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) < 1e150) })
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
