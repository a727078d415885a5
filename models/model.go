// Package models learns a simulation's outputs from its inputs, and says how
// far each prediction can be trusted. Fit stacks Gaussian processes, networks
// and boosted trees by cross-validation; there is nothing to tune.
package models

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Model is a fitted surrogate. It never changes, and is safe for concurrent use.
type Model struct {
	encoding encoding
	outputs  []Output
	heads    []head
	points   [][]float64 // the training points that its processes rest on
	runs     int
	searched int // the number of runs when its kernels were last chosen afresh
	heldOut  []Prediction
}

// Prediction has an element for each output value, with fields flattened in
// order, all in the outputs' own units.
type Prediction struct {
	Mean   []float64
	Spread []float64 // standard deviation of a new run about Mean, noise included
	Noise  []float64 // the part of Spread that is the simulation's own scatter
	Lo, Hi []float64 // a calibrated 90% interval for a new run
}

func newPrediction(n int) Prediction {
	all := make([]float64, 5*n)
	return Prediction{all, all[n:], all[2*n:], all[3*n:], all[4*n:]}.part(0, n)
}

// newPredictions returns count predictions of n values each.
func newPredictions(count, n int) []Prediction {
	all, each := newPrediction(count*n), make([]Prediction, count)
	for i := range each {
		each[i] = all.part(i*n, n)
	}
	return each
}

// part returns a view of n values.
func (p Prediction) part(first, n int) Prediction {
	cut := func(s []float64) []float64 { return s[first : first+n : first+n] }
	return Prediction{cut(p.Mean), cut(p.Spread), cut(p.Noise), cut(p.Lo), cut(p.Hi)}
}

// set copies the values of q.
func (p Prediction) set(q Prediction) {
	for j := range p.Mean {
		p.Mean[j], p.Spread[j], p.Noise[j], p.Lo[j], p.Hi[j] = q.Mean[j], q.Spread[j], q.Noise[j], q.Lo[j], q.Hi[j]
	}
}

// setInterval puts Lo and Hi so many spreads from the mean.
func (p Prediction) setInterval(halfWidth float64) {
	for j, mean := range p.Mean {
		p.Lo[j], p.Hi[j] = mean-halfWidth*p.Spread[j], mean+halfWidth*p.Spread[j]
	}
}

// giveUp makes p a prediction that no tolerance accepts.
func (p Prediction) giveUp() {
	for j := range p.Mean {
		p.Mean[j], p.Spread[j], p.Lo[j], p.Hi[j] = math.NaN(), math.Inf(1), math.Inf(-1), math.Inf(1)
	}
}

// Predict returns the prediction for one row of inputs, laid out as in Data.
// A row that Fit would refuse gets NaN means and infinite spreads.
func (m *Model) Predict(x []float64) Prediction {
	p := newPrediction(totalSize(m.outputs))
	if checkInputs(m.encoding.inputs, x) != nil {
		p.giveUp()
		return p
	}
	point, novelty := m.encoding.encode(x)
	m.predictAt(p, point, novelty)
	return p
}

// predictAt fills p for an encoded point.
func (m *Model) predictAt(p Prediction, point []float64, novelty float64) {
	first := 0
	for j, out := range m.outputs {
		m.heads[j].predict(p.part(first, out.size()), point, novelty)
		first += out.size()
	}
}

// Mean returns Predict(x).Mean at a fraction of the cost.
func (m *Model) Mean(x []float64) []float64 {
	if checkInputs(m.encoding.inputs, x) != nil {
		return m.Predict(x).Mean
	}
	mean := make([]float64, totalSize(m.outputs))
	point, _ := m.encoding.encode(x)
	first := 0
	for j, out := range m.outputs {
		m.heads[j].mean(mean[first:first+out.size()], point)
		first += out.size()
	}
	return mean
}

// HeldOut returns a cross-validated prediction for each training row, made
// without any row that has the same inputs. Callers must not change them.
// A model read from a file has none.
func (m *Model) HeldOut() []Prediction { return m.heldOut }

// Inputs returns the inputs that the model was fitted with.
func (m *Model) Inputs() []Input { return cloneInputs(m.encoding.inputs) }

// Outputs returns the outputs that the model was fitted with.
func (m *Model) Outputs() []Output { return slices.Clone(m.outputs) }

// Describe says in a few words what the model is, such as
// "gaussian process on log values, 60 runs".
func (m *Model) Describe() string {
	var names, kinds []string
	for j := range m.heads {
		for _, name := range m.heads[j].describe() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			if kind, _, _ := strings.Cut(name, " on "); !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	if len(names) > 1 {
		names = kinds
	}
	return fmt.Sprintf("%s, %d runs", strings.Join(names, " + "), m.runs)
}
