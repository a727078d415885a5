package campaign

import (
	"slices"
	"testing"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

func TestRunsAreDividedBetweenLevelsByCost(t *testing.T) {
	l := ladder{&spec.Variable{Name: "mesh", Choices: []record.Value{record.Number(64), record.Number(16)}}}
	if counts := l.divide(6, nil, nil); !slices.Equal(counts, []int{3, 3}) {
		t.Errorf("before the costs are known: %v", counts)
	}

	for _, c := range []struct {
		coarseSeconds float64
		status        record.Status
		want          []int
	}{
		{1.0 / 9, record.OK, []int{42, 12}},
		{1e-6, record.OK, []int{47, 7}},
		{0.8, record.OK, []int{0, 54}},
		{0.01, record.Failed, []int{0, 54}},
	} {
		pilot := slices.Repeat([]record.Run{
			{Inputs: l.pin(nil, 0), Status: c.status, Cost: record.Cost{Seconds: &c.coarseSeconds}},
			{Inputs: l.pin(nil, 1), Status: record.OK, Cost: record.Cost{Seconds: new(1.0)}},
		}, pilotRuns)
		if counts := l.divide(54, pilot, nil); !slices.Equal(counts, c.want) {
			t.Errorf("%+v: got %v", c, counts)
		}
	}
}
