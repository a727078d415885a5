package summary

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
	"github.com/surtune/surtune/tuner"
)

func made(purpose record.Purpose, seconds float64, count int) record.Run {
	run := record.New("app", purpose, nil)
	run.Status, run.Seconds, run.Joules, run.Count, run.Machine.Cores = record.OK, &seconds, new(10*seconds), count, 4
	return run
}

func answered(seconds float64, count int) record.Run {
	run := made(record.Call, seconds, count)
	run.Source, run.Joules = record.FromSurrogate, nil
	return run
}

func TestACountedRecordWeighsAsMuchAsItsCalls(t *testing.T) {
	runs := []record.Run{made(record.Fill, 2, 10), made(record.Call, 2, 5), answered(0.125, 80)}
	if a := Tally("app", runs); a.Runs != 15 || a.Answers != 80 || a.Joules != 300 {
		t.Errorf("%+v", a)
	}
	var v Savings
	v.addSurrogate(runs, 10)
	v.addInvestment(runs, nil)
	// 85 calls of 2 s, against 30 s of runs, 10 s of look-ups and 10 s of learning.
	if v.Calls != 85 || v.Avoided != 160 || v.Speedup != 170.0/50 || v.Repaid != 85 ||
		v.Saved != (Effort{80*8 - 10, 1600}) || v.Invested != (Effort{80, 200}) {
		t.Errorf("%+v", v)
	}
}

func TestBreakEvenIsTheAnswerThatBringsTheSpeedupToOne(t *testing.T) {
	after := func(answers int, lookup float64) (v Savings) {
		v.addSurrogate([]record.Run{made(record.Fill, 1, 30), answered(lookup, answers)}, 0)
		return v
	}
	more := after(2, 0.25).BreakEven
	if after(2+more, 0.25).Speedup < 1 || after(1+more, 0.25).Speedup >= 1 {
		t.Errorf("it does not break even after %d more", more)
	}
	if v := after(2, 1.5); v.BreakEven != 0 || v.Speedup >= 1 {
		t.Errorf("look-ups that are slower than runs never break even: %+v", v)
	}
}

func TestTuningIsCreditedOnceForLaterCallsAtItsInputs(t *testing.T) {
	runs := []record.Run{
		made(record.Call, 5, 0), made(record.Baseline, 5, 0), made(record.Call, 2, 3), made(record.Call, 1, 0),
	}
	for i := range runs {
		runs[i].Started, runs[i].Inputs["n"], runs[i].Knobs["k"] = time.Unix(int64(i),
			0), record.Number(float64(i/3)), record.Number(float64(i/2))
	}
	tuning := &Tuning{
		Inputs: runs[1].Inputs, Trials: runs[1:2], Baseline: &Setting{Knobs: runs[1].Knobs},
		Source: tuner.Report{Verdict: tuner.Gain, Baseline: &tuner.Result{Seconds: 5}},
	}
	var v Savings
	for range 2 {
		v.addTuning(&spec.Spec{Inputs: []spec.Variable{{Name: "n"}}}, tuning, runs)
	}
	if v.TunedCalls != 3 || math.Abs(v.TuningSaved-9) > 1e-9 || v.Saved != (Effort{36, 90}) {
		t.Errorf("%+v", v)
	}
}

func TestOnlyARiseOfFailuresIsAnAlert(t *testing.T) {
	history := func(purpose record.Purpose, fails func(i int) bool) (runs []record.Run) {
		for i := range 100 {
			runs = append(runs, made(purpose, 1, 0))
			if fails(i) {
				runs[i].Status = record.Failed
			}
		}
		return runs
	}
	lately := func(i int) bool { return i >= 94 }
	if got := risingFailures(history(record.Call, lately)); got != "6 of the latest 20 real calls went wrong, "+
		"against 0% before" {
		t.Errorf("got %q", got)
	}
	for name, runs := range map[string][]record.Run{
		"steady": history(record.Call, func(i int) bool { return i%3 == 0 }),
		"past":   history(record.Call, func(i int) bool { return i < 20 }),
		"stray":  history(record.Call, func(i int) bool { return i == 99 }),
		"trials": history(record.Search, lately),
	} {
		if got := risingFailures(runs); got != "" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestTheGatesTroublesAreAlertsButProbationIsNot(t *testing.T) {
	var kinds []AlertKind
	for _, a := range alerts(&Surrogate{
		Stale: 9, Outputs: []Output{{BelowNoise: true, NoiseMeasured: true}, {BelowNoise: true}},
	}, surrogate.Status{Gate: surrogate.ClosedByAudits}, nil) {
		kinds = append(kinds, a.Kind)
	}
	if !slices.Equal(kinds, []AlertKind{Drift, GateClosed, BelowNoise}) {
		t.Error(kinds)
	}
	if got := alerts(&Surrogate{}, surrogate.Status{Gate: surrogate.OnProbation}, nil); got != nil {
		t.Error(got)
	}
}

func TestFactsTellWhereARunWasMadeAndWhatEnergyItUsed(t *testing.T) {
	run := made(record.Call, 150, 0)
	run.Worker, run.Decision.Placement = "node7", "the only free GPU"
	for _, want := range []Fact{{"worker", "node7"}, {"placement", "the only free GPU"}, {"cost", "2.5 min, 1.5 kJ"}} {
		if facts := Facts(nil, run); !slices.Contains(facts, want) {
			t.Errorf("%v lacks %v", facts, want)
		}
	}
}

func TestEveryRunOfACalibrationIsACost(t *testing.T) {
	var v Savings
	v.addInvestment([]record.Run{
		made(record.Fill, 1, 1), made(record.Seek, 1, 2), made(record.Check, 1, 4), made(record.Call, 1, 8),
	}, nil)
	if v.Invested != (Effort{28, 70}) {
		t.Errorf("%+v", v.Invested)
	}
}
