package record

import (
	"cmp"
	"slices"
	"time"
)

// Hosts' clocks may differ by seconds or by years, so a start time alone cannot say
// whether a run came after another. Each run therefore notes how much of the history
// was known when it was planned, and is placed behind that: a hybrid logical clock.

// Horizon says how far a history was known.
type Horizon struct {
	// Latest is the greatest Position among its runs. A surrogate's answers do not count.
	Latest time.Time `json:"latest,omitzero"`
	// Gap is the time of its latest known gap.
	Gap time.Time `json:"gap,omitzero"`
}

// With gives the horizon once some more records are known.
func (h Horizon) With(runs ...Run) Horizon {
	for _, r := range runs {
		switch {
		case r.IsGap():
			h.Gap = later(h.Gap, r.Started)
		case !r.Source.SkippedRun():
			h.Latest = later(h.Latest, r.Position())
		}
	}
	return h
}

// Join gives the horizon of someone who knows both histories.
func (h Horizon) Join(other Horizon) Horizon {
	return Horizon{Latest: later(h.Latest, other.Latest), Gap: later(h.Gap, other.Gap)}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Position gives the run's place in the history: its start, unless that would put
// it before a run that it is known to follow.
func (r Run) Position() time.Time {
	if r.Follows.Latest.IsZero() {
		return r.Started
	}
	return later(r.Started, r.Follows.Latest.Add(time.Microsecond))
}

// InOrder sorts runs, oldest first, and drops repeats of an ID.
func InOrder(runs []Run) []Run {
	// A run is large, so their places are sorted, and then each is moved once.
	positions, places := make([]time.Time, len(runs)), make([]int, len(runs))
	for i := range runs {
		positions[i], places[i] = runs[i].Position(), i
	}
	slices.SortFunc(places, func(i, j int) int {
		if order := positions[i].Compare(positions[j]); order != 0 {
			return order
		}
		return cmp.Or(runs[i].Started.Compare(runs[j].Started), cmp.Compare(runs[i].ID, runs[j].ID))
	})

	permute(runs, places)
	return slices.CompactFunc(runs, func(a, b Run) bool { return a.ID == b.ID })
}

// permute moves the run at from[i] to i, cycle by cycle, and uses up from.
func permute(runs []Run, from []int) {
	for start := range runs {
		if from[start] == start {
			continue
		}

		first, i := runs[start], start
		for from[i] != start {
			next := from[i]
			runs[i], from[i] = runs[next], i
			i = next
		}
		runs[i], from[i] = first, i
	}
}

// Select copies the runs that keep accepts. A run is large, so it allocates once, and no more than they need.
func Select(runs []Run, keep func(Run) bool) []Run {
	var places []int
	for i := range runs {
		if keep(runs[i]) {
			places = append(places, i)
		}
	}

	kept := slices.Grow([]Run(nil), len(places))
	for _, i := range places {
		kept = append(kept, runs[i])
	}
	return kept
}

// Without gives the runs that drop does not accept. If that is all of them it gives runs itself.
func Without(runs []Run, drop func(Run) bool) []Run {
	if !slices.ContainsFunc(runs, drop) {
		return runs
	}
	return Select(runs, func(r Run) bool { return !drop(r) })
}

// Beyond gives those of some runs, oldest first, whose position is after t.
func Beyond(runs []Run, t time.Time) []Run {
	for len(runs) > 0 && !runs[0].Position().After(t) {
		runs = runs[1:]
	}
	return runs
}
