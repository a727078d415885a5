//go:build driver

package accelerator

// These tests need surtune-cuda on PATH, and a driver: a real one under
// `make gpu-check`, and testdata/driver.cpp under `make test-cuda`.
// Their tag is not `cuda`, since gorgonia has a use of its own for that.

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/internal/models/trees"
	"github.com/surtune/surtune/models"
)

func realSession(t testing.TB) *session {
	t.Helper()
	g := New(nil)
	g.findDevices()
	if g.turns == nil {
		t.Fatal("there is no GPU, or no", programName)
	}
	s, err := g.take()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.program.End() })
	return s
}

// always is a device that takes every batch, however small.
type always struct {
	*session
	t testing.TB
}

func (a always) Evaluate(parts []offload.Part, points offload.Rows) (offload.Rows, bool) {
	values, err := a.evaluate(parts, points)
	if err != nil {
		a.t.Fatal(err)
	}
	return values, true
}

func TestKernelsTrainAsTheCPUDoesAndRepeatThemselves(t *testing.T) {
	s := realSession(t)
	for _, c := range []struct {
		inputs, outputs, batch int
		hidden                 []int
	}{{1, 1, 7, []int{5}}, {4, 3, 130, []int{131, 9, 17}}, {3, 1, 64, nil}, {10, 1, 64, []int{64, 64}}} {
		task := sampleTask(150, c.inputs, c.outputs)
		task.Hidden, task.Batch, task.Steps, task.Decay, task.Seed = c.hidden, c.batch, 12, 0.5, 7
		if err := s.compareTraining(task); err != nil {
			t.Errorf("%+v: %v", c, err)
		}

		first, _ := s.train(task)
		if again, err := s.train(task); err != nil || !reflect.DeepEqual(first, again) {
			t.Errorf("%+v: the layers differ from one time to the next: %v", c, err)
		}
	}
}

func uniformRows(seed uint64, rows, width int) (all [][]float64) {
	r, flat := rand.New(rand.NewPCG(seed, 0)), offload.NewRows(rows, width)
	for i := range flat.Data {
		flat.Data[i] = r.Float64()
	}
	for i := range rows {
		all = append(all, flat.Row(i))
	}
	return all
}

func runsOf(x [][]float64, f func([]float64) float64) models.Data {
	d := models.Data{Inputs: make([]models.Input, len(x[0])), Outputs: []models.Output{{Name: "y"}}, X: x}
	for _, row := range x {
		d.Y = append(d.Y, []float64{f(row)})
	}
	return d
}

func TestKernelsPredictAsTheCPUDoes(t *testing.T) {
	device := always{realSession(t), t}
	for name, f := range map[string]func([]float64) float64{
		"smooth":   func(x []float64) float64 { return math.Sin(3*x[0]) + x[1]*x[2] },
		"rough":    func(x []float64) float64 { return math.Abs(x[0]-x[1]) + math.Floor(3*x[2]) },
		"wide":     func(x []float64) float64 { return math.Exp(12*x[0]) * (1 + x[1]) },
		"constant": func([]float64) float64 { return 2 },
	} {
		for _, runs := range []int{5, 83} {
			m, err := models.Fit(runsOf(uniformRows(1, runs, 3), f), models.Options{Effort: models.Quick})
			if err != nil {
				t.Fatal(err)
			}
			rows := append(uniformRows(2, 150, 3), []float64{1e9, -4, 0}, uniformRows(1, 1, 3)[0])
			for i, got := range m.PredictAll(rows, offload.To(device)) {
				want := m.Predict(rows[i])
				// Near its runs, a smooth process's variance is mostly rounding on either device.
				slack := 1e-6 * max(math.Abs(want.Mean[0]), 1)
				if !(math.Abs(got.Mean[0]-want.Mean[0]) <= slack+0.01*want.Spread[0] &&
					math.Abs(got.Spread[0]-want.Spread[0]) <= slack+0.01*want.Spread[0]) {
					t.Fatalf("%s, %d runs, at %v: got %v, want %v", name, runs, rows[i], got, want)
				}
			}
		}
	}
}

func networksPart(t testing.TB, members int, task network.Task) offload.Part {
	t.Helper()
	part := offload.Part{Tolerance: 1e-5}
	var networks []*network.Network
	for task.Seed = range uint64(members) {
		s, err := network.NewSchedule(task)
		if err != nil {
			t.Fatal(err)
		}
		for _, l := range s.Layers {
			copy(l.Bias, l.Weights)
		}
		n, _ := network.New(s.Trained())
		part.Networks, networks = append(part.Networks, s.Trained()), append(networks, n)
	}

	part.At = func(point []float64) (mean float64) {
		x, y := make([]float32, task.X.Cols), make([]float32, 1)
		for j := range x {
			x[j] = float32(point[j])
		}
		for _, n := range networks {
			n.Predict(y, x)
			mean += float64(y[0]) / float64(members)
		}
		return mean
	}
	return part
}

func TestKernelsEvaluateNetworksAndTreesInEveryRowOfSeveralChunks(t *testing.T) {
	task := sampleTask(1, 2, 1)
	task.Hidden, task.Batch = []int{11, 3}, 2
	x := uniformRows(1, 100, 3)
	y, all := make([]float64, len(x)), make([]int, len(x))
	for i := range x {
		y[i], all[i] = x[i][0]*x[i][2], i
	}
	forest := trees.NewTable(x, 3).Boost(y, all, nil, 4, rand.New(rand.NewPCG(1, 1)))
	parts := []offload.Part{networksPart(t, 2, task), forest.Part(), new(trees.Forest).Part()}

	points := offload.Rows{Width: 3}
	for _, row := range uniformRows(2, 1<<16+77, 3) {
		points.Data = append(points.Data, row...)
	}
	values, _ := always{realSession(t), t}.Evaluate(parts, points)
	for i := range points.Len() {
		for k, p := range parts {
			if !p.Agrees(points.Row(i), values.Row(i)[k]) {
				t.Fatalf("part %d, row %d: got %g, want %g", k, i, values.Row(i)[k], p.At(points.Row(i)))
			}
		}
	}
}

func TestKernelsMeasureTheDevice(t *testing.T) {
	s := realSession(t).speed
	t.Logf("%+v", s)
	for _, rate := range []float64{s.Bandwidth, s.SingleFlops, s.DoubleFlops} {
		if !(rate > 0) || notFinite(rate) {
			t.Errorf("got %+v", s)
		}
	}
}
