package models

import (
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/vec"
)

// The rivals of the processes are cross-validated fold by fold, and dropped
// after the first fold unless they promise to improve the blend.

// promising reports whether mixing in the predictions lowers the error on the given rows.
func (s *search) promising(heldOut []float64, rows []int) bool {
	_, before := s.weigh(s.candidates, rows, 0)
	_, after := s.weigh(append([]candidate{{heldOut: heldOut}}, s.candidates...), rows, 0)
	return after < 0.98*before
}

func (s *search) addTrees() {
	// A round costs about as much as this many operations of a matrix product.
	perRound := float64(s.encoding.plain+8) * (300*float64(len(s.x)) + 2e5)
	rounds := int(min(0.4*s.work/perRound/folds, 800))
	if rounds < 30 {
		return
	}
	w := s.guide.warp
	y, heldOut := w.applyAll(s.values), make([]float64, s.groups)
	used := 0
	for fold := range folds {
		train, check := s.split(fold)
		forest := s.binned().Boost(y, train, check, rounds, s.random)
		for _, i := range check {
			heldOut[s.group[i]] = w.invert(forest.At(s.x[i]))
		}
		if fold == 0 && !s.promising(heldOut, check) {
			return
		}
		used += forest.Rounds()
	}
	forest := s.binned().Boost(y, indices(len(y)), nil, used/folds, s.random)
	s.candidates = append(s.candidates, candidate{member{learner: forest, warp: w}, heldOut})
}

// inputGains scales the columns for a network: to about unit variance, but less
// for those that the guide finds idle, which a network on few rows would overfit.
func (s *search) inputGains() []float32 {
	pace := make([]float64, s.encoding.columns())
	for _, axis := range s.guide.kernel.Terms[0].Axes {
		rate := math.Exp(axis.LogRate.Value)
		pace[axis.Column] += rate
		for _, m := range axis.Mixes {
			pace[m.Column] += rate * math.Abs(m.Weight.Value)
		}
	}
	fastest := slices.Max(pace[:s.encoding.plain])
	gains := make([]float32, s.encoding.plain)
	for c := range gains {
		// Rows that the guide never saw may reveal more, so they keep a floor under the gain.
		gains[c] = float32(1.7 * min(max(2*pace[c]/fastest, 1-float64(s.guide.rows)/float64(len(s.x))), 1))
	}
	return gains
}

// addNetworks trains a network for each fold, and offers their average.
func (s *search) addNetworks() error {
	task := network.Task{Hidden: []int{64, 64}, Batch: 64, Decay: 0.05}
	if len(s.x) > 10000 {
		task.Hidden, task.Batch, task.Decay = []int{128, 128, 128}, 256, 0.002
	}
	weights := (s.encoding.plain + (len(task.Hidden)-1)*task.Hidden[0]) * task.Hidden[0]
	perStep := 6e6 + 6*float64(task.Batch*weights)
	task.Steps = int(min(0.4*s.work/perStep/folds, float64(300*len(s.x)/task.Batch)))
	if s.trainer == nil || task.Steps < 500 {
		return nil
	}
	w := s.guide.warp
	gains := s.inputGains()
	heldOut, e := make([]float64, s.groups), &ensemble{}
	for fold := range folds {
		train, check := s.split(fold)
		task.X, task.Y = vec.NewMatrix[float32](len(train), s.encoding.plain), vec.NewMatrix[float32](len(train), 1)
		for j, i := range train {
			for c := range task.X.Cols {
				task.X.Row(j)[c] = gains[c] * float32(s.x[i][c])
			}
			task.Y.Row(j)[0] = float32(w.apply(s.values[i]))
		}
		task.Seed = s.random.Uint64()
		layers, err := s.trainer.Train(task)
		if err != nil {
			return fmt.Errorf("training a network: %w", err)
		}
		for j := range layers[0].Weights {
			layers[0].Weights[j] *= gains[j/task.Hidden[0]]
		}
		n, err := network.New(layers)
		if err != nil {
			return fmt.Errorf("training a network: %w", err)
		}
		for _, i := range check {
			heldOut[s.group[i]] = w.invert(networkAt(n, s.x[i]))
		}
		if fold == 0 && !s.promising(heldOut, check) {
			return nil
		}
		e.layers, e.networks = append(e.layers, layers), append(e.networks, n)
	}
	s.candidates = append(s.candidates, candidate{member{learner: e, warp: w}, heldOut})
	return nil
}
