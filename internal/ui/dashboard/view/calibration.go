package view

import (
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/record"
)

// Calibration is the page on an app's latest calibration.
type Calibration struct {
	Handle string              `json:"handle"`
	Result *calibration.Result `json:"result"`
	// Outdated says what has changed since, if anything.
	Outdated string `json:"outdated,omitempty"`
	Problem  string `json:"problem,omitempty"`
}

// NewCalibration reads the app's latest calibration.
func NewCalibration(app current.App) Calibration {
	page := Calibration{Handle: Handle(app.Spec)}
	result, err := calibration.Load(app.State)
	if err != nil {
		page.Problem = err.Error()
	} else if result != nil {
		page.Result, page.Outdated = result, changedSince(app, result)
		result.Fit = thin(result.Fit, plottedForecasts)
		result.Observed = strings.TrimPrefix(result.Observed, app.Spec.Dir+"/")
	}
	return page
}

func changedSince(app current.App, r *calibration.Result) string {
	if r.Fingerprint != app.Fingerprint {
		return "the program, its files or its command"
	}

	for _, v := range app.Spec.Inputs {
		prior, inferred := r.Inputs[v.Name]
		if inferred && smooth(v) && (prior.Min != v.Min || prior.Max != v.Max || prior.Log != v.Log) {
			return "the range of " + v.Name
		}
		for _, file := range filesOf(v, r) {
			if now, err := app.Reread(v, file); err != nil || now.Key() != file.Key() {
				return "the file " + shown(file)
			}
		}
	}
	return ""
}

// filesOf lists the files that a calibration gave to an input.
func filesOf(v spec.Variable, r *calibration.Result) []record.Value {
	files := []record.Value{r.Pinned[v.Name]}
	for _, f := range r.Fit {
		files = append(files, f.Condition[v.Name])
	}

	files = slices.DeleteFunc(files, func(value record.Value) bool { return value.Kind != record.KindFile })
	return slices.CompactFunc(files, func(a, b record.Value) bool { return a.Text == b.Text })
}
