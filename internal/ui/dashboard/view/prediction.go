package view

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/store/record"
)

// A field of more than drawnValues is cut into stretches, of which only the extremes are drawn.
const (
	drawnValues = 1000
	stretches   = 330
)

// Prediction is an output with its error bound: one value, or those of a field.
type Prediction struct {
	Name      string   `json:"name"`
	Tolerance string   `json:"tolerance,omitempty"`
	Places    []int    `json:"places"` // from 0, as in y[0]
	Values    []Number `json:"values"`
	Bounds    []Number `json:"bounds"`
	// Grid is set for a field with two dimensions.
	Grid *Grid `json:"grid,omitempty"`
}

func predictionOf(name string, values, bounds record.Quantity) Prediction {
	if len(bounds) != len(values) {
		bounds = nil
	}

	p := Prediction{Name: name, Places: []int{}, Values: []Number{}, Bounds: []Number{}}
	for _, i := range drawnPlaces(values, bounds) {
		p.Places, p.Values = append(p.Places, i), append(p.Values, Number(values[i]))
		if len(bounds) > 0 {
			p.Bounds = append(p.Bounds, Number(bounds[i]))
		}
	}
	return p
}

// drawnPlaces keeps a field's ends, and the least value, the greatest and the widest bound of each stretch.
func drawnPlaces(values, bounds []float64) (places []int) {
	n := len(values)
	if n <= drawnValues {
		for i := range n {
			places = append(places, i)
		}
		return places
	}

	places = []int{0, n - 1}
	for k := range stretches {
		from, to := k*n/stretches, (k+1)*n/stretches
		places = append(places, from+floats.MinIdx(values[from:to]), from+floats.MaxIdx(values[from:to]))
		if len(bounds) > 0 {
			places = append(places, from+floats.MaxIdx(bounds[from:to]))
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}
