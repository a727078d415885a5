package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Distances are shares of the inputs' ranges. A check is certain so far from
// the inputs where a setting has agreed, so far beyond them all, and so near a miss.
const (
	certainBetween = 0.3
	certainBeyond  = 0.1
	certainNear    = 0.1
)

// mostDoubt is the doubt up to which a call that cannot be checked keeps its knobs.
const mostDoubt = 0.25

// Decide says whether a planned run is to be compared. It gives the run with its start
// and standing, and with the reference's knobs if its own have missed at these inputs.
// The draw is uniform from 0 to 1.
func (r *References) Decide(run record.Run, draw float64) (_ record.Run, compare bool, err error) {
	run = r.withStart(run)
	switch {
	case r.isReference(run):
		return r.Compare(run), false, nil
	case run.Purpose != record.Manual && !run.Purpose.Tuning() && r.barred(run):
		run, err = r.Instead(run, "since "+r.describe(run)+" did not agree at these inputs")
		return run, false, err
	}

	chance := r.Chance(run)
	run.Agreement = r.standing(record.Unchecked, "it was not drawn for a check")
	return run, chance == 1 || draw < chance, nil
}

// Unattended plans a run that can be neither compared nor made again. It keeps
// its knobs if the call set them, or if they have agreed close by.
func (r *References) Unattended(run record.Run) (_ record.Run, err error) {
	const why = "it cannot be made twice, as a check needs"
	run = r.Cold(run, "since "+why)
	if doubt, _ := r.doubt(run); doubt > mostDoubt && run.Purpose != record.Manual && !r.isReference(run) {
		run, err = r.Instead(run, "since "+r.describe(run)+" is not known to agree here, and this call cannot be checked")
	}
	run.Agreement = r.standing(record.Incomparable, why)
	return run, err
}

func (r *References) describe(run record.Run) string {
	return spec.Describe(r.app.Spec.Knobs, run.Knobs)
}

// barred reports whether a run's setting missed when it was last compared at the same inputs.
func (r *References) barred(run record.Run) bool {
	r.mu.Lock()
	defer r.mu.Unlock()

	key := r.PlaceOf(run)
	for _, c := range slices.Backward(r.checks[r.setting(run)]) {
		if c.place == key {
			return !c.agreed
		}
	}
	return false
}

// Chance gives the chance that a run is compared. Trials, experiments and runs
// whose references are stored always are. For other calls it falls towards the
// spec's `audit` as their setting agrees at more inputs, and rises away from those.
func (r *References) Chance(run record.Run) float64 {
	always := []record.Purpose{record.Explore, record.Manual, record.Check}
	if run.Purpose.Tuning() || slices.Contains(always, run.Purpose) || r.Wanted(run) == 0 {
		return 1
	}

	if r.hasReferenceKnobs(run) {
		return r.chanceOfStart(run)
	}

	doubt, places := r.doubt(run)
	return max(min(max(r.app.Spec.Audit, 1/float64(1+places))+doubt, 1), r.chanceOfStart(run))
}

// doubt says, from 0 to 1, how little a setting's record says of the run's inputs.
// It also counts the places where the setting has agreed since its last miss.
func (r *References) doubt(run record.Run) (doubt float64, places int) {
	r.mu.Lock()
	defer r.mu.Unlock()

	var agreed []record.Values
	since, toHit, toMiss := map[string]bool{}, math.Inf(1), math.Inf(1)
	for _, c := range r.checks[r.setting(run)] {
		d := r.distance(run.Inputs, c.Inputs)
		if c.agreed {
			agreed, since[c.place], toHit = append(agreed, c.Inputs), true, min(toHit, d)
		} else {
			toMiss = min(toMiss, d)
			clear(since)
		}
	}
	if toMiss <= max(2*toHit, certainNear) {
		return 1, len(since)
	}
	between := toHit / certainBetween
	return min(between*between+beyond(r.app.Spec, run.Inputs, agreed)/certainBeyond, 1), len(since)
}

// Beside gives the inputs of the stored references that lie close to the given ones, the nearest first.
func (r *References) Beside(inputs record.Values) (beside []record.Values) {
	r.mu.Lock()
	defer r.mu.Unlock()

	for _, p := range r.order {
		if r.distance(inputs, p.inputs) <= certainNear {
			beside = append(beside, p.inputs)
		}
	}
	slices.SortStableFunc(beside, func(a, b record.Values) int {
		return cmp.Compare(r.distance(inputs, a), r.distance(inputs, b))
	})
	return beside
}

// distance gives the largest gap between two sets of inputs.
func (r *References) distance(a, b record.Values) (distance float64) {
	for _, v := range r.app.Spec.Inputs {
		distance = max(distance, math.Abs(gap(v, a[v.Name], b[v.Name])))
	}
	return distance
}

// beyond says how far some input lies above or below its value in all the others.
func beyond(s *spec.Spec, inputs record.Values, others []record.Values) (beyond float64) {
	for _, v := range s.Inputs {
		above, below := math.Inf(1), math.Inf(1)
		for _, other := range others {
			g := gap(v, inputs[v.Name], other[v.Name])
			above, below = min(above, g), min(below, -g)
		}
		beyond = max(beyond, above, below)
	}
	return beyond
}

// gap gives a minus b as a share of the input's range or, with no range, of their size.
// Words, files and the entries of a list that differ are a whole range apart.
func gap(v spec.Variable, a, b record.Value) float64 {
	x, y := a.Number, b.Number
	switch numbers := a.Kind == record.KindNumber && b.Kind == record.KindNumber; {
	case numbers && x == y, !numbers && a.Key() == b.Key():
		return 0
	case !numbers, v.Shape == spec.List:
		return 1
	case v.Max == v.Min:
		return (x - y) / max(math.Abs(x), math.Abs(y))
	case v.Log && x > 0 && y > 0:
		return math.Log(x/y) / math.Log(v.Max/v.Min)
	}
	return (x - y) / (v.Max - v.Min)
}
