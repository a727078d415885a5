package models

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const maxOutputModes = 96

// head predicts one output as a basis with a stack for each mode's amplitude.
// A number has one mode; a constant has none, and no spread.
type head struct {
	basis  basis
	stacks []stack
	lead   int // the stack whose reference process shapes the spread
	spread *spreadModel

	// Where a device has put the results of around in a point; 0 if it has not.
	latentColumn, nearbyColumn int
}

// mean writes the prediction to dst, and returns the lead stack's mean and member variance.
func (h *head) mean(dst, point []float64) (lead, variance float64) {
	amplitudes := make([]float64, len(h.stacks))
	for k, b := range h.stacks {
		mean, memberVariance := b.at(point)
		amplitudes[k] = mean
		if k == h.lead {
			lead, variance = mean, memberVariance
		}
	}
	h.basis.compose(dst, amplitudes)
	return lead, variance
}

func (h *head) predict(p Prediction, point []float64, novelty float64) {
	lead, variance := h.mean(p.Mean, point)
	m := h.spread
	if m == nil {
		copy(p.Lo, p.Mean)
		copy(p.Hi, p.Mean)
		return
	}
	if m.reference() == nil {
		p.giveUp()
		return
	}
	latent, nearby := h.around(point)
	m.fill(p, m.sourcesAt(point, latent, lead, variance), nearby, novelty)
}

// headFit is the fit of one output.
type headFit struct {
	base     search      // the settings that its searches share
	truth    [][]float64 // for each row
	heldOut  []Prediction
	previous *head
}

func (f headFit) search(values []float64, work float64, mode int) (choice, error) {
	s := f.base
	s.values, s.work = values, work
	if f.previous != nil && mode < len(f.previous.stacks) {
		s.previous = f.previous.stacks[mode]
	}
	if err := s.run(); err != nil {
		return choice{}, err
	}
	return s.choose(), nil
}

// run fits the head and fills in the held-out predictions.
func (f headFit) run(r *rand.Rand) (h head, err error) {
	f.base.random = r
	var choices []choice
	if len(f.truth[0]) > 1 {
		h.basis, choices, err = f.fitModes()
	} else if values := columnOf(f.truth, 0); isConstant(values) {
		h.basis.mean = values[:1]
	} else {
		h.basis, choices = basis{[]float64{0}, [][]float64{{1}}}, make([]choice, 1)
		choices[0], err = f.search(values, f.base.work, 0)
	}
	if err != nil {
		return h, err
	}

	for k, c := range choices {
		h.stacks = append(h.stacks, c.stack)
		if c.rmse(f.base.sample) > choices[h.lead].rmse(f.base.sample) {
			h.lead = k
		}
	}

	amplitudes := make([]float64, len(choices))
	for g, p := range f.heldOut {
		for k, c := range choices {
			amplitudes[k] = c.heldOut[g]
		}
		h.basis.compose(p.Mean, amplitudes)
		if len(p.Mean) > 1 {
			f.chargeForBasis(h.basis, choices, g)
		}
		copy(p.Lo, p.Mean)
		copy(p.Hi, p.Mean)
	}

	if len(choices) > 0 {
		h.spread, err = newSpreadModel(f.base.sample, choices[h.lead], f.truth, f.heldOut)
	}
	return h, err
}

// fitModes learns one mode after another, until they stop being predictable.
// A field that needs them all is thus learned at full rank.
func (f headFit) fitModes() (basis, []choice, error) {
	const patience = 4
	s := f.base.sample
	all := newBasis(f.truth, min(maxOutputModes, max(s.groups*2/3, 1)), 1e-12, f.base.random)
	amplitudes := make([][]float64, len(f.truth))
	for i, field := range f.truth {
		amplitudes[i], _ = all.project(field)
	}

	kept := basis{mean: all.mean}
	var choices []choice
	idle, unexplained := 0, 0.0
	for k := 0; k < len(all.modes) && idle < patience; k++ {
		values := columnOf(amplitudes, k)
		size := stat.PopStdDev(values, nil)
		if isConstant(values) || size < 0.02*unexplained {
			break
		}
		if k >= 8 {
			f.base.effort = Quick
		}
		// These shares of the work sum to about one over the most modes.
		c, err := f.search(values, f.base.work*0.3/float64(k+3), len(choices))
		if err != nil {
			return kept, nil, err
		}
		idle++
		if k == 0 || c.rmse(s) < 0.95*size {
			idle, unexplained = 0, math.Hypot(unexplained, c.rmse(s))
			kept.modes, choices = append(kept.modes, all.modes[k]), append(choices, c)
		}
	}
	return kept, choices, nil
}

// chargeForBasis corrects a held-out field for the help that its own row gave
// the basis: without the row, the modes would leave more of it unexplained.
func (f headFit) chargeForBasis(b basis, choices []choice, g int) {
	leverage := 1 / float64(len(f.truth))
	for _, c := range choices {
		leverage += square(c.values[g] / c.norm)
	}
	_, rest := b.project(f.truth[g])
	floats.AddScaled(f.heldOut[g].Mean, 1-1/(1-min(leverage, 0.75)), rest)
}

// describe names the kinds of member in the first stack.
func (h *head) describe() []string {
	if len(h.stacks) == 0 {
		return []string{"constant"}
	}
	var names []string
	for _, m := range h.stacks[0] {
		if !slices.Contains(names, m.describe()) {
			names = append(names, m.describe())
		}
	}
	return names
}
