package tuner

import (
	"cmp"
	"math"
	"slices"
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
	guides  []*guide
	floor   floor // of a contextual model
	loss    *regression
	hazards hazards
}

// memory holds what may be reused between fits of one model.
type memory struct {
	loss, cost fitter
	hazards    map[int]*fitter
}

func newMemory() *memory { return &memory{hazards: map[int]*fitter{}} }

// fitModel learns targets, a loss for each trial, and the trials' validity. If
// inputs or sources vary, it turns the targets into heights above a floor.
func fitModel(space *Space, trials []*Trial, targets []float64, guides []*guide, mem *memory, history int) *model {
	m := &model{encoder: newEncoder(space, trials), guides: guides}
	x := m.trials(trials)
	if par("nohaz", 0) == 0 {
		m.hazards = fitHazards(trials, x, mem.hazards, history)
	}
	var trend []float64
	if m.contextual() {
		m.floor = fitFloor(x, targets, len(m.append(nil, trials[0].Inputs, nil, 0)))
		for i := range targets {
			targets[i] = m.floor.height(x[i], targets[i])
		}
		trend, _ = ridge(x, targets, nil, nil, parf("ctrend", 0.1))
	} else if len(guides) > 0 {
		x = m.guided(x, settingsOf(trials))
		trend = guideTrend(x, targets, len(guides))
	}
	m.loss = mem.loss.fit(x, targets, trend, history)
	return m
}

func settingsOf(trials []*Trial) [][]float64 {
	settings := make([][]float64, len(trials))
	for i, t := range trials {
		settings[i] = t.Knobs
	}
	return settings
}

// guided appends each guide's opinion of each setting to its row.
func (m *model) guided(rows, settings [][]float64) [][]float64 {
	rows = slices.Clone(rows)
	for _, g := range m.guides {
		for i, opinion := range g.opinions(settings) {
			rows[i] = append(rows[i], opinion)
		}
	}
	return rows
}

// forecast is a model's view of several settings at one set of inputs.
type forecast struct{ mean, spread, chance []float64 }

func (m *model) forecast(inputs []float64, settings [][]float64, limitSD func(int) float64) forecast {
	x := m.settings(inputs, settings)
	f := forecast{chance: m.hazards.chance(x, limitSD)}
	f.mean, f.spread = m.loss.predict(m.guided(x, settings))
	return f
}

// lossAt gives the loss that a forecast value stands for.
func (m *model) lossAt(inputs []float64, value float64) float64 {
	if !m.contextual() {
		return value
	}
	return m.floor.loss(m.append(nil, inputs, nil, 0), value)
}

// assume tells the model of trials that are still running.
func (m *model) assume(pending []*Trial) {
	for _, x := range m.guided(m.trials(pending), settingsOf(pending)) {
		m.loss.assume(x)
	}
}

// lossesOf gives each trial the loss that a model should learn. A run that only
// just broke a limit shows its true cost. A crash or a wildly wrong answer does
// not, however fast it was, and scores as the worst run at comparable inputs.
func lossesOf(space *Space, sc scale, trials []*Trial) []float64 {
	losses := make([]float64, len(trials))
	context := newEncoder(space, trials)
	rows := make([][]float64, len(trials))
	var x [][]float64
	var y []float64
	for i, t := range trials {
		losses[i], rows[i] = shownLoss(sc, t), context.append(nil, t.Inputs, nil, t.Source)
		if !math.IsNaN(losses[i]) {
			x, y = append(x, rows[i]), append(y, losses[i])
		}
	}
	usual := regression{trend: trendOf(x, y)}
	worst := 0.0
	for i := range y {
		if v := y[i] - usual.trendAt(x[i]); i == 0 || v > worst {
			worst = v
		}
	}
	if par("med", 0) > 0 && len(y) > 0 {
		worst = median(y)
	}
	for i := range losses {
		if math.IsNaN(losses[i]) {
			losses[i] = worst + usual.trendAt(rows[i])
		}
	}
	return losses
}

// shownLoss is NaN for a trial whose objective says nothing of its setting's cost.
func shownLoss(sc scale, t *Trial) float64 {
	const wild, pastCutoff = 3, 0.3
	switch {
	case t.Outcome == Stopped:
		return sc.loss(t) + pastCutoff
	case unexplained(t) > 0:
		return math.NaN()
	}
	for i := range t.Limits {
		if t.excess(i) > wild {
			return math.NaN()
		}
	}
	return sc.loss(t)
}

// thin picks at most n finished trials to model, in their order: the best, the
// latest, and an even spread of the rest. Repeats of a point add little after
// the first few, and are dropped first.
func thin(sc scale, trials []*Trial, n int) []*Trial {
	const maxRepeats = 4
	var places []int
	repeats := make(map[key]int8, len(trials))
	for i, t := range slices.Backward(trials) {
		k := pointKey(t.Inputs, t.Knobs) + key(t.Source)
		if !t.valid() {
			k++ // a rare failure must not be crowded out by the successes
		}
		if t.finished() && repeats[k] < maxRepeats {
			repeats[k]++
			places = append(places, i)
		}
	}
	slices.Reverse(places)
	if len(places) > n {
		kept := lowest(places, n/3, func(i int) float64 {
			if t := trials[i]; t.valid() {
				return sc.loss(t)
			}
			return math.Inf(1)
		})
		kept = append(kept, last(places, n/4)...)
		// Ranking by hash keeps the spread the same from step to step.
		kept = append(kept, lowest(places, n, func(i int) float64 { return float64(keyOf([]float64{float64(i)})) })...)
		places = nil
		for _, i := range kept {
			if len(places) < n && !slices.Contains(places, i) {
				places = append(places, i)
			}
		}
		slices.SortFunc(places, cmp.Compare)
	}
	picked := make([]*Trial, len(places))
	for i, place := range places {
		picked[i] = trials[place]
	}
	return picked
}
