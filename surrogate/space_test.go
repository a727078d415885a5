package surrogate

import (
	"math"
	"slices"
	"testing"
)

func TestSobolPointsFillEveryStratum(t *testing.T) {
	const n = 256
	s := newSobol(70, 5)
	for d := range 70 {
		var seen [n]bool
		for i := range n {
			seen[int(n*s.at(i, d))] = true
		}
		if slices.Contains(seen[:], false) {
			t.Errorf("dimension %d leaves a stratum empty", d)
		}
	}
	var cells [n]bool
	for i := range n {
		cells[16*int(16*s.at(i, 0))+int(16*s.at(i, 1))] = true
	}
	if slices.Contains(cells[:], false) {
		t.Error("the first two dimensions leave a cell empty")
	}
	if s.at(3, 1) != newSobol(2, 5).at(3, 1) || s.at(3, 1) == newSobol(2, 6).at(3, 1) {
		t.Error("a coordinate must depend on the seed, and not on the number of dimensions")
	}
}

func TestPointsRespectEachKindOfInput(t *testing.T) {
	nan := math.NaN()
	inputs := []Input{{Min: 1, Max: 1e4, Log: true}, {Min: -1, Max: 2, Integer: true}, {Levels: 2}, {Max: 1}}
	sp, err := NewSpace(inputs, []float64{nan, nan, nan, 7}, func(x []float64) bool { return x[2] == 0 }, 1)
	if err != nil {
		t.Fatal(err)
	}
	low, allowed, integers := 0, 0, map[float64]int{}
	for i := range 64 {
		x, ok := sp.Point(i)
		if x[0] < 10 {
			low++
		}
		if ok {
			allowed++
		}
		integers[x[1]]++
		if x[3] != 7 {
			t.Fatalf("the pinned input is %g", x[3])
		}
	}
	if low != 16 || allowed != 32 || len(integers) != 4 || integers[-1] != 16 || integers[2] != 16 {
		t.Errorf("%d in the first decade, %d allowed, integers %v", low, allowed, integers)
	}
	for _, in := range []Input{{Width: 3}, {Max: math.Inf(1)}, {Max: 1, Log: true}} {
		if _, err := NewSpace([]Input{in}, nil, nil, 1); err == nil {
			t.Errorf("%+v was accepted", in)
		}
	}
}

func TestActiveRunsGatherAtSharpFeatureAndSpreadOut(t *testing.T) {
	a := newApp(t, 2, 0.02, func(x []float64) float64 { return smooth(x) + math.Tanh(30*(x[0]-0.3)) }).sweep(50)
	sp := a.space()
	sp.allowed = func(x []float64) bool { return x[1] < 0.8 }
	var pending [][]float64
	near := 0
	for n := 50; len(pending) < 16; n++ {
		x, ok := a.s.Next(sp, n, pending)
		if !ok {
			continue
		}
		if x[1] >= 0.8 || slices.ContainsFunc(pending, func(y []float64) bool {
			return !a.s.hasRun(y) && math.Hypot(x[0]-y[0], x[1]-y[1]) < 0.02
		}) {
			t.Errorf("%v is forbidden or crowds %v", x, pending)
		}
		if math.Abs(x[0]-0.3) < 0.12 {
			near++
		}
		pending = append(pending, x)
	}
	// An even sweep would put a quarter of them there.
	if near < 7 {
		t.Errorf("only %d of %v are near the front", near, pending)
	}
}

func TestCoverageSaysWhenTolerancesAreMet(t *testing.T) {
	a := newApp(t, 2, 0.02, smooth)
	if c := a.sweep(12).s.Coverage(a.space()); c.Accurate {
		t.Errorf("after 12 runs: %+v", c)
	}
	if c := a.sweep(60).s.Coverage(a.space()); !c.Accurate || c.Share < 0.95 {
		t.Errorf("after 72 runs: %+v", c)
	}
	a.problem.Inputs[0].Max = 2
	if c := a.s.Coverage(a.space()); c.Accurate || math.Abs(c.Share-0.5) > 0.05 || c.Obstacle != OutsideData {
		t.Errorf("over twice the range: %+v", c)
	}
}

func TestSensitivitiesMatchAnalyticIndices(t *testing.T) {
	// With u and v even on (-1, 1), u has variance 1/3 and 2uv has 4/9.
	a := newApp(t, 3, 0.05, func(x []float64) float64 {
		u, v := 2*x[0]-1, 2*x[1]-1
		return 1000 + u + 2*u*v
	}).sweep(60)
	got, err := a.s.Sensitivities(a.space())
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []Sensitivity{{"y", "a", 3.0 / 7, 1}, {"y", "b", 0, 4.0 / 7}, {"y", "c", 0, 0}} {
		if g := got[i]; g.Input != want.Input || math.Abs(g.First-want.First) > 0.02 || math.Abs(g.Total-want.Total) > 0.02 {
			t.Errorf("got %+v, want %+v", g, want)
		}
	}
}

func TestCoverageExcusesWhereRunsFailButNotWhereNoneWasTried(t *testing.T) {
	crashing := func(x []float64) float64 {
		if x[0] > 0.5 {
			return math.NaN()
		}
		return x[0]
	}
	a := newApp(t, 1, 0.05, crashing).sweep(64)
	a.expect(RunsFailHere, 0.8)
	a.expect(OutsideData, 1.001)
	if c := a.s.Coverage(a.space()); !c.Accurate || c.Share > 0.5 || c.Obstacle != RunsFailHere {
		t.Errorf("with half of the range failing: %+v", c)
	}
	a.problem.Inputs[0].Max = 2
	a.learn()
	if c := a.s.Coverage(a.space()); c.Accurate || c.Obstacle != OutsideData {
		t.Errorf("with half of the range untried: %+v", c)
	}
}
