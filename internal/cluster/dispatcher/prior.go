package dispatcher

import (
	"math"

	"github.com/surtune/surtune/scheduler"
)

// predictSeconds gives a run's time in an option, or 0. On a kind of GPU where the app has no times,
// it scales those on the kind that is nearest in measured speed. The dispatcher's lock is held.
func (d *Dispatcher) predictSeconds(
	t *timings, features scheduler.Features, o scheduler.Option, device string,
) float64 {
	seconds, speed := t.predict(features, o.Kind, device), d.gpuSpeeds[o.Kind]
	if seconds > 0 || o.Need.GPUs == 0 || speed == 0 {
		return seconds
	}

	nearest := math.Inf(1)
	for _, kind := range d.kinds {
		ratio := d.gpuSpeeds[kind] / speed
		there, distance := t.predict(features, kind, device), math.Abs(math.Log(ratio))
		// A failure on one GPU says nothing about the time on another.
		if there > 0 && there < failurePenalty/2 && distance < nearest {
			seconds, nearest = there*ratio, distance
		}
	}
	return seconds
}
