package spec

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/output"
)

func (p *parser) outputs(top mapping) {
	for _, entry := range p.mapping(top.get("outputs"), "outputs") {
		p.spec.Outputs = append(p.spec.Outputs, p.output(entry))
	}
}

// output reads a lone pattern, or the long form.
func (p *parser) output(entry pair) Output {
	o := Output{Name: p.declare(entry.key, "output"), Line: entry.key.Line}
	what := fmt.Sprintf("output %q", o.Name)
	keys := mapping{{&yaml.Node{Value: "match"}, entry.value}}
	if entry.value.Kind == yaml.MappingNode {
		keys = p.mapping(entry.value, what, "match", "group", "from", "file", "column", "header", "last", "json", "pick", "tolerance")
	}
	text := func(key string) string { return p.text(keys.get(key), what+": "+key) }
	rule := output.Rule{
		Name: o.Name, From: output.Source(text("from")), File: text("file"),
		Match: text("match"), Group: p.count(keys.get("group"), what+": group"),
		Column: text("column"), Header: text("header"), Last: p.count(keys.get("last"), what+": last"),
		JSON: text("json"), Pick: output.Pick(text("pick")),
	}
	var err error
	if p.runless && rule == (output.Rule{Name: o.Name}) {
		o.Rule = &output.Compiled{Rule: rule} // it is told or imported, and never read
	} else if o.Rule, err = output.Compile(rule); err != nil {
		at := entry.key
		if fault, ok := errors.AsType[*output.RuleError](err); ok && keys.get(fault.Key) != nil {
			at = keys.get(fault.Key)
		}
		p.failf(at, "%s: %v", what, err)
	}
	if n := keys.get("tolerance"); n != nil {
		o.Tolerance.Amount, o.Tolerance.Relative = p.percent(n, what+": tolerance")
		if o.Tolerance.Amount <= 0 {
			p.failf(n, "%s: a tolerance must be above 0; leave it out if every call must run", what)
		}
	}
	return o
}

// Rules lists how each output is read.
func (s *Spec) Rules() []*output.Compiled {
	rules := make([]*output.Compiled, len(s.Outputs))
	for i, o := range s.Outputs {
		rules[i] = o.Rule
	}
	return rules
}
