// Package spec reads and checks the YAML file that describes an app, and
// answers what follows from it: the command for given values, which knobs are
// active, and whether a result keeps the limits.
package spec

import (
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
)

// Spec describes one app. It does not change once it is loaded.
type Spec struct {
	Name string
	Path string // as the user wrote it, for messages
	Dir  string // absolute; relative paths start here
	// Source is the text that the spec was read from.
	Source string

	Run        Command
	Setup      []Command
	Env        []Setting
	Files      []Entry
	Edits      []Edit
	Produces   []Entry
	Keep       []Entry
	Depends    []Entry
	Delimiters Delimiters

	// AnsweredFiles holds those of Produces that have a tolerance, and stdout if it has one.
	AnsweredFiles []AnsweredFile

	Warm *Warm // nil if every run starts from cold

	Inputs  []Variable
	Knobs   []Variable
	Outputs []Output

	Where      []Condition
	Require    []Condition
	FailOn     *extract.Pattern
	Progress   *extract.Pattern // its number tells how far a run has come; may be nil
	Objectives []Objective
	// Reference holds the knobs in which a reference run differs from the default.
	Reference record.Values

	Timeout  Amount // seconds
	Cores    Amount
	Memory   Amount // bytes
	GPUs     Amount
	GPUModel Template
	Nodes    Amount
	Named    []Named

	Container *Container // nil to run on the host
	Modules   []Entry

	Cache   bool // equal calls give equal results
	Risk    float64
	Audit   float64
	Explore float64
	Answer  *Template // prints a surrogate's answer in the program's format

	among     []string // see Among
	knobOrder []int    // each knob after those that its `when` mentions
}

// Entry is one item of a list, with its line for messages.
type Entry struct {
	Text string
	Line int
}

// Setting is an environment variable.
type Setting struct {
	Name  string
	Value Template
}

// Output says how to read one result, and how far a surrogate may be off.
type Output struct {
	Name      string
	Line      int
	Rule      *extract.Compiled
	Tolerance Tolerance
	Agree     Tolerance // how far a run may be from the reference run
}

// Tolerance is the error that the user accepts. Zero means none is stated.
type Tolerance struct {
	Amount   float64
	Relative bool // Amount is a share of the value
}

// At gives the error that is accepted in a value.
func (t Tolerance) At(value float64) float64 {
	if t.Relative {
		return t.Amount * math.Abs(value)
	}
	return t.Amount
}

// String gives the tolerance as a spec writes it.
func (t Tolerance) String() string {
	if t.Relative {
		return fmt.Sprintf("%.4g%%", 100*t.Amount)
	}
	return fmt.Sprintf("%g", t.Amount)
}

// Condition is a constraint or a limit.
type Condition struct {
	*formula.Formula
	Line int
	// Small and Large are the sides of an inequality, or nil.
	Small, Large *formula.Formula
}

// Objective is what tuning improves.
type Objective struct {
	*formula.Formula
	Line     int
	Maximize bool
}

// The names that surtune gives a value itself.
const (
	Seed       = "seed"
	Seconds    = "seconds"
	CPUSeconds = "cpu_seconds"
	PeakMemory = "peak_memory"
	Joules     = "joules"
)

// The measures of GPUs. An input, knob or output may take one of these names for itself.
const (
	GPUJoules = "gpu_joules"
	GPUMemory = "gpu_memory"
)

// IsMeasure reports whether surtune measures something under that name.
func IsMeasure(name string) bool { return slices.Contains(measures(), name) }

func measures() []string { return []string{Seconds, CPUSeconds, PeakMemory, Joules} }

// Error is a fault in a spec or in a call of it.
type Error struct {
	Path    string // empty for a fault of the command line
	Line    int    // 0 if unknown
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.Path == "":
		return e.Message
	case e.Line == 0:
		return fmt.Sprintf("%s: %s", e.Path, e.Message)
	default:
		return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message)
	}
}

// Errorf makes an Error at a line of the spec.
func (s *Spec) Errorf(line int, format string, args ...any) error {
	return &Error{Path: s.Path, Line: line, Message: fmt.Sprintf(format, args...)}
}

// BadCall makes an Error about the command line.
func BadCall(format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}

// Tolerated lists all that a surrogate may give: the outputs that have a tolerance, and a field for each answered file.
func (s *Spec) Tolerated() []Output {
	all := s.ToleratedOutputs()
	for _, f := range s.AnsweredFiles {
		all = append(all, Output{Name: f.Name, Tolerance: f.Tolerance})
	}
	return all
}

// ToleratedOutputs lists the outputs that have a tolerance.
func (s *Spec) ToleratedOutputs() []Output {
	return slices.DeleteFunc(slices.Clone(s.Outputs), func(o Output) bool { return o.Tolerance.Amount == 0 })
}

// Learns reports whether there is a model to learn: knobs or starts to choose, or outputs to answer for.
func (s *Spec) Learns() bool { return len(s.Knobs)+len(s.Tolerated()) > 0 || s.Warm != nil }

// settingNames lists what is known before a run: inputs and knobs.
func (s *Spec) settingNames() []formula.Name {
	var names []formula.Name
	for _, v := range slices.Concat(s.Inputs, s.Knobs) {
		names = append(names, v.formulaName())
	}
	return names
}

// commandNames adds the seed and the lists of switches, which commands and templates may use.
func (s *Spec) commandNames() []formula.Name {
	names := append(s.settingNames(), formula.Name{Name: Seed, Type: formula.Numeric})
	for _, list := range s.SwitchLists() {
		names = append(names, formula.Name{Name: list})
	}
	return names
}

// resultNames adds what is known after a run: outputs and measures.
func (s *Spec) resultNames() []formula.Name {
	names := s.commandNames()
	for _, o := range s.Outputs {
		names = append(names, formula.Name{Name: o.Name})
	}
	for _, m := range measures() {
		names = append(names, formula.Name{Name: m, Type: formula.Numeric})
	}
	return names
}

// goalNames adds what only limits and objectives may mention.
func (s *Spec) goalNames() []formula.Name {
	names := s.resultNames()
	for _, m := range []string{GPUJoules, GPUMemory} {
		if !s.declares(m) {
			names = append(names, formula.Name{Name: m, Type: formula.Numeric})
		}
	}
	return names
}

func (s *Spec) declares(name string) bool {
	return s.Input(name) != nil || s.Knob(name) != nil ||
		slices.ContainsFunc(s.Outputs, func(o Output) bool { return o.Name == name })
}

// Measures reports whether a limit or an objective needs that measure.
func (s *Spec) Measures(name string) bool {
	return !s.declares(name) &&
		(slices.ContainsFunc(s.Objectives, func(o Objective) bool { return slices.Contains(o.Names(), name) }) ||
			slices.ContainsFunc(s.Require, func(c Condition) bool { return slices.Contains(c.Names(), name) }))
}

// HasTrialValues reports whether tuning shortens the runs.
func (s *Spec) HasTrialValues() bool {
	return slices.ContainsFunc(s.Inputs, func(v Variable) bool { return v.Trial != nil })
}

// Timed reports whether the one objective is the time that a run takes.
func (s *Spec) Timed() bool {
	first := s.Objectives[0]
	return len(s.Objectives) == 1 && !first.Maximize && (first.String() == Seconds || first.String() == CPUSeconds)
}
