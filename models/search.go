package models

import (
	"math/rand/v2"

	"github.com/surtune/surtune/internal/models/network"
)

// search finds the stack for one number: an output, or a mode of a field.
type search struct {
	*sample
	encoding   *encoding
	values     []float64 // for each row
	negligible float64   // the size below which they do not matter, or 0
	unwarped   bool      // the values are to be learned as they are
	work       float64   // what the search may spend, in floating-point operations
	effort     Effort
	trainer    network.Trainer
	random     *rand.Rand
	previous   stack // of an earlier model; may be nil

	spent      float64
	candidates []candidate

	// What the processes have shown.
	reference    kernelFit // the most probable of them
	processRows  int       // how many rows they could afford
	processError float64   // their cross-validated RMS error, as a share of the values' scale
}

// candidate is a member with its cross-validated prediction for each group.
type candidate struct {
	member
	heldOut []float64
	// cautious is heldOut with errors as large as they may well be on new runs. It sizes the spread.
	cautious []float64
}

// run gathers the candidates of every family.
func (s *search) run() error {
	for _, f := range families {
		candidates, err := f.fit(s)
		if err != nil {
			return err
		}
		for _, c := range candidates {
			c.family = f
			s.candidates = append(s.candidates, c)
		}
	}
	return nil
}

// hasRoomToImprove reports whether a family that is cross-validated fold by fold is
// worth trying. None reaches the precision that a process has on a smooth function.
func (s *search) hasRoomToImprove() bool {
	return s.groups >= 8*folds && s.encoding.plain > 0 && s.processError > 0.002
}

// promising reports whether mixing in some held-out predictions lowers the error on the
// given rows. A family gives up after its first fold unless it does.
func (s *search) promising(heldOut []float64, rows []int) bool {
	_, before := s.stackWeights(s.candidates, rows, 0)
	_, after := s.stackWeights(append([]candidate{{heldOut: heldOut}}, s.candidates...), rows, 0)
	return after < 0.98*before
}
