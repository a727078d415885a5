package foreign

import (
	"context"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// Function declares a function of the host's.
type Function struct {
	Name, Version string
	// Spec is the text of a spec that has no command.
	Spec string
	// Length gives the number of values of an output, by its place in the spec.
	Length func(output int) int
	// Source is the file that holds the function, or "" for the running program.
	Source string
}

func (f Function) parse() (*spec.Spec, error) {
	s, err := spec.Parse(f.Name, ".", []byte(f.Spec))
	switch {
	case f.Name == "" || f.Name != spec.SafeName(f.Name):
		return nil, errorf(BadCall, "%q cannot name an app; use letters, digits, _ and -", f.Name)
	case err != nil:
		return nil, err
	case f.Version == "":
		return nil, errorf(BadCall, "a function needs a version; change it whenever its results change")
	case s.Runnable() == nil || len(s.Files)+len(s.Depends)+len(s.Produces) > 0 || s.Cache || s.Warm != nil:
		return nil, errorf(BadCall, "the spec of a function takes no command and no files, "+
			"and so none of run, script, files, depends, produces, cache and warm")
	}

	s.Name, s.Path = f.Name, ""
	return s, nil
}

func (f Function) declare() (hook.Declaration, *Layout, error) {
	s, err := f.parse()
	if err != nil {
		return hook.Declaration{}, nil, err
	}

	layout, err := newLayout(s, f.Length)
	if err != nil {
		return hook.Declaration{}, nil, err
	}
	return hook.Declaration{Spec: s, Version: f.Version, Lengths: layout.lengths, Source: f.Source}, layout, nil
}

// function implements App.
type function struct {
	wrapped hook.RowFunc
	layout  *Layout
}

// OpenFunction wraps a function of the host's.
func OpenFunction(f Function) (App, error) {
	declaration, layout, err := f.declare()
	if err != nil {
		return nil, err
	}

	wrapped, err := hook.NewFunc(declaration, askHost)
	return &function{wrapped, layout}, err
}

func (f *function) Layout() *Layout { return f.layout }

func (f *function) Call(in, out, bounds hook.Row) (*Job, error) {
	if err := f.layout.check(in); err != nil {
		return nil, err
	}

	run := f.wrapped.Answer(in, out, bounds)
	if run == nil {
		return nil, nil
	}
	return start(func(ctx context.Context) (Result, error) {
		outputs, err := run(ctx)
		return Result{Outputs: outputs, Bounds: make(hook.Row, len(outputs)), Source: record.FromRun}, err
	}), nil
}

func (f *function) Gradient(in, weights hook.Row) (value, gradient hook.Row, err error) {
	if err := f.layout.check(in); err != nil {
		return nil, nil, err
	}
	return f.wrapped.Gradient(in, weights)
}

func (f *function) Sweep(runs int) *Job {
	return start(func(ctx context.Context) (Result, error) { return Result{}, f.wrapped.Sweep(ctx, runs) })
}

func (f *function) Tune(trials int, at hook.Row) (*Job, error) {
	if err := f.layout.check(at); err != nil {
		return nil, err
	}

	var places []hook.Row
	if at != nil {
		places = append(places, slices.Clone(at))
	}
	return start(func(ctx context.Context) (Result, error) {
		return Result{}, f.wrapped.Tune(ctx, trials, places...)
	}), nil
}

func (f *function) Sync() error { return notRecorded(f.wrapped.Flush()) }

func (f *function) Close() error { return notRecorded(f.wrapped.Close()) }

// Blocks tunes one long run of the host's from the inside.
type Blocks struct {
	hook.RowBlocks
	Layout *Layout
}

// OpenBlocks starts such a run. It asks inputs for the row that describes the run as a whole.
func OpenBlocks(f Function, inputs func(length int) hook.Row) (*Blocks, error) {
	declaration, layout, err := f.declare()
	if err != nil {
		return nil, err
	}

	in := inputs(layout.Inputs)
	if len(in) != layout.Inputs {
		return nil, errorf(BadCall, "the spec has inputs; give their values")
	}
	if err := layout.check(in); err != nil {
		return nil, err
	}

	blocks, err := hook.NewBlocks(declaration, in)
	return &Blocks{blocks, layout}, err
}

// Close writes the remaining records.
func (b *Blocks) Close() error { return notRecorded(b.RowBlocks.Close()) }
