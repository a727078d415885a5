package wrap

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// shape is the spec that follows from a function's types, and where its values lie in them.
type shape struct {
	spec                   *spec.Spec
	inputs, knobs, outputs fields
	// numbers has a field for each number of the outputs. Of those, answered lists
	// the ones with a tolerance, as in a surrogate's result, and unanswered the others.
	numbers, answered, unanswered fields
	translator                    encode.Surrogate
	problem                       surrogate.Problem
}

// describe writes a spec for the types, so that one parser checks both binaries and functions.
func describe[In, Knobs, Out any](c Config) (*shape, error) {
	s, err := newShape(c, reflect.TypeFor[In](), reflect.TypeFor[Knobs](), reflect.TypeFor[Out]())
	if fault, ok := errors.AsType[*spec.Error](err); ok {
		err = errors.New(fault.Message) // its lines mean nothing to the user
	}
	if err != nil {
		return nil, fmt.Errorf("wrapping %q: %w", c.Name, err)
	}
	return s, nil
}

func newShape(c Config, in, knobs, out reflect.Type) (*shape, error) {
	switch {
	case c.Name == "":
		return nil, errors.New("the Config needs a Name, by which surtune's commands will know the function")
	case c.Version == "":
		return nil, errors.New("the Config needs a Version; change it whenever the function's results change")
	case c.Minimize != "" && c.Maximize != "":
		return nil, errors.New("the Config has both Minimize and Maximize; keep one")
	}
	s := &shape{}
	var unseen string
	var errs [3]error
	s.inputs, _, errs[0] = declare(in, asInputs)
	s.knobs, _, errs[1] = declare(knobs, asKnobs)
	s.outputs, unseen, errs[2] = declare(out, asOutputs)
	err := errors.Join(errs[:]...)
	if err != nil {
		return nil, err
	}
	s.spec, err = spec.Parse("", ".", []byte(s.source(c)))
	if err != nil {
		return nil, err
	}
	if len(s.spec.Inputs) != len(s.inputs) || len(s.spec.Knobs) != len(s.knobs) || len(s.spec.Outputs) != len(s.outputs) {
		return nil, errors.New("a tag has unbalanced brackets")
	}
	for i := range s.inputs {
		err = errors.Join(err, s.inputs[i].bind(&s.spec.Inputs[i]))
	}
	for i := range s.knobs {
		knob := &s.knobs[i]
		err = errors.Join(err, knob.bind(&s.spec.Knobs[i]))
		if value, stated := s.spec.Reference[knob.name]; stated && !knob.holds(value, false) {
			err = errors.Join(err, fmt.Errorf("reference: %s, of type %s, cannot hold %s", knob.name, knob.kind, value.Text))
		}
	}
	s.numbers = s.outputs.scalars()
	if err == nil && len(s.spec.Tolerated()) > 0 {
		err = s.layOut(unseen)
	}
	return s, err
}

func (s *shape) source(c Config) string {
	var b strings.Builder
	fmt.Fprintf(&b, "name: %s\n", strconv.Quote(c.Name))
	for i, fs := range []fields{s.inputs, s.knobs, s.outputs} {
		as := [...]role{asInputs, asKnobs, asOutputs}[i]
		fmt.Fprintf(&b, "%s:", as)
		if len(fs) == 0 {
			b.WriteString(" {}")
		}
		b.WriteByte('\n')
		for _, f := range fs {
			b.WriteString(f.yaml(as))
		}
	}
	formulas := func(key string, items ...string) {
		if len(items) > 0 && !slices.Equal(items, []string{""}) {
			fmt.Fprintf(&b, "%s:\n", key)
			for _, item := range items {
				fmt.Fprintf(&b, "  - %s\n", strconv.Quote(item))
			}
		}
	}
	formulas("where", c.Where...)
	formulas("require", c.Require...)
	formulas("minimize", c.Minimize)
	formulas("maximize", c.Maximize)
	if len(c.Reference) > 0 {
		b.WriteString("reference:\n")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Reference)) {
		fmt.Fprintf(&b, "  %s: %s\n", strconv.Quote(name), strconv.Quote(c.Reference[name]))
	}
	for i, share := range []float64{c.Risk, c.Audit, c.Explore} {
		if share != 0 {
			fmt.Fprintf(&b, "%s: %g\n", [...]string{"risk", "audit", "explore"}[i], share)
		}
	}
	return b.String()
}

// layOut places the fields in a surrogate's points and results. An answer
// cannot fill in every field, and one that it left at zero would pass for a result.
func (s *shape) layOut(unseen string) error {
	const remedy = "an answer cannot give it; make it a float, which an answer sets to NaN, " +
		"or tag it `surtune:\"-\"` to accept its zero value"
	if unseen != "" {
		return fmt.Errorf("output %s: %s", unseen, remedy)
	}
	s.translator = encode.Surrogate{Spec: s.spec, Layout: encode.Layout{Widths: map[string]int{}}}
	for i, f := range s.outputs {
		switch {
		case !f.isFloat():
			return fmt.Errorf("output %s: %s", f.name, remedy)
		case s.spec.Outputs[i].Tolerance.Amount == 0:
			s.unanswered = append(s.unanswered, fields{f}.scalars()...)
		default:
			s.answered = append(s.answered, fields{f}.scalars()...)
			s.translator.Layout.Widths[f.name] = max(f.length, 1)
		}
	}
	for i := range s.inputs {
		f := &s.inputs[i]
		if f.variable.Shape == spec.Free {
			return fmt.Errorf("input %s: a surrogate needs its values; give it `range: [0, 1]`, or int or choices", f.name)
		}
		f.plain = f.kind == reflect.Float64 && f.variable.Shape == spec.Real
		for _, choice := range f.variable.Choices {
			x, _ := s.translator.Point(record.Values{f.name: choice})
			f.places = append(f.places, x[i])
		}
	}
	s.problem = s.translator.Problem()
	return nil
}

// tolerant reports whether a surrogate may answer calls.
func (s *shape) tolerant() bool { return len(s.answered) > 0 }

// unmeasurable gives an error if a formula needs a measure that only a process has.
func (s *shape) unmeasurable() error {
	var names []string
	for _, o := range s.spec.Objectives {
		names = append(names, o.Names()...)
	}
	for _, c := range s.spec.Require {
		names = append(names, c.Names()...)
	}
	for _, name := range names {
		if spec.IsMeasure(name) && name != spec.Seconds || name == spec.Seed {
			return fmt.Errorf("wrapping %q: %s is known only for a whole process; "+
				"use seconds, or give it as an output of another name", s.spec.Name, name)
		}
	}
	return nil
}
