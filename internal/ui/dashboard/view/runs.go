package view

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/dashboard/runlist"
	"github.com/surtune/surtune/internal/ui/summary"
)

// PageSize is the number of runs on a page of the table.
const PageSize = 50

// readAtOnce is how many runs a pass over the history holds at a time.
const readAtOnce = 1000

// Ledger is an app's runs as a table. It does not change.
type Ledger struct {
	Spec *spec.Spec
	List *runlist.List

	names names
	kinds []string
}

// NewLedger gives the table of a list of runs.
func NewLedger(s *spec.Spec, list *runlist.List) Ledger {
	l := Ledger{Spec: s, List: list, names: namesOf(s), kinds: []string{}}
	for i := range list.Digest {
		run := &list.Digest[i]
		if list.Holds(run.ID) {
			l.names.note(run)
		}
		if kind := summary.Kind(*run); !slices.Contains(l.kinds, kind) {
			l.kinds = append(l.kinds, kind)
		}
	}
	slices.Sort(l.kinds)
	return l
}

// searchText has a space before and after each word.
func searchText(run *record.Run) string {
	words := []string{
		"", "id=" + string(run.ID), "kind=" + summary.Kind(*run), "status=" + string(run.Status), clip(run.Reason),
	}
	for _, p := range []Pair{{"worker", run.Worker}, {"user", run.User}, {"flow", run.Flow}, {"task", run.Node}} {
		if p.Value != "" {
			words = append(words, p.Name+"="+p.Value)
		}
	}
	for _, values := range []record.Values{run.Inputs, run.Knobs} {
		for name, v := range values {
			words = append(words, name+"="+shown(v))
		}
	}
	return strings.ToLower(strings.Join(words, " ") + " ")
}

// Query selects and orders runs. A report's script applies the same rules to the runs that it holds.
type Query struct {
	// Words must all occur. One of the form name=value must match whole.
	Words, Status, Kind string
	// Sort is a column's key; the default is the time. Runs with no value come last.
	Sort      string
	Ascending bool
}

// Select gives the places of the runs that a query selects, in its order.
func (l Ledger) Select(q Query) (places []int, err error) {
	words := strings.Fields(strings.ToLower(q.Words))
	for i, word := range words {
		if strings.Contains(strings.Trim(word, "="), "=") {
			words[i] = " " + word + " "
		}
	}
	var search []runlist.Cell
	if len(words) > 0 {
		search, err = l.List.Column("", func(r *record.Run) runlist.Cell { return runlist.Cell{Text: searchText(r)} })
	}
	if err != nil {
		return nil, err
	}

	for i := l.List.Len() - 1; i >= 0; i-- {
		source, purpose, status := l.List.Class(i)
		lacks := func(word string) bool { return !strings.Contains(search[i].Text, word) }
		if (q.Status == "" || string(status) == q.Status) && !slices.ContainsFunc(words, lacks) &&
			(q.Kind == "" || summary.Kind(record.Run{Source: source, Purpose: purpose}) == q.Kind) {
			places = append(places, i)
		}
	}

	columns := l.names.columns()
	if c := slices.IndexFunc(columns, func(c Column) bool { return c.Key == q.Sort }); c >= 0 && q.Sort != "started" {
		err = l.sort(places, columns[c], q.Ascending)
	} else if q.Ascending {
		slices.Reverse(places)
	}
	return places, err
}

func (l Ledger) sort(places []int, column Column, ascending bool) error {
	cells, err := l.List.Column(column.Key, func(run *record.Run) runlist.Cell {
		cell := runlist.Cell{Number: float64(column.number(run))}
		if math.IsNaN(cell.Number) {
			cell.Text = column.text(run)
		}
		return cell
	})
	if err != nil {
		return err
	}

	slices.SortFunc(places, func(i, j int) int {
		a, b := cells[i], cells[j]
		order := cmp.Or(cmp.Compare(a.Number, b.Number), strings.Compare(a.Text, b.Text))
		if !ascending {
			order = -order
		}
		return cmp.Or(rankOf(a)-rankOf(b), order, j-i)
	})
	return nil
}

// rankOf puts numbers before text, and text before nothing.
func rankOf(cell runlist.Cell) int {
	switch {
	case !math.IsNaN(cell.Number):
		return 0
	case cell.Text != "":
		return 1
	}
	return 2
}

// Runs is a page of the table of runs.
type Runs struct {
	Handle   string   `json:"handle"`
	Columns  []Column `json:"columns"`
	Kinds    []string `json:"kinds"`
	Rows     []Row    `json:"rows"`
	Total    int      `json:"total"`
	Matching int      `json:"matching"`
	Page     int      `json:"page"` // from 0
	PageSize int      `json:"page_size"`
}

// Row is a run in the table.
type Row struct {
	Cells   []string `json:"cells"`
	Numbers []Number `json:"numbers"`
}

// Page gives one page of the runs that a query selects, or the last if there are fewer.
func (l Ledger) Page(q Query, page int) (Runs, error) {
	places, err := l.Select(q)
	if err != nil {
		return Runs{}, err
	}

	r := l.emptyPage()
	r.Matching, r.Page = len(places), max(0, min(page, (len(places)-1)/PageSize))
	runs, err := l.List.Runs(places[r.Page*PageSize : min(len(places), (r.Page+1)*PageSize)]...)
	for i := range runs {
		r.Rows = append(r.Rows, rowOf(r.Columns, &runs[i]))
	}
	return r, err
}

func (l Ledger) emptyPage() Runs {
	return Runs{
		Handle: Handle(l.Spec), Kinds: l.kinds, Rows: []Row{}, Total: l.List.Len(), PageSize: PageSize,
		Columns: slices.DeleteFunc(l.names.columns(), func(c Column) bool { return c.csvOnly }),
	}
}

func rowOf(columns []Column, run *record.Run) (row Row) {
	for _, c := range columns {
		row.Cells, row.Numbers = append(row.Cells, c.text(run)), append(row.Numbers, c.number(run))
	}
	return row
}

// WriteCSV writes the runs that a query selects, with every digit.
func (l Ledger) WriteCSV(out io.Writer, q Query) error {
	places, err := l.Select(q)
	if err != nil {
		return err
	}

	columns, w := l.names.columns(), table.NewWriter(out)
	if err := w.Write(csvHeader(columns)); err != nil {
		return err
	}
	for part := range slices.Chunk(places, readAtOnce) {
		runs, err := l.List.Runs(part...)
		for i := 0; i < len(runs) && err == nil; i++ {
			err = w.Write(csvCells(columns, &runs[i]))
		}
		if err != nil {
			return err
		}
	}
	return w.Flush()
}

// csvHeader gives the columns' names, with the role in front of any that is not unique.
func csvHeader(columns []Column) (header []string) {
	for _, c := range columns {
		if slices.ContainsFunc(columns, func(other Column) bool { return other.Name == c.Name && other.Key != c.Key }) {
			c.Name = c.Key
		}
		header = append(header, c.Name)
	}
	return header
}

func csvCells(columns []Column, run *record.Run) (cells []string) {
	for _, c := range columns {
		cells = append(cells, c.exact(run))
	}
	return cells
}
