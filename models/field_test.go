package models

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/offload"
)

func curveOf(width int, f func(s float64) float64) []float64 {
	y := floats.Span(make([]float64, width), 0, 1)
	for j, s := range y {
		y[j] = f(s)
	}
	return y
}

// front is a step one and a half values wide, which crosses half of a curve that has a fixed layer at its start.
func front(x []float64, _ *rand.Rand) []float64 {
	return curveOf(60, func(s float64) float64 {
		return math.Exp(-s/0.03) + (1+x[1])*math.Tanh((0.25+0.5*x[0]-s)/0.025)
	})
}

func TestMovingFrontIsFollowedAndItsSpreadMovesWithIt(t *testing.T) {
	d, fresh := simulation(1, 30, 2, front), simulation(2, 100, 2, front)
	m := mustFit(t, d, quick)
	expect(t, m, fresh, 0.01)
	if heldOut, _ := grade(m.HeldOut(), d.Y); heldOut > 0.02 || heldOut < 1e-4 {
		t.Errorf("held-out error %g", heldOut)
	}
	for _, x := range []float64{0.1, 0.9} {
		spread := m.Predict([]float64{x, 0.5}).Spread[8:]
		if widest := float64(8+floats.MaxIdx(spread)) / 59; math.Abs(widest-0.25-0.5*x) > 0.06 {
			t.Errorf("at %g, the spread is widest at %g", x, widest)
		}
	}
	if far := m.Predict([]float64{3, 0.5}); slices.Min(far.Spread) < 1 {
		t.Errorf("far from the runs, the spread is %g", far.Spread)
	}

	read := reloaded(t, m)
	if !reflect.DeepEqual(read.PredictAll(fresh.X, offload.To(scalingDevice(1))), predictAll(m, fresh.X)) ||
		!slices.Equal(read.Mean(fresh.X[0]), m.Predict(fresh.X[0]).Mean) {
		t.Error("the saved model predicts otherwise")
	}
	expect(t, mustFit(t, simulation(1, 36, 2, front), Options{Effort: Quick, Previous: read}), fresh, 0.01)
}

func TestFieldOfManyModesIsInterpolated(t *testing.T) {
	// Its values lie in no order, so no frame can follow the ridge.
	ridge := func(x []float64, _ *rand.Rand) []float64 {
		return curveOf(50, func(s float64) float64 { return math.Exp(-square((math.Mod(370*s, 1) - x[0]) / 0.04)) })
	}
	fresh := simulation(4, 200, 1, ridge)
	if rmse, _ := grade(predictAll(mustFit(t, simulation(3, 45, 1, ridge), quick), fresh.X), fresh.Y); rmse > 0.03 {
		t.Errorf("error %g", rmse)
	}
}
