package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

const (
	// maxContextTrials bounds the trials behind a model over inputs, and maxKnown the
	// settings that it chooses among.
	maxContextTrials, maxKnown = 256, 64
	// minGain is the least predicted gain for which a call leaves the default.
	minGain = 0.03
)

// contextModel picks settings for any inputs, by one model over inputs, knobs and
// sources. It picks only among settings that have run validly somewhere.
type contextModel struct {
	*model
	space *Space
	scale scale
	known []known
}

// known is a setting with its record.
type known struct {
	knobs  []float64
	runs   []*Trial    // the latest of them
	places [][]float64 // the features of those runs' inputs
	// modelled is the model's chance of each of those runs, if it has heeded the whole of a long history.
	modelled []float64
	valid    int
	proven   bool // it is the default, a winner, or confirmed at several inputs
}

func newContextModel(space *Space, trials []*Trial, winners map[key]bool, mem *memory) *contextModel {
	const maxRuns = 200
	cm := &contextModel{space: space, scale: newScale(space, trials, 0)}
	picked := thin(cm.scale, trials, maxContextTrials)
	cm.model = fitModel(space, picked, lossesOf(cm.scale, picked), nil, mem, len(trials))

	groups := groupBy(trials, byKnobs)
	slices.Reverse(groups)
	for _, runs := range groups {
		valid := filter(runs, (*Trial).valid)
		confirmed := groupBy(filter(valid, func(t *Trial) bool { return t.Role == Confirmation }), byInputs)
		k := known{knobs: runs[0].Knobs, runs: last(runs, maxRuns), valid: len(valid)}
		k.proven = len(confirmed) > 1 || winners[keyOf(k.knobs)] || space.isDefault(k.knobs)
		if k.valid > 0 && space.contains(k.knobs) {
			cm.known = append(cm.known, k)
		}
	}

	cm.known = lowest(cm.known, maxKnown, func(k known) float64 {
		if k.proven {
			return math.Inf(-1)
		}
		t := k.runs[len(k.runs)-1]
		// How it compares with what is usual at its inputs, and how well it is known.
		usual := cm.floor.at(cm.append(nil, t.Inputs, nil, t.Source))
		if !t.valid() {
			return -math.Log(float64(k.valid))
		}
		return (cm.scale.loss(t)-usual)/4 - math.Log(float64(k.valid))
	})

	for i := range cm.known {
		k := &cm.known[i]
		for _, t := range k.runs {
			k.places = append(k.places, appendInputs(nil, cm.axes, t.Inputs))
		}
	}
	return cm
}

// heedLongHistory lets the limits learn from more of a long history than a fit can afford.
// Where a limit is kept in a narrow region, a few hundred runs cannot place that.
func (cm *contextModel) heedLongHistory(trials []*Trial) {
	const maxTrials = 2000
	graded := slices.ContainsFunc(cm.feasibility, func(f feasibilityModel) bool { return f.excess != nil })
	if len(trials) <= maxContextTrials || !graded {
		return
	}

	picked := thin(cm.scale, trials, maxTrials)
	cm.feasibility.refine(picked, cm.trials(picked))
	for i := range cm.known {
		k := &cm.known[i]
		k.modelled = cm.feasibility.chance(cm.trials(k.runs), nil)
	}
}

// rating is the outlook of one setting at some inputs.
type rating struct {
	Loss, Chance float64
	Uncertainty  float64 // the loss charged for what is not known
}

func (r rating) score() float64 {
	return r.Loss + r.Uncertainty - riskPrice*math.Log(max(r.Chance, 1e-9))
}

// riskAttitude says how a rating treats what is not known.
type riskAttitude uint8

const (
	conservative riskAttitude = iota // a user's call: a setting that has seldom run must be far ahead
	exploratory                      // a trial: all settings are taken as equally uncertain
)

// rate gives the outlook of each known setting.
func (cm *contextModel) rate(inputs []float64, attitude riskAttitude) []rating {
	f := cm.forecast(inputs, cm.settingsKnown(), nil)
	here := appendInputs(nil, cm.axes, inputs)
	ratings := make([]rating, len(cm.known))
	for i, k := range cm.known {
		caution := 0.5
		if attitude == conservative && !k.proven {
			caution = max(3/math.Sqrt(float64(k.valid)), caution)
		}
		loss := cm.lossAt(inputs, f.mean[i])
		ratings[i] = rating{
			Loss:        loss,
			Chance:      k.chance(here, f.chance[i]),
			Uncertainty: cm.lossAt(inputs, f.mean[i]+caution*f.spread[i]) - loss,
		}
		if !cm.space.isDefault(k.knobs) {
			ratings[i].Uncertainty += max(minGain, caution*cm.loss.noise()/math.Sqrt(float64(k.valid)))
		}
	}
	return ratings
}

func (cm *contextModel) settingsKnown() [][]float64 {
	settings := make([][]float64, len(cm.known))
	for i, k := range cm.known {
		settings[i] = k.knobs
	}
	return settings
}

// chance corrects the model's chance of a valid run by the setting's own record
// at nearby inputs. The model sees only part of a long history, and smooths over
// a setting that fails where its neighbours do not.
func (k *known) chance(here []float64, modelled float64) float64 {
	const modelWeight, bandwidth = 2, 0.25
	valid, total := modelWeight*modelled, float64(modelWeight)
	successes, expected := 0.0, 0.0
	for i, t := range k.runs {
		w := math.Exp(-stats.SquaredDistance(here, k.places[i]) / (2 * bandwidth * bandwidth * max(float64(len(here)), 1)))
		if t.Source != 0 {
			w /= 2
		}
		total += w
		if t.valid() {
			// A valid run close to a limit is no safer than the model makes it.
			valid += w * max(modelled, limitChance(t))
			successes += w
		}
		if k.modelled != nil {
			expected += w * k.modelled[i]
		}
	}

	if k.modelled != nil {
		// The model knows why runs at other inputs failed, so only its surprises count.
		return min(modelled*(successes+modelWeight)/(expected+modelWeight), 1)
	}
	return valid / total
}

// limitChance is the chance that a valid run's twin would keep its graded limits too.
func limitChance(t *Trial) float64 {
	p := 1.0
	for _, l := range t.Limits {
		if x := l.excess(); l.graded() && !math.IsNaN(x) {
			p *= stats.NormalCDF(-x / (2 * typicalLimitNoise))
		}
	}
	return p
}

// contrast is how widely the known settings differ at some inputs.
func (cm *contextModel) contrast(inputs []float64) float64 {
	m := stats.MomentsOf(cm.forecast(inputs, cm.settingsKnown(), nil).mean)
	return m.SD()
}

// choose gives the best known setting that may run at these inputs, or nil.
func (cm *contextModel) choose(inputs []float64, attitude riskAttitude) []float64 {
	ratings := cm.rate(inputs, attitude)
	for _, i := range lowest(indices(len(ratings)), len(ratings), func(i int) float64 { return ratings[i].score() }) {
		if knobs, ok := cm.space.adapt(inputs, cm.known[i].knobs); ok {
			return knobs
		}
	}
	return nil
}
