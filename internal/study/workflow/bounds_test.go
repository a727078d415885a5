package workflow

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
)

func TestFormulasCarryAnAnswersBoundAndNeverInventOne(t *testing.T) {
	l := newLab(t, `
nodes:
  guess: {app: rough.yaml, for: {x: [2, 3]}}
  plain: {app: square.yaml, inputs: {x: 1}}
  child: {app: square.yaml, inputs: {x: '{{10 * sum(guess.y)}}', w: '{{plain.y}}'}}
  sure: {app: square.yaml, inputs: {x: '{{round(guess[2].y)}}'}}
outputs:
  total: 10 * sum(guess.y) + plain.y
  each: guess.y
  child: child.y
  sure: sure.y
  plain: plain.y
`)
	for range 2 { // the second time, from the journal
		r := l.run()
		if total := r.Bounds["total"].Value; total == nil || math.Abs(total.Number-6) > 1e-9 {
			t.Errorf("the bound of the total is %v, want 6", total)
		}
		if each := r.Bounds["each"].Items; len(each) != 2 || math.Abs(each[1].Value.Number-0.3) > 1e-9 {
			t.Errorf("the bounds of the list are %v", each)
		}

		delete(r.Bounds, "total")
		delete(r.Bounds, "each")
		if rest, _ := json.Marshal(r.Bounds); string(rest) != `{"child":null,"sure":0}` {
			t.Errorf("the other bounds are %s", rest)
		}

		child := r.Tasks[slices.IndexFunc(r.Tasks, func(t TaskResult) bool { return t.Node == "child" })]
		if len(child.InputBounds) != 1 || math.Abs(child.InputBounds["x"].Value.Number-6) > 1e-9 {
			t.Errorf("the child's inputs have the bounds %v", child.InputBounds)
		}
	}
}
