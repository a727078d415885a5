package view

import (
	"slices"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

const shownSuspects = 50

// Suspects lists the answers that later evidence contradicts, as `runs --suspect` does.
type Suspects struct {
	Handle string    `json:"handle"`
	Total  int       `json:"total"`
	Newest []Suspect `json:"newest"`
}

// Suspect is one such answer.
type Suspect struct {
	ID     record.ID `json:"id"`
	At     time.Time `json:"at"`
	Inputs []Pair    `json:"inputs"`
	Answer string    `json:"answer"`
	Why    string    `json:"why"`
}

// NewSuspects gives the list from all of an app's runs.
func NewSuspects(app engine.App, runs []record.Run) Suspects {
	all := app.Suspects(runs)
	list := Suspects{Handle: Handle(app.Spec), Total: len(all), Newest: []Suspect{}}
	for _, s := range slices.Backward(all[max(0, len(all)-shownSuspects):]) {
		list.Newest = append(list.Newest, Suspect{
			ID: s.ID, At: s.Started, Inputs: pairs(app.Spec.Inputs, s.Inputs),
			Answer: clip(spec.DescribeOutputs(app.Spec, s.Run)), Why: s.Why,
		})
	}
	return list
}
