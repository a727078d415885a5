package spec

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/spec/yamlread"
)

// Delimiters are the brackets around an expression.
type Delimiters struct{ Open, Close string }

// Template is text with expressions in it.
type Template struct{ parts []part }

// part is either literal text or a formula.
type part struct {
	text    string
	formula *formula.Formula
}

func (t *Template) addText(s string) {
	if n := len(t.parts); n > 0 && t.parts[n-1].formula == nil {
		t.parts[n-1].text += s
	} else if s != "" {
		t.parts = append(t.parts, part{text: s})
	}
}

// Names lists what the template's expressions mention.
func (t Template) Names() []string {
	var names []string
	for _, p := range t.parts {
		if p.formula != nil {
			names = append(names, p.formula.Names()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Fill gives the text with hole(expression) in place of each expression.
func (t Template) Fill(hole func(expression string) string) string {
	var b strings.Builder
	for _, p := range t.parts {
		if p.formula != nil {
			b.WriteString(hole(p.formula.String()))
		} else {
			b.WriteString(p.text)
		}
	}
	return b.String()
}

// String gives the template in the usual brackets.
func (t Template) String() string {
	return t.Fill(func(expression string) string { return "{{" + expression + "}}" })
}

// takeFormula compiles the expression that rest starts with, and gives what follows it.
func (d Delimiters) takeFormula(rest string, names []formula.Name) (*formula.Formula, string, error) {
	source, rest, closed := strings.Cut(rest[len(d.Open):], d.Close)
	if !closed {
		return nil, "", fmt.Errorf("%s has no closing %s", d.Open, d.Close)
	}
	f, err := formula.Compile(source, names)
	return f, rest, err
}

// template compiles source. On an error it gives the line within source, from 1.
func (d Delimiters) template(source string, names []formula.Name) (Template, int, error) {
	var t Template
	for rest := source; ; {
		at := strings.Index(rest, d.Open)
		if at < 0 {
			t.addText(rest)
			return t, 0, nil
		}
		t.addText(rest[:at])
		f, after, err := d.takeFormula(rest[at:], names)
		if err != nil {
			return t, 1 + strings.Count(source[:len(source)-len(rest)+at], "\n"), err
		}
		t.parts, rest = append(t.parts, part{formula: f}), after
	}
}

func (p *parser) template(n *yaml.Node, what string, names []formula.Name) Template {
	t, _, err := p.spec.Delimiters.template(p.Text(n, what), names)
	if err != nil {
		p.Failf(n, "%s: %v", what, err)
	}
	return t
}

// ParseTemplate compiles the content of a .tmpl file.
func (s *Spec) ParseTemplate(path string, content []byte) (Template, error) {
	t, line, err := s.Delimiters.template(string(content), s.commandNames())
	if err != nil {
		return t, &Error{
			Path:    path,
			Line:    line,
			Message: fmt.Sprintf("%v (if the deck itself uses %s, set `delimiters:` in the spec)", err, s.Delimiters.Open),
		}
	}
	return t, nil
}

// Render fills a template in.
func (s *Spec) Render(t Template, at Point) (string, error) {
	var b strings.Builder
	for _, p := range t.parts {
		if p.formula == nil {
			b.WriteString(p.text)
			continue
		}
		if words, flagged := s.flagWords(p.formula, at); flagged {
			b.WriteString(strings.Join(words, " "))
			continue
		}
		v, err := p.formula.Value(at.scope)
		if err != nil {
			return "", err
		}
		b.WriteString(v.Text)
	}
	return b.String(), nil
}

// flagWords expands an expression that is just the name of a variable with a flag, or of a list of switches.
func (s *Spec) flagWords(f *formula.Formula, at Point) ([]string, bool) {
	if !f.Bare() {
		return nil, false
	}
	if words, found := s.switchWords(f.String(), at.Knobs); found {
		return words, true
	}
	v, values := s.Knob(f.String()), at.Knobs
	if v == nil {
		v, values = s.Input(f.String()), at.Inputs
	}
	if v == nil || v.Flag == "" {
		return nil, false
	}
	value, active := values[v.Name]
	return v.words(value, active), true
}

func (p *parser) delimiters(n *yaml.Node) Delimiters {
	if yamlread.IsNull(n) {
		return Delimiters{"{{", "}}"}
	}
	var ends []string
	for _, item := range p.List(n) {
		ends = append(ends, strings.Fields(p.Text(item, "delimiters"))...)
	}
	if len(ends) != 2 {
		p.Failf(n, "delimiters needs an opening and a closing bracket, such as ['<<', '>>']")
		return Delimiters{"{{", "}}"}
	}
	return Delimiters{ends[0], ends[1]}
}
