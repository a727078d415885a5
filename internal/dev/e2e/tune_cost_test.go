package e2e

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/store/record"
)

func TestListOfSwitchesGivesASmallWinnerAndItsGains(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app.yaml": `script: |
  cost=1200
  for word in {{opt}}; do
    case $word in -fvec) cost=$((cost / 4));; -O3) cost=$((cost * 2 / 3));; esac
  done
  echo cost $cost
knobs:
  opt: {switches: [-fa, -fvec, -fb, -O3, --with-c, -fd]}
outputs: {cost: 'cost (\S+)'}
minimize: cost
`})
	p.ok("tune", "app.yaml", "--trials", "26", "--seed", "1").says("fvec=true O3=true (again)")
	r := p.tune("app.yaml", "--trials", "26", "--seed", "1")
	if g := r.Gains; len(g) != 2 || math.Abs(*g["fvec"]-4) > 1e-9 || math.Abs(*g["O3"]-1.5) > 1e-9 {
		t.Errorf("winner %s: %s", knobsOf(r.Best.Knobs), r.DescribeGains())
	}
	p.ok("status", "app.yaml").prints("fvec 4x, O3 1.5x")
	p.ok("explain", "app.yaml").prints("fvec 4x, O3 1.5x")

	p.surtune("run", "app.yaml", "opt=-fa").exits(125).says("list of switches", "fa=true")

	p.edit("app.yaml", "-fd]", "-fd, --fd]")
	p.surtune("check", "app.yaml").says("app.yaml:8", "--fd", "already has that name")
}

func TestFailOnStopsATrialHereAndOnAWorker(t *testing.T) {
	t.Parallel()
	app := files{"app.yaml": `script: |
  if [ {{method}} = unstable ]; then echo DIVERGED at step 3; exec tail -f /dev/null; fi
  echo cost 1
knobs: {method: [plain, unstable]}
outputs: {cost: 'cost (\S+)'}
fail_on: DIVERGED
minimize: cost
`}
	site := newSite(t)
	site.worker()

	for _, p := range []*project{newProject(t, app), site.client(app)} {
		r := p.tune("app.yaml", "--trials", "2")
		if last := r.Trials[1]; last.Status != record.Failed || !strings.Contains(last.Reason, "DIVERGED at step 3") {
			t.Errorf("%s: %s", last.Status, last.Reason)
		}
	}
}

func TestTrialValuesScreenAndLongRunsDecide(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app.yaml": `script: |
  case {{method}} in
    plain) echo cost $((9 * {{steps}}));;
    eager) echo cost $((3 * {{steps}}));;
    prepared) echo cost $((40 + {{steps}}));;
  esac
inputs: {steps: {default: 100000, trial: 10}}
knobs: {method: [plain, eager, prepared]}
outputs: {cost: 'cost (\S+)'}
minimize: cost
`})
	r := p.tune("app.yaml", "--trials", "14")
	if r.Best.Knobs["method"].Text != "prepared" || r.LongInputs["steps"].Number != 160 || *r.Best.Objective != 200 {
		t.Errorf("%s wins at %v", knobsOf(r.Best.Knobs), r.LongInputs)
	}
	if slices.ContainsFunc(r.Trials, func(run record.Run) bool {
		return run.Short != (run.Inputs["steps"].Number == 10)
	}) {
		t.Error("a trial's length is recorded wrongly")
	}

	p.ok("status", "app.yaml").prints("measured at steps=160")
	if run := p.call("app.yaml"); run.Inputs["steps"].Number != 100000 || run.Knobs["method"].Text != "prepared" {
		t.Errorf("the call ran at %s with %s", knobsOf(run.Inputs), knobsOf(run.Knobs))
	}
}
