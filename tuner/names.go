package tuner

import "slices"

const newNameReason = "the most promising use of an untried option"

// untriedItems lists, for each knob, the items of its list that have had no fair trial.
type untriedItems [][]int

// newNames gives the untried names. Names share no order, so a model has no grounds to pass one
// over unseen. It is nil if there are none, and on every second step, which is left to the model.
func (s *searchState) newNames() untriedItems {
	if (s.finished+len(s.pending))%2 == 1 {
		return nil
	}
	return s.untriedItems(Named)
}

// untriedItems looks at the lists of some kinds, and is nil if all their items were tried.
func (s *searchState) untriedItems(kinds ...Kind) untriedItems {
	trials := slices.Concat(s.here, s.pending)
	var items untriedItems
	for i, d := range s.space.Knobs {
		if !slices.Contains(kinds, d.Kind) {
			continue
		}
		credit := make([]int, int(d.size()))
		for _, t := range trials {
			// A bad run may be the fault of another knob, so it takes two.
			credit[int(t.Knobs[i])]++
			if t.Outcome == Valid || t.Outcome == Pending {
				credit[int(t.Knobs[i])]++
			}
		}
		if untried := slices.DeleteFunc(indices(len(credit)), func(n int) bool { return credit[n] >= 2 }); len(untried) > 0 {
			if items == nil {
				items = make(untriedItems, len(s.space.Knobs))
			}
			items[i] = untried
		}
	}
	return items
}

// usedBy reports whether a setting has one of the items.
func (items untriedItems) usedBy(knobs []float64) bool {
	for i, untried := range items {
		if slices.Contains(untried, int(knobs[i])) {
			return true
		}
	}
	return false
}
