package view

import (
	"slices"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Standing is what heads the pages of one app.
type Standing struct {
	Builds   []Build  `json:"builds,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// Build is one program, deck and command of an app that has had several.
type Build struct {
	Fingerprint string `json:"fingerprint"`
	// Here says that it is the one that a call in this folder would use.
	Here   bool      `json:"here"`
	Calls  int       `json:"calls"`
	Latest time.Time `json:"latest,omitzero"`
	Users  []string  `json:"users,omitempty"`

	// Gate is empty if no output has a tolerance.
	Gate string `json:"gate,omitempty"`
	Open bool   `json:"open"`
}

// NewBuild sums up a build from all of the app's runs.
func NewBuild(app engine.App, runs []record.Run, gate engine.Preview) Build {
	b := Build{Fingerprint: app.Fingerprint}
	for i := range runs {
		run := &runs[i]
		if run.Fingerprint != app.Fingerprint {
			continue
		}
		b.Calls, b.Latest = b.Calls+run.Calls(), run.Started
		if run.User != "" && !slices.Contains(b.Users, run.User) {
			b.Users = append(b.Users, run.User)
		}
	}

	switch {
	case len(app.Spec.Tolerated()) == 0:
	case gate.Behind != "":
		b.Gate = gate.Behind
	default:
		b.Gate, b.Open = gate.Status.Gate.String(), gate.Status.Gate == surrogate.Vouched
	}
	return b
}
