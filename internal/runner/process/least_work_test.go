package process

import (
	"testing"
	"time"
)

func TestTimeoutWaitsForTheLeastWork(t *testing.T) {
	for leastWork, want := range map[time.Duration]Ending{time.Millisecond: TimedOut, time.Hour: Exited} {
		body := map[Ending]string{TimedOut: "sleep 600", Exited: "sleep 0.1"}[want]
		res, _ := capture(t, Command{Args: script(body), Timeout: 10 * time.Millisecond, LeastWork: leastWork})
		if res.Ending != want {
			t.Errorf("with a least work of %s, the run ended as %v", leastWork, res.Ending)
		}
	}
}
