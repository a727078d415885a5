package uncertainty

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/internal/store/propagation"
)

// marginal is one value of the outputs over a population, with the model's standard errors.
type marginal struct{ values, errs, weights []float64 }

func (m marginal) squaredError() float64 {
	return stat.MomentAbout(2, m.errs, 0, m.weights)
}

func (m marginal) describe() propagation.Output {
	mean, sd := stat.PopMeanStdDev(m.values, m.weights)
	if floats.Min(m.values) == floats.Max(m.values) {
		mean, sd = m.values[0], 0
	}
	// sampling is the half width of a mean's interval, in standard deviations.
	sampling := critical * floats.Norm(m.weights, 2)
	around := func(centre, model, spread float64) propagation.Interval {
		half := math.Hypot(critical*model, sampling*spread)
		return propagation.Interval{Lo: centre - half, Hi: centre + half}
	}

	ofSD := around(sd, math.Sqrt(m.squaredError()), sd)
	ofSD.Lo = max(ofSD.Lo, 0)
	out := propagation.Output{
		Mean: mean, SD: sd, Quantiles: map[string]float64{},
		Intervals: map[string]propagation.Interval{"mean": around(mean, stat.Mean(m.errs, m.weights), sd), "sd": ofSD},
	}

	low, middle, high := m.shifted(-critical), m.shifted(0), m.shifted(critical)
	for _, p := range []float64{0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99} {
		key, slack := strconv.FormatFloat(p, 'g', -1, 64), sampling*math.Sqrt(p*(1-p))
		out.Quantiles[key] = middle.quantile(p)
		out.Intervals[key] = propagation.Interval{Lo: low.quantile(p - slack), Hi: high.quantile(p + slack)}
	}
	out.Histogram = middle.histogram()
	return out
}

// sorted is a weighted sample in rising order.
type sorted struct{ values, weights []float64 }

// shifted moves each value by so many of its errors.
func (m marginal) shifted(by float64) sorted {
	s := sorted{floats.AddScaledTo(make([]float64, len(m.values)), m.values, by, m.errs), slices.Clone(m.weights)}
	stat.SortWeighted(s.values, s.weights)
	return s
}

func (s sorted) quantile(p float64) float64 {
	const nearEnd = 1e-9 // the weights' sum is rounded
	return stat.Quantile(min(max(p, 0), 1-nearEnd), stat.Empirical, s.values, s.weights)
}

func (s sorted) histogram() *propagation.Histogram {
	const bins, tail = 48, 0.001
	h := &propagation.Histogram{Min: s.quantile(tail), Max: s.quantile(1 - tail), Shares: make([]float64, bins)}
	width := max((h.Max-h.Min)/bins, math.SmallestNonzeroFloat64)
	for i, v := range s.values {
		if v >= h.Min && v <= h.Max {
			h.Shares[min(int((v-h.Min)/width), bins-1)] += s.weights[i]
		}
	}
	return h
}
