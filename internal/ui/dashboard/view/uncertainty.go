package view

import (
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/store/propagation"
)

// Uncertainty is the page on an app's latest result of `propagate`.
type Uncertainty struct {
	Handle string              `json:"handle"`
	Result *propagation.Result `json:"result"`
	// Outdated says that the program, its files or its command have changed since.
	Outdated bool `json:"outdated,omitempty"`
	// Omitted counts the values of long fields that Result leaves out.
	Omitted int    `json:"omitted,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// NewUncertainty reads the app's latest result.
func NewUncertainty(app engine.App) Uncertainty {
	page := Uncertainty{Handle: Handle(app.Spec)}
	result, err := propagation.Load(app.State)
	if err != nil {
		page.Problem = err.Error()
	} else if result != nil {
		page.Result, page.Outdated = result, result.Fingerprint != app.Fingerprint
		page.Omitted = thinFields(result)
	}
	return page
}

// thinFields keeps the values of each field that its chart draws, and counts the others.
func thinFields(r *propagation.Result) (omitted int) {
	fields := map[string][]string{}
	for _, name := range r.Names {
		field, _, _ := strings.Cut(name, "[")
		fields[field] = append(fields[field], name)
	}

	kept := map[string]propagation.Output{}
	for _, names := range fields {
		means, spreads := make([]float64, len(names)), make([]float64, len(names))
		for i, name := range names {
			means[i], spreads[i] = r.Outputs[name].Mean, r.Outputs[name].SD
		}
		for _, i := range drawnPlaces(means, spreads) {
			kept[names[i]] = r.Outputs[names[i]]
		}
	}

	omitted, r.Outputs = len(r.Outputs)-len(kept), kept
	r.Names = slices.DeleteFunc(r.Names, func(name string) bool { _, found := kept[name]; return !found })
	return omitted
}
