package campaign

import (
	"maps"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	// pilotRuns is how many runs each level gets before its cost is believed.
	pilotRuns = 3
	// dearestCoarse is the share of the truth's cost above which a coarse level is not worth its bias.
	dearestCoarse = 0.5
	// maxCoarsePerFine keeps enough runs of the truth to learn the difference from.
	maxCoarsePerFine = 5
)

// ladder is the levels of fidelity among which a campaign divides its runs. The last is the truth.
type ladder struct {
	input *spec.Variable // nil if there is only one level
}

// ladderOf gives a single level unless the spec has a fidelity that is not pinned.
func ladderOf(s *spec.Spec, pinned record.Values) ladder {
	if v := s.Fidelity(); v != nil {
		if _, held := pinned[v.Name]; !held {
			return ladder{v}
		}
	}
	return ladder{}
}

// truth gives the last level.
func (l ladder) truth() int {
	if l.input == nil {
		return 0
	}
	return len(l.input.Choices) - 1
}

// levelOf gives a run's level, or -1 if it is none of today's.
func (l ladder) levelOf(r record.Run) int {
	if l.input == nil {
		return 0
	}
	return l.input.Choice(r.Inputs[l.input.Name])
}

// pin gives the pinned inputs together with a level.
func (l ladder) pin(pinned record.Values, level int) record.Values {
	all := record.Values{}
	maps.Copy(all, pinned)
	if l.input != nil {
		all[l.input.Name] = l.input.Choices[level]
	}
	return all
}

// at gives the runs at one level.
func (l ladder) at(level int, runs []record.Run) []record.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r record.Run) bool { return l.levelOf(r) != level })
}

// pilotSize is the number of runs after which the costs are known.
func (l ladder) pilotSize() int { return pilotRuns * (l.truth() + 1) }

// shares gives the runs that each level deserves for one of the truth. As in multilevel
// Monte Carlo, that falls with the root of its cost. They are equal until the costs are known.
func (l ladder) shares(finished []record.Run) []float64 {
	shares := slices.Repeat([]float64{1}, l.truth()+1)
	if len(finished) < l.pilotSize() {
		return shares
	}

	fine := usualSeconds(l.at(l.truth(), finished))
	for level := range l.truth() {
		ratio := usualSeconds(l.at(level, finished)) / fine
		shares[level] = min(1/math.Sqrt(ratio), maxCoarsePerFine)
		if !(ratio < dearestCoarse) {
			shares[level] = 0
		}
	}
	return shares
}

// usualSeconds gives the median time of the valid runs, or +Inf if there is none.
func usualSeconds(runs []record.Run) float64 {
	var seconds []float64
	for _, r := range runs {
		if r.Status == record.OK {
			seconds = append(seconds, r.Elapsed())
		}
	}
	if len(seconds) == 0 {
		return math.Inf(1)
	}
	return stats.Median(seconds)
}

// divide gives how many of n more runs each level gets. Each goes to the level that is furthest behind its share.
func (l ladder) divide(n int, finished, pending []record.Run) []int {
	shares, made := l.shares(finished), make([]float64, l.truth()+1)
	for _, r := range slices.Concat(finished, pending) {
		if level := l.levelOf(r); level >= 0 {
			made[level]++
		}
	}

	counts := make([]int, len(made))
	for range n {
		next := l.truth()
		for level := range l.truth() {
			if shares[level] > 0 && made[level]/shares[level] < made[next]/shares[next] {
				next = level
			}
		}
		counts[next]++
		made[next]++
	}
	return counts
}

// ladderPoints gives a sweep's points from a source for each level. The sources follow
// one sequence, so a fine run's inputs have mostly been run coarsely too.
type ladderPoints struct {
	ladder
	levels []*rangePoints
}

func (p ladderPoints) total() int     { return p.levels[p.truth()].total() }
func (p ladderPoints) status() string { return p.levels[p.truth()].status() }

func (p ladderPoints) next(w *sweep) (*point, error) {
	truth := p.levels[p.truth()]
	piloting := len(w.Runs) < p.pilotSize() && len(w.Runs)+len(w.pending) >= p.pilotSize()
	if truth.finished(w) || piloting {
		return nil, nil
	}

	next, err := p.levels[slices.Index(p.divide(1, w.Runs, w.pending), 1)].draw(w)
	if next == nil && err == nil {
		return truth.draw(w)
	}
	return next, err
}
