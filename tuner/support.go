package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// A model carries a setting's lead to inputs where it has never met the default, and
// there the lead may be a large loss. So a call leaves the default only where both have run.

// region is a box in the features of inputs. The zero region holds all inputs. Its
// fields are exported to be stored in a policy.
type region struct{ Low, High []float64 }

// regionOf gives the box around some runs, of which there must be one, with a margin.
func regionOf(axes []axis, runs []*Trial) region {
	const margin = 0.15
	r := region{appendInputs(nil, axes, runs[0].Inputs), appendInputs(nil, axes, runs[0].Inputs)}
	for _, t := range runs {
		for j, x := range appendInputs(nil, axes, t.Inputs) {
			r.Low[j], r.High[j] = min(r.Low[j], x-margin), max(r.High[j], x+margin)
		}
	}
	return r
}

func (r region) holds(features []float64) bool {
	for j := range r.Low {
		if features[j] < r.Low[j] || features[j] > r.High[j] {
			return false
		}
	}
	return true
}

func (r region) intersect(other region) region {
	both := region{slices.Clone(r.Low), slices.Clone(r.High)}
	for j := range both.Low {
		both.Low[j], both.High[j] = max(r.Low[j], other.Low[j]), min(r.High[j], other.High[j])
	}
	return both
}

// support is what runs show of one setting against the default, with no model.
type support struct {
	region region
	duels  []duel
}

// duel is a comparison with the default at equal inputs.
type duel struct {
	place  []float64 // the features of those inputs
	behind float64   // the loss by which the setting was worse
}

// supportOf gives a setting's support. Nothing limits it unless the default is a safe
// choice, nor the winner of a campaign at pinned inputs, which the user tuned to stand for others.
func supportOf(cm *contextModel, k known, defaults []*Trial, isWinner bool) support {
	valid := filter(k.runs, (*Trial).valid)
	broken := slices.ContainsFunc(defaults, func(t *Trial) bool { return !t.valid() })
	if len(defaults) == 0 || len(valid) == 0 || broken || isWinner || cm.space.isDefault(k.knobs) {
		return support{}
	}

	s := support{region: regionOf(cm.axes, valid).intersect(regionOf(cm.axes, defaults))}
	for _, t := range valid {
		beside := filter(defaults, func(d *Trial) bool { return d.Source == t.Source && slices.Equal(d.Inputs, t.Inputs) })
		if len(beside) > 0 {
			s.duels = append(s.duels, duel{
				appendInputs(nil, cm.axes, t.Inputs), cm.scale.loss(t) - medianLoss(cm.scale, beside),
			})
		}
	}
	return s
}

// lostNear gives the loss by which the setting clearly lost the nearest duel, or 0.
func (s support) lostNear(features []float64) float64 {
	nearest := least(s.duels, func(d duel) float64 { return stats.SquaredDistance(features, d.place) })
	if nearest.behind < 2*math.Sqrt2*typicalNoise {
		return 0
	}
	return nearest.behind
}
