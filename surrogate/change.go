package surrogate

import (
	"math"
	"slices"
)

// A surprise raises the suspicion of a change by surpriseWeight and a forecast
// that holds lowers it by 1. With a tenth of forecasts wrong by chance, an alarm
// is about as rare as five of them in a row.
const (
	surpriseWeight = 2
	alarm          = 10
	// suspicionWindow is the number of valid runs after which a suspicion that nothing
	// confirms or clears is dropped.
	suspicionWindow = 12
)

// changePoint looks for a change of the simulator that no fingerprint sees.
type changePoint struct {
	// start is the first run of the present simulator.
	start int
	// suspect is the first run that may come from yet another one. It is the
	// length of the history if there is no such doubt. Training on those runs
	// would blur the very model whose misses reveal the change.
	suspect int
}

// detectChange replays the forecasts of a history.
func (p Problem) detectChange(history []Observation) changePoint {
	var (
		w               changePoint
		suspicion, tail int
		quiet           int // valid runs since the last surprise
		settled         box
		surprises       [][]float64 // the points behind the present suspicion
		inBox           int
		index           = map[string]int{}
	)
	restart := func(at int) { w.start, inBox, settled, suspicion = at, at, box{}, 0 }
	for i, o := range history {
		index[o.ID] = i
		// A change that was once acted on stands, even if a looser tolerance
		// would no longer reveal it.
		if f := o.Forecast; f != nil && f.Epoch != "" && index[f.Epoch] > w.start {
			restart(index[f.Epoch])
		}
		if o.Valid {
			quiet++
		}
		if quiet > suspicionWindow {
			suspicion = 0
		}
		for ; inBox < w.start+(i-w.start)*3/4; inBox++ {
			settled.add(history[inBox].X)
		}
		c, ok := p.compare(o)
		// Active runs seek out surprises, and calls that push into new ground
		// meet them, with no change at all.
		if !ok || !c.check || !o.Valid || o.Origin == Active || o.Forecast.Epoch != epochAt(history, w.start) ||
			o.Forecast.Step != nil || !settled.holds(o.X) {
			continue
		}
		if !c.surprise {
			suspicion, tail = max(0, suspicion-1), -1
			continue
		}
		if suspicion == 0 {
			w.suspect, tail, surprises = i, -1, nil
		}
		if tail < 0 {
			tail = i
		}
		// Misses at one new place may show a flaw of the model there, so they count
		// once. A point that was run before the suspicion arose has no such excuse.
		known := o.Forecast.Repeat && slices.ContainsFunc(history[:w.suspect], func(old Observation) bool {
			return slices.Equal(old.X, o.X)
		})
		if !known && slices.ContainsFunc(surprises, func(x []float64) bool { return settled.alike(x, o.X, margin) }) {
			continue
		}
		quiet, surprises = 0, append(surprises, o.X)
		suspicion += surpriseWeight
		if suspicion >= alarm {
			// Earlier surprises may be strays from before the change.
			restart(tail)
		}
	}
	if suspicion == 0 {
		w.suspect = len(history)
	}
	return w
}

// epochAt names the epoch that starts at the given run. The first has no name.
func epochAt(history []Observation, start int) string {
	if start == 0 {
		return ""
	}
	return history[start].ID
}

// box is the bounding box of some points.
type box struct{ lo, hi []float64 }

func (b *box) add(x []float64) {
	if b.lo == nil {
		b.lo, b.hi = append([]float64{}, x...), append([]float64{}, x...)
	}
	for j, v := range x {
		b.lo[j], b.hi[j] = math.Min(b.lo[j], v), math.Max(b.hi[j], v)
	}
}

// alike reports whether two points differ by no more than a share of the box.
func (b box) alike(x, y []float64, share float64) bool {
	for j := range b.lo {
		if math.Abs(x[j]-y[j]) > share*(b.hi[j]-b.lo[j]) {
			return false
		}
	}
	return true
}

// holds reports whether x is in the box or within the margin around it.
func (b box) holds(x []float64) bool {
	for j := range b.lo {
		slack := margin * (b.hi[j] - b.lo[j])
		if x[j] < b.lo[j]-slack || x[j] > b.hi[j]+slack {
			return false
		}
	}
	return b.lo != nil
}
