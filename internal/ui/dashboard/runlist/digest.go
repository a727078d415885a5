package runlist

import (
	"unique"

	"github.com/surtune/surtune/internal/store/record"
)

// sizes says how far a history is abridged.
type sizes struct {
	// ends is how many of the oldest and of the newest runs of each series are held.
	ends int
	// stretch is the number of consecutive runs within which like ones are summed.
	stretch int
}

// usualSizes hold more runs than a chart draws, and keep the steps of the time saved too small to see.
var usualSizes = sizes{ends: 1000, stretch: 250}

// abridge works out the digest of the entries. It takes from the old one the runs that it holds.
func (l *List) abridge() error {
	whole := l.neededWhole()
	sums := l.sumsOf(whole)

	var indices, places []int
	for i := range l.entries {
		if whole[i] {
			indices = append(indices, i)
		}
	}
	digest, held := make([]record.Run, len(indices)+len(sums)), make(map[record.ID]int, len(indices))
	at := 0
	for i, e := range l.entries {
		if whole[i] {
			held[e.id], places = at, append(places, at)
			at++
		} else if u, last := sums[i]; last {
			digest[at] = e.standIn(u)
			at++
		}
	}

	err := l.each(indices, func(k int, run *record.Run) { digest[places[k]] = *run })
	l.Digest, l.held = digest, held
	return err
}

// neededWhole says of each run whether the digest must hold it.
func (l *List) neededWhole() []bool {
	totals := map[series]int{}
	for _, e := range l.entries {
		totals[e.likeness.Value().series]++
	}

	whole, seen, tunedFor := make([]bool, l.Len()), map[series]int{}, l.tunedFor()
	for i, e := range l.entries {
		like := e.likeness.Value()
		seen[like.series]++
		n := seen[like.series]
		atAnEnd := n <= l.sizes.ends || totals[like.series]-n < l.sizes.ends
		whole[i] = atAnEnd || !like.ordinary || like.source == record.FromRun && tunedFor(e.point)
	}
	return whole
}

// tunedFor tells whether a real run at some point counts in a campaign's verdict.
// All do once a campaign has gone across the inputs' ranges.
func (l *List) tunedFor() func(point uint64) bool {
	points, first := map[uint64]bool{}, map[string]uint64{}
	for _, e := range l.entries {
		like := e.likeness.Value()
		if !like.purpose.Tuning() {
			continue
		}

		if point, known := first[like.campaign]; !known {
			first[like.campaign], points[e.point] = e.point, true
		} else if point != e.point {
			return func(uint64) bool { return true }
		}
	}
	return func(point uint64) bool { return points[point] }
}

// sumsOf sums the like runs of each stretch that are not held, under the index of the last.
func (l *List) sumsOf(whole []bool) map[int]usage {
	sums, last := map[int]usage{}, map[unique.Handle[likeness]]int{}
	for i, e := range l.entries {
		if i%l.sizes.stretch == 0 {
			clear(last)
		}
		if whole[i] {
			continue
		}

		u := e.usage
		if before, found := last[e.likeness]; found {
			u.add(sums[before])
			delete(sums, before)
		}
		sums[i], last[e.likeness] = u, i
	}
	return sums
}
