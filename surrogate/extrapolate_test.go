package surrogate

import (
	"math"
	"testing"
)

// scan makes the calls of two nested loops, and counts the answers and those out of tolerance.
func (a *app) scan(rows, columns int) (answered, wrong int) {
	call := 0
	return a.calls(rows*columns, func() []float64 {
		x := []float64{float64(call/columns) / float64(rows-1), float64(call%columns) / float64(columns-1)}
		call++
		return x
	})
}

func TestNestedLoopsAreAnsweredFromAnEmptyHistory(t *testing.T) {
	a := newApp(t, 2, 0.05, func(x []float64) float64 { return math.Exp(x[0]*x[1]) + math.Sin(3*x[0]) })
	if answered, wrong := a.scan(8, 40); answered < 180 || wrong > answered/50 {
		t.Errorf("%d of 320 answered, %d wrong", answered, wrong)
	}
	if v := a.expect(Vouched, 0.5, 0.5); v.Bound[0] != 0.05 {
		t.Errorf("between the lines of the scan the bound is %g", v.Bound[0])
	}
}

func TestScanOverACliffKeepsWithinTheRisk(t *testing.T) {
	a := newApp(t, 2, 0.05, func(x []float64) float64 { return smooth(x) + math.Floor(x[1]+0.2*x[0]+0.3) })
	if answered, wrong := a.scan(8, 40); answered < 60 || wrong > answered/20 {
		t.Errorf("%d of 320 answered, %d wrong", answered, wrong)
	}
}

func TestStepsGoOnlyAsFarAsTheyWereRight(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth)
	a.problem.Inputs[0].Max = 0.5
	a.sweep(40)
	a.problem.Inputs[0].Max = 1
	a.learn()

	for _, x := range []float64{0.55, 0.56, 0.57} {
		a.run([]float64{x}, Call, a.expect(OutsideData, x).Forecast)
	}
	a.run([]float64{0.58}, Call, a.ask(0.58).Forecast)
	if v := a.expect(Vouched, 0.6); math.Abs(v.Mean[0]-smooth([]float64{0.6})) > 0.05 || v.Bound[0] != 0.05 {
		t.Errorf("the answer is %g ± %g", v.Mean[0], v.Bound[0])
	}
	a.expect(OutsideData, 0.8)

	a.since.Pinned = true
	a.expect(OutsideData, 0.6)
}
