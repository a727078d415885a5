// Package current finds an app as it is now: its spec as the file has it, and the
// fingerprint of its program and deck. Commands and pages both go through it, so
// that they speak of the same build.
package current

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/adhoc"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// App is an app, and the means to look at its files.
type App struct {
	engine.App
	// Runner is nil if the files are not at hand, as for a function or on a server.
	Runner *runner.Runner
}

// Identify notes the machine, and takes the fingerprint.
func Identify(app *engine.App, r *runner.Runner, inputs record.Values, notice func(string)) (err error) {
	app.Machine = r.DetectMachine(notice)
	app.Spec = app.Spec.Among(app.Spec.DevicesOn(inputs, r.Offer))
	app.Fingerprint, err = r.Fingerprint()
	return err
}

// Of gives an app that has been identified already.
func Of(app engine.App) App {
	if app.InProcess() || catalog.OnServer(app) || app.Spec.Source == "" {
		return App{App: app}
	}

	r := &runner.Runner{Spec: app.Spec, State: app.State, Hasher: fingerprint.New(app.State.Root.Hashes())}
	if app.Spec.Path == "" {
		r.Typed, r.Dir = true, app.Spec.Dir
	}
	return App{app, r}
}

// Reopen gives an app of the catalog as a command would find it now, and writes nothing.
// What it gave last time, if anything, spares it work. An app whose files are not
// at hand stays as it was last used, and so does one that comes with an error.
func Reopen(listed engine.App, last App) (App, error) {
	if Of(listed).Runner == nil {
		return App{App: listed}, nil
	}
	s, err := reload(listed)
	if s == nil {
		return App{App: listed}, err
	}

	var app App
	if r := last.Runner; r != nil && r.Spec.Source == s.Source && r.Spec.Path == s.Path {
		app = last // a search for GPUs starts a process
		app.Fingerprint, err = r.Fingerprint()
	} else {
		app = Of(engine.App{Spec: s, State: listed.State})
		err = Identify(&app.App, app.Runner, nil, func(string) {})
	}
	if err != nil {
		return App{App: listed}, err
	}
	return app, nil
}

// reload reads an app's spec again. It gives nil if the file is gone, or is now that of another app.
func reload(listed engine.App) (s *spec.Spec, err error) {
	old := listed.Spec
	if old.Path == "" {
		s, err = adhoc.SpecCache{Root: listed.State.Root, Dir: old.Dir}.Named(old.Name)
	} else {
		s, err = load(filepath.Join(old.Dir, filepath.Base(old.Path)))
	}

	if errors.Is(err, fs.ErrNotExist) || err == nil && s.Name != old.Name {
		return nil, nil
	}
	return s, err
}

func load(path string) (*spec.Spec, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return spec.Load(FromHere(path))
}

// FromHere shortens an absolute path that lies within the working folder.
func FromHere(path string) string {
	here, _ := spec.RealFolder(".") // without one, the path stays absolute
	if short, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}

// Exported gives the run that a call would make with the best known knobs, for the user to make.
func Exported(app engine.App, call engine.Call) (record.Run, error) {
	call.MustRun, call.MayRetry = "the command is exported", true
	plan, err := app.Plan(call)
	return plan.Run, err
}

// Shell gives the line that `export` prints for some inputs, and the files that it needs besides.
func (a App) Shell(given record.Values) (line string, unplaced []string, err error) {
	inputs, err := a.Runner.CompleteInputs(given, ".", func(spec.Variable) bool { return true })
	if err != nil {
		return "", nil, err
	}

	// With a fixed draw, a {{seed}} stays the same from one look to the next.
	run, err := Exported(a.App, engine.Call{Inputs: inputs, Random: rand.New(rand.NewPCG(0, 0))})
	if err != nil {
		return "", nil, err
	}
	return a.Runner.Shell(run)
}

// Reread gives a stored value of an input as a call would find it now: for a file, with today's content.
func (a App) Reread(v spec.Variable, value record.Value) (record.Value, error) {
	if a.Runner == nil || v.Shape != spec.File {
		return value, nil
	}
	return a.Runner.FileInput(v, value.Text, a.Spec.Dir)
}
