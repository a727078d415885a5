package tuner

import "slices"

// anchorsOf gives the latest inputs seen, and more that cover the range evenly, unless they lie on a grid.
func anchorsOf(a *contextModel, trials []*Trial) [][]float64 {
	if grid := gridOf(a.axes, trials); grid != nil {
		return grid
	}

	var anchors [][]float64
	seen := map[key]bool{}
	add := func(inputs []float64) {
		if k := keyOf(appendInputs(nil, a.axes, inputs)); !seen[k] {
			seen[k], anchors = true, append(anchors, inputs)
		}
	}
	each := min(32*len(a.axes), 128)
	for _, t := range slices.Backward(trials) {
		if len(anchors) < each {
			add(t.Inputs)
		}
	}
	for n := range each {
		inputs := slices.Clone(trials[len(trials)-1].Inputs)
		for j, ax := range a.axes {
			share := evenShare(n, j, len(a.axes), 0.5)
			if ax.Labels == nil {
				inputs[ax.Input] = ax.Line.at(share)
			} else {
				inputs[ax.Input] = ax.Labels[min(max(int(share*float64(len(ax.Labels))), 0), len(ax.Labels)-1)]
			}
		}
		add(inputs)
	}
	return anchors
}

// gridOf gives every combination of the values that the inputs have had, if the history
// is a grid of which most points have run. The next call is then likely to lie on it too.
func gridOf(axes []axis, trials []*Trial) [][]float64 {
	const maxPoints = 256
	most := min(maxPoints, 2*len(groupBy(trials, byInputs)))
	grid := [][]float64{trials[len(trials)-1].Inputs}
	for _, ax := range axes {
		values := groupBy(trials, func(t *Trial) key { return keyOf(t.Inputs[ax.Input:][:1]) })
		if len(grid)*len(values) > most {
			return nil
		}

		var wider [][]float64
		for _, point := range grid {
			for _, runs := range values {
				inputs := slices.Clone(point)
				inputs[ax.Input] = runs[0].Inputs[ax.Input]
				wider = append(wider, inputs)
			}
		}
		grid = wider
	}
	return grid
}
