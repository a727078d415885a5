package view

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/dashboard/runlist"
	"github.com/surtune/surtune/surrogate"
)

func testSpec(t *testing.T) *spec.Spec {
	s, err := spec.Parse("app.yaml", "/",
		[]byte("run: sim {{x}} {{k}}\ninputs:\n  x: {range: [0, 9]}\nknobs:\n  k: {int: [0, 99], default: 0}\n"+
			"outputs:\n  y: {match: '(.+)', tolerance: 0.1}\nmaximize: y\n"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func runOf(i int, x, k, y float64) record.Run {
	run := record.New("app", record.Call, record.Values{"x": record.Number(x)})
	run.Started, run.Status, run.Knobs["k"], run.Outputs["y"] = time.Unix(int64(i),
		0), record.OK, record.Number(k), record.Quantity{y}
	return run
}

func ledgerOf(t *testing.T, runs ...record.Run) Ledger {
	s, j := testSpec(t), journal.Journal{Dir: t.TempDir()}
	if _, err := j.Append(runs...); err != nil {
		t.Fatal(err)
	}
	list, err := runlist.New(j, s).CatchUp()
	if err != nil {
		t.Fatal(err)
	}
	return NewLedger(s, list)
}

func TestQueriesMatchWholeValuesAndSortNumbersAsNumbers(t *testing.T) {
	runs := []record.Run{runOf(0, 1, 12, 0), runOf(1, 1, 9, 0), runOf(2, 2, 1, 0), runOf(3, 1, 0, 0)}
	runs[3].Status, runs[3].Reason, runs[3].Knobs = record.Failed, "Out of Memory", nil
	l := ledgerOf(t, runs...)
	for q, want := range map[Query][]int{
		{}: {3, 2, 1, 0}, {Ascending: true}: {0, 1, 2, 3}, {Sort: "knob.k"}: {0, 1, 2, 3}, {Sort: "knob.k",
			Ascending: true}: {2, 1, 0, 3},
		{Words: "k=1"}: {2}, {Words: "k="}: {2, 1, 0}, {Words: "x=1 MEMORY"}: {3}, {Status: "ok", Words: "x=1"}: {1, 0},
		{Kind: "surrogate"}: nil, {Words: "status=failed"}: {3}, {Words: "kind=call status=ok"}: {2, 1, 0},
	} {
		if got, err := l.Select(q); err != nil || !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", q, got, want)
		}
	}
}

func TestASampledStudyKeepsItsBestRunAndCountsEveryFailure(t *testing.T) {
	s := testSpec(t)
	var runs []record.Run
	for i := range 1000 {
		runs = append(runs, runOf(i, 1, float64(i%50), -math.Abs(float64(i%700-3))))
	}
	runs[777].Outputs["y"][0] = 5
	for i, reason := range map[int]string{
		1: "exit code 2: lost 7 atoms", 51: "exit code 2: lost 1e3 atoms", 2: "exit code 3: lost 7 atoms",
	} {
		runs[i].Status, runs[i].Reason, runs[i].Outputs["y"][0] = record.Failed, reason, 99
	}
	study := newStudy(s, axesOf(s), runs, 20)
	if n := len(study.Trials); n > 40 || study.Trials[n-1].Best != 5 ||
		!slices.ContainsFunc(study.Trials, func(t Trial) bool { return t.ID == runs[777].ID }) {
		t.Errorf("%+v", study.Trials)
	}
	if f := study.Failures; len(f) != 2 || f[0].Count != 2 || f[0].Example != runs[51].ID ||
		!slices.Equal(f[0].Common, []Pair{{"k", "1"}}) {
		t.Errorf("%+v", f)
	}
}

func TestChartsCountTheRunsThatARecordStandsFor(t *testing.T) {
	s := testSpec(t)
	runs := []record.Run{runOf(0, 1, 0, 1), {Source: record.FromRun, Status: record.OK, Count: 40}, runOf(2, 3, 0, 1)}

	study := newStudy(s, axesOf(s), runs, 20)
	if study.Total != 42 || len(study.Trials) != 2 || study.Trials[1].Number != 42 || len(study.Failures) > 0 {
		t.Errorf("%+v", study)
	}
	if before := runsBefore(runs, encode.TrainingRuns(s, runs, "")); !slices.Equal(before, []int{0, 41}) {
		t.Errorf("the runs before each are %v", before)
	}
}

func TestAuditsCountMissesAndFailedRuns(t *testing.T) {
	s := testSpec(t)
	runs := []record.Run{runOf(0, 1, 0, 1.05), runOf(1, 2, 0, 1.3), runOf(2, 3, 0, 1), runOf(3, 4, 0, 9)}
	for i := range runs {
		runs[i].Forecast = &surrogate.Forecast{
			Audit:   i < 3,
			Vetoed:  i == 3,
			Outputs: []surrogate.Expected{{Name: "y", Mean: []float64{1}, Spread: []float64{0.01}, Scale: 2}},
		}
	}
	runs[2].Status = record.Failed
	var page Surrogate
	page.compare(encode.Surrogate{Spec: s, Layout: encode.LayoutOf(s, runs)}, runs, runsBefore(runs, runs))
	if a := page.Audits; len(a) != 3 || a[0].Missed || a[2].Misses != 2 || math.Abs(float64(a[0].Bound)-0.95) > 1e-9 {
		t.Errorf("%+v", a)
	}
	if p := page.Accuracy[0].Points; len(p) != 3 || math.Abs(float64(p[1].Error)-3) > 1e-9 || !p[1].Vouched ||
		p[2].Vouched {
		t.Errorf("%+v", p)
	}
}

func TestARefitLearnsFromASortedTableAndIsKeptWhileItLasts(t *testing.T) {
	s := testSpec(t)
	var runs []record.Run
	for i := range 48 {
		runs = append(runs, runOf(i, float64(i)/6, 0, math.Sin(float64(i)/3)))
	}
	translator := encode.Surrogate{Spec: s, Layout: encode.LayoutOf(s, runs)}
	r := newRefit(translator, runs[:44], nil)
	if curve := r.curves[0]; len(curve) < 3 || len(r.heldOut[0]) != 11 || curve[len(curve)-1][1] > min(curve[0][1]/2, 1) {
		t.Errorf("the error does not fall: %v", curve)
	}
	if newRefit(translator, runs, r) != r || newRefit(translator, runs[:12], r) == r {
		t.Error("a refit should outlast a few more runs, but not the loss of its own")
	}
}
