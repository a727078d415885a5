package doctor

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/internal/gpu/accelerator"
	"github.com/surtune/surtune/scheduler"
)

// GPUs checks the devices that this process may use. Wanted says that a spec asks for some.
func (r *Report) GPUs(wanted bool) {
	t := topic{r, "gpu", ""}
	devices, err := gpu.Devices()
	switch {
	case errors.Is(err, gpu.ErrNotGranted):
		t.say(Note, "%v", err)
	case len(devices) == 0 && wanted:
		t.say(Note, "the spec uses GPUs, and none is visible here")
	case len(devices) == 0:
		t.say(OK, "none is visible")
	case err != nil:
		t.say(Note, "their health is unknown: %v", err)
	}

	for _, d := range devices {
		t.examine(d)
	}
}

// examine says whether a GPU takes runs, and whether it trains and predicts.
func (t topic) examine(d scheduler.Device) {
	name := fmt.Sprintf("%s (%s)", d.ID, cmp.Or(d.Model, "unknown model"))
	if d.Fault != "" {
		t.say(Problem, "%s gets no work: %s", name, d.Fault)
		return
	}
	if d.Exclusive {
		t.say(Note, "%s is in exclusive mode, so a run that asks for a share gets all of it", name)
	}

	switch speed, err := accelerator.Examine(d.ID); {
	case errors.Is(err, accelerator.ErrUnavailable):
		t.say(OK, "%s takes runs; the CPU trains and predicts, since %v", name, err)
	case err != nil:
		t.say(Note, "%s takes runs, but cannot train or predict: %v", name, err)
	default:
		t.say(OK, "%s takes runs, and trains and predicts; %.0f GB/s, %.0f GFLOP/s", name, speed.Bandwidth/1e9,
			speed.SingleFlops/1e9)
	}
}
