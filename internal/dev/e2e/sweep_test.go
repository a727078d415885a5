package e2e

import (
	"slices"
	"testing"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/cli/searchcmd"
	"github.com/surtune/surtune/internal/ui/summary"
)

func (p *project) sweep(args ...string) searchcmd.SweepReport {
	p.t.Helper()
	return decode[searchcmd.SweepReport](p.ok(append([]string{"sweep", "--json"}, args...)...))
}

func TestSweepCoversTheAllowedRangeAndHoldsGivenInputs(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app.yaml": `run: echo {{x}} {{n}} {{kind}} {{held}}
inputs:
  x: {range: [1e-3, 1], log: true, default: 0.1}
  n: {int: [1, 4]}
  kind: [a, b]
  held: {range: [0, 1]}
where: [n != 3]
`})
	seen := map[string]int{}
	for _, run := range p.sweep("app.yaml", "-n", "32", "held=0.25", "-j4").Runs {
		x := run.Inputs["x"]
		if x.Number < 1e-3 || x.Number > 1 || len(x.Text) > 10 {
			t.Errorf("x=%s", x.Text)
		} else if x.Number < 1e-2 {
			seen["small"]++
		}
		seen["n="+run.Inputs["n"].Text]++
		seen[run.Inputs["kind"].Text]++
		seen["held="+run.Inputs["held"].Text]++
	}
	if seen["held=0.25"] != 32 || seen["n=3"] > 0 ||
		min(seen["small"], seen["n=1"], seen["n=2"], seen["n=4"], seen["a"], seen["b"]) < 6 {
		t.Errorf("counts %v", seen)
	}
}

func TestCtrlCKeepsASweepAndTheSameCommandContinues(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	command := []string{"sweep", "app.yaml", "-n", "9", "--json"}
	p.interrupt(4, command...)
	var sizes []float64
	for _, run := range decode[searchcmd.SweepReport](p.ok(command...).says("continuing from 4")).Runs {
		sizes = append(sizes, run.Inputs["n"].Number)
	}
	slices.Sort(sizes)
	if counts := summary.Count(p.runs("app.yaml")); len(slices.Compact(sizes)) != 9 || counts[record.OK] != 9 {
		t.Errorf("sizes %v, stored %s", sizes, counts)
	}
	if more := p.sweep("app.yaml", "-n", "12"); len(more.Runs) != 12 ||
		summary.Count(p.runs("app.yaml"))[record.OK] != 12 {
		t.Errorf("raising -n to 12 gave %d runs", len(more.Runs))
	}
}

func TestSweepRunsEachRowOnceAndChecksAllRowsFirst(t *testing.T) {
	t.Parallel()
	p := newProject(t, square())
	p.write(files{"rows.csv": "X;note\n0,5;first\n1,5;second\nabc;third\n"})
	p.surtune("sweep", "app.yaml", "--from", "rows.csv").exits(2).says("rows.csv:4", "abc")
	if runs := p.runs("app.yaml"); len(runs) > 0 {
		t.Fatalf("a bad table still made %d runs", len(runs))
	}
	p.edit("rows.csv", "abc", "0,5")
	p.ok("sweep", "app.yaml", "--from", "rows.csv").says("ignoring", "note")
	p.edit("rows.csv", "note\n", "note\n2;new\n")
	p.ok("sweep", "app.yaml", "--from", "rows.csv")
	var ys []float64
	for _, run := range p.runs("app.yaml") {
		ys = append(ys, run.Outputs["y"][0])
	}
	if !slices.Equal(ys, []float64{1.25, 3.25, 1.25, 5}) {
		t.Errorf("outputs %v", ys)
	}
}

func TestSweepRedoesAPointWhereTunedKnobsGoWrong(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.edit("sim", `m == "sloppy" ?`, `m == "sloppy" || m == "smart" && n == 33 ?`)
	p.tune("app.yaml", "--trials", "24", "--seed", "1")
	p.write(files{"rows.csv": "n\n32\n33\n"})
	runs := p.sweep("app.yaml", "--from", "rows.csv").Runs
	if len(runs) != 2 || runs[0].Knobs["method"].Text != "smart" || runs[1].Knobs["method"].Text != "plain" ||
		runs[1].Status != record.OK {
		t.Errorf("runs %+v", runs)
	}
}

func TestSweepUntilAccurateStopsByItself(t *testing.T) {
	t.Parallel()
	p := newProject(t, square())
	if r := p.sweep("app.yaml", "--until-accurate", "-n", "300", "--seed", "1"); len(r.Runs) > 100 ||
		!r.Surrogate.Accurate {
		t.Errorf("%d runs, accurate: %t", len(r.Runs), r.Surrogate.Accurate)
	}
	p.ok("sweep", "app.yaml", "--until-accurate") // which has nothing left to do

	p.edit("app.yaml", "0.05", "1e-12")
	p.surtune("sweep", "app.yaml", "--until-accurate", "-n", "10").exits(1).says("does not meet")
}

func TestCrashedPointsAreRunAgainAndThenForgotten(t *testing.T) {
	t.Parallel()
	p := newProject(t, square())
	p.unlicensed()
	p.surtune("sweep", "app.yaml", "--until-accurate").exits(1).says("no licence")
	p.env = nil
	p.ok("sweep", "app.yaml", "-n", "30").prints("30 (30 ok)")
	p.env = []string{"DOWN=1"}
	p.ok("sweep", "app.yaml", "-n", "36")
	p.env = nil
	p.ok("sweep", "app.yaml", "-n", "36").prints("30 ok, 6 failed")
	p.ok("sweep", "app.yaml", "-n", "60", "--retry-failed").prints("60 (60 ok)")
	p.answered("app.yaml", "x=1")
}
