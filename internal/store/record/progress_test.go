package record

import (
	"math"
	"testing"
)

// stoppedAt gives the share of its whole time after which a trial is stopped, or 1. The
// leader starts up for a second, and then makes 100 steps in ten.
func stoppedAt(startUp float64, stepSeconds func(step int) float64) float64 {
	var leader, trial Progress
	for step := range 101 {
		leader.Note(Milestone{1 + 0.1*float64(step), float64(step)})
	}
	pace := Pace{Milestones: leader.Milestones, Seconds: 11, Limit: 1.4 * 11}

	now, stopped := startUp, math.Inf(1)
	for step := 1; step <= 100; step++ {
		now += stepSeconds(step)
		trial.Note(Milestone{now, float64(step)})
		if pace.Project(trial.Milestones) > pace.Limit {
			stopped = min(stopped, now)
		}
	}
	return min(stopped/now, 1)
}

func TestPaceStopsOnlyTrialsThatCannotWin(t *testing.T) {
	every := func(seconds float64) func(int) float64 { return func(int) float64 { return seconds } }
	until := func(last int, before, after float64) func(int) float64 {
		return func(step int) float64 {
			if step <= last {
				return before
			}
			return after
		}
	}

	for name, share := range map[string]float64{
		"as fast":                 stoppedAt(1, every(0.1)),
		"slower within the noise": stoppedAt(1, every(0.13)),
		"a long start-up":         stoppedAt(8, every(0.02)),
		"slow first steps":        stoppedAt(1, until(10, 0.6, 0.03)),
	} {
		if share < 1 {
			t.Errorf("a trial with %s was stopped at %.2f", name, share)
		}
	}
	for _, seconds := range []float64{0.17, 0.2, 0.5, 2} {
		if share := stoppedAt(1, every(seconds)); share > 0.45 {
			t.Errorf("a trial with steps of %v s was stopped only at %.2f", seconds, share)
		}
	}
}
