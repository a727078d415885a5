package protocol

import (
	"testing"

	"github.com/surtune/surtune/internal/store/record"
)

func TestJobThatNeverRanIsChargedOnlyAsACall(t *testing.T) {
	var u Usage
	run := record.Run{Source: record.FromRun, Status: record.Lost}
	u.Charge(run)
	run.Seconds = new(3.0)
	u.Charge(run)
	if u.Calls != 2 || u.Runs != 1 || u.Seconds != 3 {
		t.Errorf("the sums are %+v", u)
	}
}
