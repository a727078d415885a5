package summary

import (
	"slices"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/store/record"
)

func TestTheCourseBooksEachRunAtItsTimeAndEndsAtTheTotals(t *testing.T) {
	runs := []record.Run{made(record.Fill, 2, 3), made(record.Search, 7, 0), answered(0.25, 8), made(record.Call, 2, 4)}
	for i := range runs {
		runs[i].Started = time.Unix(int64(i), 0)
	}
	v := Savings{tuned: map[record.ID]float64{runs[3].ID: 12}}
	v.addSurrogate(runs, 8)
	v.addRoutes(runs, true, &snapshot.Snapshot{Learning: 8}) // 1 s for each real run

	want := []Stage{
		{runs[0].Started, [4]float64{0, -9, 0, 0}}, {runs[1].Started, [4]float64{0, -10, 0, -7}},
		{runs[2].Started, [4]float64{0, 4, 0, -7}}, {runs[3].Started, [4]float64{0, 0, 0, 5}},
	}
	routes := Routes{Answer: Route{8, v.Avoided, 16, 0}, Tuning: Route{4, 12, 7, 5}}
	if !slices.Equal(v.Course, want) || v.Routes != routes {
		t.Errorf("%+v", v)
	}
}

func TestAWarmStartSavesCoreTime(t *testing.T) {
	run := made(record.Call, 1, 0)
	run.Start, run.CPUSeconds, run.Warm = record.Nearest, new(3.0), record.WarmStart{ColdSeconds: 5, ColdCPUSeconds: 20}

	var v Savings
	v.addRoutes([]record.Run{run}, false, nil)
	if v.Saved.CoreSeconds != 17 || v.Routes.WarmStart.Saved != 4 {
		t.Errorf("%+v", v)
	}
}
