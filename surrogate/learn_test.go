package surrogate

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/surtune/surtune/models"
)

func TestUnseenChangeClosesGateDropsStaleRunsAndReopens(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth).sweep(60)
	a.calls(100, a.anywhere)
	before := len(a.history)
	a.shift(0.1)
	wrong := 0
	for len(a.history) < before+3 {
		_, w := a.calls(1, a.anywhere)
		wrong += w
	}
	if s := a.s.Status(a.since.Runs); s.Gate != ClosedByAudits || wrong > 50 {
		t.Errorf("%d wrong answers; status is %+v", wrong, s)
	}
	if tested, missed := a.s.Problem().Check(a.history[before]); !tested || !missed {
		t.Errorf("the first run after the change: tested %t, missed %t", tested, missed)
	}
	answered, wrong := a.calls(200, a.anywhere)
	if s := a.s.Status(a.since.Runs); s.Stale < before || s.Stale > before+5 || answered < 100 || wrong > answered/20 {
		t.Errorf("%d of 200 answered, %d wrong; status is %+v", answered, wrong, s)
	}

	if s := a.s.Status(nil); s.Epoch != a.history[s.Stale].ID {
		t.Errorf("the epoch is %q after %d stale runs", s.Epoch, s.Stale)
	}

	// The history alone holds the change, even under a tolerance that hides it.
	stale := a.s.Status(nil).Stale
	a.s, a.problem.Outputs[0].Tolerance = nil, 1
	a.learn()
	if got := a.s.Status(nil).Stale; got != stale {
		t.Errorf("learning afresh drops %d runs, not %d", got, stale)
	}
}

func TestChangeIsFoundAtRepeatedCall(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth)
	same := func() []float64 { return []float64{0.5} }
	a.calls(60, same)
	a.shift(0.1)
	a.calls(150, same)
	if v := a.expect(Vouched, 0.5); v.Mean[0] != a.simulate(same())[0] {
		t.Errorf("the answer is %g", v.Mean[0])
	}
}

func TestStrayMissDropsNothing(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth).sweep(60)
	a.shift(0.06)
	a.run([]float64{0.3, 0.3}, Call, a.ask(0.3, 0.3).Forecast)
	a.shift(-0.06)
	answered, _ := a.calls(100, a.anywhere)
	if s := a.s.Status(a.since.Runs); s.Stale != 0 || answered < 50 {
		t.Errorf("%d of 100 answered; status is %+v", answered, s)
	}
}

func TestWorseModelIsNotPromoted(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth).sweep(60)
	good := a.s.Status(nil).ModelID
	a.shift(3)
	a.run([]float64{0.5, 0.5}, Trial, nil)
	a.learn()
	if s := a.s.Status(nil); s.ModelID != good || !s.Retained {
		t.Errorf("a model spoilt by an outlier replaced %s: %+v", good, s)
	}

	if s := a.sweep(20).s.Status(nil); s.ModelID == good || s.Retained {
		t.Errorf("%s has outstayed a third more runs: %+v", good, s)
	}

	a = newApp(t, 2, 0.05, smooth).sweep(12)
	poor := a.s.Status(nil).ModelID
	if s := a.sweep(40).s.Status(nil); s.ModelID == poor || s.Retained {
		t.Errorf("a better model did not replace %s: %+v", poor, s)
	}
}

func TestLearningIsRepeatableAndSkipsMisshapenRuns(t *testing.T) {
	a, b := newApp(t, 2, 0.05, smooth).sweep(30), newApp(t, 2, 0.05, smooth)
	b.history = []Observation{
		{X: []float64{1}, Y: []float64{1}, Valid: true},
		{X: []float64{1, 1}, Y: []float64{1, 2}, Valid: true},
		{X: []float64{1, 1}, Valid: true},
	}
	if va, vb := a.ask(0.3, 0.4), b.sweep(30).ask(0.3, 0.4); !reflect.DeepEqual(va, vb) {
		t.Errorf("%+v differs from %+v", va, vb)
	}
}

func TestBadProblemIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Problem){
		"risk":      func(p *Problem) { p.Risk = 0 },
		"audit":     func(p *Problem) { p.Audit = 2 },
		"no output": func(p *Problem) { p.Outputs = nil },
		`"y"`:       func(p *Problem) { p.Outputs[0].Tolerance = math.NaN() },
		"log range": func(p *Problem) { p.Inputs[0].Log = true },
		"above max": func(p *Problem) { p.Inputs[0].Min = 2 },
	} {
		p := newApp(t, 1, 1, nil).problem
		spoil(&p)
		if _, err := Learn(p, nil, nil, models.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error %v does not mention %s", err, want)
		}
	}
}

func TestLongHistoryIsThinnedButKeepsSweepAndLatest(t *testing.T) {
	p := newApp(t, 1, 1, nil).problem
	var history []Observation
	for i := range 5 * maxPoints {
		history = append(history, Observation{X: []float64{float64(i)}, Y: []float64{0}, Valid: true})
		if i < 100 {
			history[i].Origin = Filling
		}
	}
	kept := p.gather(history)
	if len(kept) != maxPoints || kept[99].X[0] != 99 || kept[maxPoints-1].X[0] != 5*maxPoints-1 {
		t.Errorf("%d points, with %v and %v", len(kept), kept[99].X, kept[len(kept)-1].X)
	}
}

func TestFileJudgesAsItsSurrogateDid(t *testing.T) {
	for _, runs := range []int{0, 3, 60} {
		a := noisyIons(t, 0.2).sweep(runs)
		file, err := a.s.MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		var loaded Surrogate
		if err := loaded.UnmarshalBinary(file); err != nil {
			t.Fatal(err)
		}
		for range 20 {
			x := a.anywhere()
			if got, want := loaded.Judge(x, Since{}, 0.999), a.ask(x...); !reflect.DeepEqual(got, want) {
				t.Fatalf("after loading %+v, before %+v", got, want)
			}
		}
		if got, want := loaded.Status(nil), a.s.Status(nil); !reflect.DeepEqual(got, want) {
			t.Errorf("after loading %+v, before %+v", got, want)
		}
	}
}

func TestBadFileIsRefused(t *testing.T) {
	file, err := newApp(t, 1, 0.05, smooth).sweep(12).s.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	flipped, newer := slices.Clone(file), slices.Clone(file)
	flipped[len(file)/2] ^= 1
	newer[len(magic)]++
	for want, bad := range map[string][]byte{
		"not a surrogate": bytes.ToUpper(file), "cut short": file[:len(magic)+2],
		"damaged": file[:len(file)-9], "checksum": flipped, "upgrade": newer,
	} {
		if err := new(Surrogate).UnmarshalBinary(bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error %v does not say %q", err, want)
		}
	}
}

func TestFlawAtOnePlaceIsNotTakenForChange(t *testing.T) {
	a := newApp(t, 2, 0.05, func(x []float64) float64 {
		if math.Hypot(x[0]-0.4, x[1]-0.4) < 0.001 {
			return 0
		}
		return smooth(x)
	}).sweep(60)
	a.calls(200, func() []float64 { return []float64{0.4, 0.4} })
	if v, s := a.ask(0.4, 0.4), a.s.Status(a.since.Runs); s.Stale != 0 || v.Action() != Answer || v.Mean[0] != 0 {
		t.Errorf("verdict %q with %v; status is %+v", v, v.Mean, s)
	}
}

func TestChangeBelowToleranceIsFollowed(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth).sweep(60)
	a.shift(0.04)
	a.calls(250, a.anywhere)
	if v := a.expect(Vouched, 0.5, 0.5); math.Abs(v.Mean[0]-a.simulate([]float64{0.5, 0.5})[0]) > 0.005 {
		t.Errorf("the answer %g is stale", v.Mean[0])
	}
}

func TestStrayRunDoesNotWidenData(t *testing.T) {
	for _, declared := range []float64{3, math.Inf(1)} {
		a := newApp(t, 1, 0.05, func(x []float64) float64 { return x[0] }).sweep(30)
		a.problem.Inputs[0].Max = declared
		a.run([]float64{1000}, Call, nil)
		a.learn()
		a.expect(Vouched, 0.5)
		a.expect(OutsideData, 2)
	}
}

func TestAppWithoutInputsIsAnswered(t *testing.T) {
	a := newApp(t, 0, 0.05, smooth)
	if answered, wrong := a.calls(60, a.anywhere); answered < 25 || wrong > 0 {
		t.Errorf("%d of 60 answered, %d wrong", answered, wrong)
	}
}

func TestAwkwardOutputsAreNeverAnsweredWrongly(t *testing.T) {
	for name, c := range map[string]struct {
		f        func(x []float64) float64
		answered bool
	}{
		"zero":          {func([]float64) float64 { return 0 }, true},
		"constant":      {func([]float64) float64 { return 7 }, true},
		"huge":          {func(x []float64) float64 { return 1e100 * smooth(x) }, true},
		"tiny":          {func(x []float64) float64 { return 1e-100 * smooth(x) }, true},
		"many decades":  {func(x []float64) float64 { return math.Exp(20*x[0] + x[1]) }, true},
		"through zero":  {func(x []float64) float64 { return math.Sin(3*x[0]) - x[1] }, true},
		"half zero":     {func(x []float64) float64 { return max(0, x[0]-0.5) }, false},
		"blows up":      {func(x []float64) float64 { return smooth(x) + 1e200*max(0, x[0]-0.9) }, true},
		"chaotic":       {func(x []float64) float64 { return 2 + math.Sin(1e6*x[0]*x[1]) }, false},
		"always failed": {func([]float64) float64 { return math.NaN() }, false},
	} {
		a := newApp(t, 2, 0.05, c.f)
		a.problem.Outputs[0].Relative = true
		answered, wrong := a.sweep(50).calls(100, a.anywhere)
		if wrong > answered/20 || c.answered && answered < 50 {
			t.Errorf("%s: %d of 100 answered, %d wrong", name, answered, wrong)
		}
		if _, err := json.Marshal(a.s.Status(nil)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDecayingTailDoesNotDecideAnAbsoluteTolerance(t *testing.T) {
	var a *app
	a = newApp(t, 1, 0.3, func(x []float64) float64 {
		y := 25 * x[0] * math.Exp(-40*x[0]*x[0]*(0.3+x[0]))
		return y + 0.03*math.Sqrt(y)*a.rng.NormFloat64()
	})
	if c := a.sweep(60).s.Coverage(a.space()); c.Share < 0.85 {
		t.Errorf("only %.0f%% is covered, for %q", 100*c.Share, c.Obstacle)
	}
}
