package protocol

import (
	"testing"

	"github.com/surtune/surtune/internal/store/record"
)

func TestJobThatNeverRanIsChargedOnlyAsACall(t *testing.T) {
	var u Usage
	u.Charge(record.Run{Source: record.FromRun, Status: record.Lost})
	u.Charge(record.Run{Source: record.FromRun, Status: record.Lost, Seconds: new(3.0)})
	if u.Calls != 2 || u.Runs != 1 || u.Seconds != 3 {
		t.Errorf("the sums are %+v", u)
	}
}
