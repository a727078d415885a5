package extract

import (
	"slices"
	"testing"
)

func TestWatchSeesOnlyWholeLines(t *testing.T) {
	failOn, _ := CompilePattern(`^error$`)
	progress, _ := CompilePattern(`step (\S+)`)
	var reached []float64
	failures := 0
	w := Watch{
		FailOn: failOn, Failed: func() { failures++ },
		Progress: progress, Reached: func(x float64) { reached = append(reached, x) },
	}

	for _, text := range []string{"step 1", "0\rerror", " estimate 0\n", "step NaN\n", "step 20\nstep 3e1\r", "\n"} {
		_, _ = w.Write([]byte(text))
	}
	if failures > 0 || !slices.Equal(reached, []float64{10, 30}) {
		t.Errorf("%d failures, and progress %v", failures, reached)
	}

	_, _ = w.Write([]byte("error\r\n"))
	if failures != 1 {
		t.Errorf("%d failures", failures)
	}
}
