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
	"github.com/surtune/surtune/internal/ui/summary"
)

// PageSize is the number of runs on a page of the table.
const PageSize = 50

// Ledger holds an app's runs, ready to be searched. It does not change.
type Ledger struct {
	Spec *spec.Spec
	Runs []record.Run // oldest first

	search []string // for each run
	names  names
	kinds  []string
}

// NewLedger gives a ledger of runs in any order.
func NewLedger(s *spec.Spec, runs []record.Run) Ledger {
	return Ledger{Spec: s, names: namesOf(s), kinds: []string{}}.With(runs)
}

// With gives the ledger with more runs, of which it may hold some already. New
// runs that come after all the others share the old ledger's memory, so a
// ledger may be extended only once.
func (l Ledger) With(runs []record.Run) Ledger {
	runs = record.InOrder(runs)
	if len(runs) == 0 {
		return l
	}
	var known map[record.ID]string
	if n := len(l.Runs); n > 0 && !runs[0].Started.After(l.Runs[n-1].Started) {
		known = make(map[record.ID]string, n)
		for i := range l.Runs {
			known[l.Runs[i].ID] = l.search[i]
		}
		runs, l.Runs, l.search = record.InOrder(slices.Concat(l.Runs, runs)), nil, nil
	}
	for i := range runs {
		text, seen := known[runs[i].ID]
		if !seen {
			text = searchText(&runs[i])
			l.names.note(&runs[i])
			if kind := summary.Kind(runs[i]); !slices.Contains(l.kinds, kind) {
				l.kinds = slices.Sorted(slices.Values(append(slices.Clip(l.kinds), kind)))
			}
		}
		l.search = append(l.search, text)
	}
	if l.Runs == nil {
		l.Runs = runs
	} else {
		l.Runs = append(l.Runs, runs...)
	}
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
func (l Ledger) Select(q Query) []int {
	words := strings.Fields(strings.ToLower(q.Words))
	for i, word := range words {
		if strings.Contains(strings.Trim(word, "="), "=") {
			words[i] = " " + word + " "
		}
	}
	var places []int
	for i := len(l.Runs) - 1; i >= 0; i-- {
		lacks := func(word string) bool { return !strings.Contains(l.search[i], word) }
		if (q.Status == "" || string(l.Runs[i].Status) == q.Status) &&
			(q.Kind == "" || summary.Kind(l.Runs[i]) == q.Kind) && !slices.ContainsFunc(words, lacks) {
			places = append(places, i)
		}
	}
	columns := l.names.columns()
	if c := slices.IndexFunc(columns, func(c Column) bool { return c.Key == q.Sort }); c >= 0 && q.Sort != "started" {
		l.sort(places, columns[c], q.Ascending)
	} else if q.Ascending {
		slices.Reverse(places)
	}
	return places
}

func (l Ledger) sort(places []int, column Column, ascending bool) {
	type key struct {
		rank, place int // numbers rank before text, and text before nothing
		number      Number
		text        string
	}
	keys := make([]key, len(places))
	for i, place := range places {
		k := key{place: place, number: column.number(&l.Runs[place])}
		if math.IsNaN(float64(k.number)) {
			k.rank, k.text = 1, column.text(&l.Runs[place])
			if k.text == "" {
				k.rank = 2
			}
		}
		keys[i] = k
	}
	slices.SortFunc(keys, func(a, b key) int {
		order := cmp.Or(cmp.Compare(a.number, b.number), strings.Compare(a.text, b.text))
		if !ascending {
			order = -order
		}
		return cmp.Or(a.rank-b.rank, order, b.place-a.place)
	})
	for i, k := range keys {
		places[i] = k.place
	}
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
func (l Ledger) Page(q Query, page int) Runs {
	places := l.Select(q)
	r := Runs{
		Handle:   Handle(l.Spec),
		Kinds:    l.kinds,
		Rows:     []Row{},
		Total:    len(l.Runs),
		Matching: len(places),
		PageSize: PageSize,
	}
	r.Columns = slices.DeleteFunc(l.names.columns(), func(c Column) bool { return c.csvOnly })
	r.Page = max(0, min(page, (len(places)-1)/PageSize))
	for _, place := range places[r.Page*PageSize : min(len(places), (r.Page+1)*PageSize)] {
		r.Rows = append(r.Rows, rowOf(r.Columns, &l.Runs[place]))
	}
	return r
}

func rowOf(columns []Column, run *record.Run) (row Row) {
	for _, c := range columns {
		row.Cells, row.Numbers = append(row.Cells, c.text(run)), append(row.Numbers, c.number(run))
	}
	return row
}

// WriteCSV writes the runs that a query selects, with every digit.
func (l Ledger) WriteCSV(out io.Writer, q Query) error {
	columns, w := l.names.columns(), table.NewWriter(out)
	err := w.Write(csvHeader(columns))
	for _, place := range l.Select(q) {
		if err != nil {
			return err
		}
		err = w.Write(csvCells(columns, &l.Runs[place]))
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
