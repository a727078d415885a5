package network

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

// Adam's running means of a gradient and of its square keep these shares at each step.
const (
	MeanMemory   = 0.9
	SquareMemory = 0.99
)

// peakRate is the learning rate after the warm-up, for a layer 64 wide.
const peakRate = 0.01

// Schedule is the part of training that no device changes: the first weights, the order of
// the examples and the size of each step. Trainers that follow it agree up to rounding.
type Schedule struct {
	// Widths includes the inputs and the outputs. gorgonia mixes up the shape of a
	// matrix with one column, so such an end is padded with a column of zeros.
	Widths []int
	// Layers holds the first weights, which a trainer changes in place.
	Layers []Layer

	task   Task
	random *rand.Rand
	order  []int
}

// NewSchedule checks a task and draws its first weights.
func NewSchedule(t Task) (*Schedule, error) {
	widths := slices.Concat([]int{t.X.Cols}, t.Hidden, []int{t.Y.Cols})
	if t.X.Rows == 0 || t.X.Rows != t.Y.Rows || t.Batch < 2 || slices.Min(widths) < 1 {
		return nil, errors.New("a network needs examples with a target each, a batch of at least 2 and no empty layer")
	}
	last := len(widths) - 1
	widths[0], widths[last] = max(widths[0], 2), max(widths[last], 2)

	s := &Schedule{Widths: widths, task: t, random: rand.New(rand.NewPCG(t.Seed, 0))}
	for i, out := range widths[1:] {
		l := Layer{Weights: make([]float32, widths[i]*out), Bias: make([]float32, out)}
		for j := range l.Weights {
			l.Weights[j] = float32(s.random.NormFloat64() / math.Sqrt(float64(widths[i])))
		}
		s.Layers = append(s.Layers, l)
	}
	return s, nil
}

// NextExample gives the row that fills the next place in a batch.
func (s *Schedule) NextExample() int {
	if len(s.order) == 0 {
		s.order = s.random.Perm(s.task.X.Rows)
	}
	row := s.order[0]
	s.order = s.order[1:]
	return row
}

// Step gives the size of Adam's step of that index, and the share of a weight that its
// decay keeps. The rate warms up and then falls to zero. Biases do not decay.
func (s *Schedule) Step(index int) (size, keep float32) {
	count := float64(index + 1)
	progress := count / float64(s.task.Steps+1)
	rate := peakRate * 64 / float64(max(s.Widths[1], 64)) * min(progress/0.05, (1-progress)/0.95)
	size = float32(rate * math.Sqrt(1-math.Pow(SquareMemory, count)) / (1 - math.Pow(MeanMemory, count)))
	return size, float32(1 - rate*s.task.Decay)
}

// Trained gives the layers without the padding at their ends.
func (s *Schedule) Trained() []Layer {
	layers, outputs := slices.Clone(s.Layers), s.task.Y.Cols
	first, last := &layers[0], &layers[len(layers)-1]
	first.Weights = first.Weights[:s.task.X.Cols*len(first.Bias)]

	var weights []float32
	for row := range slices.Chunk(last.Weights, len(last.Bias)) {
		weights = append(weights, row[:outputs]...)
	}
	last.Weights, last.Bias = weights, last.Bias[:outputs]
	return layers
}

// StepWork is what one step of a task costs the CPU, in floating-point operations, for so many inputs.
func StepWork(t Task, inputs int) float64 {
	const overhead = 6e6
	weights := 0
	for _, width := range t.Hidden {
		weights, inputs = weights+inputs*width, width
	}
	return overhead + 6*float64(t.Batch*weights)
}
