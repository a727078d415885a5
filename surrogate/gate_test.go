package surrogate

import (
	"math"
	"strings"
	"testing"
)

func TestNothingLearnedRefuses(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth)
	a.expect(TooFewRuns, 0.5, 0.5)
	a.learn()
	a.expect(TooFewRuns, 0.5, 0.5)
	a.sweep(5).expect(TooFewRuns, 0.5, 0.5)
	if got := a.s.Status(nil).Gate; got != TooFewRuns {
		t.Errorf("the gate is %q", got)
	}
}

func TestShortSweepOfSmoothFunctionOpensGate(t *testing.T) {
	for inputs := 1; inputs <= 3; inputs++ {
		a := newApp(t, inputs, 0.05, smooth).sweep(25 + 5*inputs)
		x := []float64{0.4, 0.6, 0.5}[:inputs]
		v := a.expect(Vouched, x...)
		if err := math.Abs(v.Mean[0] - smooth(x)); err > 0.05 || v.Bound[0] > 0.05 || v.Bound[0] <= 0 {
			t.Errorf("%d inputs: error %g, bound %g", inputs, err, v.Bound[0])
		}
		a.frozen = true
		if answered, wrong := a.calls(200, a.anywhere); answered < 140 || wrong > answered/20 {
			t.Errorf("%d inputs: %d of 200 answered, %d wrong", inputs, answered, wrong)
		}
	}
}

// noisyIons has the inputs, the spans and the seed noise of a small molecular
// dynamics run.
func noisyIons(t *testing.T, tolerance float64) *app {
	a := newApp(t, 0, 0, nil)
	a.problem.Inputs = []Input{
		{Name: "gap", Min: 3, Max: 4}, {Name: "valency", Min: 1, Max: 3, Integer: true},
		{Name: "conc", Min: 0.3, Max: 0.9, Log: true}, {Name: "diameter", Min: 0.5, Max: 0.75},
	}
	a.problem.Outputs = nil
	for _, name := range []string{"contact", "mid", "peak"} {
		a.problem.Outputs = append(a.problem.Outputs, Output{Name: name, Tolerance: tolerance, Relative: true})
	}
	a.simulate = func(x []float64) []float64 {
		packing := x[2] * (1 + x[1]) * x[3] * x[3] * x[3]
		contact := x[2] * math.Exp(1.4*packing-0.25*(x[1]-1)+0.3/x[0])
		y := []float64{contact, x[2] * (1 + 0.6/x[0] - 0.1*packing), math.Hypot(contact, 0.8*x[2])}
		for j := range y {
			y[j] *= 1 + (0.01+0.012*x[1])*a.rng.NormFloat64()
		}
		return y
	}
	return a
}

func TestSweepOfNoisySimulatorOpensGate(t *testing.T) {
	a := noisyIons(t, 0.2).sweep(60)
	a.expect(Vouched, 3.5, 2, 0.55, 0.6)
	a.expect(OutsideData, 4.5, 2, 0.55, 0.6)
	a.frozen = true
	if answered, wrong := a.calls(300, a.anywhere); answered < 150 || wrong > answered/20 {
		t.Errorf("%d of 300 answered, %d wrong", answered, wrong)
	}
}

func TestToleranceBelowNoiseIsNeverAnswered(t *testing.T) {
	a := noisyIons(t, 0.02).sweep(80)
	if v := a.expect(BelowNoise, 3.5, 2, 0.55, 0.6); !strings.Contains(v.Detail, "2%") {
		t.Errorf("the tolerance is missing from %q", v)
	}
	status := a.s.Status(nil)
	if o := status.Outputs[1]; status.Gate != BelowNoise || !o.BelowNoise || o.Noise < 0.02 || o.Noise > 0.06 {
		t.Errorf("status is %+v", status)
	}
	a.frozen = true
	if answered, _ := a.calls(200, a.anywhere); answered > 0 {
		t.Errorf("%d answers", answered)
	}
}

func TestPlainCallsEarnAnswers(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth)
	if answered, _ := a.calls(25, a.anywhere); answered > 0 {
		t.Errorf("%d answers before probation could end", answered)
	}
	if answered, wrong := a.calls(175, a.anywhere); answered < 110 || wrong > answered/20 {
		t.Errorf("%d of 175 answered, %d wrong", answered, wrong)
	}
}

func TestRepeatedCallIsAnsweredAndVouchesForNothingElse(t *testing.T) {
	for _, noise := range []float64{0, 0.01} {
		a := newApp(t, 2, 0.05, nil)
		a.simulate = func(x []float64) []float64 { return []float64{smooth(x) + noise*a.rng.NormFloat64()} }
		if answered, wrong := a.calls(100, func() []float64 { return []float64{0.3, 0.3} }); answered < 50 || wrong > 2 {
			t.Errorf("noise %g: %d of 100 answered, %d wrong", noise, answered, wrong)
		}
		a.expect(TooFewRuns, 0.3, 0.31)
		a.calls(16, a.anywhere)
		a.learn()
		if v := a.ask(0.4, 0.4); v.Action() == Answer {
			t.Errorf("noise %g: repeats paid for a new point's probation", noise)
		}
	}
}

func TestCallsOutsideDataAreRefused(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth)
	for range 60 {
		u := 0.6 * a.rng.Float64()
		a.run([]float64{u, u + 0.05*a.rng.Float64()}, Filling, nil)
	}
	a.learn()
	a.expect(Vouched, 0.3, 0.32)
	for _, x := range [][]float64{{0.8, 0.82}, {0.1, 0.5}, {-0.001, 0.02}, {0.3}, {math.NaN(), 0.3}, {0.3, math.Inf(1)}} {
		a.expect(OutsideData, x...)
	}
}

func TestValuesNeverRunAreRefused(t *testing.T) {
	a := newApp(t, 2, 0.05, func(x []float64) float64 { return smooth(x[:1]) })
	a.problem.Inputs = append(a.problem.Inputs, Input{Name: "wall", Levels: 3},
		Input{Name: "z", Min: 1, Max: 5, Integer: true})
	for _, z := range []float64{1, 2, 4, 5} {
		a.sweep(15, math.NaN(), 0.5, 0, z)
	}
	a.expect(Vouched, 0.4, 0.5, 0, 2)
	a.expect(OutsideData, 0.4, 0.501, 0, 2)
	a.expect(OutsideData, 0.4, 0.5, 1, 2)
	a.expect(OutsideData, 0.4, 0.5, 7, 2)
	a.expect(OutsideData, 0.4, 0.5, 0, 3)
}

func TestNoAnswerWhereRunsFail(t *testing.T) {
	a := newApp(t, 2, 0.05, func(x []float64) float64 {
		if math.Hypot(x[0]-0.6, x[1]-0.6) < 0.2 {
			return math.NaN()
		}
		return smooth(x)
	}).sweep(100)
	a.expect(RunsFailHere, 0.6, 0.6)
	a.expect(RunsFailHere, 0.6, 0.79)
	if answered, wrong := a.calls(300, a.anywhere); answered < 120 || wrong > answered/50 {
		t.Errorf("%d of 300 answered, %d wrong", answered, wrong)
	}
}

func TestFailedTrialSaysNothing(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(30)
	a.simulate = func([]float64) []float64 { return nil }
	a.run([]float64{0.5}, Trial, a.ask(0.5).Forecast)
	a.expect(Vouched, 0.5)
	a.learn()
	a.expect(Vouched, 0.5)
}

func TestTrialsDoNotOpenTheGate(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth)
	for range 40 {
		a.run(a.anywhere(), Trial, nil)
	}
	a.learn()
	a.expect(OnProbation, 0.5)
}

func TestNoAnswerBesideCliff(t *testing.T) {
	a := newApp(t, 2, 0.05, func(x []float64) float64 {
		if x[0] > 0.55 {
			return smooth(x) + 1
		}
		return smooth(x)
	}).sweep(150)
	for y := 0.05; y < 1; y += 0.1 {
		if v := a.ask(0.551, y); v.Action() != Refuse {
			t.Errorf("on the cliff at %.2f the verdict is %q", y, v)
		}
	}
	a.frozen = true
	if answered, wrong := a.calls(300, a.anywhere); answered < 60 || wrong > answered/20 {
		t.Errorf("%d of 300 answered, %d wrong", answered, wrong)
	}
}

func TestOneMissedAuditClosesGateWithoutLearner(t *testing.T) {
	for name, result := range map[string][]float64{"wrong": {9}, "failed": nil, "misshapen": {1, 2}, "blown-up": {1e200}} {
		a := newApp(t, 2, 0.05, smooth).sweep(60)
		v := a.s.Judge([]float64{0.2, 0.2}, a.since, 0)
		if v.Action() != Audit {
			t.Fatalf("a low draw gives %q", v)
		}
		a.simulate = func([]float64) []float64 { return result }
		a.run([]float64{0.2, 0.2}, Call, v.Forecast)
		a.expect(ClosedByAudits, 0.7, 0.7)
		if s := a.s.Status(a.since.Runs); s.Gate != ClosedByAudits || s.Audits != 1 || s.Misses != 1 || s.MissRateBound != 1 {
			t.Errorf("%s audit: status is %+v", name, s)
		}
	}
}

func TestVetoedRunIsNoCheck(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(30)
	v := a.s.Judge([]float64{0.2}, a.since, 0).Veto("y may break its limit")
	a.shift(1)
	a.run([]float64{0.2}, Call, v.Forecast)
	if s := a.s.Status(a.since.Runs); v.Action() != Refuse || s.Audits != 0 || s.Gate != Vouched {
		t.Errorf("verdict %q, status %+v", v, s)
	}
}

func TestBurstWaitsForOpenAudits(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(30)
	answered := 0
	for range 1000 {
		// The draws are as unlucky as can be, and no audit ever finishes.
		switch a.ask(0.5).Action() {
		case Answer:
			answered++
			a.since.Answers++
		case Audit:
			a.since.Auditing++
		}
	}
	if answered == 0 || answered > 60 {
		t.Errorf("%d answers", answered)
	}
	a.expect(AwaitingAudits, 0.5)
}

func TestEditedToleranceRejudgesHistory(t *testing.T) {
	a := newApp(t, 1, 0.1, nil)
	a.simulate = func(x []float64) []float64 { return []float64{smooth(x) + 0.01*a.rng.NormFloat64()} }
	a.problem.Outputs[0].Tolerance = 0.005
	if answered, _ := a.calls(70, a.anywhere); answered > 0 {
		t.Fatalf("%d answers below the noise", answered)
	}
	a.problem.Outputs[0].Tolerance = 0.1
	if a.s.Problem().Equal(a.problem) {
		t.Error("the edit went unnoticed")
	}
	a.learn()
	a.expect(Vouched, 0.5)
	a.problem.Risk = 0.005
	a.learn()
	a.expect(OnProbation, 0.5)
}

func TestFieldIsWithinToleranceOnlyIfEveryValueIs(t *testing.T) {
	a := newApp(t, 2, 0.05, nil)
	a.problem.Outputs[0].Width = 20
	a.simulate = func(x []float64) []float64 {
		y := make([]float64, 20)
		for k := range y {
			y[k] = x[0] + math.Sin(x[1]+float64(k)/5)
		}
		return y
	}
	v := a.sweep(40).expect(Vouched, 0.4, 0.4)
	if len(v.Mean) != 20 || len(v.Bound) != 20 {
		t.Fatalf("%d means, %d bounds", len(v.Mean), len(v.Bound))
	}
	a.shift(0.2)
	a.run([]float64{0.4, 0.4}, Call, v.Forecast)
	a.expect(ClosedByAudits, 0.6, 0.6)
}

func TestFieldInputIsAnsweredOnlyAmongItsKind(t *testing.T) {
	a := newApp(t, 0, 0.05, func(x []float64) float64 { return x[3] + x[9]*x[9] })
	a.problem.Inputs = []Input{{Name: "start", Width: 16}}
	field := func(height, slope float64) []float64 {
		x := make([]float64, 16)
		for k := range x {
			x[k] = height*math.Sin(float64(k)/5) + slope*float64(k)/16
		}
		return x
	}
	for range 60 {
		a.run(field(a.rng.Float64(), a.rng.Float64()), Filling, nil)
	}
	a.learn()
	a.expect(Vouched, field(0.5, 0.5)...)
	a.expect(OutsideData, field(3, 0.5)...)
	jagged := field(0.5, 0.5)
	for k := 1; k < len(jagged); k++ {
		jagged[k] += 0.4 * float64(1-k%2*2)
	}
	a.expect(OutsideData, jagged...)
}

func TestNewerModelDoesNotJudgeAgainTheSweepThatOpenedTheGate(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	opened := a.s
	for _, i := range []int{5, 20} {
		a.history[i].Y[0] += 0.06 // as if the newer model's validation missed there
	}

	for previous, want := range map[*Surrogate]Reason{opened: Vouched, nil: OnProbation} {
		a.s = previous
		a.learn()
		if got := a.s.Status(nil).Gate; got != want {
			t.Errorf("the gate is %q, want %q", got, want)
		}
	}
}
