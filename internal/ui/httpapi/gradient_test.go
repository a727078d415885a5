package httpapi

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
)

func decoded[T any](s *site, route, body string) (reply T) {
	s.t.Helper()
	if err := json.Unmarshal(s.expect(route, body, 200).Body.Bytes(), &reply); err != nil {
		s.t.Fatal(err)
	}
	return reply
}

func near(got []float64, want ...float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 })
}

func TestGradientWithNoSurrogateComesFromRealRuns(t *testing.T) {
	s := newSite(t)
	const route = "POST /api/v1/apps/square/gradients"
	g := decoded[gradient](s, route, `{"inputs": {"x": 3, "w": 2}}`)
	y, steps := g.Slopes["y"], g.Slopes["steps"]
	if g.Source != "run" || len(y) != 2 || !near(y["x"], 6) || !near(y["w"], 1) || !near(steps["x"], 1, 1) {
		t.Errorf("got %+v", g)
	}

	if edge := decoded[gradient](s, route, `{"inputs": {"x": 9}}`); !near(edge.Slopes["y"]["x"], 18-0.018) {
		t.Errorf("at the end of the range, got %v", edge.Slopes)
	}
	s.expect(route, `{"inputs": {"x": 0}}`, 500, "x is negative")
}

func TestBridgeGivesBothProductsWithTheJacobian(t *testing.T) {
	s := newSite(t)
	const at = `{"name": "square", "input": [[3, 2]], `
	if d := decoded[derivative](s, "POST /Gradient", at+`"sens": [2, 1, 10]}`); !near(d.Output, 23, 2) {
		t.Errorf("gradient %v", d.Output)
	}
	if d := decoded[derivative](s, "POST /ApplyJacobian", at+`"vec": [2, 5]}`); !near(d.Output, 17, 2, 2) {
		t.Errorf("Jacobian times a vector %v", d.Output)
	}

	s.expect("POST /Gradient", at+`"sens": [1, 1]}`, 400, "3 numbers")
	s.expect("POST /ApplyJacobian", at+`"vec": [1]}`, 400, "2 numbers")
	s.expect("POST /ApplyJacobian", at+`"vec": [1, 1], "inWrt": 1}`, 400, "inWrt")
}

func TestBatchKeepsItsOrderAndIsCheckedWhole(t *testing.T) {
	s := newSite(t)
	const route = "POST /api/v1/apps/square/calls"
	s.expect(route, `[{"inputs": {"x": 1}}, {"inputs": {"z": 1}}]`, 400, "call 2", `\"z\"`)
	s.expect(route, "["+strings.Repeat("{},", maxBatch)+"{}]", 400, "split it")
	s.expect(route, `[]`, 200, `[]`)
	if app, _ := s.Apps(credentials.Admin()); app[1].Latest().ID != "" {
		t.Error("a call of a refused batch was run")
	}

	type item struct {
		Outputs struct{ Y float64 }
		Error   failure
	}
	got := decoded[[]item](s, route, `[{"inputs": {"x": 3}}, {"inputs": {"x": 1, "w": 200}}, {"inputs": {"x": 2}}]`)
	if len(got) != 3 || got[0].Outputs.Y != 9 || !strings.Contains(got[1].Error.Message, "constraint") ||
		got[2].Outputs.Y != 4 {
		t.Errorf("got %+v", got)
	}
}
