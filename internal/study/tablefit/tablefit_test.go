package tablefit

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/study/interop"
	"github.com/surtune/surtune/models"
)

func problem(t *testing.T, content, inputs, outputs string) (*Problem, error) {
	t.Helper()
	parsed, err := interop.Parse("t.csv", content)
	if err != nil {
		t.Fatal(err)
	}
	return NewProblem(parsed, inputs, outputs)
}

func fitted(t *testing.T, content string) (*Problem, *Model, []Score) {
	t.Helper()
	p, err := problem(t, content, "x*", "y*")
	if err != nil {
		t.Fatal(err)
	}
	m, scores, err := p.Fit(models.Options{Effort: models.Quick})
	if err != nil {
		t.Fatal(err)
	}
	return p, m, scores
}

const holes = "x,y1,y2\n1,2,-1\n2,4,\n3,6,-3\n,8,-4\n5,10,inf\n6,12,-6\n7,14,-7\n8,16,-8\n"

func TestMissingOutputCostsTheOthersNothing(t *testing.T) {
	p, m, scores := fitted(t, holes)
	if scores[0].Rows != 7 || scores[1].Rows != 5 {
		t.Errorf("scores %+v", scores)
	}
	if len(p.Notices) != 2 || !strings.Contains(p.Notices[0], "(line 5)") ||
		!strings.Contains(p.Notices[1], "(lines 3, 6)") {
		t.Errorf("notices %q", p.Notices)
	}
	if y := predictOne(m, []float64{4}); math.Abs(y[0]-8) > 0.2 || math.Abs(y[3]+4) > 0.2 {
		t.Errorf("predicted %v", y)
	}
}

func TestCurveIsOneFieldButNumberedParametersStayApart(t *testing.T) {
	var header []string
	for j := range 8 {
		header = append(header, fmt.Sprint("x", j))
	}
	// The curve's columns are sorted as text, so y10 comes before y2.
	order := []int{0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9}
	for _, j := range order {
		header = append(header, fmt.Sprint("y", j))
	}
	content, r := strings.Join(header, ","), rand.New(rand.NewPCG(1, 1))
	for range 30 {
		height := r.Float64()
		content += fmt.Sprint("\n", height)
		for range 7 {
			content += fmt.Sprint(",", r.Float64())
		}
		for _, j := range order {
			content += fmt.Sprint(",", height*float64(j))
		}
	}
	p, m, scores := fitted(t, content)
	if len(p.inputs) != 8 || len(scores) != 1 || scores[0].Name != "y0..y11" {
		t.Fatalf("%d inputs, and scores %+v", len(p.inputs), scores)
	}
	y := predictOne(m, slices.Repeat([]float64{0.5}, 8))
	for k, j := range order {
		if math.Abs(y[3*k]-0.5*float64(j)) > 0.1 {
			t.Errorf("%s is %g", m.Header()[3*k], y[3*k])
		}
	}
}

func TestUnusableColumnsAreRefusedWithTheirPlace(t *testing.T) {
	for _, c := range []struct{ content, inputs, outputs, want string }{
		{"x,y\n1,1\n2,2\n3..5,3\n4,4\n", "x", "y", "t.csv:4"},
		{"x,y\n1,1\n2,high\n", "x", "y", "t.csv:3"},
		{"x,y\n1,1\n2,\n", "x", "y", "at least 2 rows"},
		{"x,y\n1,1\n2,2\n", "*", "y", "both --inputs and --outputs"},
		{"x,y\n1,1\n2,2\n", "x,z*", "y", `no column "z*"`},
		{"x,y,y_lo\n1,1,0\n2,2,1\n", "x", "y*", `"y_lo"`},
		{"x,y\na,1\nb,2\nc,3\nd,4\ne,5\nf,6\ng,7\nh,8\ni,9\n", "x", "y", "9 different names"},
	} {
		if _, err := problem(t, c.content, c.inputs, c.outputs); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %q", c.content, err, c.want)
		}
	}
}

func TestFewNumbersAmongRecurringWordsAreNames(t *testing.T) {
	p, err := problem(t, "block,GFLOP/s\n16,1\nauto,2\n32,3\nauto,4\n16,5\n", "BLOCK", "G*")
	if err != nil || !slices.Equal(p.model.Inputs[0].Levels, []string{"16", "32", "auto"}) {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestModelFileKeepsPredictionsAndRefusesDamage(t *testing.T) {
	_, m, _ := fitted(t, holes)
	data, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if read, err := Decode(data); err != nil ||
		!slices.Equal(predictOne(read, []float64{4}), predictOne(m, []float64{4})) {
		t.Errorf("the file predicts otherwise, or %v", err)
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 4
		_, cutErr := Decode(data[:i])
		if _, err := Decode(flipped); err == nil || cutErr == nil {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
	if _, err := Decode(bytes.Replace(data, []byte(`"version":1`), []byte(`"version":2`), 1)); err == nil ||
		!strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a newer file gave %v", err)
	}
}

func TestOnlyRealRunsThatEndedWellAreFitted(t *testing.T) {
	for _, c := range []struct{ content, inputs, outputs, notice string }{
		{"x,y,source,status\n1,1,run,ok\n2,2,run,ok\n9,9,surrogate,ok\n", "x", "y", "from a surrogate"},
		{"x,y,status\n1,1,ok\n2,2,ok\n9,9,timeout\n", "x", "y", "status timeout"},
		{"x,y,approximate\n1,1,0\n2,2,0\n9,9,1\n", "x", "y", "from a surrogate"},
		{"number,value,params_x,state\n0,1,1,COMPLETE\n1,2,2,COMPLETE\n2,9,9,PRUNED\n", "params_*", "value", "PRUNED"},
		{"%eval_id interface e f\n1 NO_ID 1 1\n2 NO_ID 2 2\n3 APPROX_INTERFACE 9 9\n", "e*", "f", "from a surrogate"},
	} {
		p, err := problem(t, c.content, c.inputs, c.outputs)
		if err != nil {
			t.Fatal(err)
		}
		if in := p.model.Inputs; len(in) != 1 || in[0].Max != 2 || !strings.Contains(fmt.Sprint(p.Notices), c.notice) {
			t.Errorf("%q gave the inputs %+v, and %q", c.content, in, p.Notices)
		}
	}

	_, err := problem(t, "x,y,y_lo,y_hi\n1,1,0,2\n2,2,1,3\n", "x", "y")
	if err == nil || !strings.Contains(err.Error(), "surtune predict") {
		t.Errorf("predictions gave %v", err)
	}
}

func predictOne(m *Model, x []float64) []float64 {
	return slices.Collect(m.Predict([][]float64{x}, nil))[0]
}
