package view

import (
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
)

// Starts is the page that sets each run's cost against that of a cold run.
type Starts struct {
	Handle string `json:"handle"`
	// Enabled says that the spec has `warm`.
	Enabled bool          `json:"enabled"`
	Route   summary.Route `json:"route"`
	// Counts and Setbacks cover all valid runs, of which Runs may be a sample.
	Counts   map[record.Start]int   `json:"counts"`
	Setbacks map[record.Setback]int `json:"setbacks"`
	Total    int                    `json:"total"`
	Runs     []Start                `json:"runs"`
}

// Start is what one run began from, and what it cost.
type Start struct {
	ID      record.ID      `json:"id"`
	Number  int            `json:"number"` // from 1
	From    record.Start   `json:"from"`
	Setback record.Setback `json:"setback,omitempty"`
	// Check says that it was made from cold only to check a warm run.
	Check    bool   `json:"check,omitempty"`
	Seconds  Number `json:"seconds"`
	Overhead Number `json:"overhead"`
	// Cold is the seconds that a cold run was expected to take, if a warm start was tried.
	Cold Number `json:"cold"`
}

// NewStarts gives the page on warm starts from all of an app's runs. It leaves out trials, which always start cold.
func NewStarts(app engine.App, runs []record.Run, sum summary.App) Starts {
	page := Starts{
		Handle: Handle(app.Spec), Enabled: app.Spec.Warm != nil, Route: sum.Savings.Routes.WarmStart,
		Counts: map[record.Start]int{}, Setbacks: map[record.Setback]int{}, Runs: []Start{},
	}
	for i := range runs {
		run := &runs[i]
		timed := run.Source == record.FromRun && run.Status == record.OK && run.Seconds != nil
		if run.Start == "" || !timed || run.Fingerprint != app.Fingerprint || run.Purpose.Tuning() {
			continue
		}

		page.Total++
		page.Counts[run.Start]++
		if run.Warm.Setback != "" {
			page.Setbacks[run.Warm.Setback]++
		}
		page.Runs = append(page.Runs, startOf(run, page.Total))
	}

	page.Runs = thin(page.Runs, plottedTrials)
	return page
}

func startOf(run *record.Run, number int) Start {
	s := Start{
		ID: run.ID, Number: number, From: run.Start, Setback: run.Warm.Setback, Check: run.Purpose == record.Reference,
		Seconds: Number(run.Elapsed()), Overhead: Number(run.Warm.Overhead), Cold: none(),
	}
	if run.Warm.ColdSeconds > 0 {
		s.Cold = Number(run.Warm.ColdSeconds)
	}
	return s
}
