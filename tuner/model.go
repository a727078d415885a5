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
	silent  [][]float64 // the features of trials that showed no loss
	hazards hazards
}

// memory holds what may be reused between fits of one model.
type memory struct {
	loss, cost fitter
	hazards    map[int]*fitter
}

// fitModel learns the trials' validity and their targets: losses, or NaN where
// a trial shows none. If inputs or sources vary, it models heights above a floor.
func fitModel(space *Space, trials []*Trial, targets []float64, guides []*guide, mem *memory, history int) *model {
	m := &model{encoder: newEncoder(space, trials), guides: guides}
	rows := m.trials(trials)
	if mem.hazards == nil {
		mem.hazards = map[int]*fitter{}
	}
	m.hazards = fitHazards(trials, rows, mem.hazards, history)
	var x [][]float64
	var y []float64
	for i, row := range m.guided(rows, settingsOf(trials)) {
		if !math.IsNaN(targets[i]) {
			x, y = append(x, row), append(y, targets[i])
		} else {
			m.silent = append(m.silent, row)
		}
	}
	var trend []float64
	switch {
	case len(y) == 0:
	case m.contextual():
		m.floor = fitFloor(x, y, len(m.append(nil, trials[0].Inputs, nil, 0)))
		for i := range y {
			y[i] = m.floor.height(x[i], y[i])
		}
		trend = trendOf(x, y)
	case slices.ContainsFunc(space.Knobs, func(d Dimension) bool { return d.Kind == Real }):
		// Costs tend to follow real knobs smoothly, and whole ones in jumps.
		trend, _ = ridge(x, y, nil, nil, 3*trendPenalty)
	}
	m.loss = mem.loss.fit(x, y, trend, history)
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

// assume readies the model for a search. Running trials count as having given
// their expected value, and those that showed no loss as no better than a middling
// one. Otherwise the doubt that remains at such points would keep drawing trials.
func (m *model) assume(pending []*Trial) {
	if len(m.loss.targets) == 0 {
		return
	}
	middling := median(m.loss.targets)
	for _, x := range m.silent {
		m.loss.assume(x, middling)
	}
	for _, x := range m.guided(m.trials(pending), settingsOf(pending)) {
		m.loss.assume(x, math.Inf(-1))
	}
}

// lossesOf gives each trial the loss that a model should learn. A run that only
// just broke a limit shows its true cost. A crash or a wildly wrong answer shows
// none, however fast it was: it gets NaN, and is left to the hazards.
func lossesOf(sc scale, trials []*Trial) []float64 {
	const wild, pastCutoff = 3, 0.3
	losses := make([]float64, len(trials))
	for i, t := range trials {
		losses[i] = sc.loss(t)
		switch {
		case t.Outcome == Stopped:
			losses[i] += pastCutoff
		case unexplained(t) > 0 || slices.ContainsFunc(t.Limits, func(l Limit) bool { return !t.valid() && l.excess() > wild }):
			losses[i] = math.NaN()
		}
	}
	return losses
}

// warp turns log time into speed relative to the best valid run. Differences
// among slow settings then shrink, and a model spends itself on the fast ones.
type warp struct{ best, rate float64 }

// speedsOf is lossesOf, warped.
func speedsOf(sc scale, trials []*Trial) ([]float64, warp) {
	losses := lossesOf(sc, trials)
	var valid []float64
	for i, t := range trials {
		if t.valid() {
			valid = append(valid, losses[i])
		}
	}
	w := warp{rate: 1}
	if slices.Sort(valid); len(valid) > 0 {
		// An error that falls towards zero would otherwise leave one spike on a plain.
		w = warp{best: valid[0], rate: min(1, 3/(valid[len(valid)/4]-valid[0]))}
	}
	for i, v := range losses {
		if losses[i] = w.rate * (v - w.best); losses[i] > 0 {
			losses[i] = -math.Expm1(-losses[i])
		}
	}
	return losses, w
}

// undo gives the loss that a warped value stands for.
func (w warp) undo(v float64) float64 {
	if v > 0 {
		v = -math.Log1p(-min(v, 0.999))
	}
	return w.best + v/w.rate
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
