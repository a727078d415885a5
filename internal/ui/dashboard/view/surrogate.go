package view

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
)

const (
	plottedForecasts = 6000 // over all outputs
	plottedPoints    = 300  // of one series
	// enoughForecasts make a learning curve, so that no model needs fitting for it.
	enoughForecasts = 40
)

// Surrogate is the page on an app's surrogate.
type Surrogate struct {
	Handle string `json:"handle"`
	// Status is nil if no output has a tolerance.
	Status   *summary.Surrogate `json:"status"`
	Obstacle string             `json:"obstacle,omitempty"`
	// Behind says that calls wait for the learner.
	Behind bool `json:"behind"`
	// Barred says that learning would not help: the spec is unsound, or calls use another build.
	Barred bool `json:"barred"`
	// Abridged says that the history is long, so that the charts have only its ends and its audits.
	Abridged bool `json:"abridged"`
	// Teaching counts the runs that a model could learn from.
	Teaching int `json:"teaching"`

	Accuracy []Accuracy       `json:"accuracy"`
	Audits   []Audit          `json:"audits"`
	Savings  *summary.Savings `json:"savings"`
	Payoff   [][2]Number      `json:"payoff"` // calls, effective speed-up
	Repaid   int              `json:"repaid"`
	// Refitted says that the learning curves come from models that were fitted for this page.
	Refitted bool `json:"refitted"`

	refit *refit
}

// Accuracy sets one output's forecasts, each made before its run, beside the results.
type Accuracy struct {
	Name   string     `json:"name"`
	Field  bool       `json:"field"` // its points are each run's worst value
	Total  int        `json:"total"`
	Points []Forecast `json:"points"`
	// HeldOut holds the predictions of a model that was fitted for this page without those runs.
	HeldOut []Forecast `json:"held_out,omitempty"`
	// Curve gives numbers of runs, and the median error in tolerances after so many.
	Curve [][2]Number `json:"curve"`
}

// Forecast is a prediction and what came of it.
type Forecast struct {
	ID        record.ID `json:"id"`
	Predicted Number    `json:"predicted"`
	Actual    Number    `json:"actual"`
	Bound     Number    `json:"bound"`
	Error     Number    `json:"error"`   // in tolerances
	Vouched   bool      `json:"vouched"` // it was good enough to answer with

	runs int // made before it
}

// Audit is a random check of an answer, with the record up to it.
type Audit struct {
	ID     record.ID `json:"id"`
	At     time.Time `json:"at"`
	Missed bool      `json:"missed"`
	Count  int       `json:"count"`
	Misses int       `json:"misses"`
	Bound  Number    `json:"bound"` // on the miss rate, with 95% confidence
}

// NewSurrogate gives the surrogate page from an app's runs. The page as it last was, if any, may spare some work.
func NewSurrogate(app engine.App, runs []record.Run, sum summary.App, last *Surrogate) Surrogate {
	page := Surrogate{
		Handle:  Handle(app.Spec),
		Status:  sum.Surrogate,
		Savings: sum.Savings,
		Audits:  []Audit{},
		Payoff:  [][2]Number{},
	}
	if sum.Surrogate == nil {
		return page
	}
	page.Obstacle = sum.Surrogate.Obstacle
	page.Repaid = sum.Savings.Repaid
	for _, p := range thin(sum.Savings.Payoff, plottedPoints) {
		page.Payoff = append(page.Payoff, [2]Number{Number(p.Calls), Number(p.Speedup)})
	}
	teaching := encode.TrainingRuns(app.Spec, runs, app.Fingerprint)
	t := encode.Surrogate{Spec: app.Spec, Layout: encode.LayoutOf(app.Spec, teaching)}
	before := runsBefore(runs, teaching)
	page.Teaching = len(teaching)
	page.compare(t, teaching, before)
	if sum.Surrogate.Model != "" && page.Accuracy[0].Total < enoughForecasts {
		stale, _ := slices.BinarySearch(before, sum.Surrogate.Stale)
		if last != nil {
			page.refit = last.refit
		}
		page.Refitted, page.refit = true, newRefit(t, teaching[stale:], page.refit)
		for o := range page.Accuracy {
			page.Accuracy[o].Curve, page.Accuracy[o].HeldOut = page.refit.curves[o], page.refit.heldOut[o]
		}
	}
	return page
}

// runsBefore gives the number of runs that came before each teaching one, with those that are only counted.
func runsBefore(runs, teaching []record.Run) (before []int) {
	counted := 0
	for _, run := range runs {
		switch i := len(before); {
		case i == len(teaching):
			return before
		case run.ID == teaching[i].ID:
			before = append(before, i+counted)
		case run.Source == record.FromRun && run.Fingerprint == teaching[i].Fingerprint && !hasValues(run):
			counted += run.Count
		}
	}
	return before
}

// compare goes through the runs that had a forecast.
func (page *Surrogate) compare(t encode.Surrogate, teaching []record.Run, before []int) {
	problem, outputs := t.Problem(), t.Spec.Tolerated()
	forecasts := make([][]Forecast, len(outputs))
	var audits []Audit
	var misses int
	for i, run := range teaching {
		if run.Forecast == nil {
			continue
		}
		for _, observation := range t.Observations(teaching[i : i+1]) {
			tested, missed := problem.Check(observation)
			if tested && run.Forecast.Audit {
				if missed {
					misses++
				}
				audits = append(audits, Audit{ID: run.ID, At: run.Started, Missed: missed, Count: len(audits) + 1, Misses: misses})
			}
			for o, output := range outputs {
				if f, ok := worstForecast(run, output); ok && observation.Valid {
					f.Vouched, f.runs = tested, before[i]
					forecasts[o] = append(forecasts[o], f)
				}
			}
		}
	}
	for o, output := range outputs {
		page.Accuracy = append(page.Accuracy, Accuracy{
			Name: output.Name, Field: t.Layout.Widths[output.Name] > 1, Total: len(forecasts[o]),
			Curve:  learningCurve(forecasts[o]),
			Points: append([]Forecast{}, thin(forecasts[o], min(plottedPoints, plottedForecasts/len(outputs)))...),
		})
	}
	page.addAudits(audits)
}

// addAudits keeps a sample of the audits, and besides it one of the misses.
func (page *Surrogate) addAudits(audits []Audit) {
	missed := slices.DeleteFunc(slices.Clone(audits), func(a Audit) bool { return !a.Missed })
	kept := slices.Concat(thin(audits, plottedPoints), thin(missed, plottedPoints))
	slices.SortFunc(kept, func(a, b Audit) int { return a.Count - b.Count })
	for _, a := range slices.Compact(kept) {
		a.Bound = 1
		if a.Misses < a.Count {
			a.Bound = Number(distuv.Beta{Alpha: float64(a.Misses + 1), Beta: float64(a.Count - a.Misses)}.Quantile(0.95))
		}
		page.Audits = append(page.Audits, a)
	}
}

// worstForecast gives the value of an output that its forecast missed by most.
func worstForecast(run record.Run, output spec.Output) (worst Forecast, ok bool) {
	actual := run.Outputs[output.Name]
	for _, e := range run.Forecast.Outputs {
		if e.Name != output.Name || len(e.Mean) != len(actual) || len(e.Spread) != len(actual) {
			continue
		}
		for j, y := range actual {
			allowed := output.Tolerance.Amount
			if output.Tolerance.Relative {
				allowed = max(allowed*math.Abs(y), math.SmallestNonzeroFloat64)
			}
			if err := Number(math.Abs(e.Mean[j]-y) / allowed); !ok || err > worst.Error {
				worst, ok = Forecast{
					ID:        run.ID,
					Predicted: Number(e.Mean[j]),
					Actual:    Number(y),
					Bound:     Number(e.Scale * e.Spread[j]),
					Error:     err,
				}, true
			}
		}
	}
	return worst, ok
}

// learningCurve takes the median of groups of forecasts, which grow with the history.
func learningCurve(forecasts []Forecast) [][2]Number {
	const smallest, growth = 5, 4
	curve := [][2]Number{}
	for seen := 0; len(forecasts)-seen >= smallest; {
		group := forecasts[seen:]
		if size := max(smallest, seen/growth); len(group) >= size+smallest {
			group = group[:size]
		}
		curve, seen = append(curve, [2]Number{Number(group[len(group)/2].runs), medianError(group)}), seen+len(group)
	}
	return curve
}

func medianError(forecasts []Forecast) Number {
	errs := make([]Number, len(forecasts))
	for i, f := range forecasts {
		errs[i] = f.Error
	}
	slices.Sort(errs)
	return errs[len(errs)/2]
}
