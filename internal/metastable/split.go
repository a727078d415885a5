package metastable

import (
	"cmp"
	"slices"
)

const (
	maxStates = 24
	// A barrier is sought along so many slow coordinates, and so many of the slowest features.
	triedCoordinates, triedFeatures = 3, 8
)

// split parts some frames at their clearest barrier, or gives nils if they are one state.
func split(all signals, frames []int) (below, above []int) {
	if len(frames) < 2*fewestFrames {
		return nil, nil
	}
	// The frames are taken as a trajectory of their own, so that a barrier
	// inside one state is not hidden by the slower ones around it.
	s := all.pick(frames).standardize()
	lag := chooseLag(s)
	var candidates signals
	for _, c := range slowCoordinates(s, lag, triedCoordinates) {
		candidates = append(candidates, c.values)
	}
	if len(s) > 1 {
		// Under a steady drift, the slowest combination follows the drift and evens out a jump.
		candidates = append(candidates, slowest(s, lag, triedFeatures)...)
	}
	var best barrier
	var along []float64
	for _, x := range candidates {
		if b := findBarrier(x); b.depth > best.depth {
			best, along = b, x
		}
	}
	for i, v := range along {
		if v > best.at {
			above = append(above, frames[i])
		} else {
			below = append(below, frames[i])
		}
	}
	return below, above
}

func slowest(s signals, lag, most int) signals {
	memories, order := make([]float64, len(s)), make([]int, len(s))
	for i, x := range s {
		memories[i], order[i] = memory(x, lag), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(memories[b], memories[a]) })
	var picked signals
	for _, i := range order[:min(most, len(s))] {
		picked = append(picked, s[i])
	}
	return picked
}

// findStates gives the frames of each state, the largest state first.
func findStates(s signals) [][]int {
	all := make([]int, len(s[0]))
	for i := range all {
		all[i] = i
	}
	var states [][]int
	for open := [][]int{all}; len(open) > 0; open = open[1:] {
		if below, above := split(s, open[0]); below != nil && len(states)+len(open) < maxStates {
			open = append(open, below, above)
		} else {
			states = append(states, open[0])
		}
	}
	states = rejoin(s, states)
	slices.SortStableFunc(states, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	return states
}

// rejoin merges states with no barrier between them: a cut between two states may have gone through a third.
func rejoin(s signals, states [][]int) [][]int {
	for a := 0; a < len(states) && len(states) > 2; a++ {
		for b := a + 1; b < len(states); b++ {
			both := slices.Concat(states[a], states[b])
			slices.Sort(both)
			if below, _ := split(s, both); below == nil {
				states[a], states, b = both, slices.Delete(states, b, b+1), a
			}
		}
	}
	return states
}
