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

const anotherBuild = "the program, its files or its command"

func changedSince(app current.App, r *calibration.Result) string {
	if r.Fingerprint != app.Fingerprint {
		return anotherBuild
	}

	for _, v := range app.Spec.Inputs {
		prior, inferred := r.Inputs[v.Name]
		if inferred && smooth(v) && (prior.Min != v.Min || prior.Max != v.Max || prior.Log != v.Log) {
			return "the range of " + v.Name
		}
		if change := changedFile(app, v, valuesOf(v, r)...); change != "" {
			return change
		}
	}
	return ""
}

// changedFile names the first of an input's values that is a file and has another content now, or gives "".
func changedFile(app current.App, v spec.Variable, values ...record.Value) string {
	for _, file := range values {
		if file.Kind != record.KindFile {
			continue
		}
		if now, err := app.Reread(v, file); err != nil || now.Key() != file.Key() {
			return "the file " + shown(file)
		}
	}
	return ""
}

// valuesOf lists the values that a calibration gave to an input.
func valuesOf(v spec.Variable, r *calibration.Result) []record.Value {
	values := []record.Value{r.Pinned[v.Name]}
	for _, f := range r.Fit {
		values = append(values, f.Condition[v.Name])
	}
	return slices.CompactFunc(values, func(a, b record.Value) bool { return a.Text == b.Text })
}
