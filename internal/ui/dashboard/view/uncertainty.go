package view

import (
	"os"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/store/propagation"
)

// Uncertainty is the page on an app's latest result of `propagate`.
type Uncertainty struct {
	Handle string              `json:"handle"`
	Result *propagation.Result `json:"result"`
	// Outdated says what has changed since, if anything.
	Outdated string `json:"outdated,omitempty"`
	// Omitted counts the values of long fields that Result leaves out.
	Omitted int    `json:"omitted,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// NewUncertainty reads the app's latest result.
func NewUncertainty(app current.App) Uncertainty {
	page := Uncertainty{Handle: Handle(app.Spec)}
	result, err := propagation.Load(app.State)
	if err != nil {
		page.Problem = err.Error()
	} else if result != nil {
		page.Result, page.Outdated = result, changedSincePropagation(app, result)
		page.Omitted = thinFields(result)
	}
	return page
}

func changedSincePropagation(app current.App, r *propagation.Result) string {
	if r.Fingerprint != app.Fingerprint {
		return anotherBuild
	}
	for _, v := range app.Spec.Inputs {
		if change := changedFile(app, v, r.Pinned[v.Name]); change != "" {
			return change
		}
	}

	// A result does not record the distributions, so any later edit may have changed them.
	if info, err := os.Stat(app.Spec.Path); err == nil && app.Runner != nil && info.ModTime().After(r.Made) {
		return "the spec"
	}
	return ""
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
