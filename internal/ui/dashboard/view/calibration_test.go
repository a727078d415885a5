package view

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

func TestACalibrationIsOutdatedByItsProgramItsPriorOrItsFiles(t *testing.T) {
	dir := t.TempDir()
	s, err := spec.Parse("app.yaml", dir,
		[]byte("run: sim {{k}} {{mesh}}\ninputs:\n  k: {range: [0, 4]}\n  mesh: {file: true}\noutputs:\n  y: '(.+)'\n"))
	if err != nil {
		t.Fatal(err)
	}
	app := current.Of(engine.App{Spec: s, State: statedir.App{Root: statedir.Root(dir), Name: s.Name}, Fingerprint: "f"})
	mesh := func(content string) record.Value {
		if err := os.WriteFile(filepath.Join(dir, "mesh"), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		value, _ := app.Reread(s.Inputs[1], record.Text("mesh"))
		return value
	}
	coarse, fine := mesh("coarse"), mesh("fine")
	made := func(fingerprint string, most float64, file record.Value) *calibration.Result {
		return &calibration.Result{
			Fingerprint: fingerprint, Inputs: map[string]calibration.Input{"k": {Max: most}},
			Fit: []calibration.Fitted{{Condition: record.Values{"mesh": file}}},
		}
	}

	for want, result := range map[string]*calibration.Result{
		"":                                      made("f", 4, fine),
		"the program, its files or its command": made("g", 4, fine),
		"the range of k":                        made("f", 5, fine),
		"the file " + shown(coarse):             made("f", 4, coarse),
	} {
		if got := changedSince(app, result); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
