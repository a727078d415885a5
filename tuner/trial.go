package tuner

import "math"

// Role says why a trial was made.
type Role uint8

// The roles of a trial.
const (
	Search       Role = iota // a campaign looked for a better setting; also imported results
	Baseline                 // a campaign's first measurement of the default
	Confirmation             // a fresh measurement of a finalist, or of the default beside it
	Call                     // an ordinary call
	Exploration              // an ordinary call that tried an untrusted setting
	Ablation                 // the leader with knobs put back to their defaults, or itself to compare with
)

// Outcome says how a trial ended.
type Outcome uint8

// The outcomes of a trial.
const (
	Pending Outcome = iota // still running
	Valid
	Broke   // it finished, but broke a limit
	Failed  // it gave no result
	Stopped // timed out or cut off; its objective, if given, is the best it could have reached
	Lost    // ended from outside; it teaches nothing
)

// Limit is one comparison that a valid trial satisfies: Value ≤ Bound. Negate
// both sides of a lower bound. Value is NaN if the trial did not give it.
type Limit struct{ Value, Bound float64 }

// Trial is one run, as the tuner sees it. A trial whose Inputs or Knobs do not
// fit the space is ignored.
type Trial struct {
	Inputs, Knobs []float64
	Role          Role
	Outcome       Outcome
	// Source is 0 for this machine and build. Other numbers group the trials of
	// other machines, builds and imported histories.
	Source int
	// Objectives are as measured, also those that are maximised.
	Objectives []float64
	// Limits are in the same order in every trial. They may be left out.
	Limits  []Limit
	Seconds float64 // wall time, or 0 if unknown
	Current bool    // it belongs to the campaign at hand and counts against its cap
	// Long says that it was one of the long runs of Options.LongRuns.
	Long bool
}

// finished reports whether the trial teaches anything.
func (t *Trial) finished() bool { return t.Outcome != Pending && t.Outcome != Lost }

// objective gives the i-th objective, or NaN if there is no finite one.
func (t *Trial) objective(i int) float64 {
	if i >= len(t.Objectives) || math.IsInf(t.Objectives[i], 0) {
		return math.NaN()
	}
	return t.Objectives[i]
}

// valid reports whether the trial counts and can be ranked.
func (t *Trial) valid() bool { return t.Outcome == Valid && !math.IsNaN(t.objective(0)) }

// excess gives how far the trial went past its i-th limit, or NaN if unknown.
func (t *Trial) excess(i int) float64 {
	if i >= len(t.Limits) {
		return math.NaN()
	}
	return t.Limits[i].excess()
}

// graded reports whether the distance to the bound means anything. It does not
// for a count that must be zero or a flag that must be set.
func (l Limit) graded() bool { return l.Bound != 0 && l.Value != l.Bound }

// excess is the log of the factor by which the limit is broken, and negative
// inside it. A limit that is not graded gives only its side, as ±1.
func (l Limit) excess() float64 {
	const far = 20
	side := 1.0
	if l.Value <= l.Bound {
		side = -1
	}
	switch ratio := l.Value / l.Bound; {
	case math.IsNaN(l.Value) || math.IsNaN(l.Bound):
		return math.NaN()
	case !l.graded():
		return side
	case ratio > 0:
		return side * min(math.Abs(math.Log(ratio)), far)
	default:
		return side * far
	}
}

// key identifies a list of values. At 64 bits, a collision is too rare to matter.
type key uint64

func keyOf(values []float64) key { return key(0).with(values) }

func (k key) with(values []float64) key {
	h := uint64(k)
	for _, v := range values {
		if v == 0 {
			v = 0 // -0 and 0 are one value
		}
		h = (h ^ math.Float64bits(v) + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>32) * 0x94d049bb133111eb
		h ^= h >> 29
	}
	return key(h)
}

// pointKey identifies a setting at some inputs.
func pointKey(inputs, knobs []float64) key { return keyOf(inputs).with(knobs) }

// filter gives the trials that keep accepts.
func filter(trials []*Trial, keep func(*Trial) bool) []*Trial {
	var kept []*Trial
	for _, t := range trials {
		if keep(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

// groupBy splits trials by a key, with groups in order of first appearance.
func groupBy(trials []*Trial, by func(*Trial) key) [][]*Trial {
	var groups [][]*Trial
	place := map[key]int{}
	for _, t := range trials {
		k := by(t)
		i, ok := place[k]
		if !ok {
			i, place[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], t)
	}
	return groups
}

func byInputs(t *Trial) key { return keyOf(t.Inputs) }
func byKnobs(t *Trial) key  { return keyOf(t.Knobs) }
func bySource(t *Trial) key { return key(t.Source) }
