package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
)

// instance is the flow for one set of inputs.
type instance struct {
	flow   *Flow
	inputs record.Values
	line   int // of the stream, or 0
	stages []*stage
	byNode map[*node]*stage
	// fault is the first mistake in the flow that unfolding has shown.
	fault error
}

// stage is one node's part of an instance. The lines of a stream share the
// stages that none of their inputs reaches.
type stage struct {
	node  *node
	owner *instance
	// all holds its tasks. It is nil until they are known.
	all    *group
	linked bool
	// status and reason say why there are no tasks, if they could not be known.
	status Status
	reason string
	// approximate says that a surrogate's answer decided which tasks there are.
	approximate bool
	partitions  map[string]map[string]*group // by some variables' names, then values
}

func newInstance(f *Flow, inputs record.Values, shared map[*node]*stage) *instance {
	in := &instance{flow: f, inputs: inputs, byNode: map[*node]*stage{}}
	for _, n := range f.nodes {
		s := shared[n]
		if s == nil {
			s = &stage{node: n, owner: in, status: OK, partitions: map[string]map[string]*group{}}
		}
		in.stages, in.byNode[n] = append(in.stages, s), s
	}
	return in
}

func (s *stage) finished() bool { return s.all != nil && s.all.open == 0 }

func (in *instance) finished() bool {
	return !slices.ContainsFunc(in.stages, func(s *stage) bool { return !s.finished() })
}

// unfold makes and links every task that the results so far allow, and reports
// whether there were any.
func (in *instance) unfold(a *agenda) (grown bool) {
	for again := true; again; grown = grown || again {
		again = false
		for _, s := range in.stages {
			if s.all == nil && s.canExpand() {
				s.expand()
				again = true
			}
			if s.all != nil && !s.linked && s.canLink() {
				s.link(a)
				again = true
			}
		}
	}
	if grown && in.flow.recurrent {
		in.rejectCycles(a)
	}
	return grown
}

// reject fails a task that is wrongly described.
func (in *instance) reject(a *agenda, t *task, err error) {
	if in.fault == nil {
		in.fault = err
	}
	a.end(t, Failed, err.Error())
}

func (s *stage) canExpand() bool {
	if up := s.node.fan.follows; up != nil {
		return s.owner.byNode[up].all != nil
	}
	return !slices.ContainsFunc(s.node.fanReferences(), func(r *reference) bool {
		return !s.owner.byNode[r.node].finished()
	})
}

func (s *stage) canLink() bool {
	return !slices.ContainsFunc(s.node.callReferences(), func(r *reference) bool {
		return s.owner.byNode[r.node].all == nil
	})
}

// link finds what each task needs, and checks the values that need nothing.
func (s *stage) link(a *agenda) {
	s.linked = true
	references := s.node.callReferences()
	for _, t := range s.all.tasks {
		err := t.findSources(references)
		if err == nil {
			_, err = t.known()
		}
		if err != nil {
			s.owner.reject(a, t, err)
		} else {
			a.await(t)
		}
	}
}

func (t *task) findSources(references []*reference) error {
	in := t.stage.owner
	t.sources = make(map[*reference]*group, len(references))
	for _, r := range references {
		g, err := in.source(r, t.variables, t.parent)
		if err != nil {
			return in.flow.Errorf(r.line, "%s: %v", t.label(), err)
		}
		t.sources[r] = g
		if !slices.Contains(t.needs, g) {
			t.needs = append(t.needs, g)
		}
	}
	return nil
}

// source gives the tasks that a reference stands for: those that its brackets
// pick or, with none, those that agree on the variables of the same name.
func (in *instance) source(r *reference, variables record.Values, parent *task) (*group, error) {
	s := in.byNode[r.node]
	if s.status != OK {
		return s.all, nil
	}
	for ; parent != nil && r.index == nil; parent = parent.parent {
		if parent.node() == r.node {
			return s.partition(r.node.fan.variables, true)[twinKey(parent)], nil
		}
	}
	names, values := r.node.fan.variables[:len(r.index)], record.Values{}
	for i, f := range r.index {
		var err error
		values[names[i]], err = f.Value(formula.NewScope(in.inputs, variables))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.text, err)
		}
	}
	if r.index == nil {
		values = variables
		names = slices.DeleteFunc(slices.Clone(r.node.fan.variables), func(name string) bool {
			_, shared := variables[name]
			return !shared
		})
	}
	g := s.partition(names, false)[keyOf(names, values)]
	one := len(names) == len(r.node.fan.variables)
	where := strings.Join(namesOf(names, func(name string) string { return name + "=" + values[name].Text }), ", ")
	switch {
	case g == nil && len(names) > 0 && !r.optional && r.member != "":
		return nil, fmt.Errorf("%s: %s has no call with %s; to allow for that, write `%s ?? OTHER`", r.text, r.node.name,
			where, r.text)
	case g == nil:
		return &group{one: one, approximate: s.approximate}, nil
	case one && len(g.tasks) > 1 && r.member != "" && r.member != memberTable:
		return nil, fmt.Errorf("%s: %s has %d calls with %s; use `for: %s` to follow each", r.text, r.node.name,
			len(g.tasks), where, r.node.name)
	}
	return g, nil
}

// partition groups the tasks by the values of some variables and, if asked, sets twins apart.
func (s *stage) partition(names []string, twins bool) map[string]*group {
	by := fmt.Sprint(names, twins)
	if s.partitions[by] == nil {
		groups := map[string]*group{}
		for _, t := range s.all.tasks {
			key := keyOf(names, t.variables)
			if twins {
				key = twinKey(t)
			}
			if groups[key] == nil {
				groups[key] = &group{one: len(names) == len(s.node.fan.variables)}
			}
			groups[key].add(t)
		}
		s.partitions[by] = groups
	}
	return s.partitions[by]
}

func twinKey(t *task) string { return fmt.Sprint(keyOf(t.node().fan.variables, t.variables), t.twin) }

// keyOf is equal for values that reach a program alike.
func keyOf(names []string, values record.Values) string {
	var key []byte
	for _, name := range names {
		key = append(append(key, values[name].Spelling()...), 0)
	}
	return string(key)
}
