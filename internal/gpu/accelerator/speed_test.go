//go:build driver

package accelerator

import (
	"math"
	"testing"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/models/train"
)

// BenchmarkOpen starts the program, which measures the GPU, and checks it.
func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		realSession(b)
	}
}

// BenchmarkTrain trains the two sizes of network that a fit uses, on an open GPU and on one core.
func BenchmarkTrain(b *testing.B) {
	s := realSession(b)
	for name, size := range map[string]network.Task{
		"small": {Hidden: []int{64, 64}, Batch: 64}, "large": {Hidden: []int{128, 128, 128}, Batch: 256},
	} {
		task := sampleTask(20_000, 10, 1)
		task.Hidden, task.Batch, task.Steps = size.Hidden, size.Batch, 3000
		measure := func(train func(network.Task) ([]network.Layer, error)) func(*testing.B) {
			return func(b *testing.B) {
				for b.Loop() {
					if _, err := train(task); err != nil {
						b.Fatal(err)
					}
				}
			}
		}
		b.Run(name+"/gpu", measure(s.train))
		b.Run(name+"/cpu", measure(train.Trainer{}.Train))
	}
}

// BenchmarkMillionRows predicts rows that are in memory, on an open GPU, checks and copies included.
func BenchmarkMillionRows(b *testing.B) {
	m, err := models.Fit(runsOf(uniformRows(1, 2000, 5), func(x []float64) float64 {
		return math.Sin(6*x[0]*x[1]) + math.Abs(x[2]-x[3]) + x[4]
	}), models.Options{Effort: models.Quick})
	if err != nil {
		b.Fatal(err)
	}

	rows := uniformRows(2, 1_000_000, 5)
	for name, device := range map[string]offload.Device{"gpu": always{realSession(b), b}, "cpu": nil} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m.PredictAll(rows, offload.To(device))
			}
		})
	}
}
