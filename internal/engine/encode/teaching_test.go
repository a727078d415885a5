package encode

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

func mustParse(t *testing.T, text string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("a.yaml", t.TempDir(), []byte("inputs: {x: {range: [0, 1]}}\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func runAt(x float64, outputs record.Quantities) record.Run {
	return record.Run{
		Inputs: record.Values{"x": record.Number(x)}, Status: record.OK, Purpose: record.Call, Outputs: outputs,
	}
}

func TestCurvesOfChangingLengthAreResampledOnTheirAxis(t *testing.T) {
	s := mustParse(t, "run: sim {{x}}\noutputs: {u: {column: u, tolerance: 0.01}, z: {column: time}}")
	rise := func(x, time float64) float64 { return 1 - math.Exp(-(20+x)*time) }
	var runs []record.Run
	for steps := 20; steps < 30; steps++ {
		x, outputs := float64(steps)/30, record.Quantities{}
		for i := range steps + 1 {
			time := math.Pow(float64(i)/float64(steps), 2)
			outputs["z"], outputs["u"] = append(outputs["z"], time), append(outputs["u"], rise(x, time))
		}
		runs = append(runs, runAt(x, outputs))
	}

	l := LayoutOf(s, runs)
	const note = "u varies in length, and is answered at 257 points evenly spaced along z"
	if l.Resampled() != note || l.LeftOut() != "" {
		t.Fatalf("%q, and left out: %q", l.Resampled(), l.LeftOut())
	}
	for _, o := range (Surrogate{s, l}).Observations(runs) {
		if !o.Valid || math.Abs(o.Y[8]-rise(o.X[0], 8.0/256)) > 2e-3 {
			t.Errorf("%+v", o)
		}
	}

	// An answer from when the curve had fewer points can still be compared with a run.
	earlier := runAt(0.5, record.Quantities{"u": make([]float64, 129)})
	for i := range 129 {
		earlier.Outputs["u"][i] = rise(0.5, float64(i)/128)
	}
	if mean := (Surrogate{s, l}).Answered(earlier).Mean; !(math.Abs(mean[9]-rise(0.5, 9.0/256)) < 2e-3) {
		t.Errorf("the earlier answer is taken for %v", mean)
	}

	// A few runs that ended early are no reason to change what an answer looks like.
	l = LayoutOf(s, append(slices.Repeat(runs[:1], 100), runs...))
	if l.Resampled() != "" || !strings.Contains(l.LeftOut(), "only runs with 21") {
		t.Errorf("%q, and left out: %q", l.Resampled(), l.LeftOut())
	}
}

func TestRunsWithOtherKnobsTeachOnlyIfTheKnobsLeaveResultsAlone(t *testing.T) {
	s := mustParse(t, "run: sim {{x}} {{cut}}\nknobs: {cut: {int: [1, 9], default: 9}}\n"+
		"outputs: {y: {match: y, tolerance: 0.1}}")
	untolerated := mustParse(t, "run: sim {{x}} {{cut}}\nknobs: {cut: {int: [1, 9], default: 9}}\noutputs: {y: y}")
	type stage struct {
		purpose record.Purpose
		cut     float64
		runs    int
	}
	tuning := []stage{{record.Baseline, 9, 1}, {record.Search, 2, 1}, {record.Confirm, 5, 1}}
	swept := slices.Concat([]stage{{record.Fill, 9, 10}}, tuning)

	for name, c := range map[string]struct {
		stages []stage
		bias   float64
		teach  int
	}{
		"harmless knobs":          {append(tuning, stage{record.Fill, 5, 10}), 0, 13},
		"tuned, then swept":       {append(tuning, stage{record.Fill, 5, 10}), 0.02, 11},
		"few calls after tuning":  {slices.Concat(swept, []stage{{record.Call, 5, 2}}), 0.02, 14},
		"many calls after tuning": {slices.Concat(swept, []stage{{record.Call, 5, 6}}), 0.02, 7},
		"tuning changed nothing":  {slices.Concat(swept, []stage{{record.Call, 9, 6}}), 0.02, 17},
	} {
		var runs []record.Run
		for _, st := range c.stages {
			for i := range st.runs {
				x := float64(i) / 10
				r := runAt(x, record.Quantities{"y": {x + c.bias/st.cut}})
				r.Purpose, r.Knobs = st.purpose, record.Values{"cut": record.Number(st.cut)}
				r.Started = time.Unix(int64(1e9+len(runs)), 0)
				runs = append(runs, r)
			}
		}

		l := LayoutOf(s, runs)
		if got := len(Surrogate{s, l}.Observations(runs)); got != c.teach || l.Settings.LeftOut != len(runs)-got {
			t.Errorf("%s: %d runs teach, and %d are said not to; want %d", name, got, l.Settings.LeftOut, c.teach)
		}

		for _, s := range []*spec.Spec{s, untolerated} {
			if got := len(WithKnobsInUse(s, runs)); got != c.teach {
				t.Errorf("%s: a study would take %d runs, want %d", name, got, c.teach)
			}
		}
	}
}
