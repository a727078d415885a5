package view

import (
	"fmt"
	"maps"
	"strings"

	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Handle gives the word that names an app to a command, in the folder where the pages were started.
// It is empty if no command can run the app, as with one of the SDK.
func Handle(s *spec.Spec) string {
	switch {
	case s.Runnable() != nil:
		return ""
	case strings.HasPrefix(s.Path, "-"):
		return spec.Quote("./" + s.Path)
	case s.Path != "":
		return spec.Quote(s.Path)
	}
	return spec.Quote(s.Name)
}

// commandLine writes a command of surtune for an app, with a blank for each input that the user must give.
func commandLine(verb string, s *spec.Spec, inputs, knobs record.Values, more ...string) string {
	if Handle(s) == "" {
		return ""
	}

	words := []string{"surtune", verb, Handle(s)}
	for _, v := range s.Inputs {
		if value, given := inputs[v.Name]; given {
			words = append(words, v.Name+"="+spec.Quote(value.Text))
		} else if v.Default == nil {
			words = append(words, v.Name+"=VALUE")
		}
	}
	for _, v := range s.Knobs {
		if value, given := knobs[v.Name]; given {
			words = append(words, v.Name+"="+spec.Quote(value.Text))
		}
	}
	return strings.Join(append(words, more...), " ")
}

// repeatOf writes the call that makes a run again, or checks an answer by a run.
func repeatOf(s *spec.Spec, run record.Run) string {
	if run.Seed != 0 {
		return commandLine("run", s, run.Inputs, run.Knobs, fmt.Sprintf("%s=%d", spec.Seed, run.Seed), "--exact")
	}
	return commandLine("run", s, run.Inputs, run.Knobs, "--exact")
}

// callInputs gives a campaign's inputs without the values that only shortened its trials.
func callInputs(s *spec.Spec, pinned record.Values) record.Values {
	inputs := maps.Clone(pinned)
	for _, v := range s.Inputs {
		if v.Trial != nil {
			delete(inputs, v.Name)
		}
	}
	return inputs
}

// Export is how to use the tuned knobs without surtune: by the line that
// `export` prints or, where a line is not enough or not known, by `export` itself.
type Export struct {
	Command string `json:"command,omitempty"`
	Shell   bool   `json:"shell"`
	// Needs names the files that a run renders or copies.
	Needs []string `json:"needs,omitempty"`
}

func exportOf(app current.App, inputs record.Values) Export {
	s := app.Spec
	byExport := Export{Command: commandLine("export", s, inputs, nil)}
	if app.Runner == nil || byExport.Command == "" {
		return byExport
	}
	for _, v := range s.Inputs {
		if _, given := inputs[v.Name]; !given && v.Default == nil {
			return byExport
		}
	}

	line, unplaced, err := app.Shell(inputs)
	switch dir := current.FromHere(s.Dir); {
	case err != nil:
		return byExport // which will say what is wrong
	case len(unplaced) > 0:
		return Export{Command: commandLine("export", s, inputs, nil, "--dir", spec.Quote(s.Name+"-tuned")), Needs: unplaced}
	case dir != ".":
		line = fmt.Sprintf("(cd %s && %s)", spec.Quote(s.Dir), line)
	}
	return Export{Command: line, Shell: true}
}
