package view

import (
	"github.com/surtune/surtune/internal/ui/summary"
)

// Stage is the seconds that each route had saved by some time.
type Stage struct {
	At    int64    `json:"at"`    // in milliseconds since 1970
	Saved []Number `json:"saved"` // by replay, answers, warm starts and tuning
}

// courseOf cuts the time into equal spans, and keeps the first stage and the last of each span.
func courseOf(savings *summary.Savings) (course []Stage) {
	if savings == nil || len(savings.Course) == 0 {
		return nil
	}

	stages, last := savings.Course, len(savings.Course)-1
	span := stages[last].At.Sub(stages[0].At)/plottedPoints + 1
	spanOf := func(i int) int64 { return int64(stages[i].At.Sub(stages[0].At) / span) }
	for i, stage := range stages {
		if i == 0 || i == last || spanOf(i) != spanOf(i+1) {
			course = append(course, Stage{stage.At.UnixMilli(), numbers(stage.Saved[:])})
		}
	}
	return course
}
