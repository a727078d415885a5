package models

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// simulation makes data from inputs that are uniform on [0, 1].
func simulation(seed uint64, n, inputs int, f func(x []float64, r *rand.Rand) []float64) Data {
	r := rand.New(rand.NewPCG(seed, 99))
	d := Data{Inputs: make([]Input, inputs)}
	for range n {
		x := make([]float64, inputs)
		for j := range x {
			x[j] = r.Float64()
		}
		d.X, d.Y = append(d.X, x), append(d.Y, f(x, r))
	}
	d.Outputs = []Output{{Name: "y", Width: len(d.Y[0])}}
	return d
}

func smooth(x []float64, _ *rand.Rand) []float64 { return []float64{math.Sin(5*x[0]) + x[1]*x[1]} }

func mustFit(t *testing.T, d Data, o Options) *Model {
	t.Helper()
	m, err := Fit(d, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var quick = Options{Effort: Quick}

// grade returns the root mean square error and the share of values inside their intervals.
func grade(predictions []Prediction, truth [][]float64) (rmse, coverage float64) {
	n := float64(len(truth) * len(truth[0]))
	for i, p := range predictions {
		for j, y := range truth[i] {
			rmse += square(y-p.Mean[j]) / n
			if p.Lo[j] <= y && y <= p.Hi[j] {
				coverage += 1 / n
			}
		}
	}
	return math.Sqrt(rmse), coverage
}

func predictAll(m *Model, x [][]float64) []Prediction {
	var all []Prediction
	for _, row := range x {
		all = append(all, m.Predict(row))
	}
	return all
}

func expect(t *testing.T, m *Model, fresh Data, within float64) {
	t.Helper()
	if rmse, coverage := grade(predictAll(m, fresh.X), fresh.Y); !(rmse <= within) || coverage < 0.8 || coverage > 0.98 {
		t.Errorf("%s: error %.3g (at most %g), coverage %.2f", m.Describe(), rmse, within, coverage)
	}
}

func TestSmoothFunctionIsLearnedAndUncertainFarAway(t *testing.T) {
	m := mustFit(t, simulation(1, 80, 3, smooth), quick)
	expect(t, m, simulation(2, 400, 3, smooth), 1e-3)
	for _, x := range [][]float64{{1.5, 0.5, 0.5}, {4, 0.5, 0.5}, {-1e100, 0.5, 0.5}} {
		if p := m.Predict(x); !(math.Abs(p.Mean[0]-smooth(x, nil)[0]) < 4*p.Spread[0]) {
			t.Errorf("at %v: %g ± %g, truth %g", x, p.Mean[0], p.Spread[0], smooth(x, nil)[0])
		}
	}
}

func TestNoiseFollowsTheInputs(t *testing.T) {
	sd := func(x []float64) float64 { return 0.01 + 0.2*x[1]*x[1] }
	noisy := func(x []float64, r *rand.Rand) []float64 { return []float64{smooth(x, r)[0] + sd(x)*r.NormFloat64()} }
	d, fresh := simulation(3, 300, 2, noisy), simulation(4, 1000, 2, noisy)
	m := mustFit(t, d, quick)
	expect(t, m, fresh, 0.11)
	for _, x := range [][]float64{{0.5, 0.1}, {0.5, 0.9}} {
		if got := m.Predict(x).Noise[0]; got < sd(x)/1.6 || got > sd(x)*1.6 {
			t.Errorf("noise at %v is %g, want %g", x, got, sd(x))
		}
	}
	inside, _ := grade(m.HeldOut(), d.Y)
	if outside, _ := grade(predictAll(m, fresh.X), fresh.Y); math.Abs(inside/outside-1) > 0.2 {
		t.Errorf("held-out error %g, error on new runs %g", inside, outside)
	}
}

func TestCopiesOfARowAreHeldOutTogether(t *testing.T) {
	d := simulation(5, 50, 2, func(_ []float64, r *rand.Rand) []float64 { return []float64{r.NormFloat64()} })
	for i := range 50 {
		d.X, d.Y = append(d.X, d.X[i], d.X[i]), append(d.Y, d.Y[i], []float64{d.Y[i][0] + 1e-3})
	}
	if rmse, _ := grade(mustFit(t, d, quick).HeldOut(), d.Y); !(rmse > 0.5 && rmse < 2) {
		t.Errorf("held-out error %g on unit noise", rmse)
	}
}

func TestValuesOverManyDecadesKeepTheirRelativeAccuracy(t *testing.T) {
	for _, unit := range []float64{1, -1e-120, 1e120} {
		law := func(x []float64, _ *rand.Rand) []float64 {
			x[0] = math.Pow(10, 8*x[0]-6)
			return []float64{unit * math.Pow(x[0], 1.5) * (1 + x[1])}
		}
		m, fresh := mustFit(t, simulation(6, 60, 2, law), quick), simulation(7, 100, 2, law)
		for i, x := range fresh.X {
			if p := m.Predict(x); !(math.Abs(p.Mean[0]/fresh.Y[i][0]-1) < 0.01 && p.Spread[0] < 0.02*math.Abs(p.Mean[0])) {
				t.Fatalf("at %v: %g ± %g, want %g", x, p.Mean[0], p.Spread[0], fresh.Y[i][0])
			}
		}
		if got := m.Describe(); got != "gaussian process on log values, 60 runs" {
			t.Errorf("described as %q", got)
		}
	}
}

func TestNamedInputsAreLearnedAndAnUnseenLevelIsUncertain(t *testing.T) {
	f := func(x []float64, _ *rand.Rand) []float64 {
		x[1] = math.Floor(3 * x[1])
		return []float64{math.Sin(3*x[0]) * []float64{1, -2, 0.5}[int(x[1])]}
	}
	d := simulation(8, 90, 2, f)
	d.Inputs[1].Levels = []string{"cg", "lu", "sor", "unseen"}
	m := mustFit(t, d, quick)
	expect(t, m, simulation(9, 300, 2, f), 0.01)
	if p := m.Predict([]float64{0.5, 3}); p.Spread[0] < 0.2 {
		t.Errorf("an unseen level has spread %g", p.Spread[0])
	}
}

func pulse(x []float64, r *rand.Rand) []float64 {
	field := make([]float64, 60)
	for j := 1; j < len(field); j++ {
		field[j] = (1+x[1])*math.Exp(-square((float64(j)/60-0.3-0.4*x[0])/0.1)) + 0.003*r.NormFloat64()
	}
	return field
}

func TestMovingPulseIsLearnedAsAField(t *testing.T) {
	expect(t, mustFit(t, simulation(10, 80, 2, pulse), quick), simulation(11, 100, 2, pulse), 0.008)
}

// diffusion maps a periodic field of three waves to the field some time later.
func diffusion(seed uint64, n int) Data {
	waves := func(a []float64, time float64) []float64 {
		field := make([]float64, 40)
		for j := range field {
			for k, amplitude := range a {
				field[j] += amplitude * math.Exp(-time*square(float64(k+1))) * math.Sin(float64((k+1)*j)*math.Pi/20)
			}
		}
		return field
	}
	d := simulation(seed, n, 3, func(a []float64, _ *rand.Rand) []float64 { return waves(a, 0.1) })
	for i, a := range d.X {
		d.X[i] = waves(a, 0)
	}
	d.Inputs = []Input{{Name: "start", Width: 40}}
	return d
}

func TestFieldFromFieldAndAnUnfamiliarFieldIsUncertain(t *testing.T) {
	m, fresh := mustFit(t, diffusion(12, 60), quick), diffusion(13, 200)
	expect(t, m, fresh, 1e-3)
	spiked := slices.Clone(fresh.X[0])
	spiked[7] += 2
	if p := m.Predict(spiked); p.Spread[7] < 0.05 {
		t.Errorf("a spike never seen in training has spread %g", p.Spread[7])
	}
}

func TestDegenerateDataGiveFinitePredictionsAndFiles(t *testing.T) {
	for name, rows := range map[string][2][][]float64{
		"two rows":         {{{0, 1}, {1, 1}}, {{1}, {2}}},
		"two equal rows":   {{{0, 1}, {0, 1}}, {{1}, {1}}},
		"constant inputs":  {{{3, 3}, {3, 3}, {3, 3}}, {{1}, {2}, {4}}},
		"no inputs":        {{{}, {}, {}}, {{1}, {2}, {4}}},
		"constant output":  {{{0, 1}, {1, 2}, {2, 0}}, {{0}, {0}, {0}}},
		"constant field":   {{{0}, {1}, {2}}, {{0.1, 0.7}, {0.1, 0.7}, {0.1, 0.7}}},
		"field of two":     {{{0}, {1}}, {{0, 1, 5}, {0, 2, 3}}},
		"one bit of range": {{{1}, {math.Nextafter(1, 2)}, {1}}, {{1}, {math.Nextafter(1, 2)}, {1}}},
		"extremes":         {{{-1e150}, {0}, {1e-300}, {1e150}}, {{1e150}, {1e-300}, {0}, {-1e150}}},
	} {
		d := Data{make([]Input, len(rows[0][0])), []Output{{Width: len(rows[1][0])}}, rows[0], rows[1]}
		m := mustFit(t, d, Options{})
		for i, p := range slices.Concat(m.HeldOut(), predictAll(reloaded(t, m), d.X)) {
			for j := range p.Mean {
				if !(p.Lo[j] <= p.Mean[j] && p.Mean[j] <= p.Hi[j] && p.Noise[j] <= p.Spread[j] && p.Hi[j] < math.Inf(1)) {
					t.Errorf("%s: %+v", name, p)
				}
				if y := d.Y[i%len(d.Y)][j]; i >= len(d.X) && math.Abs(y-p.Mean[j]) > 4*p.Spread[j]+1e-15 {
					t.Errorf("%s: %+v at a training row with %g", name, p, y)
				}
			}
		}
	}
}

func TestBadDataAreRefusedByName(t *testing.T) {
	for want, spoil := range map[string]func(*Data){
		"at least 2 runs":            func(d *Data) { d.X, d.Y = d.X[:1], d.Y[:1] },
		"no output":                  func(d *Data) { d.Outputs = nil },
		"3 of outputs":               func(d *Data) { d.Y = d.Y[:3] },
		`row 2: output "y" is NaN`:   func(d *Data) { d.Y[1][0] = math.NaN() },
		"row 3: 1 input values":      func(d *Data) { d.X[2] = d.X[2][:1] },
		"index of one of its 1 leve": func(d *Data) { d.Inputs[0].Levels = []string{"a"} },
	} {
		d := simulation(14, 5, 2, smooth)
		spoil(&d)
		if _, err := Fit(d, quick); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	m := mustFit(t, simulation(14, 5, 2, smooth), quick)
	for _, x := range [][]float64{{1}, {math.NaN(), 0}} {
		if p := m.Predict(x); !math.IsInf(p.Spread[0], 1) || !math.IsNaN(m.Mean(x)[0]) {
			t.Errorf("%v gives %+v", x, p)
		}
	}
}

func TestLoadedModelPredictsConcurrently(t *testing.T) {
	d := simulation(20, 40, 2, smooth)
	fitted := mustFit(t, d, quick)
	want, m := predictAll(fitted, d.X), reloaded(t, fitted)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if !reflect.DeepEqual(predictAll(m, d.X), want) {
				t.Error("predictions differ")
			}
		})
	}
	callers.Wait()
}

func TestFitsAreRepeatable(t *testing.T) {
	d := simulation(15, 50, 2, pulse)
	d.Outputs = []Output{{"edge", 1}, {"left", 29}, {"peak", 1}, {"right", 29}}
	if !bytes.Equal(saved(t, mustFit(t, d, quick)), saved(t, mustFit(t, d, quick))) {
		t.Error("two fits differ")
	}
}

func TestResumedFitStaysAccurateAndLeavesThePreviousModelAlone(t *testing.T) {
	previous := reloaded(t, mustFit(t, simulation(16, 70, 2, smooth), quick))
	before := saved(t, previous)
	m := mustFit(t, simulation(16, 85, 2, smooth), Options{Effort: Quick, Previous: previous})
	expect(t, m, simulation(17, 400, 2, smooth), 1e-3)
	if m.searched != 70 || !bytes.Equal(before, saved(t, previous)) {
		t.Errorf("kernels date from %d runs, want 70, or the previous model changed", m.searched)
	}
	other := mustFit(t, simulation(16, 85, 3, smooth), Options{Effort: Quick, Previous: previous})
	if other.searched != 85 {
		t.Error("resumed from a model with other inputs")
	}
}

func TestTreesAreChosenForSteps(t *testing.T) {
	// Steps that are merely added up suit a process as well.
	boxes := func(x []float64, _ *rand.Rand) []float64 {
		return []float64{math.Floor(3*x[0]) * math.Round(x[1]) * (1 + math.Round(x[2]))}
	}
	m := mustFit(t, simulation(18, 250, 3, boxes), quick)
	if !strings.Contains(m.Describe(), "boosted trees") {
		t.Errorf("chose %s", m.Describe())
	}
	expect(t, m, simulation(19, 500, 3, boxes), 0.25)
}

func stairs(x []float64, r *rand.Rand) []float64 {
	return []float64{math.Floor(3*x[0]) - math.Round(x[1])*math.Round(x[2]) + math.Round(x[3]) + 0.05*r.NormFloat64()}
}

func TestSumOfCurvesIsLearnedFromFewRuns(t *testing.T) {
	waves := func(x []float64, _ *rand.Rand) []float64 {
		return []float64{math.Sin(7*x[0]) + math.Cos(6*x[1]) + math.Sin(5*x[2]+1) + math.Abs(x[3]-0.4) + square(x[4])}
	}
	expect(t, mustFit(t, simulation(21, 70, 5, waves), quick), simulation(22, 300, 5, waves), 0.03)
}

func TestNoisyPlaneIsNotOverfitted(t *testing.T) {
	plane := func(sd float64) func([]float64, *rand.Rand) []float64 {
		return func(x []float64, r *rand.Rand) []float64 { return []float64{floats.Sum(x) + sd*r.NormFloat64()} }
	}
	m, fresh := mustFit(t, simulation(23, 40, 12, plane(0.2)), quick), simulation(24, 300, 12, plane(0))
	if rmse, _ := grade(predictAll(m, fresh.X), fresh.Y); rmse > 0.14 {
		t.Errorf("the mean is off by %g", rmse)
	}
}
