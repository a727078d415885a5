package e2e

import (
	"math"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/cli/searchcmd"
)

func TestSuspectsAreRunAgainAndWhatChangedIsShown(t *testing.T) {
	p := trained(t,
		[3]string{"sim", "1 + x", "(x > 1.2340 && x < 1.2342 ? 3 : 0) + 1 + x"},
		[3]string{"app.yaml", "inputs:", "audit: 0\ninputs:"})
	right, wrong := p.call("app.yaml", "x=1.7"), p.call("app.yaml", "x=1.2341")
	if listed := p.runs("app.yaml", "--suspect"); wrong.Source != record.FromSurrogate || len(listed) > 0 {
		t.Fatalf("the call came from a %s, and %d answers are suspect", wrong.Source, len(listed))
	}

	p.call("app.yaml", "x=1.23415", "--exact")
	p.settle()
	report := decode[searchcmd.RevisionReport](p.ok("sweep", "app.yaml", "--suspect", "--json"))
	if len(report.Revisions) != 2 || report.Remaining > 0 {
		t.Fatalf("the report is %+v", report)
	}
	for _, r := range report.Revisions {
		moved := math.Abs(r.Run.Outputs["y"][0]-r.Answer.Outputs["y"][0]) > 2
		if r.Changed != moved || moved != (r.Answer.ID == wrong.ID) {
			t.Errorf("the revision is %+v", r)
		}
	}

	made := len(p.runs("app.yaml"))
	shown := p.ok("sweep", "app.yaml", "--suspect").stdout
	if !strings.Contains(shown, string(wrong.ID)) || strings.Contains(shown, string(right.ID)) ||
		len(p.runs("app.yaml")) != made {
		t.Errorf("asked again, it made runs or showed:\n%s", shown)
	}
}
