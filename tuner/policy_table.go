package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// policyTable is a contextModel worked out in advance: the outlook of its best settings at
// anchors spread over the inputs. A call reads between the nearest anchors, and
// so pays for no model. Its fields are exported to be stored in a policy.
type policyTable struct {
	Axes     []axis
	Settings [][]float64
	Anchors  [][]float64 // features of inputs
	Ratings  []float32   // loss, chance and uncertainty, for each setting at each anchor
	// Regions holds the inputs at which each setting may be picked. An older policy has none.
	Regions []region
}

func newPolicyTable(a *contextModel, trials []*Trial, winners map[key]bool) *policyTable {
	const maxSettings, placesRated = 16, 3
	a.heedLongHistory(trials)
	c := &policyTable{Axes: a.axes}
	defaults := last(filter(trials, func(t *Trial) bool { return a.space.isDefault(t.Knobs) }), maxContextTrials)
	supports := make([]support, len(a.known))
	for i, k := range a.known {
		supports[i] = supportOf(a, k, defaults, winners[keyOf(k.knobs)])
	}

	var ratings [][]rating
	merit := make([]float64, len(a.known))
	for _, inputs := range anchorsOf(a, trials) {
		anchor, here := appendInputs(nil, a.axes, inputs), a.rate(inputs, conservative)
		heedDuels(a, supports, anchor, here)
		c.Anchors, ratings = append(c.Anchors, anchor), append(ratings, here)
		allowed := slices.DeleteFunc(indices(len(here)), func(i int) bool {
			_, ok := a.space.adapt(inputs, a.known[i].knobs)
			return !ok || !supports[i].region.holds(anchor)
		})
		for place, i := range lowest(allowed, placesRated, func(i int) float64 { return here[i].score() }) {
			merit[i] += math.Pow(0.05, float64(place))
		}
	}

	kept := lowest(indices(len(merit)), maxSettings, func(i int) float64 {
		if a.space.isDefault(a.known[i].knobs) {
			return math.Inf(-1)
		}
		return -merit[i]
	})
	for _, i := range kept {
		c.Settings, c.Regions = append(c.Settings, a.known[i].knobs), append(c.Regions, supports[i].region)
	}
	for _, here := range ratings {
		for _, i := range kept {
			c.Ratings = append(c.Ratings, float32(here[i].Loss), float32(here[i].Chance), float32(here[i].Uncertainty))
		}
	}
	return c
}

// heedDuels rates a setting behind the default wherever runs have shown it so, whatever the model says.
func heedDuels(a *contextModel, supports []support, anchor []float64, ratings []rating) {
	base := slices.IndexFunc(a.known, func(k known) bool { return a.space.isDefault(k.knobs) })
	for i, s := range supports {
		if behind := s.lostNear(anchor); behind > 0 && base >= 0 {
			ratings[i].Loss = max(ratings[i].Loss, ratings[base].Loss+ratings[base].Uncertainty+behind)
		}
	}
}

// sound reports whether a decoded policy table can be read without going out of bounds.
func (c *policyTable) sound(inputs int) bool {
	if slices.ContainsFunc(c.Axes, func(a axis) bool { return a.Input < 0 || a.Input >= inputs }) {
		return false
	}
	width := len(appendInputs(nil, c.Axes, make([]float64, inputs)))
	return len(c.Ratings) == 3*len(c.Anchors)*len(c.Settings) &&
		(c.Regions == nil || len(c.Regions) == len(c.Settings)) &&
		!slices.ContainsFunc(c.Regions, func(r region) bool { return len(r.Low) > width || len(r.Low) != len(r.High) }) &&
		!slices.ContainsFunc(c.Anchors, func(a []float64) bool { return len(a) != width })
}

// picks ranks the settings for some inputs, best first.
func (c *policyTable) picks(inputs []float64) []pick {
	here := appendInputs(nil, c.Axes, inputs)
	distance := func(a int) float64 { return stats.SquaredDistance(here, c.Anchors[a]) + 1e-6 }
	nearest := lowest(indices(len(c.Anchors)), 2*len(c.Axes), distance)
	total := 0.0
	for _, a := range nearest {
		total += 1 / distance(a)
	}

	ratings := make([]rating, len(c.Settings))
	for _, a := range nearest {
		w := 1 / distance(a) / total
		for i := range ratings {
			r := c.Ratings[3*(a*len(ratings)+i):]
			ratings[i].Loss += w * float64(r[0])
			ratings[i].Chance += w * float64(r[1])
			ratings[i].Uncertainty += w * float64(r[2])
		}
	}

	var picks []pick
	for _, i := range lowest(indices(len(ratings)), len(ratings), func(i int) float64 { return ratings[i].score() }) {
		picks = append(picks, pick{
			Knobs: c.Settings[i], Loss: ratings[i].Loss, Chance: min(ratings[i].Chance, 1),
			unsupported: c.Regions != nil && !c.Regions[i].holds(here),
		})
	}
	return picks
}
