package train

import (
	"fmt"
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/surtune/surtune/internal/models/vec"
)

// activation is vec.Squareplus as one gorgonia operation or, with slope set,
// its derivative. Built from gorgonia's own operations it would cost more than
// the matrix products around it.
type activation struct{ slope bool }

func (a activation) Arity() int {
	if a.slope {
		return 2
	}
	return 1
}

func (a activation) Type() hm.Type {
	t := hm.TypeVariable('a')
	if a.slope {
		return hm.NewFnType(t, t, t)
	}
	return hm.NewFnType(t, t)
}

func (activation) InferShape(inputs ...gorgonia.DimSizer) (tensor.Shape, error) {
	shapes, err := gorgonia.DimSizersToShapes(inputs)
	if err != nil {
		return nil, err
	}
	return shapes[0].Clone(), nil
}

func (a activation) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	return a.UsePreallocDo(tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(inputs[0].Shape()...)), inputs...)
}

func (a activation) UsePreallocDo(result gorgonia.Value, inputs ...gorgonia.Value) (gorgonia.Value, error) {
	if !result.Shape().Eq(inputs[0].Shape()) {
		return a.Do(inputs...)
	}
	if a.slope {
		vec.SquareplusSlope(floats(result), floats(inputs[0]), floats(inputs[1]))
	} else {
		vec.Squareplus(floats(result), floats(inputs[0]))
	}
	return result, nil
}

func floats(v gorgonia.Value) []float32 { return v.(*tensor.Dense).Float32s() }

func (activation) ReturnsPtr() bool        { return false }
func (activation) CallsExtern() bool       { return false }
func (activation) OverwritesInput() int    { return -1 }
func (a activation) String() string        { return fmt.Sprintf("squareplus(slope=%t)", a.slope) }
func (a activation) WriteHash(h hash.Hash) { fmt.Fprint(h, a.String()) }

func (a activation) Hashcode() uint32 {
	h := fnv.New32a()
	a.WriteHash(h)
	return h.Sum32()
}

func (a activation) DiffWRT(int) []bool { return []bool{true} }

func (activation) SymDiff(_ gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	n, err := gorgonia.ApplyOp(activation{slope: true}, output, grad)
	return gorgonia.Nodes{n}, err
}
