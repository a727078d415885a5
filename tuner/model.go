package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

const (
	// maxModelled bounds the trials behind a search step, and so its cost.
	maxModelled = 160
	// trendPenalty is the ridge penalty of linear trends over features of unit range.
	trendPenalty = 0.1
)

// model predicts the loss and the validity of a run.
type model struct {
	*encoder
	sourceModels []*sourceModel
	floor        floor // of a contextual model
	loss         *regression
	unmeasured   [][]float64 // the features of trials that showed no loss
	feasibility  feasibility
}

// memory holds what may be reused between fits of one model.
type memory struct {
	loss, cost  fitter
	feasibility map[int]*fitter
}

// fitModel learns the trials' validity and their targets: losses, or NaN where
// a trial shows none. If inputs or sources vary, it models heights above a floor.
func fitModel(
	space *Space, trials []*Trial, targets []float64, sourceModels []*sourceModel, mem *memory, history int,
) *model {
	m := &model{encoder: newEncoder(space, trials), sourceModels: sourceModels}
	rows := m.trials(trials)
	if mem.feasibility == nil {
		mem.feasibility = map[int]*fitter{}
	}
	m.feasibility = fitFeasibility(trials, rows, mem.feasibility, history)
	var x [][]float64
	var y []float64
	for i, row := range m.withSourceScores(rows, settingsOf(trials)) {
		if !math.IsNaN(targets[i]) {
			x, y = append(x, row), append(y, targets[i])
		} else {
			m.unmeasured = append(m.unmeasured, row)
		}
	}

	if len(y) > 0 && m.contextual() {
		m.floor = fitFloor(x, y, len(m.append(nil, trials[0].Inputs, nil, 0)))
		for i := range y {
			y[i] = m.floor.height(x[i], y[i])
		}
	}
	mem.loss.prior.context = m.floor.width
	m.loss = mem.loss.fit(x, y, m.lossTrend(space, x, y), history)
	return m
}

// lossTrend gives the slopes of the loss, or nil. Costs tend to follow real knobs smoothly, and whole
// ones in jumps. The slopes of many knobs would be mostly noise, which draws a search into corners.
func (m *model) lossTrend(space *Space, x [][]float64, y []float64) []float64 {
	switch {
	case space.manyKnobs(), !slices.ContainsFunc(space.Knobs, func(d Dimension) bool { return d.Kind == Real }):
		return nil
	case m.contextual():
		return trendOf(x, y)
	}
	return stats.Ridge(x, y, nil, 3*trendPenalty).Slopes
}

func settingsOf(trials []*Trial) [][]float64 {
	settings := make([][]float64, len(trials))
	for i, t := range trials {
		settings[i] = t.Knobs
	}
	return settings
}

// withSourceScores appends each source model's score of each setting to its row.
func (m *model) withSourceScores(rows, settings [][]float64) [][]float64 {
	rows = slices.Clone(rows)
	for _, g := range m.sourceModels {
		for i, score := range g.scores(settings) {
			rows[i] = append(rows[i], score)
		}
	}
	return rows
}

// forecast is a model's view of several settings at one set of inputs.
type forecast struct{ mean, spread, chance []float64 }

func (m *model) forecast(inputs []float64, settings [][]float64, limitSD func(int) float64) forecast {
	x := m.settings(inputs, settings)
	f := forecast{chance: m.feasibility.chance(x, limitSD)}
	f.mean, f.spread = m.loss.predict(m.withSourceScores(x, settings))
	return f
}

// lossAt gives the loss that a forecast value stands for.
func (m *model) lossAt(inputs []float64, value float64) float64 {
	if !m.contextual() {
		return value
	}
	return m.floor.loss(m.append(nil, inputs, nil, 0), value)
}

// assume readies the model for a search. Running trials count as having given
// their expected value, and those that showed no loss as no better than a middling
// one. Otherwise the uncertainty that remains at such points would keep drawing trials.
func (m *model) assume(pending []*Trial) {
	if len(m.loss.targets) == 0 {
		return
	}
	middling := stats.Median(m.loss.targets)
	for _, x := range m.unmeasured {
		m.loss.assume(x, middling)
	}
	for _, x := range m.withSourceScores(m.trials(pending), settingsOf(pending)) {
		m.loss.assume(x, math.Inf(-1))
	}
}

// takeAsKnown treats a setting as well measured at some inputs, and gives its value.
// The uncertainty that remains elsewhere is then about the difference from it. Uncertainty that
// all settings share would make the leader seem able to improve on itself.
func (m *model) takeAsKnown(inputs, knobs []float64) float64 {
	const runs = 8
	settings := [][]float64{knobs}
	x := m.withSourceScores(m.settings(inputs, settings), settings)
	for range runs {
		m.loss.assume(x[0], math.Inf(-1))
	}
	mean, _ := m.loss.predict(x)
	return mean[0]
}
