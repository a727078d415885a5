package engine

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// warmHistory makes calls of a pretended solver, whose cold runs take 10 seconds.
type warmHistory struct {
	*References
	t *testing.T
	// seconds gives the time of a warm run.
	seconds func(record.Start) float64
	// y is the result of a cold run.
	y func(x float64) float64
	// load, if set, gives the factor by which a run's wall time exceeds its CPU time.
	load func() float64
}

func newWarmHistory(t *testing.T, seconds func(record.Start) float64) warmHistory {
	t.Helper()
	s, err := spec.Parse("a.yaml", t.TempDir(), []byte("run: sim {{x}} {{model}}\nwarm: {from: a, to: b}\n"+
		"inputs: {x: {range: [0, 1]}, model: {choices: [laminar, turbulent]}}\n"+
		"outputs: {y: {match: 'y (.*)', agree: 1%}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	return warmHistory{App{Spec: s}.References(nil), t, seconds, func(x float64) float64 { return 1 + x }, nil}
}

func (h warmHistory) planned(x float64, model string) record.Run {
	return h.starts.plan(h.app.NewRun(record.Call, record.Values{"x": record.Number(x), "model": record.Text(model)}))
}

func (h warmHistory) finish(run record.Run) record.Run {
	run.Status, run.Seconds = record.OK, new(10.0)
	if run.Start.IsWarm() {
		run.Seconds = new(h.seconds(run.Start))
	}
	if h.load != nil {
		run.CPUSeconds, run.Seconds = run.Seconds, new(*run.Seconds*h.load())
	}
	run.Outputs = record.Quantities{"y": {h.y(run.Inputs["x"].Number)}}
	run.Stored = record.StoredFiles{{Role: record.StateFile, Name: h.app.Spec.Warm.Digest()}}
	h.Add(run)
	return run
}

// calls makes n calls, and counts their starts and the cold runs that checked them.
func (h warmHistory) calls(n int) (starts map[record.Start]int, checks int) {
	random, starts := rand.New(rand.NewPCG(1, uint64(h.starts.count))), map[record.Start]int{}
	for range n {
		run, compare, err := h.Decide(h.planned(random.Float64(), "laminar"), random.Float64())
		if compare && err == nil {
			run, err = h.Prepare(run, random, func(reference record.Run) (record.Run, error) {
				checks++
				return h.finish(reference), nil
			})
		}
		if err != nil {
			h.t.Fatal(err)
		}
		starts[h.finish(run).Start]++
	}
	return starts, checks
}

func TestStartThatCostsLeastIsLearned(t *testing.T) {
	for want, seconds := range map[record.Start]map[record.Start]float64{
		record.Predicted: {record.Predicted: 1, record.Nearest: 8},
		record.Nearest:   {record.Predicted: 9, record.Nearest: 4},
		record.Cold:      {record.Predicted: 10, record.Nearest: 11},
	} {
		h := newWarmHistory(t, func(start record.Start) float64 { return seconds[start] })
		if starts, _ := h.calls(100); starts[want] < 80 {
			t.Errorf("with times of %v, the starts were %v", seconds, starts)
		}
	}
}

func TestPredictionGetsAnotherChanceAsStatesAreAdded(t *testing.T) {
	seconds := 12.0
	h := newWarmHistory(t, func(start record.Start) float64 {
		if start == record.Predicted {
			return seconds
		}
		return 12
	})
	h.calls(20)

	seconds = 1
	if starts, _ := h.calls(40); starts[record.Predicted] < 25 {
		t.Errorf("the starts were %v", starts)
	}
}

func TestSeriesLosesLittleWhereStartsHardlyPay(t *testing.T) {
	for _, seconds := range []float64{7, 8.5, 10, 11} {
		h := newWarmHistory(t, func(record.Start) float64 { return seconds })
		starts, checks := h.calls(30)
		spent := 10*float64(starts[record.Cold]+checks) + seconds*float64(30-starts[record.Cold])
		if spent > 1.12*300 || seconds == 7 && spent > 0.95*300 {
			t.Errorf("with warm runs of %g s, 30 calls took %g s in place of 300: %v, %d checks", seconds, spent, starts, checks)
		}
	}
}

func TestLoadDoesNotMisleadTheChoiceOfStarts(t *testing.T) {
	for _, c := range []struct {
		seconds, before, after float64
	}{{2, 1, 8}, {10, 1.9, 1}, {10, 20, 5}} {
		h, load := newWarmHistory(t, func(record.Start) float64 { return c.seconds }), c.before
		h.load = func() float64 { return load }
		for _, x := range []float64{0, 0.25, 0.5, 0.75, 1} {
			load = c.before * (1 + x)
			h.finish(h.planned(x, "laminar").StartedCold("to begin with"))
		}

		load = c.after
		for i := range 3 {
			h.finish(h.planned(0.1+0.3*float64(i), "laminar"))
		}
		if got := h.starts.predicted.share(); math.Abs(got-c.seconds/10) > 1e-9 {
			t.Errorf("%+v: a start is thought to cost %g of a cold run", c, got)
		}
	}
}

func TestNoiseAtTheFirstCheckIsNoSecondSolution(t *testing.T) {
	for scatter, wantBarred := range map[float64]bool{0: true, 0.5: false} {
		h := newWarmHistory(t, func(record.Start) float64 { return 1 })
		h.finish(h.planned(0.1, "laminar"))
		if wanted := h.Wanted(h.planned(0.5, "laminar")); wanted != 1 {
			t.Errorf("the first check takes %d cold runs", wanted)
		}

		cold := h.planned(0.5, "laminar").StartedCold("as a reference")
		h.finish(cold)
		h.y = func(x float64) float64 { return 1 + x + scatter }
		cold.Warm = record.WarmStart{Tried: record.Nearest, Setback: record.Disagreed, Deviation: 30}
		h.finish(cold)
		if barred := h.starts.barred(cold.Inputs, record.Predicted); barred != wantBarred {
			t.Errorf("with a scatter of %g, barred is %v", scatter, barred)
		}
	}
}

func TestChecksThinOutButGoOn(t *testing.T) {
	h := newWarmHistory(t, func(record.Start) float64 { return 1 })
	_, early := h.calls(100)
	_, late := h.calls(300)
	if early < 4 || early > 14 || late < 2 || late > 14 {
		t.Errorf("%d checks in the first 100 calls, and %d in the next 300", early, late)
	}
}

func TestCallInsideAStepOfTheResultsIsChecked(t *testing.T) {
	h := newWarmHistory(t, func(record.Start) float64 { return 1 })
	h.y = func(x float64) float64 { return 3 + x + math.Copysign(1, x-0.5) }
	h.calls(60)

	inside, outside := h.Chance(h.planned(0.5, "laminar")), h.Chance(h.planned(0.2, "laminar"))
	if inside < 1 || outside > 0.2 {
		t.Errorf("the chance of a check is %.2f in the step and %.2f away from it", inside, outside)
	}
}

func TestSlightMissBarsOnlyItsOwnKindOfStart(t *testing.T) {
	for deviation, want := range map[float64]record.Start{1.5: record.Predicted, 50: record.Cold} {
		h := newWarmHistory(t, func(record.Start) float64 { return 1 })
		h.finish(h.planned(0.1, "laminar"))
		missed := h.planned(0.5, "laminar").StartedCold("after a miss")
		missed.Warm = record.WarmStart{Tried: record.Nearest, Setback: record.Disagreed, Deviation: deviation}
		h.finish(missed)

		next := h.planned(0.52, "laminar")
		if next.Start != want || next.Start.IsWarm() && h.Chance(next) < 1 {
			t.Errorf("after a deviation of %g, the start is %s", deviation, next.Decision.Start)
		}
	}
}

func TestSecondSolutionCastsDoubtOnEarlierUncheckedRuns(t *testing.T) {
	for deviation, want := range map[float64]bool{1.5: false, 50: true} {
		h := newWarmHistory(t, func(record.Start) float64 { return 1 })
		cold := h.finish(h.planned(0.1, "laminar"))
		warm := h.finish(h.planned(0.15, "laminar"))
		missed := h.planned(0.9, "laminar").StartedCold("after a miss")
		missed.Warm = record.WarmStart{Tried: record.Nearest, Setback: record.Disagreed, Deviation: deviation}
		missed.Started = time.Now().Add(time.Hour)
		history := []record.Run{cold, warm, h.finish(missed)}

		later := warm
		later.Started = missed.Started.Add(time.Hour)
		if doubts := h.app.DoubtsStart(history); doubts(warm) != want || doubts(cold) || doubts(later) {
			t.Errorf("after a deviation of %g: warm %v, cold %v, later %v", deviation, doubts(warm), doubts(cold), doubts(later))
		}

		h.app.State = statedir.App{Root: statedir.Root(t.TempDir()), Name: "a"}
		if _, err := h.app.State.Journal().Append(history...); err != nil || h.app.Refutes(warm) != want {
			t.Errorf("after a deviation of %g, the cache would replay it: %v; %v", deviation, want, err)
		}
	}
}

func TestOriginsShareTheirWordsAndRepeatNoInputs(t *testing.T) {
	h := newWarmHistory(t, func(record.Start) float64 { return 1 })
	for _, x := range []float64{0.1, 0.2, 0.2} {
		h.finish(h.planned(x, "laminar"))
	}
	h.finish(h.planned(0.5, "turbulent"))

	origins := h.planned(0.5, "laminar").Warm.Plan.Origins
	if len(origins) != 2 || origins[0].Inputs[0] != 0.2 || origins[1].Inputs[0] != 0.1 {
		t.Errorf("the origins are %+v", origins)
	}
}
