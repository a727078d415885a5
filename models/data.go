package models

import (
	"errors"
	"fmt"
	"math"
)

// Input describes a number, a name or a field that a run was given.
type Input struct {
	Name   string
	Levels []string // for a named input; a row holds the index of its level
	Width  int      // the number of values in a field; 0 or 1 otherwise
}

// Output describes a number or a field that a run gave.
type Output struct {
	Name  string
	Width int // the number of values in a field; 0 or 1 for a number
}

func (in Input) size() int   { return max(in.Width, 1) }
func (out Output) size() int { return max(out.Width, 1) }

// Data holds runs in their own units, a row for each, with fields flattened in order.
type Data struct {
	Inputs  []Input
	Outputs []Output
	X, Y    [][]float64
}

// largest bounds the size of a value, so that its square is finite.
const largest = 1e150

func (d Data) check() error {
	switch {
	case len(d.Outputs) == 0:
		return errors.New("there is no output to learn; name at least one")
	case len(d.X) != len(d.Y):
		return fmt.Errorf("%d rows of inputs but %d of outputs", len(d.X), len(d.Y))
	case len(d.X) < 2:
		return fmt.Errorf("a model needs at least 2 runs, and there are %d", len(d.X))
	}
	for _, in := range d.Inputs {
		if in.Width < 0 || in.Width > 1 && len(in.Levels) > 0 {
			return fmt.Errorf("input %q cannot have width %d", in.Name, in.Width)
		}
	}
	for _, out := range d.Outputs {
		if out.Width < 0 {
			return fmt.Errorf("output %q cannot have width %d", out.Name, out.Width)
		}
	}
	for i := range d.X {
		if err := errors.Join(checkInputs(d.Inputs, d.X[i]), checkOutputs(d.Outputs, d.Y[i])); err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return nil
}

func totalSize[T interface{ size() int }](columns []T) int {
	sum := 0
	for _, c := range columns {
		sum += c.size()
	}
	return sum
}

func checkInputs(inputs []Input, x []float64) error {
	if want := totalSize(inputs); len(x) != want {
		return fmt.Errorf("%d input values where %d are expected", len(x), want)
	}
	for _, in := range inputs {
		if err := checkValues("input", in.Name, x[:in.size()]); err != nil {
			return err
		}
		if v := x[0]; len(in.Levels) > 0 && (v != math.Trunc(v) || v < 0 || v >= float64(len(in.Levels))) {
			return fmt.Errorf("input %q: %g is not the index of one of its %d levels", in.Name, v, len(in.Levels))
		}
		x = x[in.size():]
	}
	return nil
}

func checkOutputs(outputs []Output, y []float64) error {
	if want := totalSize(outputs); len(y) != want {
		return fmt.Errorf("%d output values where %d are expected", len(y), want)
	}
	for _, out := range outputs {
		if err := checkValues("output", out.Name, y[:out.size()]); err != nil {
			return err
		}
		y = y[out.size():]
	}
	return nil
}

func checkValues(kind, name string, values []float64) error {
	for _, v := range values {
		if !(math.Abs(v) <= largest) {
			return fmt.Errorf("%s %q is %g; leave out runs whose values are not finite or pass %g", kind, name, v, largest)
		}
	}
	return nil
}

// columnOf returns element j of each row.
func columnOf(rows [][]float64, j int) []float64 {
	column := make([]float64, len(rows))
	for i, row := range rows {
		column[i] = row[j]
	}
	return column
}

// columnsOf returns a view of width elements of each row, from first.
func columnsOf(rows [][]float64, first, width int) [][]float64 {
	view := make([][]float64, len(rows))
	for i, row := range rows {
		view[i] = row[first : first+width]
	}
	return view
}

// pick returns the elements of s at the given places.
func pick[T any](s []T, places []int) []T {
	picked := make([]T, len(places))
	for j, i := range places {
		picked[j] = s[i]
	}
	return picked
}

func square(v float64) float64 { return v * v }
