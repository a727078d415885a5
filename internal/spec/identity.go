package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// The three texts below each change exactly when a part of the spec changes its
// meaning; comments, spacing and the order of keys do not count.

// Recipe describes what decides a run's outputs: the commands, the environment
// and how outputs are read. It goes into the fingerprint, so its form must not
// change, or every stored run would stop answering.
func (s *Spec) Recipe() string {
	lines := []string{fmt.Sprintf("run %s", s.Run), fmt.Sprintf("delimiters %q", s.Delimiters)}
	for i, c := range s.Setup {
		lines = append(lines, fmt.Sprintf("setup %d %s", i, c))
	}
	for _, e := range s.Env {
		lines = append(lines, fmt.Sprintf("env %q %q", e.Name, e.Value))
	}
	for i, v := range slices.Concat(s.Inputs, s.Knobs) {
		if v.Flag != "" {
			lines = append(lines, fmt.Sprintf("flag %s %q", v.Name, v.Flag))
		}
		if v.Switch.List != "" {
			// The place counts, since a later switch may overrule an earlier one.
			lines = append(lines, fmt.Sprintf("switch %d %s %q", i, v.Switch.List, v.Switch.Word))
		}
		if v.Array != "" {
			lines = append(lines, fmt.Sprintf("array %s %q", v.Name, v.Array))
		}
		if v.When != nil {
			lines = append(lines, fmt.Sprintf("when %s %q", v.Name, v.When))
		}
	}
	for _, k := range s.Knobs {
		// Whoever changes a default, as for a time step that proved too long, expects other results.
		lines = append(lines, fmt.Sprintf("default %s %q", k.Name, k.Default.Text))
	}
	for _, o := range s.Outputs {
		r := o.Rule
		lines = append(lines, fmt.Sprintf("output %s %s %q %q %d %q %q %d %q %s", o.Name, r.From, r.File, r.Match, r.Group,
			r.Column, r.Header, r.Last, r.JSON, r.Pick))
		if r.Array != "" {
			lines = append(lines, fmt.Sprintf("array %s %q", o.Name, r.Array))
		}
	}
	lines = append(lines, s.jobLines()...)
	if s.FailOn != nil {
		lines = append(lines, fmt.Sprintf("fail_on %q", s.FailOn))
	}
	if c := s.Container; c != nil {
		lines = append(lines, fmt.Sprintf("container %q %q", c.Image, c.Options))
	}
	for i, m := range s.Modules {
		lines = append(lines, fmt.Sprintf("module %d %q", i, m.Text))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// Goal describes the question that tuning answers: the space, limits and objectives.
func (s *Spec) Goal() string {
	var b strings.Builder
	for _, group := range [][]Variable{s.Inputs, s.Knobs} {
		for _, v := range group {
			fmt.Fprintf(&b, "%s %d %g %g %t %t %q", v.Name, v.Shape, v.Min, v.Max, v.Log, v.Field, v.choiceTexts())
			if v.Default != nil {
				fmt.Fprintf(&b, " default %q", v.Default.Text)
			}
			if v.Step > 0 {
				fmt.Fprintf(&b, " step %g", v.Step)
			}
			if v.Trial != nil {
				fmt.Fprintf(&b, " trial %q", v.Trial.Text)
			}
			b.WriteByte('\n')
		}
		b.WriteByte('\n')
	}
	for _, c := range slices.Concat(s.Where, s.Require) {
		fmt.Fprintf(&b, "holds %q\n", c.Formula)
	}
	for _, o := range s.Objectives {
		fmt.Fprintf(&b, "objective %q %t\n", o.Formula, o.Maximize)
	}
	return b.String() + s.agreementGoal()
}

// Accuracy describes what is asked of a surrogate.
func (s *Spec) Accuracy() string {
	var b strings.Builder
	for _, o := range s.Tolerated() {
		fmt.Fprintf(&b, "%s %g %t\n", o.Name, o.Tolerance.Amount, o.Tolerance.Relative)
	}
	for _, f := range s.AnsweredFiles {
		fmt.Fprintf(&b, "file %q %q\n", f.Name, f.IgnoreText())
	}
	fmt.Fprintf(&b, "risk %g audit %g", s.Risk, s.Audit)
	return b.String()
}

// Digest gives a short name to a list of texts.
func Digest(texts ...string) string {
	h := sha256.New()
	for _, t := range texts {
		fmt.Fprintf(h, "%d:%s", len(t), t)
	}
	return hex.EncodeToString(h.Sum(nil)[:10])
}
