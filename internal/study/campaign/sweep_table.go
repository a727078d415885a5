package campaign

import (
	"context"
	"maps"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// SweepRows makes one run for each row. A row that an earlier session ran is
// not run again, wherever it now stands in the table.
func (s *Session) SweepRows(ctx context.Context, rows []spec.Given) (*Swept, error) {
	w, err := s.newSweep(ctx, "rows", nil)
	if err != nil {
		return nil, err
	}
	w.takeCrashes()
	earlier := map[string][]record.Run{}
	for _, r := range w.Runs {
		key := valuesKey(s.App.Spec.Inputs, r.Inputs)
		earlier[key] = append(earlier[key], r)
	}
	source := &rowPoints{rows: rows}
	w.source, w.Runs, w.blind = source, nil, true
	for i, row := range rows {
		key := valuesKey(s.App.Spec.Inputs, row.Inputs)
		match := slices.IndexFunc(earlier[key], func(r record.Run) bool { return serves(r, row) })
		if match < 0 {
			source.queue = append(source.queue, i)
			continue
		}
		w.Runs = append(w.Runs, earlier[key][match])
		earlier[key] = slices.Delete(earlier[key], match, match+1)
	}
	return w.run(ctx)
}

// serves reports whether a run with a row's inputs also has their spelling, its seed and its knobs.
func serves(run record.Run, row spec.Given) bool {
	speltAlike := func(a, b record.Value) bool { return a.Spelling() == b.Spelling() }
	if !maps.EqualFunc(run.Inputs, row.Inputs, speltAlike) {
		return false
	}
	if row.Seed != 0 && row.Seed != run.Seed || len(row.Knobs) > 0 != (run.Purpose == record.Manual) {
		return false
	}
	for name, value := range row.Knobs {
		if used, active := run.Knobs[name]; active && used.Key() != value.Key() {
			return false
		}
	}
	return true
}

// rowPoints gives the rows of a table in order.
type rowPoints struct {
	rows  []spec.Given
	queue []int
}

func (r *rowPoints) next(*sweep) (*point, error) {
	if len(r.queue) == 0 {
		return nil, nil
	}
	i := r.queue[0]
	r.queue = r.queue[1:]
	return &point{Given: r.rows[i], purpose: record.Listed, step: i + 1}, nil
}

func (r *rowPoints) status() string { return "" }
func (r *rowPoints) total() int     { return len(r.rows) }
