package view

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
)

// Detail is the page of one run.
type Detail struct {
	Facts  []summary.Fact `json:"facts"`
	Fields []Prediction   `json:"fields,omitempty"`
	Log    string         `json:"log,omitempty"`
	// Repeat is the call that makes the run again.
	Repeat string `json:"repeat,omitempty"`
}

// Detail gives a run's page, with the end of its log.
func (l Ledger) Detail(run record.Run, log string) Detail {
	return l.detail(run, log, shapesOf(l.List.Digest))
}

func (l Ledger) detail(run record.Run, log string, known shapes) Detail {
	d := Detail{Facts: summary.Facts(l.Spec, run), Log: log, Repeat: repeatOf(l.Spec, run)}
	for _, name := range slices.Sorted(maps.Keys(run.Outputs)) {
		if len(run.Outputs[name]) > 1 {
			field := predictionOf(name, run.Outputs[name], run.Bounds[name])
			field.Grid = known.gridOfRun(name, run)
			d.Fields = append(d.Fields, field)
		}
	}
	return d
}

// Archive holds the newest runs with all that a report needs to filter, show and export them.
type Archive struct {
	Table  Runs              `json:"table"` // with no rows
	Header string            `json:"header"`
	Runs   []json.RawMessage `json:"runs"` // of archived, newest first
}

type archived struct {
	Row
	Search string `json:"search"`
	CSV    string `json:"csv"`
	Detail Detail `json:"detail"`
}

// Archive packs as many of the newest runs as fit in so many bytes of JSON.
func (l Ledger) Archive(room int, logOf func(record.Run) string) (Archive, error) {
	columns, known := l.names.columns(), shapesOf(l.List.Digest)
	a := Archive{Table: l.emptyPage(), Header: csvLine(csvHeader(columns)), Runs: []json.RawMessage{}}
	for i := l.List.Len() - 1; i >= 0; i-- {
		runs, err := l.List.Runs(i)
		if err != nil {
			return a, err
		}

		run := &runs[0]
		data, err := json.Marshal(archived{
			rowOf(a.Table.Columns, run), searchText(run), csvLine(csvCells(columns, run)), l.detail(*run, logOf(*run), known),
		})
		room -= len(data) + 1
		if err != nil || room < 0 {
			return a, err
		}
		a.Runs = append(a.Runs, data)
	}
	return a, nil
}

func csvLine(cells []string) string {
	var line strings.Builder
	w := table.NewWriter(&line)
	_, _ = w.Write(cells), w.Flush() // a builder takes all
	return line.String()
}
