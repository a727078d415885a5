package spec

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec/yamlread"
	"github.com/surtune/surtune/internal/store/record"
)

func (p *parser) variables(top mapping) {
	s := p.spec
	for _, entry := range p.declarations(top, "inputs") {
		v, keys := p.variable(entry, "input", inputKeys)
		p.uncertainty(&v, keys, fmt.Sprintf("input %q", v.Name))
		s.Inputs = append(s.Inputs, v)
	}
	var conditions []*yaml.Node
	for _, entry := range p.declarations(top, "knobs") {
		if p.switches(entry) {
			conditions = append(conditions, make([]*yaml.Node, len(s.Knobs)-len(conditions))...)
			continue
		}
		v, keys := p.variable(entry, "knob", knobKeys)
		s.Knobs = append(s.Knobs, p.knob(v, entry.Key))
		conditions = append(conditions, keys.Get("when"))
	}
	for i, n := range conditions {
		if n != nil && p.Err == nil {
			s.Knobs[i].When = p.condition(n, fmt.Sprintf("knob %q: when", s.Knobs[i].Name), s.settingNames()).Formula
		}
	}
	if p.Err == nil {
		p.Err = s.orderKnobs()
	}
}

// variable reads a list of choices, a lone default, or the long form.
func (p *parser) variable(entry yamlread.Pair, kind string, known []string) (Variable, mapping) {
	v := Variable{Name: p.declare(entry.Key, kind), Line: entry.Key.Line}
	what := fmt.Sprintf("%s %q", kind, v.Name)
	var keys mapping
	switch n := entry.Value; {
	case yamlread.IsNull(n):
	case n.Kind == yaml.SequenceNode:
		keys = mapping{{Key: &yaml.Node{Value: "choices"}, Value: n}}
	case n.Kind == yaml.ScalarNode:
		keys = mapping{{Key: &yaml.Node{Value: "default"}, Value: n}}
	default:
		keys = p.Mapping(n, what, known...)
	}
	p.shape(&v, keys, what)
	p.step(&v, keys.Get("step"), what)
	if n := keys.Get("default"); n != nil {
		v.Default, v.Stated = p.value(v, n, what+": default"), true
		if p.Err == nil && !v.Covers(*v.Default) {
			p.Failf(n, "%s: the default %s is not among its values (%s); change one of them", what, n.Value, v.Range())
		}
	} else if len(v.Choices) > 0 {
		v.Default = &v.Choices[0]
	}
	if n := keys.Get("trial"); n != nil {
		v.Trial = p.value(v, n, what+": trial")
	}
	v.Flag = p.Text(keys.Get("flag"), what+": flag")
	return v, keys
}

func (p *parser) shape(v *Variable, keys mapping, what string) {
	stated := 0
	if n := keys.Get("range"); n != nil {
		v.Shape, stated = Real, stated+1
		p.interval(v, n, what)
	}
	if n := keys.Get("int"); n != nil {
		v.Shape, stated = Integer, stated+1
		p.interval(v, n, what)
	}
	if n := keys.Get("choices"); n != nil {
		v.Shape, stated = List, stated+1
		p.choices(v, n, what)
	}
	if p.Boolean(keys.Get("file"), what+": file") {
		v.Shape, stated = File, stated+1
	}
	v.Log = p.Boolean(keys.Get("log"), what+": log")
	v.Field = p.Boolean(keys.Get("field"), what+": field")
	v.Array = p.Text(keys.Get("array"), what+": array")
	switch {
	case stated > 1:
		p.Failf(keys[0].Key, "%s has more than one of range, int, choices and file; keep one", what)
	case v.Log && (v.Shape != Real && v.Shape != Integer || v.Min <= 0):
		p.Failf(keys.Get("log"), "%s: log needs a range that lies above 0", what)
	case v.Field && v.Shape != File:
		p.Failf(keys.Get("field"), "%s: a field is read from a file; add `file: true`", what)
	case v.Array != "" && !v.Field:
		p.Failf(keys.Get("array"), "%s: array chooses the numbers of a field; add `field: true`", what)
	}
}

func (p *parser) interval(v *Variable, n *yaml.Node, what string) {
	ends := p.List(n)
	if len(ends) != 2 {
		p.Failf(n, "%s: a range is [min, max]; for separate values write a plain list", what)
		return
	}
	v.Min, v.Max = p.Number(ends[0], what+": min"), p.Number(ends[1], what+": max")
	switch {
	case v.Min > v.Max:
		p.Failf(n, "%s: min %s is above max %s; swap them", what, ends[0].Value, ends[1].Value)
	case v.Shape == Integer && (v.Min != math.Trunc(v.Min) || v.Max != math.Trunc(v.Max)):
		p.Failf(n, "%s: int needs whole numbers; use range for real ones", what)
	case v.Shape == Integer && max(-v.Min, v.Max) > maxExact, math.IsInf(v.Max-v.Min, 0):
		p.Failf(n, "%s: the range is too wide to compute with; narrow it", what)
	}
}

func (p *parser) choices(v *Variable, n *yaml.Node, what string) {
	seen := map[string]bool{}
	for _, item := range p.List(n) {
		value := p.scalar(item, what+": a choice")
		if seen[value.Key()] {
			p.Failf(item, "%s lists %q twice; remove one", what, value.Text)
		}
		seen[value.Key()] = true
		v.Choices = append(v.Choices, value)
	}
	if len(v.Choices) == 0 {
		p.Failf(n, "%s has no choices; list at least one", what)
	}
}

// scalar reads a value whose type only its spelling tells. Quotes make it text.
func (p *parser) scalar(n *yaml.Node, what string) record.Value {
	s := p.Text(n, what)
	if n.Style != 0 {
		return record.Text(s)
	}
	return Typed(s)
}

func (p *parser) value(v Variable, n *yaml.Node, what string) *record.Value {
	if v.Shape == Free {
		return new(p.scalar(n, what))
	}
	value, err := v.Parse(p.Text(n, what))
	if err != nil {
		p.Failf(n, "%s: %v", what, err)
	}
	return &value
}

// knob makes sure that a knob has values to choose from, and a default.
func (p *parser) knob(v Variable, key *yaml.Node) Variable {
	switch {
	case v.Shape == Free && v.Default == nil:
		p.Failf(key, "knob %q needs values: a list such as [16, 32], {int: [1, 8]} or {range: [0.1, 1]}", v.Name)
	case v.Shape == Free && severalNumbers(v.Default.Text):
		p.Failf(key, "knob %q: %s would be one value; write a list such as [16, 32], or a range such as {int: [1, 8]}",
			v.Name, v.Default.Text)
	case v.Shape == Free:
		v.Shape, v.Choices = List, []record.Value{*v.Default}
	case v.Default == nil:
		middle := (v.Min + v.Max) / 2
		if v.Log {
			middle = math.Sqrt(v.Min * v.Max)
		}
		if v.Shape == Integer {
			middle = math.Floor(middle)
		} else {
			middle, _ = strconv.ParseFloat(strconv.FormatFloat(middle, 'g', 4, 64), 64)
		}
		v.Default = new(record.Number(v.Snap(min(max(middle, v.Min), v.Max))))
	}
	return v
}

// severalNumbers reports whether text has the form of --knob's 16,32 or 1..8.
func severalNumbers(typed string) bool {
	fields := strings.Split(strings.Replace(typed, "..", ",", 1), ",")
	return len(fields) > 1 && !slices.ContainsFunc(fields, func(field string) bool {
		_, ok := text.Finite(field)
		return !ok
	})
}

func (s *Spec) orderKnobs() error {
	unordered := map[string]bool{}
	for _, k := range s.Knobs {
		unordered[k.Name] = true
	}
	waiting := func(name string) bool { return unordered[name] }
	for len(s.knobOrder) < len(s.Knobs) {
		before, stuck := len(s.knobOrder), 0
		for i, k := range s.Knobs {
			switch {
			case !waiting(k.Name):
			case k.When == nil || !slices.ContainsFunc(k.When.Names(), waiting):
				s.knobOrder, unordered[k.Name] = append(s.knobOrder, i), false
			default:
				stuck = i
			}
		}
		if len(s.knobOrder) == before {
			k := s.Knobs[stuck]
			return s.Errorf(k.Line, "knob %q: its `when` leads round in a circle of knobs; remove one condition", k.Name)
		}
	}
	return nil
}
