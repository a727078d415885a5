package models

import (
	"github.com/surtune/surtune/internal/models/codec"
	"github.com/surtune/surtune/internal/models/trees"
)

// forest is a sum of boosted regression trees.
type forest struct{ *trees.Forest }

func (forest) pointsUsed() int { return 0 }

func (f forest) code(c *codec.Coder, m *Model) { f.Code(c, m.encoding.plain) }

// fitTrees cross-validates boosted trees, and then grows one forest on all the rows.
func fitTrees(s *search) ([]candidate, error) {
	// A round costs about as much as this many operations of a matrix product.
	perRound := float64(s.encoding.plain+8) * (300*float64(len(s.x)) + 2e5)
	rounds := int(min(0.4*s.work/perRound/folds, 800))
	if !s.hasRoomToImprove() || rounds < 30 {
		return nil, nil
	}

	w := s.reference.warp
	y, heldOut := w.applyAll(s.values), make([]float64, s.groups)
	used := 0
	for fold := range folds {
		train, check := s.split(fold)
		grown := s.binned().Boost(y, train, check, rounds, s.random)
		for _, i := range check {
			heldOut[s.group[i]] = w.invert(grown.At(s.x[i]))
		}
		if fold == 0 && !s.promising(heldOut, check) {
			return nil, nil
		}
		used += grown.Rounds()
	}

	grown := s.binned().Boost(y, indices(len(y)), nil, used/folds, s.random)
	return []candidate{{member{learner: forest{grown}, warp: w}, heldOut, heldOut}}, nil
}
