package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/spec/yamlread"
	"github.com/surtune/surtune/internal/store/record"
)

// Switch is the command-line word that a knob turns on.
type Switch struct {
	Word string
	List string // the name that stands for all words of its list that are on
}

// switches reads `NAME: {switches: [...]}` as a knob for each word, and reports whether the entry has that form.
func (p *parser) switches(entry yamlread.Pair) bool {
	if entry.Value.Kind != yaml.MappingNode {
		return false
	}
	what := fmt.Sprintf("knob %q", entry.Key.Value)
	keys := p.Mapping(entry.Value, what, knobKeys...)
	n := keys.Get("switches")
	if n == nil {
		return false
	}

	list, words := p.declare(entry.Key, "knob"), p.List(n)
	switch {
	case len(keys) > 1:
		p.Failf(n, "%s: switches takes no other key beside it; declare a switch that needs one as a knob of its own", what)
	case len(words) == 0:
		p.Failf(n, "%s has no switches; list some, as in [-funroll-loops, -ffast-math]", what)
	case len(p.spec.Knobs)+len(words) > maxDeclared:
		p.Failf(n, "more than %d knobs; list fewer switches", maxDeclared)
	}

	for _, item := range words {
		if p.Err != nil {
			break
		}
		word := p.Text(item, what+": a switch")
		name := &yaml.Node{Value: switchName(word), Line: item.Line, Column: item.Column}
		choices := []record.Value{Typed("false"), Typed("true")}
		p.spec.Knobs = append(p.spec.Knobs, Variable{
			Name: p.declare(name, "the knob of switch "+word+","), Line: item.Line,
			Shape: List, Choices: choices, Default: &choices[0], Switch: Switch{word, list},
		})
	}
	if p.spec.Knob(list) != nil {
		p.Failf(entry.Key, "%s: one of its switches has that name too; rename the list", what)
	}
	return true
}

// switchName names the knob of a switch: -funroll-loops gives funroll_loops.
func switchName(word string) string {
	parts := strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := strings.Join(parts, "_")
	if !IsName(name) || name == Seed || IsMeasure(name) {
		return "switch_" + name
	}
	return name
}

// SwitchLists gives the names of the lists of switches.
func (s *Spec) SwitchLists() (names []string) {
	for _, k := range s.Knobs {
		if k.Switch.List != "" && !slices.Contains(names, k.Switch.List) {
			names = append(names, k.Switch.List)
		}
	}
	return names
}

// switchWords gives the words of a list that are on, and whether there is such a list.
func (s *Spec) switchWords(list string, knobs record.Values) (words []string, found bool) {
	for _, k := range s.Knobs {
		found = found || k.Switch.List == list
		if k.Switch.List == list && knobs[k.Name].Text == "true" {
			words = append(words, strings.Fields(k.Switch.Word)...)
		}
	}
	return words, found
}

// DescribeChanges is Describe for the knobs that are not at their defaults.
func DescribeChanges(knobs []Variable, values record.Values) string {
	changed := maps.Clone(values)
	for _, k := range knobs {
		if k.Default != nil && k.Default.Key() == values[k.Name].Key() {
			delete(changed, k.Name)
		}
	}
	return Describe(knobs, changed)
}
