package command

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/runner/cache"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/render"
)

// CallFlags shape a call; `explain` takes them too.
func CallFlags() []cli.Flag {
	return []cli.Flag{
		JSONFlag(), SeedFlag(),
		&cli.BoolFlag{Name: "exact", Usage: "always run the program"},
		ColdFlag(),
		&cli.StringFlag{Name: "dir", Usage: "run in `FOLDER`, which is never cleaned, and not in a private one"},
		&cli.StringFlag{Name: "model", Usage: "use the models in `FILE`, from learn -o, and not the latest"},
	}
}

// ColdFlag turns warm starts off.
func ColdFlag() cli.Flag {
	return &cli.BoolFlag{Name: "cold", Usage: "run from the program's own first guess, and not from a stored state"}
}

// Call turns the command line into a request, and identifies the target.
func (t *Target) Call(c *cli.Context) (call engine.Call, err error) {
	call = engine.Call{
		Knobs:  t.Given.Knobs,
		Cold:   c.Bool("cold"),
		Seed:   t.Given.Seed,
		Notice: func(message string) { render.Notice(c, "%s", message) },
	}
	call.Inputs, err = t.AllInputs()
	if err != nil {
		return call, err
	}
	call.Random = RandomOf(c, spec.Describe(t.Spec.Inputs, call.Inputs))
	switch {
	case c.IsSet("dir") && c.String("dir") == "":
		return call, spec.BadCall("--dir is empty; name a folder, such as . for this one")
	case c.IsSet("dir"):
		call.MustRun = "the call gives --dir"
		t.Runner.Dir, err = filepath.Abs(c.String("dir"))
		if err != nil {
			return call, err
		}
	case t.Runner.Typed:
		call.MustRun = "the call gives its own command"
	case c.Bool("exact"):
		call.MustRun = "the call gives --exact"
	case call.Cold:
		call.MustRun = "the call gives --cold"
	}
	t.Runner.Caller = "."
	if statedir.SwitchedOff() {
		return call, nil
	}
	if call.MustRun == "" {
		call.MustRun = t.Runner.MustRun(call.Inputs)
	}
	call.Cache = t.cache(c, call.Inputs)
	if t.Server != nil && t.Runner.WatchesReads() {
		t.Runner.Remote = t.Server.Files(t.App) // others may have seen it read files
	}
	if err := t.Identify(); err != nil || !c.IsSet("model") {
		return call, err
	}
	call.Pinned, err = t.loadPinned(c.String("model"))
	return call, err
}

// cache gives the cache of a single call, or nil.
func (t *Target) cache(c *cli.Context, inputs record.Values) *cache.Cache {
	found := t.Runner.Cache(inputs, c.Bool("exact") || c.Bool("cold"))
	if found == nil || runner.CarriesData(os.Stdin) {
		return nil
	}
	return found
}

func (t *Target) loadPinned(path string) (*snapshot.Snapshot, error) {
	pinned, err := snapshot.Load(path)
	switch {
	case err != nil:
		return nil, spec.BadCall("--model: %v", err)
	case pinned.Fingerprint != t.Fingerprint:
		return nil, spec.BadCall("--model: %s was learned from another program, deck or command than today's; "+
			"restore those, or pin a new one with `surtune learn -o`", path)
	case pinned.Question != snapshot.Question(t.Spec):
		return nil, spec.BadCall("--model: %s was learned for other ranges, limits or tolerances than the spec now has; "+
			"restore those, or pin a new one with `surtune learn -o`", path)
	}
	return pinned, nil
}
