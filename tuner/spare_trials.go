package tuner

import "slices"

// limitSpareTrial narrows a step of the search that comes after the leader's tests, when too few trials are
// left to trim another leader. It moves at most one more knob off its default, so that no idle one rides along.
func (s *searchState) limitSpareTrial(e *evidence, step Step) Step {
	leader := e.orConfirmed(least(e.candidates(), e.pessimisticLoss))
	if step.Action != Run || !e.ablated || leader == nil || leader.fresh.N == 0 ||
		!s.hasLittleLeft(e, leader, reserve(s.horizon())) {
		return step
	}

	added := slices.DeleteFunc(s.space.changed(step.Knobs), func(i int) bool {
		return leader.knobs()[i] != s.space.Default[i]
	})
	known := slices.Concat(knobsOf(e.tallies), settingsOf(s.pending))

	var narrowed [][]float64
	for n := range added {
		others := slices.Concat(added[:n], added[n+1:])
		knobs, allowed := s.space.putBack(&Trial{Inputs: step.Inputs, Knobs: step.Knobs}, others...)
		if allowed && !slices.ContainsFunc(known, func(k []float64) bool { return s.space.alike(k, knobs) }) {
			narrowed = append(narrowed, knobs)
		}
	}

	if len(narrowed) > 0 {
		losses := s.expectedLosses(narrowed)
		step.Knobs = narrowed[least(indices(len(losses)), func(i int) float64 { return losses[i] })]
	}
	return step
}
