package tablefit

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/models"
)

// Points reads the inputs in each row of a table. The notice, if not empty,
// tells of rows beyond the range that the model has seen.
func (m *Model) Points(t *table.Table) (points [][]float64, notice string, err error) {
	columns := make([]int, len(m.Inputs))
	for j, in := range m.Inputs {
		columns[j], err = t.Column(in.Name)
		if err != nil {
			return nil, "", err
		}
		// Names that differ only in case must not both take the one column that is there.
		if k := slices.Index(columns[:j], columns[j]); k >= 0 {
			return nil, "", t.Errorf(t.HeaderLine, "the model needs both %q and %q, and there is only %q", m.Inputs[k].Name,
				in.Name, t.Columns[columns[j]])
		}
	}
	var outside []int
	var example string
	for i, row := range t.Rows {
		x, beyond := make([]float64, len(columns)), false
		for j, in := range m.Inputs {
			x[j], err = in.read(t, i, columns[j])
			if err != nil {
				return nil, "", err
			}
			beyond = beyond || x[j] < in.Min || x[j] > in.Max
			if beyond && example == "" {
				example = fmt.Sprintf("%s is %s, and was %s", in.Name, t.Text(i, columns[j]), in.values())
			}
		}
		points = append(points, x)
		if beyond {
			outside = append(outside, row.Line)
		}
	}
	if outside != nil {
		notice = fmt.Sprintf("%s: %s outside the training range, where the intervals may not hold (%s); in the first, %s",
			t.Path, human.Count(len(outside), "row"), table.Lines(outside), example)
	}
	return points, notice, nil
}

func (in Input) read(t *table.Table, row, col int) (float64, error) {
	line, cell := t.Rows[row].Line, t.Text(row, col)
	if in.Levels != nil {
		level := slices.Index(in.Levels, cell)
		if level < 0 {
			return 0, t.Errorf(line, "column %q: the model has never seen %.60q; it knows %s", in.Name, cell, in.values())
		}
		return float64(level), nil
	}
	x, err := t.Number(row, col)
	if err == nil && !(math.Abs(x) <= largest) {
		err = t.Errorf(line, "column %q: nothing can be predicted at %s; give a finite number or remove the row", in.Name,
			cell)
	}
	return x, err
}

func (in Input) values() string {
	if in.Levels != nil {
		return fmt.Sprintf("%.300s", strings.Join(in.Levels, ", "))
	}
	return fmt.Sprintf("%g to %g", in.Min, in.Max)
}

// Predict yields a row for each of the points, with a value for each name in Header.
// A row is valid until the next. The device may be nil.
func (m *Model) Predict(points [][]float64, device offload.Device) iter.Seq[[]float64] {
	// A batch holds about this many inputs and outputs, which bounds the memory that it takes.
	const batchValues = 1 << 21

	return func(yield func([]float64) bool) {
		row, predicted := make([]float64, 3*len(m.Outputs)), make([][]models.Prediction, len(m.parts))
		for batch := range slices.Chunk(points, 1+batchValues/(1+len(m.Inputs)+len(m.Outputs))) {
			for n, p := range m.parts {
				predicted[n] = p.model.PredictAll(batch, offload.To(device))
			}
			for i := range batch {
				for n, p := range m.parts {
					p.fill(row, predicted[n][i])
				}
				if !yield(row) {
					return
				}
			}
		}
	}
}

// fill writes the part's prediction to its places in a row.
func (p part) fill(row []float64, y models.Prediction) {
	for k, j := range p.places {
		row[3*j], row[3*j+1], row[3*j+2] = y.Mean[k], y.Lo[k], y.Hi[k]
	}
}
