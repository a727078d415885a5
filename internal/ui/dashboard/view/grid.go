package view

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/internal/store/record"
)

// drawnSide is the most cells along either side of a heat map.
const drawnSide = 64

// Grid is a field with two dimensions, as a heat map draws it. In a large one a
// cell stands for a block of values, and shows the most extreme, so that no peak is lost.
type Grid struct {
	Rows    int `json:"rows"` // of the field itself
	Columns int `json:"columns"`
	// A cell covers so many of the field's rows and columns.
	BlockRows    int `json:"block_rows"`
	BlockColumns int `json:"block_columns"`

	// These go by row and column of cells. An answer has Bounds.
	Values [][]Number `json:"values"`
	Bounds [][]Number `json:"bounds,omitempty"`
	// Errors is the forecast less the result, for a real run that had a forecast.
	Errors [][]Number `json:"errors,omitempty"`
}

// shapes gives the length of a field's rows. Only real runs record it, so an answer takes that of the latest.
type shapes map[fieldSize]int

type fieldSize struct {
	name   string
	values int
}

func shapesOf(runs []record.Run) shapes {
	known := shapes{}
	for i := range runs {
		for name, length := range runs[i].RowLengths {
			known[fieldSize{name, len(runs[i].Outputs[name])}] = length
		}
	}
	return known
}

// gridOf gives a predicted field's grid, or nil if it has none.
func (known shapes) gridOf(name string, values, bounds record.Quantity) *Grid {
	return newGrid(known[fieldSize{name, len(values)}], values, bounds)
}

// gridOfRun gives the grid of one of a run's fields, or nil if it has none.
func (known shapes) gridOfRun(name string, run record.Run) *Grid {
	values := run.Outputs[name]
	g := newGrid(cmp.Or(run.RowLengths[name], known[fieldSize{name, len(values)}]), values, run.Bounds[name])
	if g == nil || run.Forecast == nil || run.Source != record.FromRun {
		return g
	}

	for _, expected := range run.Forecast.Outputs {
		if expected.Name == name && len(expected.Mean) == len(values) {
			g.Errors = g.cells(floats.SubTo(make([]float64, len(values)), expected.Mean, values), 0)
		}
	}
	return g
}

func newGrid(columns int, values, bounds []float64) *Grid {
	if columns <= 0 || len(values) == 0 || len(values)%columns != 0 {
		return nil
	}

	g := &Grid{Rows: len(values) / columns, Columns: columns}
	g.BlockRows, g.BlockColumns = (g.Rows-1)/drawnSide+1, (g.Columns-1)/drawnSide+1
	g.Values = g.cells(values, stat.Mean(values, nil))
	if len(bounds) == len(values) {
		g.Bounds = g.cells(bounds, 0)
	}
	return g
}

// cells gives, of each block, the value that lies furthest from a centre.
func (g *Grid) cells(values []float64, centre float64) [][]Number {
	cells := make([][]Number, (g.Rows-1)/g.BlockRows+1)
	for i, x := range values {
		row, column := i/g.Columns/g.BlockRows, i%g.Columns/g.BlockColumns
		if column == len(cells[row]) {
			cells[row] = append(cells[row], Number(x))
		} else if math.Abs(x-centre) > math.Abs(float64(cells[row][column])-centre) {
			cells[row][column] = Number(x)
		}
	}
	return cells
}
