package view

import (
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/ui/summary"
)

// Gain is how much worse the winner was measured to be with one knob put back to its default.
type Gain struct {
	Name     string   `json:"name"`
	Factor   Number   `json:"factor"`             // absent if the runs give none
	Interval []Number `json:"interval,omitempty"` // 95%
	Note     string   `json:"note,omitempty"`
}

func gainsOf(s *spec.Spec, measured summary.KnobGains) (gains []Gain) {
	for _, name := range spec.Names(s.Knobs) {
		if factor, changed := measured.Gains[name]; changed {
			gains = append(gains, Gain{name, optional(factor), numbers(measured.GainIntervals[name]), measured.GainNotes[name]})
		}
	}
	return gains
}
