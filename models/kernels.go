package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/surtune/surtune/models/internal/kriging"
)

// This file is the grammar of kernels that a search walks through. Each
// function returns a richer copy that starts out predicting about the same.

func weight(sd float64) kriging.Param { return kriging.Param{SD: sd, Min: -10 * sd, Max: 10 * sd} }

// plainKernel is a Matérn 5/2 with a length scale for each column.
func (e *encoding) plainKernel() kriging.Kernel {
	term := kriging.Term{Shape: kriging.Matern52, LogVariance: kriging.Param{Mean: 1, SD: 3, Min: -25, Max: 14}}
	rate := -math.Log(float64(max(e.plain, 1))) / 2
	for c := range e.plain {
		term.Axes = append(term.Axes, kriging.Axis{Column: c, LogRate: kriging.Param{Value: rate, Mean: rate - 0.5, SD: 1.5, Min: -9, Max: 6}})
	}
	return kriging.Kernel{Terms: []kriging.Term{term}, LogNoise: kriging.Param{Value: -4, Mean: -7, SD: 5, Min: -28, Max: 2}}
}

// briskest returns the places of the n axes along which a term varies fastest.
func briskest(t kriging.Term, n int) []int {
	order := indices(len(t.Axes))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.Axes[b].LogRate.Value, t.Axes[a].LogRate.Value) })
	return order[:min(n, len(order))]
}

func shaped(k kriging.Kernel, shape kriging.Shape) kriging.Kernel {
	k = k.Clone()
	k.Terms[0].Shape = shape
	return k
}

// bent lets the n briskest axes stretch unevenly.
func (e *encoding) bent(k kriging.Kernel, n int) kriging.Kernel {
	k = k.Clone()
	for _, a := range briskest(k.Terms[0], n) {
		axis := &k.Terms[0].Axes[a]
		if first, ok := e.firstBend(axis.Column); ok {
			for b, sd := range [bendsPerAxis]float64{0.15, 0.05, 0.025} {
				axis.Mixes = append(axis.Mixes, kriging.Mix{Column: first + b, Weight: weight(sd)})
			}
		}
	}
	return k
}

// uneven lets the noise vary along the n briskest axes.
func (e *encoding) uneven(k kriging.Kernel, n int) kriging.Kernel {
	k = k.Clone()
	for _, a := range briskest(k.Terms[0], n) {
		column := k.Terms[0].Axes[a].Column
		first, ok := e.firstBend(column)
		if k.NoiseMixes = append(k.NoiseMixes, kriging.Mix{Column: column, Weight: weight(1)}); ok {
			k.NoiseMixes = append(k.NoiseMixes, kriging.Mix{Column: first, Weight: weight(0.5)})
		}
	}
	return k
}

// layered adds a weaker, shorter term for the detail that the first one misses.
func layered(k kriging.Kernel, shape kriging.Shape) kriging.Kernel {
	k = k.Clone()
	detail := k.Clone().Terms[0]
	detail.Shape = shape
	v := &detail.LogVariance
	v.Value = max(min(k.LogNoise.Value+2, v.Value-3), v.Min)
	v.Mean, v.SD = v.Value, 4
	for a := range detail.Axes {
		rate := &detail.Axes[a].LogRate
		rate.Value = min(rate.Value+1, rate.Max)
	}
	k.Terms = append(k.Terms, detail)
	return k
}

// turned lets the n briskest axes of the last term lean towards the other
// columns, for functions that vary along a combination of inputs.
func turned(k kriging.Kernel, n int) kriging.Kernel {
	const partners = 32
	k = k.Clone()
	term := k.Terms[len(k.Terms)-1]
	for _, a := range briskest(term, n) {
		for _, other := range briskest(term, partners) {
			if other != a {
				term.Axes[a].Mixes = append(term.Axes[a].Mixes, kriging.Mix{Column: term.Axes[other].Column, Weight: weight(0.3)})
			}
		}
	}
	return k
}
