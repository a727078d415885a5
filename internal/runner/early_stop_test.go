package runner

import (
	"testing"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

func TestLaggingTrialIsStoppedWithABound(t *testing.T) {
	dir := t.TempDir()
	s, err := spec.Parse("app.yaml", dir, []byte(`script: |
  for ((i = 1; ; i++)); do echo step $i; sleep 0.01; done
progress: 'step (\d+)'
`))
	if err != nil {
		t.Fatal(err)
	}

	// At this program's pace, the leader's million steps would take hours.
	pace := &record.Pace{Seconds: 0.01, Limit: 1000, Milestones: []record.Milestone{
		{}, {Seconds: 0.005, Reached: 5e5}, {Seconds: 0.01, Reached: 1e6},
	}}
	r := Runner{Spec: s, State: statedir.App{Root: statedir.Root(dir), Name: s.Name}, Traceless: true}
	outcome, err := r.Execute(t.Context(), record.Assignment{Run: record.New(s.Name, record.Search, nil), Pace: pace})
	if run := outcome.Run; err != nil || run.Status != record.Timeout || run.Progress.AtLeast <= pace.Limit {
		t.Errorf("%v; %s, %s, with progress %v", err, run.Status, run.Reason, run.Progress)
	}
}
