package e2e

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/render"
)

// solvingInPlace solves u = 2 + x in place in state.dat, which it leaves untouched if that is solved already.
func solvingInPlace(more string) files {
	return files{
		"sim": `#!/bin/sh
awk -v x="$1" 'BEGIN {
	getline u < "state.dat"; close("state.dat")
	while ((2 + x - u)^2 > 1e-12) { u += (2 + x - u) / 2; steps++ }
	if (steps) printf "%.8f\n", u > "state.dat"
	printf "y %.6f\n", u
}'
`,
		"a.yaml": "run: ./sim {{x}}\ninputs: {x: {range: [0, 1]}}\nwarm: {from: state.dat, to: state.dat}\n" + more,
	}
}

const agreeingY = "outputs: {y: {match: 'y (\\S+)', agree: 0.1%}}\n"

func startedWarm(run record.Run) bool { return run.Start.IsWarm() && run.Status == record.OK }

func TestAnswersReplaysAndWarmRunsAllWriteThroughALink(t *testing.T) {
	t.Parallel()
	p := newProject(t, solvingInPlace("cache: true\nrisk: 0.2\naudit: 0\nproduces: {state.dat: {tolerance: 0.01}}\n"+
		"outputs: {y: {match: 'y (\\S+)', agree: 0.1%, tolerance: 0.01}}\n"))
	if r := p.ok("sweep", "a.yaml", "-n", "24", "--seed", "1"); strings.Contains(r.stderr, "was not written") {
		t.Errorf("a start that needed no change is not taken for the result: %s", r)
	}

	p.sh("mkdir scratch; ln -s scratch/real.dat state.dat")
	leaves := func(want float64) {
		t.Helper()
		got, _ := strconv.ParseFloat(strings.TrimSpace(p.read("scratch/real.dat")), 64)
		if _, err := os.Readlink(p.path("state.dat")); err != nil || math.Abs(got-want) > 0.01 {
			t.Errorf("the link leads to %g, not %g: %v", got, want, err)
		}
	}

	p.call("a.yaml", "x=0.25", "--exact")
	leaves(2.25)
	p.answered("a.yaml", "x=0.6")
	leaves(2.6)
	if run := p.call("a.yaml", "x=0.25"); run.Source != record.FromCache {
		t.Errorf("an equal call was not replayed: %+v", run)
	}
	leaves(2.25)
	if run := p.call("a.yaml", "x=0.6"); run.Source == record.FromCache {
		t.Errorf("an answer was replayed as a run's result: %+v", run)
	}
}

func TestWarmAttemptThatFailsLeavesNoFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, relaxing("echo spoilt > crash.dat; exit 3", "produces: ['[cf]*.dat']\n"))
	p.coldAt(0)
	if run := p.call("a.yaml", "x=0.5"); run.Warm.Setback != record.WentWrong || p.exists("crash.dat") {
		t.Errorf("%+v", run)
	}
}

func TestAuditsStartWarm(t *testing.T) {
	t.Parallel()
	p := newProject(t,
		solvingInPlace("risk: 0.2\naudit: 1\noutputs: {y: {match: 'y (\\S+)', agree: 0.1%, tolerance: 0.01}}\n"))
	p.ok("sweep", "a.yaml", "-n", "24", "--seed", "1", "--cold")
	waitFor(t, "an audit from a warm start", func() bool {
		run := p.call("a.yaml", "x=0.5")
		return strings.Contains(run.Decision.Gate, "audit") && startedWarm(run) && math.Abs(run.Outputs["y"][0]-2.5) < 1e-5
	})
}

func TestSearchOfInputsStartsWarmUnlessTimeIsItsGoal(t *testing.T) {
	t.Parallel()
	search := []string{"tune", "a.yaml", "--over", "x", "--trials", "8", "--seed", "1", "--json"}
	p := newProject(t, solvingInPlace(agreeingY))
	best := decode[render.Optimum](p.ok(append(search, "--maximize", "y")...)).Best
	if !slices.ContainsFunc(p.runs("a.yaml"), startedWarm) || math.Abs(best.Objective-2-best.Inputs["x"].Number) > 1e-5 {
		t.Errorf("best %+v, of %+v", best, p.runs("a.yaml"))
	}

	timed := decode[render.Optimum](p.ok("tune", "a.yaml", "--over", "x", "--trials", "4", "--minimize", "seconds",
		"--json"))
	if len(timed.Trials) == 0 || slices.ContainsFunc(timed.Trials, startedWarm) {
		t.Errorf("the times of these runs were compared: %+v", timed.Trials)
	}
}

func TestCalibrationStartsWarm(t *testing.T) {
	t.Parallel()
	p := newProject(t, solvingInPlace(agreeingY))
	p.write(files{"seen.csv": "y,y_sd\n2.4,0.02\n"})
	r := decode[calibration.Result](p.ok("calibrate", "a.yaml", "--observed", "seen.csv", "--seed", "1", "--json"))
	if x := r.Inputs["x"].Median.Number; math.Abs(x-0.4) > 0.01 || !slices.ContainsFunc(p.runs("a.yaml"), startedWarm) {
		t.Errorf("x is %g after %+v", x, p.runs("a.yaml"))
	}
}
