package campaign

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/spec/calls"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/uncertainty"
)

// readFactors gives each input a factor, but one to all that take their samples from the
// same table. Those are drawn a row at a time, which keeps their correlation.
func (u *Uncertain) readFactors() error {
	inputs, tables := u.coder.Spec.Inputs, map[string][]int{}
	for j, v := range inputs {
		tables[u.tableOf(v)] = append(tables[u.tableOf(v)], j)
	}

	for j, v := range inputs {
		places := tables[u.tableOf(v)]
		switch {
		case v.Distribution.Law != spec.Sampled:
			u.problem.Factors = append(u.problem.Factors, statedFactor(v, j))
		case j == places[0]:
			factor, err := u.sampledFactor(u.tableOf(v), places)
			if err != nil {
				return u.spec.Errorf(v.Line, "the samples of %s: %v", v.Name, err)
			}
			u.problem.Factors = append(u.problem.Factors, factor)
		}
	}
	return nil
}

// tableOf gives the path of an input's samples, or "".
func (u *Uncertain) tableOf(v spec.Variable) string {
	if path := v.Distribution.Table; path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(u.spec.Dir, v.Distribution.Table)
}

func statedFactor(v spec.Variable, place int) uncertainty.Factor {
	f := uncertainty.Factor{Name: v.Name, Places: []int{place}, Even: v.Distribution.Law == ""}
	f.Draw = func(point []float64, u float64) { point[place] = v.Quantile(u) }
	if v.Shape == spec.List {
		f.Draw = func(point []float64, u float64) { point[place] = math.Floor(u * float64(len(v.Choices))) }
	}
	return f
}

func (u *Uncertain) sampledFactor(path string, places []int) (uncertainty.Factor, error) {
	part := &spec.Spec{}
	for _, j := range places {
		part.Inputs = append(part.Inputs, u.coder.Spec.Inputs[j])
	}
	rows, err := readSamples(path, part)
	if err != nil {
		return uncertainty.Factor{}, err
	}

	slices.SortFunc(rows, slices.Compare)
	u.question += spec.Digest(fmt.Sprint(rows))
	draw := func(point []float64, u float64) {
		for k, x := range rows[int(u*float64(len(rows)))] {
			point[places[k]] = x
		}
	}
	return uncertainty.Factor{Name: strings.Join(spec.Names(part.Inputs), "+"), Places: places, Draw: draw}, nil
}

// readSamples gives each row of a table as a point of the inputs of part. A table
// for one input may call its only column anything.
func readSamples(path string, part *spec.Spec) ([][]float64, error) {
	t, err := table.Read(path)
	if err != nil {
		return nil, err
	}
	columns, absent := calls.FindColumns(t, spec.Names(part.Inputs))
	switch {
	case len(part.Inputs) == 1 && len(t.Columns) == 1:
		columns = []calls.Column{{Name: part.Inputs[0].Name}}
	case len(absent) > 0:
		return nil, t.Errorf(t.HeaderLine, "no column is named %s", spec.Join(absent))
	}
	if len(t.Rows) == 0 {
		return nil, t.Errorf(t.HeaderLine, "the table has a header and no rows")
	}

	rows := make([][]float64, len(t.Rows))
	for i := range rows {
		values := record.Values{}
		for _, c := range columns {
			values[c.Name], err = sampleAt(t, i, c, part)
			if err != nil {
				return nil, err
			}
		}
		rows[i], _ = encode.Surrogate{Spec: part}.Point(values)
	}
	return rows, nil
}

func sampleAt(t *table.Table, row int, c calls.Column, s *spec.Spec) (record.Value, error) {
	cell, err := calls.Cell(s, t, row, c)
	if err != nil {
		return record.Value{}, err
	}

	v, line := s.Input(c.Name), t.Rows[row].Line
	value, err := v.Parse(cell)
	switch {
	case err != nil:
		return value, t.Errorf(line, "%s: %v", v.Name, err)
	case !v.Covers(value):
		return value, t.Errorf(line, "%s=%s is not among its values (%s); widen those, or remove the row",
			v.Name, cell, v.Range())
	}
	return value, nil
}
