package models

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/surtune/surtune/internal/models/offload"
)

// scalingDevice evaluates parts as the CPU does, times a factor. With a factor of 0 it declines.
type scalingDevice float64

func (factor scalingDevice) Evaluate(parts []offload.Part, points offload.Rows) (offload.Rows, bool) {
	values := offload.NewRows(points.Len(), len(parts))
	for i := range points.Len() {
		for k, p := range parts {
			values.Row(i)[k] = float64(factor) * p.At(points.Row(i))
		}
	}
	return values, factor != 0
}

func TestBatchGivesEachRowsOwnPredictionOnAnyDevice(t *testing.T) {
	field := func(x []float64, _ *rand.Rand) []float64 { return []float64{math.Sin(5 * x[0]), x[0] * x[1], 3} }
	m := mustFit(t, simulation(1, 30, 2, field), quick)
	rows := append([][]float64{{math.NaN(), 0}, {1}, {40, -7}}, simulation(2, 9, 2, field).X...)
	want := fmt.Sprint(predictAll(m, rows))

	if got := fmt.Sprint(m.PredictAll(rows, offload.To(scalingDevice(2)))); got == want {
		t.Error("the device's values were not used")
	}
	for _, device := range []offload.Device{scalingDevice(1), scalingDevice(0), nil} {
		if got := fmt.Sprint(m.PredictAll(rows, offload.To(device))); got != want {
			t.Errorf("device %v: got %s, want %s", device, got, want)
		}
	}
}
