package surrogate

import (
	"math"
	"testing"
)

func TestOneRunOfASecondModePutsItsWrongAnswersInDoubt(t *testing.T) {
	a := newApp(t, 3, 0.1, func(x []float64) float64 { return min(smooth(x), 20*(2.6-x[0]-x[1]-x[2])) })
	for len(a.history) < 80 {
		if x := a.anywhere(); a.simulate(x)[0] == smooth(x) {
			a.run(x, Filling, nil)
		}
	}
	a.learn()

	answers := make([]Answered, 600)
	for i := range answers {
		x := a.anywhere()
		answers[i] = Answered{x, []float64{smooth(x)}}
	}
	count := func() (wrong, listed, wrongListed int) {
		for i, doubt := range a.s.Doubts(a.history, answers) {
			isWrong := math.Abs(answers[i].Mean[0]-a.simulate(answers[i].X)[0]) > 0.1
			if isWrong {
				wrong++
			}
			if doubt != Undoubted {
				listed++
			}
			if isWrong && doubt != Undoubted {
				wrongListed++
			}
		}
		return wrong, listed, wrongListed
	}
	if _, listed, _ := count(); listed > 0 {
		t.Errorf("%d answers are doubted with no evidence", listed)
	}

	x := []float64{0.95, 0.7, 0.9}
	a.run(x, Call, a.ask(x...).Forecast)
	if wrong, listed, wrongListed := count(); wrong < 10 || wrongListed < wrong*9/10 || listed > len(answers)/4 {
		t.Errorf("%d answers are doubted, with %d of the %d wrong ones", listed, wrongListed, wrong)
	}
}

func TestARunOrTodaysModelSettlesAnAnswer(t *testing.T) {
	a := newApp(t, 1, 0.05, smooth).sweep(40)
	at := func(x, off float64) Answered { return Answered{[]float64{x}, []float64{smooth([]float64{x}) + off}} }
	a.run([]float64{0.1}, Call, nil)
	a.run([]float64{0.3}, Call, nil)

	answers := []Answered{at(0.1, 0.04), at(0.3, 0.06), at(0.3001, 0), at(0.6, 0.06), at(0.8, 0.04), at(0.1, math.NaN())}
	want := []Doubt{Confirmed, Refuted, NearMiss, FarFromModel, Undoubted, Undoubted}
	for i, got := range a.s.Doubts(a.history, answers) {
		if got != want[i] {
			t.Errorf("%v meets doubt %d, want %d", answers[i], got, want[i])
		}
	}
}
