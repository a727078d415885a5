package accelerator

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/internal/models/vec"
	"github.com/surtune/surtune/models/train"
)

// checkTraining trains a small network on the GPU and on the CPU, and compares what they predict.
func (s *session) checkTraining() error {
	task := sampleTask(200, 3, 2)
	task.Hidden, task.Steps, task.Batch, task.Decay = []int{40, 24}, 20, 32, 0.5
	return s.compareTraining(task)
}

func (s *session) compareTraining(task network.Task) error {
	// Rounding moves a prediction by about 1e-6 in a few steps, and one wrong step by over 1e-2.
	const tolerance = 1e-3

	theirs, err := s.train(task)
	if err != nil {
		return err
	}
	ours, err := train.Trainer{}.Train(task)
	if err != nil {
		return err
	}

	got, want := predictions(theirs, task), predictions(ours, task)
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			return fmt.Errorf("a network that it trained gives %g where the CPU's gives %g", got[i], want[i])
		}
	}
	return nil
}

// sampleTask gives examples of waves, always the same.
func sampleTask(rows, inputs, outputs int) network.Task {
	r := rand.New(rand.NewPCG(1, 1))
	t := network.Task{X: vec.NewMatrix[float32](rows, inputs), Y: vec.NewMatrix[float32](rows, outputs)}
	for i := range rows {
		for j := range inputs {
			x := r.NormFloat64()
			t.X.Row(i)[j] = float32(x)
			t.Y.Row(i)[j%outputs] += float32(math.Sin(2 * x))
		}
	}
	return t
}

// predictions gives the outputs of trained layers at each of the task's examples.
func predictions(layers []network.Layer, t network.Task) (all []float32) {
	n, _ := network.New(layers) // the trainers have made them fit
	pass := n.NewPass()
	for i := range t.X.Rows {
		all = append(all, pass.Forward(t.X.Row(i))...)
	}
	return all
}

// checkValues repeats on the CPU some rows from the first to the last, and any that is not finite.
func checkValues(parts []offload.Part, points, values offload.Rows) error {
	const checkedRows = 32

	if values.Width != len(parts) || len(values.Data) != points.Len()*len(parts) {
		return errors.New("it gave a wrong number of values")
	}
	step := max(points.Len()/checkedRows, 1) | 1 // odd, to meet every place in a block of threads
	for i := range points.Len() {
		row := values.Row(i)
		if i%step != 0 && i != points.Len()-1 && !slices.ContainsFunc(row, notFinite) {
			continue
		}
		for k, p := range parts {
			if !p.Agrees(points.Row(i), row[k]) {
				return fmt.Errorf("it gives %g where the CPU gives %g", row[k], p.At(points.Row(i)))
			}
		}
	}
	return nil
}

func notFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }
