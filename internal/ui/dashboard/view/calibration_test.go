package view

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

func TestResultsAreOutdatedByTheirProgramTheirSpecOrTheirFiles(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "app.yaml")
	source := "run: sim {{k}} {{mesh}}\ninputs:\n  k: {range: [0, 4]}\n  mesh: {file: true}\noutputs:\n  y: '(.+)'\n"
	if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	s, err := spec.Load(path)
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

	later, earlier := time.Now().Add(time.Hour), time.Now().Add(-time.Hour)
	for want, result := range map[string]*propagation.Result{
		"":                          {Fingerprint: "f", Made: later, Pinned: record.Values{"mesh": fine}},
		anotherBuild:                {Fingerprint: "g", Made: later},
		"the spec":                  {Fingerprint: "f", Made: earlier},
		"the file " + shown(coarse): {Fingerprint: "f", Made: later, Pinned: record.Values{"mesh": coarse}},
	} {
		if got := changedSincePropagation(app, result); got != want {
			t.Errorf("of a propagation, got %q, want %q", got, want)
		}
	}
}
