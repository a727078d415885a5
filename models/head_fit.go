package models

import (
	"gonum.org/v1/gonum/floats"
)

// headFit is the fit of one output.
type headFit struct {
	base     search      // the settings that its searches share
	truth    [][]float64 // for each row
	heldOut  []Prediction
	previous []stack // of an earlier model; may be nil
}

// search finds the k-th stack.
func (f headFit) search(values []float64, work float64, k int) (choice, error) {
	s := f.base
	s.values, s.work = values, work
	if k < len(f.previous) {
		s.previous = f.previous[k]
	}
	if err := s.run(); err != nil {
		return choice{}, err
	}
	return s.choose(), nil
}

// run fits the head and fills in the held-out predictions. It keeps to the choices of previous, unless that is nil.
func (f headFit) run(previous *head) (head, error) {
	if previous != nil && previous.frame == nil {
		f.previous = previous.stacks
		return f.fitInPlace()
	}

	fr, places := f.findFrame()
	switch {
	case fr == nil:
		return f.fitInPlace()
	case previous != nil:
		f.previous = previous.stacks
		return f.fitFramed(fr, places)
	}
	return f.fitBetter(fr, places)
}

// fitBetter fits a curve in a frame and, unless that is hopeless, in place. It keeps whichever validates better.
func (f headFit) fitBetter(fr *frame, places []float64) (head, error) {
	const manyModes = 12
	framed, err := f.fitFramed(fr, places)
	miss := floats.Norm(f.heldOutErrors(), 2)
	if err != nil || miss < f.beyondModes(f.truth, manyModes) {
		return framed, err
	}

	other := f
	other.heldOut = newPredictions(len(f.heldOut), fr.width)
	inPlace, err := other.fitInPlace()
	if err != nil || floats.Norm(other.heldOutErrors(), 2) > miss {
		return framed, err
	}
	for g, p := range f.heldOut {
		p.set(other.heldOut[g])
	}
	return inPlace, nil
}

func (f headFit) fitInPlace() (h head, err error) {
	var b basis
	var choices []choice
	if len(f.truth[0]) > 1 {
		b, choices, err = f.fitModes()
	} else if values := columnOf(f.truth, 0); isConstant(values) {
		b.mean = values[:1]
	} else {
		b, choices = basis{[]float64{0}, [][]float64{{1}}}, make([]choice, 1)
		choices[0], err = f.search(values, f.base.work, 0)
	}
	if err != nil {
		return h, err
	}

	f.composeHeldOut(b, choices)
	return f.newHead(b, choices)
}

// newHead calibrates a spread on the held-out means, and completes those predictions.
func (f headFit) newHead(b basis, choices []choice) (h head, err error) {
	h.basis = b
	for k, c := range choices {
		h.stacks = append(h.stacks, c.stack)
		if c.rmse(f.base.sample) > choices[h.lead].rmse(f.base.sample) {
			h.lead = k
		}
	}
	if len(choices) > 0 {
		h.spread, err = newSpreadModel(f.base.sample, choices[h.lead], f.truth, f.heldOut)
	}
	return h, err
}

// heldOutErrors gives the norm of each row's error.
func (f headFit) heldOutErrors() []float64 {
	norms := make([]float64, len(f.truth))
	for i, g := range f.base.group {
		norms[i] = floats.Distance(f.truth[i], f.heldOut[g].Mean, 2)
	}
	return norms
}
