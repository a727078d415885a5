package spec

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/spec/yamlread"
	"github.com/surtune/surtune/internal/store/record"
)

func (p *parser) goals(top mapping) {
	s := p.spec
	for _, n := range p.Formulas(top.Get("where")) {
		s.Where = append(s.Where, p.condition(n, "where (which may use inputs and knobs)", s.settingNames()))
	}
	for _, n := range p.Formulas(top.Get("require")) {
		c := p.condition(n, "require", s.goalNames())
		if p.Err == nil {
			c.Small, c.Large = c.Sides(s.goalNames())
		}
		s.Require = append(s.Require, c)
	}
	if n := top.Get("fail_on"); !yamlread.IsNull(n) {
		var err error
		s.FailOn, err = extract.CompilePattern(p.Text(n, "fail_on"))
		if err != nil {
			p.Failf(n, "fail_on: %v", err)
		} else if empty, _ := regexp.MatchString(n.Value, ""); empty && !strings.HasSuffix(n.Value, "$") {
			p.Failf(n, "fail_on matches empty text, so every run would fail; narrow it")
		}
	}
	p.progress(top.Get("progress"))
	for _, entry := range top {
		if key := entry.Key.Value; key == "minimize" || key == "maximize" {
			for _, n := range p.Formulas(entry.Value) {
				s.Objectives = append(s.Objectives, Objective{p.Formula(n, key, s.goalNames()), n.Line, key == "maximize"})
			}
		}
	}
	if len(s.Objectives) == 0 {
		s.Objectives = []Objective{
			{Formula: p.Formula(&yaml.Node{Kind: yaml.ScalarNode, Value: Seconds}, "minimize", s.goalNames())},
		}
	}
}

func (p *parser) progress(n *yaml.Node) {
	if yamlread.IsNull(n) {
		return
	}

	pattern, err := extract.CompilePattern(p.Text(n, "progress"))
	switch {
	case err != nil:
		p.Failf(n, "progress: %v", err)
	case pattern.Regexp().NumSubexp() == 0:
		p.Failf(n, `progress: put ( ) around the number that grows, as in 'step (\d+)'`)
	}
	p.spec.Progress = pattern
}

// condition reads a formula and tries it once, so that one which is not a
// yes-or-no question is refused now rather than after a long run.
func (p *parser) condition(n *yaml.Node, what string, names []formula.Name) Condition {
	c := Condition{Formula: p.Formula(n, what, names), Line: n.Line}
	if p.Err != nil {
		return c
	}
	scope := formula.NewScope()
	for _, name := range names {
		scope.Set(name.Name, record.Number(1))
	}
	for _, k := range p.spec.Knobs {
		scope.Set(k.Name, *k.Default)
	}
	for _, v := range p.spec.Inputs {
		if v.Default != nil {
			scope.Set(v.Name, *v.Default)
		}
	}
	_, err := c.Holds(scope)
	if _, wrongType := errors.AsType[*formula.NotConditionError](err); wrongType {
		p.Failf(n, "%s: %v", what, err)
	}
	return c
}
