package tablecmd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// winner gives the run that a call would make now, with the best known knobs.
func winner(c *cli.Context, t *command.Target) (record.Run, error) {
	call, err := t.Call(c)
	if err != nil {
		return record.Run{}, err
	}
	if snap, _ := t.GateStatus(); snap == nil && !statedir.SwitchedOff() {
		_, _, _ = t.Learner(c).Learn() // without it, the plan learns the knobs on the spot
	}

	run, err := current.Exported(t.App, call)
	if err != nil {
		return record.Run{}, err
	}
	usesSeed := slices.ContainsFunc(t.Spec.Run.Words, func(w spec.Word) bool {
		return slices.Contains(w.Names(), spec.Seed)
	})
	if usesSeed && call.Seed == 0 {
		render.Notice(c, "the command has the one seed %d; give seed=N for another", run.Seed)
	}
	return run, nil
}

// invocation is a run that is left to the user to make, as JSON gives it.
type invocation struct {
	Inputs  record.Values `json:"inputs"`
	Knobs   record.Values `json:"knobs"`
	Seed    int64         `json:"seed"`
	Command []string      `json:"command,omitempty"`
	Shell   string        `json:"shell,omitempty"` // with the environment, set-up steps and stdin
	Reason  string        `json:"reason"`
}

// invocationOf words a run. With a folder, it also puts the run's files there.
func invocationOf(c *cli.Context, t *command.Target, run record.Run, dir string) (in invocation, err error) {
	in = invocation{Inputs: run.Inputs, Knobs: run.Knobs, Seed: run.Seed, Reason: run.Decision.Knobs}
	if len(t.Spec.Run.Words) == 0 {
		return in, nil
	}
	in.Command, err = t.Runner.Command(run)
	if err != nil {
		return in, err
	}
	if dir != "" {
		dir, err = filepath.Abs(dir)
		if err == nil {
			err = os.MkdirAll(dir, 0o777)
		}
		if err == nil {
			in.Shell, err = t.Runner.ShellIn(run, dir)
		}
		return in, err
	}
	var unplaced []string
	in.Shell, unplaced, err = t.Runner.Shell(run)
	if len(unplaced) > 0 {
		render.Notice(c, "the command alone is not enough: it needs %s, which a run renders or copies; "+
			"--dir DIR writes that for you", strings.Join(unplaced, ", "))
	}
	return in, err
}
