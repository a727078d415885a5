package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/gp"
)

// This file is the grammar of kernels that a search walks through. Each
// function returns a richer copy that starts out predicting about the same.

// weightBound is the largest weight of a mix, in widths of its first prior.
const weightBound = 10

func weight(sd float64) gp.Param {
	return gp.Param{SD: sd, Min: -weightBound * sd, Max: weightBound * sd}
}

// plainKernel is a Matérn 5/2 with a length scale for each column.
func (e *encoding) plainKernel() gp.Kernel {
	term := gp.Term{Shape: gp.Matern52, LogVariance: gp.Param{Mean: 1, SD: 3, Min: -25, Max: 14}}
	rate := -math.Log(float64(max(e.plain, 1))) / 2
	for c := range e.plain {
		term.Axes = append(term.Axes, gp.Axis{
			Column: c, LogRate: gp.Param{Value: rate, Mean: rate - 0.5, SD: 1.5, Min: -9, Max: 6},
		})
	}
	return gp.Kernel{
		Terms: []gp.Term{term}, LogNoise: gp.Param{Value: -4, Mean: -7, SD: 5, Min: -28, Max: 2},
	}
}

// stiffKernel is plainKernel with every axis held at one rate, so that the rows have next to nothing to decide.
func (e *encoding) stiffKernel(shape gp.Shape, rate float64) gp.Kernel {
	k := withShape(e.plainKernel(), shape)
	k.Terms[0].LogVariance.Value = -2 * math.Log(rate)
	k.Terms[0].LogVariance.Mean = -2 * math.Log(rate)
	for a := range k.Terms[0].Axes {
		k.Terms[0].Axes[a].LogRate = pinned(math.Log(rate / math.Sqrt(float64(e.plain))))
	}
	return k
}

func pinned(value float64) gp.Param {
	return gp.Param{Value: value, Mean: value, SD: 1e-3, Min: value, Max: value}
}

// planeKernel varies so slowly that its process is all but a ridge regression.
func (e *encoding) planeKernel() gp.Kernel { return e.stiffKernel(gp.Gaussian, 0.1) }

// splineKernel gives all but the cubic radial-basis interpolant. It takes nothing
// for noise, so a kink in one place does not make it smooth over the others.
func (e *encoding) splineKernel() gp.Kernel {
	k := e.stiffKernel(gp.Matern32, 0.2)
	k.LogNoise = pinned(-20)
	return k
}

// withMainEffects adds a term of its own for each of the n fastest-varying axes, and
// leaves their interactions to the first term. A sum of curves takes few rows to learn.
func withMainEffects(k gp.Kernel, n int) gp.Kernel {
	k = k.Clone()
	first := k.Terms[0]
	for _, a := range fastestAxes(first, n) {
		axis := gp.Axis{Column: first.Axes[a].Column, LogRate: gp.Param{Value: 0.3, SD: 1, Min: -5, Max: 5}}
		k.Terms = append(k.Terms, gp.Term{
			Shape: min(first.Shape, gp.Matern72), Axes: []gp.Axis{axis},
			LogVariance: gp.Param{Value: -2, Mean: -2, SD: 2.5, Min: -25, Max: 14},
		})
	}

	interactions := &k.Terms[0]
	interactions.LogVariance.Value = min(first.LogVariance.Value, 0) - 1
	interactions.LogVariance.Mean = -1
	for a := range interactions.Axes {
		interactions.Axes[a].LogRate.Value = min(first.Axes[a].LogRate.Value, first.Axes[a].LogRate.Mean)
	}
	k.LogNoise.Value = max(k.LogNoise.Value, -6)
	return k
}

// fastestAxes returns the places of the n axes along which a term varies fastest.
func fastestAxes(t gp.Term, n int) []int {
	order := indices(len(t.Axes))
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(t.Axes[b].LogRate.Value, t.Axes[a].LogRate.Value)
	})
	return order[:min(n, len(order))]
}

func withShape(k gp.Kernel, shape gp.Shape) gp.Kernel {
	k = k.Clone()
	k.Terms[0].Shape = shape
	return k
}

func withShorterScales(k gp.Kernel) gp.Kernel {
	k = k.Clone()
	axes := k.Terms[0].Axes
	for a := range axes {
		axes[a].LogRate.Value += 1 + 2/float64(len(axes))
	}
	return k
}

// withBends lets the n fastest-varying axes stretch unevenly.
func (e *encoding) withBends(k gp.Kernel, n int) gp.Kernel {
	k = k.Clone()
	for _, a := range fastestAxes(k.Terms[0], n) {
		axis := &k.Terms[0].Axes[a]
		if first, ok := e.firstBend(axis.Column); ok {
			for b, sd := range [bendsPerAxis]float64{0.15, 0.05, 0.025} {
				axis.Mixes = append(axis.Mixes, gp.Mix{Column: first + b, Weight: weight(sd)})
			}
		}
	}
	return k
}

// withVaryingNoise lets the noise vary along the n fastest-varying axes.
func (e *encoding) withVaryingNoise(k gp.Kernel, n int) gp.Kernel {
	k = k.Clone()
	for _, a := range fastestAxes(k.Terms[0], n) {
		column := k.Terms[0].Axes[a].Column
		first, ok := e.firstBend(column)
		k.NoiseMixes = append(k.NoiseMixes, gp.Mix{Column: column, Weight: weight(1)})
		if ok {
			k.NoiseMixes = append(k.NoiseMixes, gp.Mix{Column: first, Weight: weight(0.5)})
		}
	}
	return k
}

// withDetailTerm adds a weaker, shorter term for the detail that the first one misses.
func withDetailTerm(k gp.Kernel, shape gp.Shape) gp.Kernel {
	k = k.Clone()
	detail := k.Clone().Terms[0]
	detail.Shape = shape
	v := &detail.LogVariance
	v.Value = max(min(k.LogNoise.Value+2, v.Value-3), v.Min)
	v.Mean, v.SD = v.Value, 4
	for a := range detail.Axes {
		detail.Axes[a].Mixes = nil
		rate := &detail.Axes[a].LogRate
		rate.Value = min(rate.Value+1, rate.Max)
	}
	k.Terms = append(k.Terms, detail)
	return k
}

// withRotation lets the n fastest-varying axes of the first term lean towards the slower
// ones, for functions that vary along combinations of inputs. Turning them all
// gives a full metric. An axis that leans already keeps its partners.
func (e *encoding) withRotation(k gp.Kernel, n int) gp.Kernel {
	const partners = 40
	k = k.Clone()
	axes := k.Terms[0].Axes
	leans := func(a int) bool {
		return slices.ContainsFunc(axes[a].Mixes, func(m gp.Mix) bool { return m.Column < e.plain })
	}
	order := fastestAxes(k.Terms[0], partners)
	upright := slices.DeleteFunc(slices.Clone(order), leans)
	for i, a := range upright[:min(max(n-len(order)+len(upright), 0), len(upright))] {
		for _, other := range upright[i+1:] {
			axes[a].Mixes = append(axes[a].Mixes, gp.Mix{Column: axes[other].Column, Weight: weight(0.3)})
		}
	}
	return k
}

// pruned narrows the prior of each mix that the rows found to be small and
// widens that of a large one, so that many idle mixes do not add up to noise.
func pruned(k gp.Kernel, variances []float64) gp.Kernel {
	k = k.Clone()
	left := map[*gp.Param]float64{}
	for j, p := range k.Params() {
		left[p] = variances[j]
	}
	for _, t := range k.Terms {
		for _, axis := range t.Axes {
			for m := range axis.Mixes {
				p := &axis.Mixes[m].Weight
				decided := 1 - left[p]/square(p.SD)
				// MacKay's update, with one imagined mix at a fifth of the first prior's width.
				p.SD = math.Sqrt((square(p.Value) + square(p.Max/weightBound/5)) / (max(decided, 0) + 1))
			}
		}
	}
	return k
}
