package spec

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// WithGoal gives a copy of the spec that has a draft's constraints and limits
// as well as its own, and the draft's objectives, if any, in place of its own.
func (s *Spec) WithGoal(d Draft) (*Spec, error) {
	goal := *s
	goal.Where, goal.Require, goal.Objectives = slices.Clone(s.Where), slices.Clone(s.Require), nil
	root := &yaml.Node{Kind: yaml.MappingNode}
	for i, items := range [][]string{d.Where, d.Require, d.Minimize, d.Maximize} {
		key := []string{"where", "require", "minimize", "maximize"}[i]
		root.Content = append(root.Content, plain(key), flowList(items, plain))
	}
	p := newParser(&goal)
	p.Errorf = func(_ int, format string, args ...any) error { return BadCall("--"+format, args...) }
	p.goals(p.Mapping(root, "the goal", "where", "require", "minimize", "maximize"))
	if len(d.Minimize)+len(d.Maximize) == 0 {
		goal.Objectives = s.Objectives
	}
	return &goal, p.Err
}
