package wrap

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// A function of another language has no Go types. Its spec says where its values lie in rows of numbers.

func init() { hook.NewFunc, hook.NewBlocks, hook.NewProgram = newRowFunc, newRowBlocks, newRowProgram }

// rowFunc implements hook.RowFunc.
type rowFunc struct {
	*Func[hook.Row, hook.Row, hook.Row]
	// latest is the scratch of the last call, unless it is in use. It remembers that call, so that the
	// next is served alike if it is close. A pool would not give it back to a thread that enters Go anew.
	latest atomic.Pointer[scratch]
}

func (f *rowFunc) takeScratch() *scratch {
	if d := f.latest.Swap(nil); d != nil {
		return d
	}
	return f.scratches.Get().(*scratch)
}

func (f *rowFunc) returnScratch(d *scratch) {
	if older := f.latest.Swap(d); older != nil {
		f.scratches.Put(older)
	}
}

func newRowFunc(d hook.Declaration, run hook.RowRun) (hook.RowFunc, error) {
	s, err := functionShape(d)
	if err != nil {
		return nil, err
	}

	a := open(Config{Version: d.Version}, s)
	a.source = d.Source
	return &rowFunc{Func: newFunc(a, s, timedFunc[hook.Row, hook.Row, hook.Row](run))}, nil
}

func newRowBlocks(d hook.Declaration, in hook.Row) (hook.RowBlocks, error) {
	s, err := functionShape(d)
	if err != nil {
		return nil, err
	}

	c := Config{Name: d.Spec.Name, Version: d.Version}
	return newBlocks[hook.Row, hook.Row](c, s, s.inputs.values(unsafe.Pointer(&in)))
}

// Answer implements hook.RowFunc.
func (f *rowFunc) Answer(in, out, bounds hook.Row) func(context.Context) (hook.Row, error) {
	d := f.takeScratch()
	refusal := f.tryAnswer(d, &in, &out, &bounds)
	if refusal == nil {
		f.returnScratch(d)
		return nil
	}

	own := slices.Clone(in)
	return func(ctx context.Context) (hook.Row, error) {
		defer f.returnScratch(d)
		return f.real(ctx, d, &own, *refusal)
	}
}

// Flush implements hook.RowFunc.
func (f *rowFunc) Flush() error { return f.app.journal.flush() }

func functionShape(d hook.Declaration) (*shape, error) {
	for _, v := range slices.Concat(d.Spec.Inputs, d.Spec.Knobs) {
		if v.Shape == spec.File || v.Trial != nil || v.Flag != "" {
			return nil, fmt.Errorf("%s: %w", v.Name, errForCommands)
		}
	}

	s, err := rowShape(d.Spec, d.Lengths)
	return s, cmp.Or(err, s.unmeasurable())
}

func rowShape(of *spec.Spec, lengths []int) (*shape, error) {
	s := &shape{spec: of, inputs: variableRow(of.Inputs), knobs: variableRow(of.Knobs)}
	for i, o := range of.Outputs {
		s.outputs = append(s.outputs, field{name: o.Name, length: lengths[i]})
	}
	s.outputs.placeInRow()
	s.numbers = s.outputs.scalars()

	if len(of.Tolerated()) == 0 {
		return s, nil
	}
	return s, s.layOut("")
}

func variableRow(variables []spec.Variable) (fs fields) {
	for i := range variables {
		v := &variables[i]
		fs = append(fs, field{name: v.Name, variable: v, indexed: v.Shape == spec.List && !v.Numeric()})
	}
	fs.placeInRow()
	return fs
}

// placeInRow lays the fields one after another.
func (fs fields) placeInRow() {
	const size = unsafe.Sizeof(float64(0))
	length := 0
	for i := range fs {
		f := &fs[i]
		f.kind, f.offset, f.stride = reflect.Float64, uintptr(length)*size, size
		length += max(f.length, 1)
	}

	for i := range fs {
		fs[i].row = length
	}
}
