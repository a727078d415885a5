package surrogate

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/surtune/surtune/models"
)

// app plays the engine around a function. A nil result is a failed run.
type app struct {
	t        *testing.T
	problem  Problem
	simulate func(x []float64) []float64
	rng      *rand.Rand

	s       *Surrogate
	history []Observation
	since   Since
	served  *Served // only serve keeps it
	// frozen stops learning, as when the learner has died.
	frozen bool
}

func newApp(t *testing.T, inputs int, tolerance float64, f func(x []float64) float64) *app {
	p := Problem{Outputs: []Output{{Name: "y", Tolerance: tolerance}}, Risk: DefaultRisk, Audit: DefaultAudit}
	for j := range inputs {
		p.Inputs = append(p.Inputs, Input{Name: string(rune('a' + j)), Max: 1})
	}
	return &app{t: t, problem: p, rng: rand.New(rand.NewPCG(1, 2)), simulate: func(x []float64) []float64 {
		if y := f(x); !math.IsNaN(y) {
			return []float64{y}
		}
		return nil
	}}
}

func smooth(x []float64) float64 {
	y := 2.0
	for j, v := range x {
		y += math.Sin(2*v + float64(j))
	}
	return y
}

// run records a real run. Its forecast passes through JSON, as in the journal.
func (a *app) run(x []float64, origin Origin, f *Forecast) {
	a.t.Helper()
	o := Observation{ID: "r" + strconv.Itoa(len(a.history)), X: x, Y: a.simulate(x), Origin: origin}
	o.Valid = o.Y != nil
	line, err := json.Marshal(f)
	if err == nil {
		err = json.Unmarshal(line, &o.Forecast)
	}
	if err != nil {
		a.t.Fatal(err)
	}
	a.history, a.since.Runs = append(a.history, o), append(a.since.Runs, o)
}

func (a *app) learn() {
	a.t.Helper()
	s, err := Learn(a.problem, a.history, a.s, models.Options{Seed: 1, Effort: models.Quick})
	if err != nil {
		a.t.Fatal(err)
	}
	a.s, a.since = s, Since{}
}

func (a *app) space(pinned ...float64) *Space {
	a.t.Helper()
	sp, err := NewSpace(a.problem.Inputs, pinned, nil, a.rng.Uint64())
	if err != nil {
		a.t.Fatal(err)
	}
	return sp
}

func (a *app) sweep(n int, pinned ...float64) *app {
	a.t.Helper()
	for _, x := range a.space(pinned...).sample(0, n) {
		a.run(x, Filling, nil)
	}
	a.learn()
	return a
}

// ask judges x with a draw that is never an audit, and records nothing.
func (a *app) ask(x ...float64) Verdict { return a.s.Judge(x, a.since, 0.999) }

func (a *app) expect(want Reason, x ...float64) Verdict {
	a.t.Helper()
	v := a.ask(x...)
	if v.Reason != want {
		a.t.Fatalf("at %v the verdict is %q, want %q", x, v, want)
	}
	return v
}

// calls makes n calls and counts the answers, and those out of tolerance.
func (a *app) calls(n int, next func() []float64) (answered, wrong int) {
	a.t.Helper()
	for range n {
		x := next()
		v := a.s.Judge(x, a.since, a.rng.Float64())
		if v.Action() != Answer {
			a.run(x, Call, v.Forecast)
			if !a.frozen && a.s.Due(a.since.Runs) {
				a.learn()
			}
			continue
		}
		answered++
		a.since.Answers++
		y := a.simulate(x)
		if c, _ := a.problem.compare(Observation{Y: y, Valid: y != nil, Forecast: v.Forecast}); c.miss {
			wrong++
		}
	}
	return answered, wrong
}

func (a *app) anywhere() []float64 {
	var x []float64
	for _, in := range a.problem.Inputs {
		x = append(x, in.fromUnit(a.rng.Float64()))
	}
	return x
}

// shift adds to the simulator's first output from now on.
func (a *app) shift(by float64) {
	before := a.simulate
	a.simulate = func(x []float64) []float64 {
		y := before(x)
		if y != nil {
			y[0] += by
		}
		return y
	}
}
