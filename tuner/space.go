package tuner

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Space describes what may be tuned. A setting holds a value for each knob.
type Space struct {
	Inputs, Knobs []Dimension
	// Default is the setting to beat. It is nil if there is none, as in a replay.
	Default []float64
	// Maximize has an entry for each objective. If it is empty there is one
	// objective, which is minimised. The first objective picks the winner.
	Maximize []bool
	// Active, if not nil, reports whether the i-th knob has any effect. The
	// tuner keeps an inactive knob at its default, and so must a history.
	Active func(inputs, knobs []float64, i int) bool
	// Allowed, if not nil, reports whether a setting may be run.
	Allowed func(inputs, knobs []float64) bool
	// Settings, if not nil, lists every setting that exists.
	Settings [][]float64
}

func (s *Space) check() error {
	for i := range s.Knobs {
		if err := s.Knobs[i].check(); err != nil {
			return fmt.Errorf("knob %d: %w", i+1, err)
		}
	}
	for i := range s.Inputs {
		if d := &s.Inputs[i]; !undeclared(d) {
			if err := d.check(); err != nil {
				return fmt.Errorf("input %d: %w", i+1, err)
			}
		}
	}
	if s.Default != nil && !s.fits(s.Default) {
		return errors.New("the default does not give each knob a value of its kind")
	}
	if s.Active != nil && !s.hasDefault() {
		return errors.New("knobs that can be inactive need a default")
	}
	if i := slices.IndexFunc(s.Settings, func(k []float64) bool { return !s.contains(k) }); i >= 0 {
		return fmt.Errorf("setting %d lies outside the knobs' ranges", i+1)
	}
	return nil
}

func undeclared(input *Dimension) bool {
	return input.Kind == Named && input.Count == 0 || input.Kind == Real && input.Min == input.Max
}

func (s *Space) hasDefault() bool { return s.Default != nil || len(s.Knobs) == 0 }

func (s *Space) isDefault(knobs []float64) bool {
	return s.hasDefault() && slices.Equal(knobs, s.Default)
}

func (s *Space) objectives() int { return max(1, len(s.Maximize)) }

// fits reports whether a model can learn from a setting. A number may lie
// outside its range, as a default or a run under an earlier spec can.
func (s *Space) fits(knobs []float64) bool {
	if len(knobs) != len(s.Knobs) {
		return false
	}
	for i, v := range knobs {
		if d := &s.Knobs[i]; math.IsNaN(v) || math.IsInf(v, 0) || d.listed() && !d.contains(v) {
			return false
		}
	}
	return true
}

// contains reports whether each knob is in its range or at its default.
func (s *Space) contains(knobs []float64) bool {
	if len(knobs) != len(s.Knobs) {
		return false
	}
	for i, v := range knobs {
		if !s.Knobs[i].contains(v) && (i >= len(s.Default) || v != s.Default[i]) {
			return false
		}
	}
	return true
}

// settle puts inactive knobs at their defaults, in place, and reports whether
// the setting may then be run.
func (s *Space) settle(inputs, knobs []float64) bool {
	// Resetting one knob can switch off another.
	for changed := s.Active != nil; changed; {
		changed = false
		for i := range knobs {
			if knobs[i] != s.Default[i] && !s.Active(inputs, knobs, i) {
				knobs[i], changed = s.Default[i], true
			}
		}
	}
	return s.Allowed == nil || s.Allowed(inputs, knobs)
}

// adapt gives a copy of a setting as it would run at some inputs, if it may.
func (s *Space) adapt(inputs, knobs []float64) ([]float64, bool) {
	if !s.contains(knobs) {
		return nil, false
	}
	knobs = append([]float64{}, knobs...)
	return knobs, s.settle(inputs, knobs)
}

// defaultAt gives the default, if there is one and it may run at these inputs.
func (s *Space) defaultAt(inputs []float64) ([]float64, bool) {
	if !s.hasDefault() {
		return nil, false
	}
	return s.adapt(inputs, s.Default)
}

// usable gives the trials of a history that fit the space.
func (s *Space) usable(history []Trial) []*Trial {
	trials := make([]*Trial, 0, len(history))
	for i := range history {
		if t := &history[i]; len(t.Inputs) == len(s.Inputs) && s.fits(t.Knobs) {
			trials = append(trials, t)
		}
	}
	return trials
}
