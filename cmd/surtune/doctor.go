package main

import (
	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/doctor"
	"github.com/surtune/surtune/internal/pipeline"
	"github.com/surtune/surtune/internal/state"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "check the state folder, simulator, GPUs and server, and mend what can be mended", ArgsUsage: "[SPEC]",
		Description: "Example:\n  surtune doctor ions.yaml\n\n" +
			"It sets damaged files aside, keeps every sound run, and rebuilds the index and the models.\n" +
			"With no SPEC it takes every app in this folder's state. It exits with 1 if a problem is left.",
		Flags:  []cli.Flag{jsonFlag()},
		Action: examine,
	}
}

// doctorReport is the result of `doctor`, as --json prints it.
type doctorReport struct {
	OK       bool             `json:"ok"`
	Findings []doctor.Finding `json:"findings"`
}

func examine(c *cli.Context) error {
	var r doctor.Report
	examineState := examineFolder
	if words, command := arguments(c); len(words) > 0 || command != nil {
		examineState = examineTarget
	}
	root, wantsGPUs, err := examineState(c, &r)
	if err != nil {
		return err
	}
	r.GPUs(wantsGPUs)
	r.Server(c.Context, root)
	if c.Bool("json") {
		err = printJSON(c, doctorReport{r.Healthy(), r.Findings})
	} else {
		out := newSheet(c.App.Writer)
		for _, f := range r.Findings {
			out.row(string(f.Level), joinParts(" of ", f.Check, f.App), f.Detail)
		}
		err = out.flush()
	}
	if err == nil && !r.Healthy() {
		return ending{code: 1}
	}
	return err
}

func examineFolder(_ *cli.Context, r *doctor.Report) (root state.Root, wantsGPUs bool, err error) {
	if root, err = state.For("."); err != nil {
		return root, false, err
	}
	r.Folder(root)
	names, err := root.Apps()
	for _, name := range names {
		r.App(pipeline.App{State: state.App{Root: root, Name: name}})
	}
	if !r.Healthy() {
		err = nil // it has been reported
	}
	return root, false, err
}

func examineTarget(c *cli.Context, r *doctor.Report) (root state.Root, wantsGPUs bool, err error) {
	t, err := openTarget(c)
	if err == nil {
		err = t.takesNoValues(c)
	}
	if err != nil {
		return root, false, err
	}
	r.Folder(t.State.Root)
	if t.State.IsMirror() {
		own := state.App{Root: t.State.Root, Name: t.Spec.Name}
		if names, _ := own.Journal().List(); len(names) > 0 {
			r.App(pipeline.App{State: own})
		}
	}
	app := pipeline.App{State: t.State}
	if t.identify() == nil { // or else the check of the simulator says why
		app = t.App
	}
	if r.App(app); !t.listed {
		r.Simulator(c.Context, t.runner)
	}
	return t.State.Root, t.Spec.UsesGPUs(), nil
}
