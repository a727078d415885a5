package dispatcher

import (
	"testing"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

func TestGPUThatHasNeverRunAnAppIsJudgedByItsMeasuredSpeed(t *testing.T) {
	offer := func(kind string, speed float64) scheduler.Offer {
		device := scheduler.Device{ID: "0", Bandwidth: speed * 1e12, Flops: speed * 2e13}
		return scheduler.Offer{Kind: kind, Cores: []int{0}, Devices: []scheduler.Device{device}}
	}
	// A speed of 0 is unmeasured, and such a GPU has to be tried.
	for speed, wantsNew := range map[float64]bool{0.2: false, 3: true, 0: true} {
		r := newServer(t)
		r.journal.past = []record.Run{timedRun("cpu+known", "gpu", 10)}
		known, fresh := r.joinWith("known", offer("cpu+known", 1)), r.joinWith("new", offer("cpu+new", speed))
		r.offer(newJob("a", deviceOption("gpu", 1)))
		if len(known.held)+len(fresh.held) != 1 || (len(fresh.held) == 1) != wantsNew {
			t.Errorf("at %g times the speed, the known GPU holds %d and the new one %d", speed, len(known.held),
				len(fresh.held))
		}
	}
}
