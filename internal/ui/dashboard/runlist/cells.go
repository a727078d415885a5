package runlist

import (
	"sync"

	"github.com/surtune/surtune/internal/store/record"
)

// Cell is what a run is searched or sorted by.
type Cell struct {
	Number float64
	Text   string
}

// cells remembers the columns that were asked for, from one list to the next.
type cells struct {
	mu      sync.Mutex
	columns map[string]map[record.ID]Cell
}

func newCells() *cells { return &cells{columns: map[string]map[record.ID]Cell{}} }

// Column gives a cell for each run. It reads only the runs that have none yet under that name.
func (l *List) Column(name string, cellOf func(*record.Run) Cell) ([]Cell, error) {
	const mostColumns = 3
	l.cells.mu.Lock()
	defer l.cells.mu.Unlock()
	if l.cells.columns[name] == nil {
		if len(l.cells.columns) == mostColumns {
			clear(l.cells.columns)
		}
		l.cells.columns[name] = make(map[record.ID]Cell, l.Len())
	}

	known, column := l.cells.columns[name], make([]Cell, l.Len())
	var missing []int
	for i, e := range l.entries {
		var found bool
		if column[i], found = known[e.id]; !found {
			missing = append(missing, i)
		}
	}

	if err := l.each(missing, func(k int, run *record.Run) { column[missing[k]] = cellOf(run) }); err != nil {
		return nil, err
	}
	for _, i := range missing {
		known[l.entries[i].id] = column[i]
	}
	return column, nil
}
