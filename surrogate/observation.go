package surrogate

import "slices"

// Origin says why a run was made.
type Origin int

const (
	// Call is a user's call that the gate refused or checked.
	Call Origin = iota
	// Filling is a space-filling run of a sweep, or a row of a given table.
	Filling
	// Active is a run that a sweep chose because the model was unsure of it.
	Active
	// Trial is a tuning trial. It trains the model if it is valid, but says
	// nothing about the gate, and its failure is blamed on the knobs.
	Trial
)

// Observation is one finished real run. Runs that were cut off from outside,
// and a surrogate's own answers, are not observations. One whose X or Y does
// not have the problem's shape, or that lies far outside the declared ranges, is
// passed over.
type Observation struct {
	ID     string
	X      []float64
	Y      []float64 // may be nil unless Valid
	Valid  bool
	Origin Origin
	// Forecast is the Verdict's forecast, if the call was judged.
	Forecast *Forecast
}

// Forecast is what a surrogate expected before a run. It holds numbers and not
// conclusions, so it stays useful when a tolerance is edited. Its JSON form is
// stable.
type Forecast struct {
	Model string `json:"model,omitempty"`
	// Epoch is the first run after the latest change of the simulator that the
	// surrogate knew of.
	Epoch string `json:"epoch,omitempty"`
	// Repeat says that these very inputs had been run before.
	Repeat bool `json:"repeat,omitempty"`
	// Vetoed says that the call would not have been answered however narrow its
	// bounds were, so the run does not test the gate.
	Vetoed bool `json:"vetoed,omitempty"`
	// Audit says that the run was drawn at random from an open gate's answers.
	Audit bool `json:"audit,omitempty"`
	// Accepted is the widest bound, in tolerances, if that is above 1 and spare risk made up for it.
	Accepted float64 `json:"accepted,omitempty"`
	// Step is set if the call lay beyond the data, and was predicted from a real run.
	Step    *Step      `json:"step,omitempty"`
	Outputs []Expected `json:"outputs"`
}

// Expected is the forecast of one output. Its error bound is Scale times Spread.
type Expected struct {
	Name   string    `json:"name"`
	Mean   []float64 `json:"mean"`
	Spread []float64 `json:"spread"`
	Scale  float64   `json:"scale"`
}

// bound gives the width of the bound in tolerances.
func (e Expected) bound(out Output) float64 { return e.Scale * out.inTolerances(e.Spread, e.Mean) }

// outcome compares a forecast with its run. Sizes are in tolerances.
type outcome struct {
	errs, spreads, bounds []float64 // for each output; errs is nil if the run was not valid
	// check says that the gate stood by the forecast, and miss that an answer
	// would have been wrong.
	check, miss bool
	// surprise says that an error was beyond its bound, and either a miss, or far
	// beyond the bound and half way to a miss.
	surprise bool
}

// Check reports whether a run tested the gate, because its forecast would have
// been good enough to answer with, and if so whether that answer would have been wrong.
func (p Problem) Check(o Observation) (tested, missed bool) {
	o.Valid = o.Valid && p.isResult(o.Y)
	c, ok := p.compare(o)
	return ok && c.check, ok && c.check && c.miss
}

// compare reports false if o has no forecast of all the problem's outputs.
func (p Problem) compare(o Observation) (outcome, bool) {
	if o.Forecast == nil || o.Origin == Trial {
		return outcome{}, false
	}
	c := outcome{check: !o.Forecast.Vetoed, miss: !o.Valid}
	var actual [][]float64
	if o.Valid {
		actual = p.split(o.Y)
	}
	for i, out := range p.Outputs {
		at := slices.IndexFunc(o.Forecast.Outputs, func(e Expected) bool {
			return e.Name == out.Name && len(e.Mean) == out.size() && len(e.Spread) == out.size()
		})
		if at < 0 {
			return outcome{}, false
		}
		e := o.Forecast.Outputs[at]
		bound := e.bound(out)
		c.spreads, c.bounds = append(c.spreads, out.inTolerances(e.Spread, e.Mean)), append(c.bounds, bound)
		c.check = c.check && bound <= max(1, o.Forecast.Accepted)
		if o.Valid {
			err := out.errorOf(e.Mean, actual[i])
			c.errs = append(c.errs, err)
			c.miss = c.miss || err > 1
			c.surprise = c.surprise || err > max(bound, min(1, max(0.5, 1.5*bound)))
		}
	}
	return c, true
}

// usable gives the observations that fit the problem and say something of it.
func (p Problem) usable(history []Observation) []Observation {
	var kept []Observation
	for _, o := range history {
		if !p.isPoint(o.X) || !p.isNearRange(o.X) {
			continue
		}
		if o.Valid && !p.isResult(o.Y) {
			// A result that blew up, or has not the shape that was forecast, is a
			// failure. One of another shape with no such forecast predates an edit.
			o.Valid = false
			if _, forecast := p.compare(o); !forecast && learnable(o.Y) {
				continue
			}
		}
		if o.Valid || o.Origin != Trial {
			kept = append(kept, o)
		}
	}
	return kept
}

func (o Observation) swept() bool { return o.Origin == Filling || o.Origin == Active }
