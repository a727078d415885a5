package view

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/surrogate"
)

func TestALongCourseKeepsItsEndsAndTheStageBeforeAPause(t *testing.T) {
	var savings summary.Savings
	for i := range 5000 {
		at := time.Unix(int64(i+i/3000*1e6), 0)
		savings.Course = append(savings.Course, summary.Stage{At: at, Saved: [4]float64{float64(i)}})
	}

	var kept []Number
	for _, stage := range courseOf(&savings) {
		kept = append(kept, stage.Saved[0])
	}
	if len(kept) > plottedPoints+1 || kept[0] != 0 || kept[len(kept)-1] != 4999 || !slices.Contains(kept, 2999) {
		t.Errorf("%v", kept)
	}
}

func TestALargeGridKeepsItsPeakAndItsWorstError(t *testing.T) {
	const rows, columns, peak, missed = 100, 201, 51*201 + 200, 99*201 + 2
	values, forecast := make([]float64, rows*columns), make([]float64, rows*columns)
	values[peak], forecast[peak], forecast[missed] = -7, -7, 3
	run := runOf(0, 0, 0, 0)
	run.SetField("y", values, columns)
	run.Forecast = &surrogate.Forecast{Outputs: []surrogate.Expected{{Name: "y", Mean: forecast}}}

	g := ledgerOf(t).Detail(run, "").Fields[0].Grid
	if len(g.Values) != 50 || len(g.Values[0]) != 51 || g.Values[25][50] != -7 || g.Errors[49][0] != 3 ||
		g.Errors[25][50] != 0 {
		t.Errorf("%+v", g)
	}
}

func TestAnAnswerTakesTheShapeOfARunOfItsSize(t *testing.T) {
	var runs []record.Run
	for i, rowLength := range []int{3, 4, 0} {
		runs = append(runs, runOf(i, 0, 0, 0))
		runs[i].SetField("y", make([]float64, 6+i%2*2), rowLength)
	}
	runs[2].Source, runs[2].Bounds["y"] = record.FromSurrogate, record.Quantity{1, 2, 3, 4, 5, 6}

	g := ledgerOf(t, runs...).Detail(runs[2], "").Fields[0].Grid
	if fmt.Sprint(g.Bounds) != "[[1 2 3] [4 5 6]]" {
		t.Errorf("%+v", g)
	}
}

func TestALongPropagatedFieldKeepsItsWidestSpread(t *testing.T) {
	r := propagation.Result{Names: []string{"y"}, Outputs: map[string]propagation.Output{"y": {}}}
	for i := range 5000 {
		r.Names = append(r.Names, fmt.Sprintf("u[%d]", i))
		r.Outputs[r.Names[i+1]] = propagation.Output{}
	}
	r.Outputs["u[1234]"] = propagation.Output{SD: 1}

	omitted := thinFields(&r)
	if omitted < 4000 || len(r.Names)+omitted != 5001 || r.Names[0] != "y" || !slices.Contains(r.Names, "u[1234]") {
		t.Errorf("%d omitted, and %v kept", omitted, r.Names)
	}
}
