package e2e

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/study/workflow"
)

// summing gives a + b, and 100 more on the coarse mesh. In its table of samples, a and b are equal.
func summing() files {
	return files{
		"sim": "#!/bin/sh\necho y $(($1 + $2 + 100 * ($3 == 1)))\n",
		"app.yaml": `run: ./sim {{a}} {{b}} {{mesh}}
inputs:
  a: {int: [0, 99], distribution: {samples: seen.csv}}
  b: {int: [0, 99], distribution: {samples: seen.csv}}
  mesh: {choices: [1, 2], fidelity: true}
outputs: {y: 'y (\S+)'}
`,
		"seen.csv": "b;a\n0;0\n10;10\n20;20\n30;30\n40;40\n50;50\n60;60\n70;70\n80;80\n90;90\n",
	}
}

func TestPropagateDrawsRowsTogetherAndTheServerKeepsTheResult(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.worker()
	p := s.client(summing())
	r := decode[propagation.Result](p.ok("propagate", "app.yaml", "--event", "y + a > 225", "-n", "12", "--seed", "1",
		"--json"))
	y, event := r.Outputs["y"], r.Events[0]
	if math.Abs(y.Mean-90) > 3 || math.Abs(y.SD-57.4) > 3 || math.Abs(event.Probability-0.2) > 0.01 {
		t.Errorf("y is %g with sd %g, and the event %+v", y.Mean, y.SD, event)
	}
	if r.Runs > 12 || r.Fidelities[0].Runs == 0 || r.Fidelities[1].Runs == 0 {
		t.Errorf("%d runs, divided as %+v", r.Runs, r.Fidelities)
	}

	stored, _ := filepath.Glob(s.path(".surtune/propagations/*.json"))
	if len(stored) != 1 {
		t.Fatalf("the server holds %v", stored)
	}
	name := strings.TrimSuffix(filepath.Base(stored[0]), ".json")
	kept, err := propagation.Load(statedir.App{Root: statedir.Root(s.path(".surtune")), Name: name})
	if err != nil || kept.Events[0] != event || kept.Outputs["y"].Histogram == nil {
		t.Errorf("the server kept %+v (%v)", kept, err)
	}
}

func TestPropagateRefusesABadQuestionBeforeAnyRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, summing())
	p.surtune("propagate", "app.yaml", "--event", "z < 0").exits(2).says("--event", `"z"`)
	p.surtune("propagate", "app.yaml", "a=1", "b=1").exits(2).says("no input is left")
	p.edit("seen.csv", "90;90", "90;900")
	p.surtune("propagate", "app.yaml").exits(2).says("seen.csv:11", "a=900")
	if runs := p.runs("app.yaml"); len(runs) > 0 {
		t.Errorf("%d runs were made", len(runs))
	}
}

func TestSweepRunsEachLevelAtTheSameInputs(t *testing.T) {
	t.Parallel()
	p := newProject(t, summing())
	p.ok("sweep", "app.yaml", "-n", "6")
	levels := map[string]string{}
	for _, r := range p.runs("app.yaml") {
		levels[r.Inputs["mesh"].Text] += r.Inputs["a"].Text + " "
	}
	if len(levels) != 2 || levels["1"] != levels["2"] {
		t.Errorf("got %v", levels)
	}
}

func TestOneSurrogateGivesGradientsBoundsAndPredictions(t *testing.T) {
	t.Parallel()
	s, file := servedSquare(t, 60)
	var g struct {
		Source   record.Source
		Gradient struct{ Y struct{ X float64 } }
	}
	s.worker() // for an audit
	reply := httpAsk(t, "POST", file.HTTP+"/api/v1/apps/square/gradients", file.Token, `{"inputs": {"x": 1.21}}`).is(200)
	if err := json.Unmarshal([]byte(reply.body), &g); err != nil || g.Source != record.FromSurrogate ||
		math.Abs(g.Gradient.Y.X-2.42) > 0.01 {
		t.Errorf("got %s (%v)", reply.body, err)
	}

	p := s.client(squareApp)
	p.write(files{"flow.yaml": `
nodes:
  first: {app: square.yaml, for: {x: [1.01, 1.02, 1.03, 1.04]}}
  second: {app: square.yaml, exact: true, inputs: {x: '{{mean(first.y) + 0.5}}'}}
outputs: {y: second.y}
`})
	r := decode[workflow.Result](p.ok("flow", "flow.yaml", "--json"))
	second := r.Tasks[len(r.Tasks)-1]
	in, out := second.InputBounds["x"].Value, r.Bounds["y"].Value
	if in == nil || out == nil || math.Abs(out.Number/in.Number/(2*second.Run.Inputs["x"].Number)-1) > 0.05 {
		t.Errorf("the input's bound is %v, and the output's %v", in, out)
	}

	p.write(files{"new.csv": "x\n1.5\n7\n"})
	latest := p.ok("predict", "square.yaml", "new.csv").prints("y,y_lo,y_hi,vouched\n2.2").says("1 row",
		"outside the data")
	if rows := strings.Fields(latest.stdout); !strings.HasSuffix(rows[1], ",1") || !strings.HasSuffix(rows[2], ",0") {
		t.Errorf("predict printed %v", rows)
	}
	p.ok("learn", "square.yaml", "-o", "pinned")
	elsewhere := newProject(t, files{"pinned": p.read("pinned"), "new.csv": "x\n1.5\n"})
	elsewhere.ok("predict", "pinned", "new.csv").prints("\n2.2", ",1\n")
}

func TestPredictTakesValuesForInputsThatTheTableLacks(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"sum.yaml": "script: echo y $(({{a}} + {{b}}))\ninputs: {a: {int: [0, 99]}, b: {int: [0, 99]}}\n" +
			"outputs: {y: {match: 'y (.+)', tolerance: 5}}\n",
		"new.csv": "a\n40\n",
	})
	p.ok("sweep", "sum.yaml", "-n", "16")
	p.surtune("predict", "sum.yaml", "new.csv").exits(2).says("b=VALUE")
	p.surtune("predict", "sum.yaml", "new.csv", "b=30", "seed=1").exits(2).says("only inputs")

	row := decode[struct{ Y float64 }](p.ok("predict", "sum.yaml", "new.csv", "b=30", "--json"))
	if math.Abs(row.Y-70) > 1 {
		t.Errorf("40 + 30 is predicted as %g", row.Y)
	}
}
