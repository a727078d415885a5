package gp

import (
	"math"
	"math/rand/v2"
	"testing"
)

func wave(x []float64) float64 { return 40 + 10*math.Sin(5*x[0]) + 4*x[1]*x[1] }

func sample(seed uint64, n int, noise float64) (x [][]float64, y []float64) {
	r := rand.New(rand.NewPCG(seed, 0))
	for range n {
		row := []float64{r.Float64(), r.Float64(), r.Float64()}
		x, y = append(x, row), append(y, wave(row)+noise*r.NormFloat64())
	}
	return x, y
}

func mustFit(t *testing.T, x [][]float64, y []float64) *Process {
	t.Helper()
	p, err := Fit(x, y, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFitFindsTheFunctionItsNoiseAndTheIdleFeature(t *testing.T) {
	x, y := sample(1, 150, 0.2)
	p := mustFit(t, x, y)
	if sd := p.NoiseSD(); sd < 0.15 || sd > 0.25 {
		t.Errorf("noise %g, want about 0.2", sd)
	}
	if s := p.Hyper().Scales; s[2] < 10*s[0] {
		t.Errorf("scales %v: the last feature does nothing", s)
	}
	fresh, truth := sample(2, 300, 0)
	mean, spread := make([]float64, 300), make([]float64, 300)
	p.PredictAll(fresh, mean, spread)
	for i, row := range fresh {
		if m, s := p.Predict(row); math.Abs(m-mean[i])+math.Abs(s-spread[i]) > 1e-7 {
			t.Fatalf("Predict gives %g ± %g, PredictAll %g ± %g", m, s, mean[i], spread[i])
		}
		if math.Abs(mean[i]-truth[i]) > 4*spread[i] || spread[i] > 0.4 {
			t.Errorf("%g ± %g, truth %g", mean[i], spread[i], truth[i])
		}
	}
}

func TestLeaveOneOutOfAnAddedRowIsThePredictionBeforeIt(t *testing.T) {
	x, y := sample(3, 60, 0.2)
	p := mustFit(t, x[:10], y[:10])
	for i := 10; i < len(x); i++ {
		m, s := p.Predict(x[i])
		if err := p.Add(x[i], y[i]); err != nil {
			t.Fatal(err)
		}
		if mean, spread := p.LeaveOneOut(); math.Abs(mean[i]-m)+math.Abs(spread[i]-s) > 1e-6 {
			t.Fatalf("row %d: left out %g ± %g, before %g ± %g", i, mean[i], spread[i], m, s)
		}
	}
}

func TestConditionOnFittedHyperparametersRepeatsTheFit(t *testing.T) {
	x, y := sample(4, 40, 0.1)
	p := mustFit(t, x, y)
	q, err := Condition(x, y, p.Hyper())
	if err != nil {
		t.Fatal(err)
	}
	at := []float64{0.3, 0.6, 0.9}
	m, s := p.Predict(at)
	if m2, s2 := q.Predict(at); math.Abs(m-m2)+math.Abs(s-s2) > 1e-7 {
		t.Errorf("%g ± %g, want %g ± %g", m2, s2, m, s)
	}
}

func TestOneRowAndRepeatedRowsFit(t *testing.T) {
	for _, x := range [][][]float64{{{0.5}}, {{0.5}, {0.5}, {0.5}}, {{}, {}}} {
		p := mustFit(t, x, []float64{7, 7, 7}[:len(x)])
		if m, s := p.Predict(x[0]); m != 7 || !(s >= 0) {
			t.Errorf("%v: %g ± %g", x, m, s)
		}
	}
}

func TestBadArgumentsAreErrors(t *testing.T) {
	one := [][]float64{{0}}
	for name, try := range map[string]func() (*Process, error){
		"no rows":    func() (*Process, error) { return Fit(nil, nil, Options{}) },
		"ragged":     func() (*Process, error) { return Fit([][]float64{{0}, {}}, []float64{1, 2}, Options{}) },
		"NaN":        func() (*Process, error) { return Fit(one, []float64{math.NaN()}, Options{}) },
		"zero scale": func() (*Process, error) { return Condition(one, []float64{1}, Hyper{[]float64{0}, 1, 1}) },
		"no scales":  func() (*Process, error) { return Condition(one, []float64{1}, Hyper{nil, 1, 1}) },
	} {
		if _, err := try(); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
