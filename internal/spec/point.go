package spec

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
)

// Point is a value for every input and knob.
type Point struct {
	Inputs record.Values
	Knobs  record.Values // the active ones
	scope  formula.Scope // also holds the inactive ones, at their defaults
}

// At completes a setting: a knob that is absent or inactive takes its default.
func (s *Spec) At(inputs, knobs record.Values) (Point, error) {
	at := Point{Inputs: inputs, Knobs: make(record.Values, len(s.Knobs)), scope: formula.NewScope(inputs)}
	for _, i := range s.knobOrder {
		k := &s.Knobs[i]
		active := true
		if k.When != nil {
			var err error
			active, err = k.When.Holds(at.scope)
			if err != nil {
				return Point{}, s.Errorf(k.Line, "knob %q: when: %v", k.Name, err)
			}
		}
		value, given := knobs[k.Name]
		if !given || !active {
			value = *k.Default
		}
		at.scope.Set(k.Name, value)
		if active {
			at.Knobs[k.Name] = value
		}
	}
	return at, nil
}

// SetSeed gives {{seed}} its value.
func (at Point) SetSeed(seed int64) { at.scope.Set(Seed, record.Number(float64(seed))) }

// Input gives the input of that name, or nil.
func (s *Spec) Input(name string) *Variable { return find(s.Inputs, name) }

// Knob gives the knob of that name, or nil.
func (s *Spec) Knob(name string) *Variable { return find(s.Knobs, name) }

func find(variables []Variable, name string) *Variable {
	if i := slices.IndexFunc(variables, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return &variables[i]
	}
	return nil
}

// Names lists the variables' names.
func Names(variables []Variable) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Name
	}
	return names
}

// Describe writes values as name=value words, in the order of the variables.
func Describe(variables []Variable, values record.Values) string {
	var words []string
	for _, v := range variables {
		if value, ok := values[v.Name]; ok {
			words = append(words, v.Name+"="+Quote(value.Text))
		}
	}
	return strings.Join(words, " ")
}

// Given is what the name=value words of a command line state.
type Given struct {
	Inputs record.Values
	Knobs  record.Values
	Seed   int64 // 0 if none
}

// ParseGiven reads name=value words.
func (s *Spec) ParseGiven(words []string) (Given, error) {
	g := Given{Inputs: record.Values{}, Knobs: record.Values{}}
	for _, word := range words {
		name, typed, ok := strings.Cut(word, "=")
		if !ok {
			return g, BadCall("%q is not of the form name=value; to run a command of your own, put -- before it", word)
		}
		if name == Seed {
			var err error
			g.Seed, err = strconv.ParseInt(typed, 10, 64)
			if err != nil || g.Seed < 1 || g.Seed > maxExact {
				return g, BadCall("seed=%s: the seed must be a positive whole number", typed)
			}
			continue
		}
		v, into := s.Input(name), g.Inputs
		if v == nil {
			v, into = s.Knob(name), g.Knobs
		}
		if i := slices.IndexFunc(s.Knobs, func(k Variable) bool { return k.Switch.List == name }); i >= 0 && name != "" {
			return g, BadCall("%s is a list of switches; set each by its own name, as in %s=true", name, s.Knobs[i].Name)
		}
		if v == nil {
			return g, BadCall("%s has no input %q; %s", s.Name, name,
				text.Suggest(name, Names(slices.Concat(s.Inputs, s.Knobs))))
		}
		if _, twice := into[name]; twice {
			return g, BadCall("%s is given twice; remove one", name)
		}
		value, err := v.Parse(typed)
		if err != nil {
			return g, BadCall("%s: %v", name, err)
		}
		into[name] = value
	}
	return g, nil
}

// AreDefaults reports whether some knobs are the default setting at these inputs.
func (s *Spec) AreDefaults(inputs, knobs record.Values) bool {
	usual, err := s.At(inputs, nil)
	return err == nil && maps.EqualFunc(usual.Knobs, knobs, func(a, b record.Value) bool { return a.Key() == b.Key() })
}
