package engine

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/store/record"
)

// A warm run is surely checked so far from every verified result, or so far
// beyond them all. Distances are shares of the inputs' ranges.
const (
	unverifiedBetween = 0.6
	unverifiedBeyond  = 0.5
)

// A step in the results is so many times steeper than is usual, and so many times larger than `agree`.
const stepSlope, stepSize = 8, 5

// slightMiss is the deviation, in units of `agree`, up to which a miss is put
// down to where the solver stopped, and not to a second solution.
const slightMiss = 4

func (p pastRun) slight() bool { return p.Warm.Deviation > 0 && p.Warm.Deviation <= slightMiss }

// addMiss notes a disagreement. The first was judged by one cold run, with no measure of
// the noise, so it does not count if the cold run in its place is about as far from that one.
func (s *starts) addMiss(p pastRun) {
	isNoise := func(cold pastRun) bool {
		return s.distance(p.Inputs, cold.Inputs) == 0 && p.Warm.Deviation <= slightMiss*s.difference(p, cold)
	}
	if s.missed || p.Warm.Deviation == 0 || !slices.ContainsFunc(s.cold, isNoise) {
		s.misses = latest(append(s.misses, p), maxStarts)
	}
	s.missed = true
}

func (s *starts) everMissed() bool { return s != nil && s.missed }

// missesOf gives the misses that count against a kind of start. A slight one counts only
// against its own kind and, if that is a prediction, until there are twice the runs to draw on.
func (s *starts) missesOf(start record.Start) []pastRun {
	return slices.DeleteFunc(slices.Clone(s.misses), func(p pastRun) bool {
		return p.slight() && (p.Warm.Tried != start || start == record.Predicted && s.count > 2*p.number)
	})
}

// distanceTo gives the distance from some inputs to the nearest of the runs.
func (s *starts) distanceTo(inputs record.Values, runs []pastRun) float64 {
	d := math.Inf(1)
	for _, p := range runs {
		d = min(d, s.distance(inputs, p.Inputs))
	}
	return d
}

// agreed lists the warm runs that have been compared with cold ones. One that began from its own result proves nothing.
func (s *starts) agreed() []pastRun {
	return slices.DeleteFunc(slices.Clone(s.warm), func(p pastRun) bool { return !p.verified || p.Warm.Repeat })
}

// barred reports whether some inputs are close to a miss, or not far from one and closer to it than to any agreement.
func (s *starts) barred(inputs record.Values, start record.Start) bool {
	toMiss := s.distanceTo(inputs, s.missesOf(start))
	return toMiss <= certainNear || toMiss < certainBetween && toMiss <= s.distanceTo(inputs, s.agreed())
}

// doubts reports whether a warm run was never checked, and a second solution has shown since. It may hold that one.
func (s *starts) doubts(run record.Run) bool {
	return s != nil && run.Start.IsWarm() && s.app.Spec.StandingOf(run) != record.Compared &&
		slices.ContainsFunc(s.misses, func(miss pastRun) bool {
			return !miss.slight() && miss.Position().After(run.Position())
		})
}

// DoubtsStart gives a test for the unchecked warm runs of a rejudged history from before a second solution showed.
func (a App) DoubtsStart(history []record.Run) func(record.Run) bool {
	if a.Spec.Warm == nil {
		history = nil
	}
	return a.References(history).starts.doubts
}

// chanceOfStart gives the chance that a run is compared on account of its start.
func (r *References) chanceOfStart(run record.Run) float64 {
	if !run.Start.IsWarm() {
		return 0
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	return r.starts.chanceOfCheck(run)
}

// chanceOfCheck gives the chance that a warm run is compared with a cold one. A check
// costs all that many warm runs save, so the chance falls fast as checks agree.
// It rises where a second solution is likely: away from verified results, next
// to a step in the results, and wherever a miss is nearer than an agreement.
func (s *starts) chanceOfCheck(run record.Run) float64 {
	agreed, misses := s.agreed(), s.missesOf(run.Warm.Tried)
	if s.distanceTo(run.Inputs, misses) <= 2*s.distanceTo(run.Inputs, agreed) || s.nearStep(run.Inputs) {
		return 1
	}

	verified := slices.Concat(s.cold, agreed)
	inputs := make([]record.Values, len(verified))
	for i, p := range verified {
		inputs[i] = p.Inputs
	}
	doubt := math.Pow(s.distanceTo(run.Inputs, verified)/unverifiedBetween, 4) +
		math.Pow(beyond(s.app.Spec, run.Inputs, inputs)/unverifiedBeyond, 2)

	// A program that has missed anywhere is known to be able to.
	power := 2.0
	if len(misses) > 0 {
		power = 0.5
	}

	// The nearest state is the rougher start, so it proves a prediction too. The converse
	// does not hold: a stale boundary value spoils only the nearest state.
	proofs := slices.DeleteFunc(agreed, func(p pastRun) bool {
		return p.Warm.Tried != run.Warm.Tried && p.Warm.Tried != record.Nearest
	})
	return min(max(s.app.Spec.Audit, math.Pow(float64(1+len(proofs)), -power))+doubt, 1)
}

// nearStep reports whether some inputs lie between two runs whose results differ far
// more than those of other neighbours do. There two branches of solutions may overlap.
func (s *starts) nearStep(inputs record.Values) bool {
	const leastRuns, mostRuns = 5, 20
	runs := s.origins(inputs)
	runs = runs[:min(len(runs), mostRuns)]
	if len(runs) < leastRuns {
		return false
	}

	var slopes []float64
	for i, p := range runs {
		neighbour, apart := p, math.Inf(1)
		for j, other := range runs {
			if d := s.distance(p.Inputs, other.Inputs); j != i && d < apart {
				neighbour, apart = other, d
			}
		}
		slopes = append(slopes, s.difference(p, neighbour)/apart)
	}
	slices.Sort(slopes)
	steep := stepSlope * slopes[len(slopes)*2/3]

	return slices.ContainsFunc(runs[1:min(len(runs), 2*len(inputs)+3)], func(p pastRun) bool {
		apart := s.distance(runs[0].Inputs, p.Inputs)
		return s.distance(inputs, p.Inputs) < apart && s.difference(runs[0], p) > max(steep*apart, stepSize)
	})
}

// difference says how far apart two runs' results are, in units of `agree`.
func (s *starts) difference(a, b pastRun) (largest float64) {
	for _, o := range s.app.Spec.Agreeing() {
		x, y := a.Outputs[o.Name], b.Outputs[o.Name]
		largest = max(largest,
			min(o.Compare(x, record.Expected{Mean: y}).Deviation, o.Compare(y, record.Expected{Mean: x}).Deviation))
	}
	return largest
}
