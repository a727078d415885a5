package spec

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
)

// Shape is the set of values that an input or knob may take.
type Shape uint8

// The shapes of a Variable.
const (
	Free    Shape = iota // an input with no declared range
	Real                 // Min to Max
	Integer              // Min to Max, whole
	List                 // one of Choices
	File                 // an input that names the caller's file
)

// Variable is an input or a knob.
type Variable struct {
	Name     string
	Line     int
	Shape    Shape
	Min, Max float64
	Step     float64 // surtune chooses only Min plus multiples of it; 0 for any
	Log      bool
	Choices  []record.Value
	Default  *record.Value // never nil for a knob
	Stated   bool          // the spec wrote the default itself
	Flag     string

	Trial *record.Value // inputs: the value while tuning
	Field bool          // file inputs: the file's numbers are a curve or grid
	Array string        // fields: which array of an array file

	Distribution Distribution // inputs: how likely each value is
	Fidelity     bool         // inputs: its choices run from coarse to fine, and the last is the truth

	When   *formula.Formula // knobs: nil if always active
	Switch Switch           // knobs: zero unless it comes from a list of switches
}

// Numeric reports whether every value is a number.
func (v Variable) Numeric() bool {
	if v.Shape == List {
		return !slices.ContainsFunc(v.Choices, func(c record.Value) bool { return c.Kind != record.KindNumber })
	}
	return v.Shape == Real || v.Shape == Integer
}

// Choice gives the place of a value in Choices, or -1.
func (v Variable) Choice(value record.Value) int {
	key := value.Key()
	return slices.IndexFunc(v.Choices, func(c record.Value) bool { return c.Key() == key })
}

// Covers reports whether a value lies in the declared range.
func (v Variable) Covers(value record.Value) bool {
	switch v.Shape {
	case Real, Integer:
		return value.Kind == record.KindNumber && value.Number >= v.Min && value.Number <= v.Max
	case List:
		return v.Choice(value) >= 0
	default:
		return true
	}
}

// Range describes the declared values.
func (v Variable) Range() string {
	switch v.Shape {
	case Real, Integer:
		ends := record.FormatNumber(v.Min) + " to " + record.FormatNumber(v.Max)
		if v.Step > 0 {
			return ends + " in steps of " + record.FormatNumber(v.Step)
		}
		return ends
	case List:
		return strings.Join(v.choiceTexts(), ", ")
	case File:
		return "a file"
	default:
		return "any value"
	}
}

func (v Variable) choiceTexts() []string {
	texts := make([]string, len(v.Choices))
	for i, c := range v.Choices {
		texts[i] = c.Text
	}
	return texts
}

// Parse reads a value that the user typed. It does not check the range. A file
// input comes back as text: the caller finds and hashes the file.
func (v Variable) Parse(typed string) (record.Value, error) {
	if i := slices.Index(v.choiceTexts(), typed); i >= 0 {
		return v.Choices[i], nil
	}
	switch {
	case strings.ContainsRune(typed, 0):
		return record.Value{}, fmt.Errorf("%q holds a NUL byte, which no program can be given", typed)
	case v.Shape == File:
		return record.Text(typed), nil
	case !v.Numeric():
		value := Typed(typed)
		if i := v.Choice(value); i >= 0 {
			return v.Choices[i], nil
		}
		return value, nil
	}
	x, ok := text.Finite(typed)
	switch {
	case !ok && strings.Contains(typed, ","):
		return record.Value{}, fmt.Errorf("%q is not a number; write decimals with a point", typed)
	case !ok && (math.IsNaN(x) || math.IsInf(x, 0)):
		return record.Value{}, fmt.Errorf("%q is not a finite number", typed)
	case !ok:
		return record.Value{}, fmt.Errorf("%q is not a number", typed)
	case v.Shape == Integer && x != math.Trunc(x):
		return record.Value{}, fmt.Errorf("%s is not a whole number", typed)
	case math.Abs(x) > maxExact && v.Shape == Integer:
		return record.Value{}, fmt.Errorf("%s is too large to hold exactly", typed)
	}
	if i := v.Choice(record.Number(x)); i >= 0 {
		return v.Choices[i], nil
	}
	return record.Number(x), nil
}

// maxExact is the largest integer below which a float64 misses none.
const maxExact = 1<<53 - 1

// Typed gives unquoted text its kind, and keeps its spelling. What would not survive
// as a number stays text: `010`, or an integer of twenty digits.
func Typed(s string) record.Value {
	if s == "true" || s == "false" {
		return record.Value{Kind: record.KindBool, Text: s}
	}
	x, ok := text.Finite(s)
	digits := strings.TrimLeft(s, "+-")
	padded := len(digits) > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9'
	rounded := math.Abs(x) > maxExact && !strings.ContainsAny(s, ".eE")
	// "2d3" and "1-5" are numbers only in a Fortran program's output.
	plain := strings.Trim(s, "+-.0123456789eE") == "" &&
		(strings.ContainsAny(s, "eE") || !strings.ContainsAny(digits, "+-"))
	if !ok || padded || rounded || !plain {
		return record.Text(s)
	}
	return record.Value{Kind: record.KindNumber, Text: s, Number: x}
}

func (v Variable) formulaName() formula.Name {
	name := formula.Name{Name: v.Name}
	switch {
	case v.Numeric():
		name.Type = formula.Numeric
	case v.Shape != List:
	case slices.ContainsFunc(v.Choices, func(c record.Value) bool { return c.Kind == record.KindText }):
		name.Choices = v.choiceTexts()
	case !slices.ContainsFunc(v.Choices, func(c record.Value) bool { return c.Kind != record.KindBool }):
		name.Type = formula.Boolean
	}
	return name
}

// words gives what {{name}} stands for when the variable has a flag.
func (v Variable) words(value record.Value, active bool) []string {
	switch {
	case !active || value.Text == "":
		return nil
	case strings.HasSuffix(v.Flag, "="):
		return []string{v.Flag + value.Text}
	default:
		return []string{v.Flag, value.Text}
	}
}
