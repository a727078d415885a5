package models

import (
	"runtime"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/models/offload"
)

// Target is where PredictAll works. The zero Target is the CPU; surtune's commands also have one for GPUs.
type Target = offload.Target

// PredictAll is Predict for each of the rows, on all cores. Every target gives the same predictions up to rounding.
func (m *Model) PredictAll(rows [][]float64, target Target) []Prediction {
	points, novelties := offload.NewRows(len(rows), m.encoding.columns()), make([]float64, len(rows))
	refused := make([]bool, len(rows))
	inParallel(len(rows), func(first, end int) {
		for i := first; i < end; i++ {
			refused[i] = checkInputs(m.encoding.inputs, rows[i]) != nil
			if !refused[i] {
				var point []float64
				point, novelties[i] = m.encoding.encode(rows[i])
				copy(points.Row(i), point)
			}
		}
	})

	model, values := m.offloadTo(offload.DeviceOf(target), points)
	predictions := newPredictions(len(rows), totalSize(m.outputs))
	inParallel(len(rows), func(first, end int) {
		var point []float64
		for i := first; i < end; i++ {
			if refused[i] {
				predictions[i].giveUp()
				continue
			}
			point = append(append(point[:0], points.Row(i)...), values.Row(i)...)
			model.predictAt(predictions[i], point, novelties[i])
		}
	})
	return predictions
}

// inParallel divides the indices below n into a stretch for each core.
func inParallel(n int, do func(first, end int)) {
	var stretches sync.WaitGroup
	cores := min(runtime.GOMAXPROCS(0), n)
	for k := range cores {
		stretches.Go(func() { do(k*n/cores, (k+1)*n/cores) })
	}
	stretches.Wait()
}

// offloadTo has a device evaluate the model's parts. It gives their values, and a copy of the
// model that reads them from the end of a point. If the device declines, it gives m and no values.
func (m *Model) offloadTo(device offload.Device, points offload.Rows) (*Model, offload.Rows) {
	if device == nil {
		return m, offload.Rows{}
	}

	var parts []offload.Part
	add := func(p offload.Part) (column int) {
		parts = append(parts, p)
		return points.Width + len(parts) - 1
	}
	rest := *m
	rest.heads = slices.Clone(m.heads)
	for j := range rest.heads {
		rest.heads[j].offload(add, points.Width)
	}

	values, ok := device.Evaluate(parts, points)
	if !ok {
		return m, offload.Rows{}
	}
	return &rest, values
}
