package journal

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/surtune/surtune/internal/store/record"
)

// Place is where a run's line lies. It holds until compaction removes the file.
type Place struct {
	File         string
	Offset, Size int
}

// Outline is a run without its values, reason, command, files and forecast, which are most of what it costs to read.
type Outline struct {
	*record.Run
	Place Place
	// Audit says that the run was drawn to check an answer.
	Audit bool

	inputs jsontext.Value
}

// ReadInputs decodes the run's inputs.
func (o Outline) ReadInputs() (inputs record.Values, err error) {
	if len(o.inputs) > 0 {
		err = jsonv2.Unmarshal(o.inputs, &inputs, lenient)
	}
	return inputs, err
}

// outlineLine hides some fields of a line behind cheaper ones.
type outlineLine struct {
	line
	Inputs   jsontext.Value `json:"inputs"`
	Forecast struct {
		Audit bool `json:"audit"`
	} `json:"forecast"`

	Reason    skipped `json:"reason"`
	Knobs     skipped `json:"knobs"`
	Outputs   skipped `json:"outputs"`
	Bounds    skipped `json:"bounds"`
	Command   skipped `json:"command"`
	KeptFiles skipped `json:"kept_files"`
	Stored    skipped `json:"stored"`
	Layouts   skipped `json:"layouts"`
	Agreement skipped `json:"agreement"`
}

type skipped struct{}

// UnmarshalJSONFrom passes over a value.
func (skipped) UnmarshalJSONFrom(d *jsontext.Decoder) error { return d.SkipValue() }

// OutlineNew is ReadNew for a history that is too long to hold. Its files have no runs: it hands the
// outline of each to take, from several goroutines. An outline lasts only for that call, and an error
// from take marks its line as damaged.
func (j Journal) OutlineNew(known func(name string) bool, take func(Outline) error) ([]File, []string, error) {
	return j.readNew(known, func(name string) (File, error) {
		data, err := os.ReadFile(filepath.Join(j.Dir, name))
		if err != nil {
			return File{}, err
		}

		file, l := File{Name: name}, new(outlineLine)
		err = j.eachLine(&file, data, func(text []byte, offset int) error {
			*l = outlineLine{Inputs: l.Inputs[:0]}
			if err := decode(text, l, &l.line); err != nil {
				return err
			}
			return take(Outline{&l.Run, Place{name, offset, len(text)}, l.Forecast.Audit, l.Inputs})
		})
		return file, err
	})
}

// ReadAt hands the run at each place to take, in any order and from several goroutines.
// The error is fs.ErrNotExist if compaction has moved one.
func (j Journal) ReadAt(places []Place, take func(i int, run record.Run)) error {
	byFile := map[string][]int{}
	for i, p := range places {
		byFile[p.File] = append(byFile[p.File], i)
	}

	_, errs := readEach(slices.Collect(maps.Keys(byFile)), func(name string) (File, error) {
		f, err := os.Open(filepath.Join(j.Dir, name))
		if err != nil {
			return File{}, err
		}
		defer func() { _ = f.Close() }()

		var text []byte
		for _, i := range byFile[name] {
			text = slices.Grow(text[:0], places[i].Size)[:places[i].Size]
			if _, err := f.ReadAt(text, int64(places[i].Offset)); err != nil {
				return File{}, fmt.Errorf("%s: %w", f.Name(), err)
			}
			run, err := Decode(text)
			if err != nil {
				return File{}, fmt.Errorf("%s: %w", f.Name(), err)
			}
			take(i, run)
		}
		return File{}, nil
	})
	return cmp.Or(errs...)
}
