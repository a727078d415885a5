package models

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/surtune/surtune/internal/models/codec"
	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/vec"
)

// ensemble is the average of several networks.
type ensemble struct {
	layers   [][]network.Layer
	networks []*network.Network
}

func (e *ensemble) At(point []float64) float64 {
	sum := 0.0
	for _, n := range e.networks {
		sum += networkAt(n, point)
	}
	return sum / float64(len(e.networks))
}

func networkAt(n *network.Network, point []float64) float64 {
	var buffer [64]float32
	x := buffer[:0]
	for _, v := range point[:n.Inputs()] {
		x = append(x, float32(v))
	}
	var y [1]float32
	n.Predict(y[:], x)
	return float64(y[0])
}

func (*ensemble) pointsUsed() int { return 0 }

func (e *ensemble) code(c *codec.Coder, m *Model) {
	codec.Slice(c, &e.layers, func(layers *[]network.Layer) {
		codec.Slice(c, layers, func(l *network.Layer) {
			codec.Slice(c, &l.Weights, c.Float32)
			codec.Slice(c, &l.Bias, c.Float32)
		})
		if c.Reading() {
			n, err := network.New(*layers)
			c.Require(err == nil && n.Inputs() == m.encoding.plain && n.Outputs() == 1, mismatch)
			e.networks = append(e.networks, n)
		}
	})
	c.Require(len(e.layers) > 0, mismatch)
}

// fitNetworks trains a network for each fold, and offers their average.
func fitNetworks(s *search) ([]candidate, error) {
	task := s.networkTask()
	// Against precise processes, networks gain only from the rows that those could not afford.
	hopeful := s.processError > 0.02 || len(s.x) > 2*s.processRows
	if !s.hasRoomToImprove() || !hopeful || s.trainer == nil || task.Steps < 500 {
		return nil, nil
	}

	w, gains := s.reference.warp, s.inputGains()
	heldOut := make([]float64, s.groups)
	e := &ensemble{make([][]Layer, folds), make([]*network.Network, folds)}
	trainFold := func(fold int, task Task) (err error) {
		train, check := s.split(fold)
		e.layers[fold], e.networks[fold], err = s.trainNetwork(task, train, gains)
		if err != nil {
			return fmt.Errorf("training a network: %w", err)
		}
		for _, i := range check {
			heldOut[s.group[i]] = w.invert(networkAt(e.networks[fold], s.x[i]))
		}
		return nil
	}

	task.Seed = s.random.Uint64()
	if err := trainFold(0, task); err != nil {
		return nil, err
	}
	if _, check := s.split(0); !s.promising(heldOut, check) {
		return nil, nil
	}

	// The others are trained at once, so that a trainer can spread them over its cores or GPUs.
	var others errgroup.Group
	for fold := 1; fold < folds; fold++ {
		own := task
		own.Seed = s.random.Uint64()
		others.Go(func() error { return trainFold(fold, own) })
	}
	return []candidate{{member{learner: e, warp: w}, heldOut, heldOut}}, others.Wait()
}

// networkTask sizes a network and its training to the rows and the work allowed.
func (s *search) networkTask() Task {
	task := Task{Hidden: []int{64, 64}, Batch: 64, Decay: 0.05}
	if len(s.x) > 10000 {
		task.Hidden, task.Batch, task.Decay = []int{128, 128, 128}, 256, 0.002
	}

	perStep := network.StepWork(task, s.encoding.plain)
	task.Steps = int(min(0.4*s.work/perStep/folds, float64(300*len(s.x)/task.Batch)))
	return task
}

// trainNetwork trains on some rows, with each column scaled by its gain. The gains
// are then folded into the first layer, so that the network takes plain points.
func (s *search) trainNetwork(task Task, rows []int, gains []float32) ([]Layer, *network.Network, error) {
	task.X, task.Y = vec.NewMatrix[float32](len(rows), s.encoding.plain), vec.NewMatrix[float32](len(rows), 1)
	for j, i := range rows {
		for c := range task.X.Cols {
			task.X.Row(j)[c] = gains[c] * float32(s.x[i][c])
		}
		task.Y.Row(j)[0] = float32(s.reference.warp.apply(s.values[i]))
	}

	layers, err := s.trainer.Train(task)
	if err != nil {
		return nil, nil, err
	}
	for j := range layers[0].Weights {
		layers[0].Weights[j] *= gains[j/task.Hidden[0]]
	}
	n, err := network.New(layers)
	return layers, n, err
}

// inputGains scales the columns for a network: to about unit variance, but less
// for those that the reference finds idle, which a network on few rows would overfit.
func (s *search) inputGains() []float32 {
	rates := make([]float64, s.encoding.columns())
	for _, axis := range s.reference.kernel.Terms[0].Axes {
		rate := math.Exp(axis.LogRate.Value)
		rates[axis.Column] += rate
		for _, m := range axis.Mixes {
			rates[m.Column] += rate * math.Abs(m.Weight.Value)
		}
	}

	fastest := slices.Max(rates[:s.encoding.plain])
	gains := make([]float32, s.encoding.plain)
	for c := range gains {
		// Rows that the reference never saw may reveal more, so they keep a floor under the gain.
		gains[c] = float32(1.7 * min(max(2*rates[c]/fastest, 1-float64(s.reference.rows)/float64(len(s.x))), 1))
	}
	return gains
}
