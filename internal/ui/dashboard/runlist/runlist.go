// Package runlist follows an app's journal in little memory. It knows where every
// run lies, but of a long history it holds only those runs that figures and
// charts need singly. The others are summed, and are read again on request.
package runlist

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
)

// List is an app's runs at one moment, oldest first. It does not change.
type List struct {
	// Digest gives `status` the same figures as all the runs would. In a long
	// history, some of its records stand for many like calls, and have no values.
	Digest []record.Run
	// Damage has an error for each line that is left out.
	Damage []error

	journal journal.Journal
	spec    *spec.Spec
	sizes   sizes

	files   []string // sorted
	entries []*entry
	held    map[record.ID]int // the places in Digest of the runs that are whole there
	undone  map[record.ID]bool
	cells   *cells
}

// New gives a list that has read nothing yet.
func New(j journal.Journal, s *spec.Spec) *List {
	return &List{journal: j, spec: s, sizes: usualSizes, undone: map[record.ID]bool{}, cells: newCells()}
}

// Len gives the number of runs.
func (l *List) Len() int { return len(l.entries) }

// Abridged reports whether Digest has summed any runs.
func (l *List) Abridged() bool { return len(l.held) < len(l.entries) }

// Holds reports whether the record of Digest with an ID is the run itself.
func (l *List) Holds(id record.ID) bool { _, held := l.held[id]; return held }

// errOutOfDate says that what was read earlier no longer holds, as when the user has deleted runs.
var errOutOfDate = errors.New("the journal changed while it was read")

// CatchUp gives the list with what is new in the journal, or l itself if nothing is.
func (l *List) CatchUp() (*List, error) {
	next, err := l.extended()
	if errors.Is(err, errOutOfDate) || errors.Is(err, fs.ErrNotExist) {
		fresh := New(l.journal, l.spec)
		fresh.sizes = l.sizes
		return fresh.extended()
	}
	return next, err
}

func (l *List) extended() (*List, error) {
	var mu sync.Mutex
	var added []*entry
	next := *l
	next.undone = maps.Clone(l.undone)
	files, listed, err := l.journal.OutlineNew(among(l.files), func(o journal.Outline) error {
		e, err := newEntry(l.spec, o)
		mu.Lock()
		defer mu.Unlock()
		if o.IsUndo() {
			next.undone[o.Undoes()] = true
		} else if err == nil && !o.IsMark() {
			added = append(added, e)
		}
		return err
	})
	if err != nil || slices.Equal(listed, l.files) {
		return l, err
	}

	for _, file := range files {
		next.Damage = append(slices.Clip(next.Damage), file.Damage...)
	}
	next.files = listed
	next.merge(added)

	gone := func(name string) bool { return !among(listed)(name) }
	if slices.ContainsFunc(l.files, gone) {
		compacted := slices.ContainsFunc(files, func(f journal.File) bool { return journal.IsMerged(f.Name) })
		if !compacted || slices.ContainsFunc(next.entries, func(e *entry) bool { return gone(e.place.File) }) {
			return nil, errOutOfDate
		}
	}
	return &next, next.abridge()
}

func among(sorted []string) func(string) bool {
	return func(name string) bool { _, found := slices.BinarySearch(sorted, name); return found }
}

// merge takes in entries, of which some may be new places of known runs.
func (l *List) merge(added []*entry) {
	all := slices.Concat(l.entries, added)
	slices.SortFunc(all, func(a, b *entry) int {
		return cmp.Or(a.position.Compare(b.position), a.started.Compare(b.started), cmp.Compare(a.id, b.id))
	})

	l.entries = all[:0]
	for _, e := range all {
		last := len(l.entries) - 1
		switch {
		case l.undone[e.id]:
		case last < 0 || l.entries[last].id != e.id:
			l.entries = append(l.entries, e)
		case among(l.files)(e.place.File):
			l.entries[last] = e
		}
	}
}

// Find gives the index of the run with an ID, or -1.
func (l *List) Find(id record.ID) int {
	return slices.IndexFunc(l.entries, func(e *entry) bool { return e.id == id })
}

// Class gives what the run with an index is, without reading it.
func (l *List) Class(i int) (record.Source, record.Purpose, record.Status) {
	like := l.entries[i].likeness.Value()
	return like.source, like.purpose, like.status
}

// Runs gives the whole runs with these indices.
func (l *List) Runs(indices ...int) ([]record.Run, error) {
	runs := make([]record.Run, len(indices))
	return runs, l.each(indices, func(k int, run *record.Run) { runs[k] = *run })
}

// All gives every run whole, which for a long history takes seconds and much memory.
func (l *List) All() ([]record.Run, error) {
	if !l.Abridged() {
		return l.Digest, nil
	}

	indices := make([]int, l.Len())
	for i := range indices {
		indices[i] = i
	}
	return l.Runs(indices...)
}

// each hands over the run at indices[k] for every k, in any order and from several goroutines.
func (l *List) each(indices []int, take func(k int, run *record.Run)) error {
	var places []journal.Place
	var ks []int
	for k, i := range indices {
		if at, held := l.held[l.entries[i].id]; held {
			take(k, &l.Digest[at])
		} else {
			places, ks = append(places, l.entries[i].place), append(ks, k)
		}
	}
	return l.journal.ReadAt(places, func(p int, run record.Run) { take(ks[p], &run) })
}
