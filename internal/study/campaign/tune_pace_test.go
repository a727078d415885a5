package campaign

import (
	"testing"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

func timedRun(seconds, objective, end float64) record.Run {
	return record.Run{
		Cost: record.Cost{Seconds: &seconds}, Objective: &objective,
		Progress: record.Progress{Milestones: []record.Milestone{{Reached: 1}, {Seconds: seconds, Reached: end}}},
	}
}

func TestProgressCountsOnlyIfEverySettingEndsAlike(t *testing.T) {
	leader := timedRun(1, 1, 1000)
	if !sameEnd(leader, []record.Run{leader, timedRun(2, 2, 990)}) ||
		sameEnd(leader, []record.Run{leader, timedRun(2, 2, 12)}) || sameEnd(leader, []record.Run{leader}) {
		t.Error("the ends of runs are compared wrongly")
	}
}

func TestAllowanceGrowsWithNoiseAndWithTheLeadersCores(t *testing.T) {
	quiet, threaded := timedRun(1, 1, 0), timedRun(1, 4, 0)
	for name, c := range map[string]struct {
		runs []record.Run
		want float64
	}{
		"one run":                {[]record.Run{quiet}, 1.4},
		"repeats that differ":    {[]record.Run{quiet, timedRun(2, 2, 0)}, 2},
		"CPU time on four cores": {[]record.Run{threaded}, 5.6},
	} {
		if got := allowance(&spec.Spec{}, c.runs[0], c.runs); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
