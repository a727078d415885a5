package tuner

import (
	"cmp"
	"math"

	"github.com/surtune/surtune/internal/models/gp"
)

// prior is what a regression believes before it has seen data. The zero value is vague.
type prior struct {
	scales gp.Prior // of the length scales, for features of unit range
	// stretch multiplies the usual length scale, which applies if scales has no median.
	stretch float64
	noise   gp.Prior // of the noise, as a share of the targets' standard deviation
	// pessimism moves the value that is expected far from all data, from the targets'
	// mean (0) to their worst (1). A search gathers good runs, so their mean flatters the rest.
	pessimism float64
	// sparse says that few features are likely to matter. Those that an early fit
	// picked are often the wrong ones, so each fit starts nearly afresh.
	sparse bool
	// context is how many leading features describe inputs and sources. Their scales are
	// taken to be short, since the best setting can change where a problem outgrows a cache.
	context int
}

// kernel gives a Matérn 5/2 covariance with a length scale for each feature, at the prior's medians.
func (p prior) kernel(features int) gp.Kernel {
	usual := cmp.Or(p.stretch, 1) * math.Sqrt(float64(features)) / 2
	scales := gp.Prior{Median: cmp.Or(p.scales.Median, usual), Width: cmp.Or(p.scales.Width, 1.5)}
	noise := cmp.Or(p.noise, gp.Prior{Median: 0.05, Width: 2})

	term := gp.Term{Shape: gp.Matern52, LogVariance: logNormal(gp.Prior{Median: 1, Width: 1}, 2, 1e-2, 1e3)}
	for column := range features {
		term.Axes = append(term.Axes, gp.Axis{Column: column, LogRate: logNormal(scales, -1, 1e-3, 1e4)})
	}
	for column := range p.context {
		short := gp.Prior{Median: 0.35 * math.Sqrt(float64(p.context)), Width: 0.4}
		term.Axes[column].LogRate = logNormal(short, -1, 1e-3, 1e4)
	}
	return gp.Kernel{Terms: []gp.Term{term}, LogNoise: logNormal(noise, 2, 1e-5, 10)}
}

// logNormal gives the hyperparameter power·log(v), for a v between low and high.
func logNormal(p gp.Prior, power, low, high float64) gp.Param {
	mean, a, b := power*math.Log(p.Median), power*math.Log(low), power*math.Log(high)
	return gp.Param{Value: mean, Mean: mean, SD: math.Abs(power) * p.Width, Min: min(a, b), Max: max(a, b)}
}

// searchPrior gives the prior of a search at fixed inputs, and the factor by which
// the search widens the model's spread, which takes its fitted scales for certain.
func (s *Space) searchPrior() (p prior, inflation float64) {
	switch {
	case s.manySwitches():
		// Most switches do nothing, and only bold trials find the pairs that gain together.
		return prior{scales: gp.Prior{Width: 2.2}, stretch: 4, sparse: true}, 2.5
	case s.manyKnobs():
		// Short scales and pessimism act as a trust region. Without them the corners draw every trial.
		return prior{scales: gp.Prior{Width: 1}, stretch: 0.5, pessimism: 0.8}, 1
	}
	// A few runs cannot tell a rough landscape from a noisy one, so some noise is assumed.
	return prior{noise: gp.Prior{Median: 0.3, Width: 0.75}}, 1.5
}

// manyKnobs reports whether a space is so large that a campaign can only improve on the
// best that it has found. Settings from anywhere, and changes of one knob, then teach too little.
func (s *Space) manyKnobs() bool {
	const bits, valuesTold = 28, 32
	sum := 0.0
	for i := range s.Knobs {
		sum += math.Log2(min(s.Knobs[i].size(), valuesTold))
	}
	return sum > bits
}

// manySwitches reports whether there are many knobs, and most are switches or names.
func (s *Space) manySwitches() bool {
	switches := 0
	for i := range s.Knobs {
		if d := &s.Knobs[i]; d.Kind == Named || d.size() == 2 {
			switches++
		}
	}
	return s.manyKnobs() && 3*switches > 2*len(s.Knobs)
}
