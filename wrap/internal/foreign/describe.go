package foreign

import (
	"math"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// Description tells a binding how to turn named values into rows.
type Description struct {
	Name string `json:"name"`
	// State is the state folder.
	State string `json:"state"`
	// Fingerprint is that of a function.
	Fingerprint string     `json:"fingerprint"`
	Inputs      []Variable `json:"inputs"`
	Knobs       []Variable `json:"knobs"`
	Outputs     []string   `json:"outputs"`
}

// Variable describes an input or a knob.
type Variable struct {
	Name string `json:"name"`
	// Kind is real, integer or choice, or else text for what no row can hold.
	Kind    string         `json:"kind"`
	Choices []record.Value `json:"choices"`
	// Indexed says that a row holds the place of a choice.
	Indexed bool          `json:"indexed"`
	Default *record.Value `json:"default"`
	// Typical is a value that it may have.
	Typical *record.Value `json:"typical"`
}

// DescribeFunction describes what OpenFunction would open.
func DescribeFunction(f Function) (Description, error) {
	s, err := f.parse()
	if err != nil {
		return Description{}, err
	}

	d := describe(s)
	d.Fingerprint = engine.InProcessFingerprint(s, f.Version)
	return d, nil
}

// DescribeProgram describes what OpenProgram would open.
func DescribeProgram(path string) (Description, error) {
	s, err := spec.Load(path)
	if err != nil {
		return Description{}, err
	}
	return describe(s), s.Runnable()
}

func describe(s *spec.Spec) Description {
	root, _ := statedir.For(s.Dir) // calls warn of that
	d := Description{Name: s.Name, State: string(root), Inputs: variables(s.Inputs), Knobs: variables(s.Knobs)}
	d.Outputs = []string{}
	for _, o := range s.Outputs {
		d.Outputs = append(d.Outputs, o.Name)
	}
	return d
}

var kinds = [...]string{
	spec.Free: "text", spec.Real: "real", spec.Integer: "integer", spec.List: "choice", spec.File: "text",
}

func variables(all []spec.Variable) []Variable {
	described := []Variable{}
	for _, v := range all {
		typical := v.Default
		switch {
		case typical != nil:
		case v.Shape == spec.List:
			typical = &v.Choices[0]
		case v.Shape == spec.Integer:
			typical = new(record.Number(v.Snap(math.Round((v.Min + v.Max) / 2))))
		case v.Shape == spec.Real:
			typical = new(record.Number(v.Snap((v.Min + v.Max) / 2)))
		}

		described = append(described, Variable{
			Name: v.Name, Kind: kinds[v.Shape], Choices: append([]record.Value{}, v.Choices...),
			Indexed: isIndexed(v), Default: v.Default, Typical: typical,
		})
	}
	return described
}
