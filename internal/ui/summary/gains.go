package summary

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// KnobGains tells what the winner owes to each knob in which it differs from the default.
type KnobGains struct {
	// Gains gives how much worse the winner gets with a knob put back. It is null where runs give no factor.
	Gains map[string]*float64 `json:"gains,omitzero"`
	// GainIntervals gives 95% intervals for the measured factors.
	GainIntervals map[string][]float64 `json:"gain_intervals,omitempty"`
	// GainNotes says why a factor is missing, or what to bear in mind about it.
	GainNotes map[string]string `json:"gain_notes,omitempty"`
}

func newKnobGains(knobs []spec.Variable, gains []tuner.KnobGain) KnobGains {
	k := KnobGains{map[string]*float64{}, map[string][]float64{}, map[string]string{}}
	for _, g := range gains {
		name := knobs[g.Knob].Name
		k.Gains[name] = nil
		if f := g.Factor; f != nil && !math.IsInf(f.High, 0) {
			k.Gains[name] = &f.Value
			if g.Outcome == tuner.Valid {
				k.GainIntervals[name] = []float64{f.Low, f.High}
			}
		}
		if note := noteOn(g); note != "" {
			k.GainNotes[name] = note
		}
	}
	return k
}

func noteOn(g tuner.KnobGain) string {
	var notes []string
	switch {
	case g.Barred:
		notes = append(notes, "`where` bars its default")
	case g.Outcome == tuner.Pending:
		notes = append(notes, "not measured; raise --trials")
	case g.Outcome == tuner.Broke:
		notes = append(notes, "its default breaks a limit")
	case g.Outcome == tuner.Failed:
		notes = append(notes, "its default fails")
	case g.Outcome == tuner.Stopped:
		notes = append(notes, "a lower bound, since the run with its default was stopped")
	case g.Factor == nil:
		notes = append(notes, "its default gives "+human.Number(g.Objective))
	case g.Factor.Low <= 1 && g.Factor.High > 1:
		notes = append(notes, "within the noise")
	}

	if g.Nearby {
		notes = append(notes, "measured on a setting close to the winner")
	}
	return strings.Join(notes, "; ")
}

// DescribeGains words the gains, the largest first. It is empty if there are none.
func (k KnobGains) DescribeGains() string {
	size := func(name string) float64 { return *cmp.Or(k.Gains[name], new(0.0)) }
	names := slices.SortedFunc(maps.Keys(k.Gains), func(a, b string) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a, b))
	})

	for i, name := range names {
		if factor := k.Gains[name]; factor != nil {
			names[i] += fmt.Sprintf(" %.3gx", *factor)
		}
		if note := k.GainNotes[name]; note != "" {
			names[i] += " (" + note + ")"
		}
	}
	return strings.Join(names, ", ")
}

// GainsFor gives the gains with a note on where they were measured, if that was not at a call's inputs.
func (r *Tuning) GainsFor(inputs record.Values) KnobGains {
	at := r.Inputs
	if r.LongInputs != nil {
		at = r.LongInputs
	}
	if sameValues(at, inputs) {
		return r.KnobGains
	}

	k := r.KnobGains
	k.GainNotes = maps.Clone(k.GainNotes)
	for name := range k.Gains {
		k.GainNotes[name] = strings.TrimPrefix(k.GainNotes[name]+"; at "+spec.Describe(r.Variables, at), "; ")
	}
	return k
}
