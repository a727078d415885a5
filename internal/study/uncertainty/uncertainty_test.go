package uncertainty

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/surrogate"
)

// normals is a problem with independent standard normal inputs, one output, and the event that it is negative.
func normals(inputs int) *Problem {
	p := &Problem{
		Inputs: make([]surrogate.Input, inputs), Outputs: []models.Output{{Name: "y", Width: 1}},
		Rounded: slices.Clone[[]float64], Samples: 1 << 12, Seed: 1,
	}
	for j := range inputs {
		p.Factors = append(p.Factors, Factor{Places: []int{j}, Draw: func(point []float64, u float64) {
			point[j] = distuv.UnitNormal.Quantile(u)
		}})
	}
	p.Events = []Event{{Judge: func(_, values, errs []float64, within float64) (bool, bool) {
		return values[0]+within*errs[0] < 0, values[0]-within*errs[0] >= 0
	}}}
	return p
}

// simulator gives NaN for a run that goes wrong.
type simulator func(x []float64, level int) float64

// study makes batches with so many runs at each level.
func study(t *testing.T, p *Problem, simulate simulator, batches int, counts ...int) *propagation.Result {
	t.Helper()
	var runs []Run
	for range batches {
		requests, err := p.Next(runs, counts, batches*slices.Max(counts))
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range requests {
			run := Run{Point: r.Point, Level: r.Level, Role: r.Role}
			if y := simulate(r.Point, r.Level); !math.IsNaN(y) {
				run.Outputs = []float64{y}
			}
			runs = append(runs, run)
		}
	}

	result, err := p.Conclude(runs)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func holds(i propagation.Interval, truth float64) bool { return i.Lo <= truth && truth <= i.Hi }

func TestSecondFailureModeInTheTailIsFound(t *testing.T) {
	r := study(t, normals(2), func(x []float64, _ int) float64 { return min(3-x[0], 10*(2.9+x[1])) }, 6, 12)
	truth := 1 - stats.NormalCDF(3)*stats.NormalCDF(2.9)
	if e := r.Events[0]; math.Abs(e.Probability/truth-1) > 0.15 || !holds(e.Interval, truth) || e.Hi > 2*truth {
		t.Errorf("got %+v, want %.5f", e, truth)
	}
}

func TestLinearOutputHasItsMomentsQuantilesAndIndices(t *testing.T) {
	r := study(t, normals(2), func(x []float64, _ int) float64 { return 100 + 3*x[0] + 4*x[1] }, 2, 8)
	y := r.Outputs["y"]
	got := map[string]float64{"mean": y.Mean, "sd": y.SD, "0.99": y.Quantiles["0.99"]}
	for name, truth := range map[string]float64{"mean": 100, "sd": 5, "0.99": 111.632} {
		if math.Abs(got[name]-truth) > 0.2 || !holds(y.Intervals[name], truth) {
			t.Errorf("%s is %g in %v, want %g", name, got[name], y.Intervals[name], truth)
		}
	}
	for j, truth := range []float64{0.36, 0.64} {
		if i := r.Sensitivity[j]; math.Abs(i.First-truth) > 0.02 || math.Abs(i.Total-truth) > 0.02 {
			t.Errorf("got %+v, want %g", i, truth)
		}
	}

	// So few runs leave much of the tails unseen.
	if e := r.Events[0]; e.Probability != 0 || e.Hi < 5e-4 {
		t.Errorf("an event that no run came near is %+v", e)
	}
}

func TestScatterOfANoisyProgramIsIncluded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	r := study(t, normals(1), func(x []float64, _ int) float64 { return x[0] + random.NormFloat64() }, 2, 25)
	if y := r.Outputs["y"]; math.Abs(y.SD-math.Sqrt2) > 0.2 || !holds(y.Intervals["sd"], math.Sqrt2) {
		t.Errorf("sd is %g in %v", y.SD, y.Intervals["sd"])
	}
}

func TestUselessModelGivesNoIndices(t *testing.T) {
	r := study(t, normals(2), func(x []float64, _ int) float64 { return math.Sin(40*x[0]) + math.Sin(50*x[1]) }, 2, 8)
	if len(r.Sensitivity) > 0 || len(r.Warnings) != 1 || !holds(r.Events[0].Interval, 0.5) {
		t.Errorf("got %+v, %q and %+v", r.Sensitivity, r.Warnings, r.Events)
	}
}

func TestWhereRunsFailAnEventIsPossible(t *testing.T) {
	r := study(t, normals(1), func(x []float64, _ int) float64 { return math.Sqrt(1-x[0]) + 10 }, 2, 15)
	if e := r.Events[0]; math.Abs(r.Failing-0.16) > 0.06 || e.Probability != 0 || e.Hi < r.Failing {
		t.Errorf("%g fails, and the event is %+v", r.Failing, e)
	}
}

func TestCoarseRunsStandInForMostFineOnes(t *testing.T) {
	simulate := func(x []float64, level int) float64 {
		fine := math.Sin(2*x[0]) + math.Cos(2*x[1])
		return []float64{0.8*fine + 0.3*x[0] + 2, fine}[level]
	}
	p := normals(2)
	p.Truth, p.Events = 1, nil
	y := study(t, p, simulate, 2, 30, 5).Outputs["y"]
	if i := y.Intervals["mean"]; math.Abs(y.Mean-math.Exp(-2)) > 0.02 || !holds(i, math.Exp(-2)) || i.Hi-i.Lo > 0.5 {
		t.Errorf("the mean is %g in %v, want %.3f", y.Mean, i, math.Exp(-2))
	}
}
