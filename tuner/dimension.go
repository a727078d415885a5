package tuner

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// Kind is the kind of values that a Dimension takes.
type Kind uint8

// The kinds of Dimension.
const (
	Real    Kind = iota // a number from Min to Max
	Integer             // a whole number from Min to Max
	Ordered             // an index into Levels
	Named               // an index below Count
)

// Dimension describes one knob or input.
//
// An input may leave its values undeclared: a Real with Min == Max takes any
// number, and a Named with Count 0 takes any number as a label, such as a hash.
// A campaign cannot leave such an input open.
type Dimension struct {
	Kind     Kind
	Min, Max float64
	Log      bool      // ratios matter, not differences
	Levels   []float64 // the numbers of an Ordered list, in any order
	Count    int       // the length of a Named list
}

func (d *Dimension) check() error {
	switch {
	case d.Kind > Named:
		return errors.New("its kind is unknown")
	case d.listed() && d.size() < 1:
		return errors.New("its list is empty")
	case d.listed():
		return nil
	case !(d.Min <= d.Max) || math.IsInf(d.Max-d.Min, 0):
		return errors.New("its range must be finite, with the lower end first")
	case d.Log && d.Min <= 0:
		return errors.New("a log range must lie above zero")
	case d.Kind == Integer && (d.Min != math.Trunc(d.Min) || d.Max != math.Trunc(d.Max)):
		return errors.New("the ends of its range must be whole")
	}
	return nil
}

func (d *Dimension) listed() bool { return d.Kind == Ordered || d.Kind == Named }

// size is the number of values, which is infinite for a real range.
func (d *Dimension) size() float64 {
	switch {
	case d.Kind == Ordered:
		return float64(len(d.Levels))
	case d.Kind == Named:
		return float64(d.Count)
	case d.Kind == Integer || d.Min == d.Max:
		return d.Max - d.Min + 1
	}
	return math.Inf(1)
}

// nth gives the i-th value of a dimension of finite size.
func (d *Dimension) nth(i int) float64 {
	if d.listed() {
		return float64(i)
	}
	return d.Min + float64(i)
}

func (d *Dimension) contains(v float64) bool {
	if d.listed() {
		return v >= 0 && v < d.size() && v == math.Trunc(v)
	}
	return v >= d.Min && v <= d.Max && (d.Kind == Real || v == math.Trunc(v))
}

// rank counts the levels that come before the i-th in rising order.
func (d *Dimension) rank(i int) int {
	n := 0
	for j, level := range d.Levels {
		if level < d.Levels[i] || level == d.Levels[i] && j < i {
			n++
		}
	}
	return n
}

// position places a value on a line on which the declared values span 0 to 1.
func (d *Dimension) position(v float64) float64 {
	switch {
	case d.size() <= 1 || math.IsNaN(v) || d.listed() && !d.contains(v):
		return 0.5
	case d.Kind == Ordered:
		return float64(d.rank(int(v))) / (d.size() - 1)
	case d.Kind == Named:
		return v / (d.size() - 1)
	case d.Log && v <= 0:
		return -1
	case d.Log:
		return math.Log(v/d.Min) / math.Log(d.Max/d.Min)
	}
	return (v - d.Min) / (d.Max - d.Min)
}

// at gives the value at a share u of the range. Each value of a list or of a
// linear integer range takes an equal share, and u beyond [0, 1] gives an end.
func (d *Dimension) at(u float64) float64 {
	u = min(max(u, 0), 1)
	if d.listed() {
		n := int(min(u*d.size(), d.size()-1))
		if slices.IsSorted(d.Levels) {
			return float64(n)
		}
		for i := range d.Levels {
			if d.rank(i) == n {
				return float64(i)
			}
		}
		return float64(n)
	}
	lo, hi := d.Min, d.Max
	if d.Kind == Integer {
		lo, hi = lo-0.49, hi+0.49
	}
	v := lo + u*(hi-lo)
	if d.Log {
		v = lo * math.Pow(hi/lo, u)
	}
	switch {
	case u == 0:
		v = d.Min
	case u == 1:
		v = d.Max
	case d.Kind == Integer:
		v = math.Round(v) + 0 // adding zero turns -0 into 0
	default:
		v = d.readable(v)
	}
	return min(max(v, d.Min), d.Max)
}

// readable rounds v to the few digits that tell a thousandth of the range.
func (d *Dimension) readable(v float64) float64 {
	grain := (d.Max - d.Min) / 1000
	if d.Log {
		grain = v * min(math.Log(d.Max/d.Min)/200, 0.01)
	}
	if grain <= 0 {
		return v
	}
	exponent := int(math.Floor(math.Log10(grain) + 0.5))
	steps := math.Round(v / math.Pow10(exponent))
	// Powers of ten are exact up to 1e22, so one operation gives the float that
	// prints with these digits alone. Beyond that it takes a detour through text.
	switch {
	case exponent >= 0 && exponent <= 22:
		return steps*math.Pow10(exponent) + 0
	case exponent < 0 && exponent >= -22:
		return steps/math.Pow10(-exponent) + 0
	}
	if rounded, err := strconv.ParseFloat(fmt.Sprintf("%.0fe%d", steps, exponent), 64); err == nil {
		return rounded
	}
	return v
}

// near gives a random value at about the given share of the range from v.
func (d *Dimension) near(v, stepSize float64, rng *rand.Rand) float64 {
	if d.Kind == Named || d.size() <= 3 {
		return d.at(rng.Float64())
	}
	return d.at(d.position(v) + max(stepSize, 1/d.size())*rng.NormFloat64())
}
