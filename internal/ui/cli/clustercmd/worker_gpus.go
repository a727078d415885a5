package clustercmd

import (
	"errors"
	"sync"

	"github.com/surtune/surtune/internal/gpu/accelerator"
	"github.com/surtune/surtune/scheduler"
)

// gpuSpeeds holds what a worker's GPUs were measured to do, by their IDs.
type gpuSpeeds map[string]accelerator.Speed

// measureGPUs measures the healthy devices, which must have no run on them yet.
func measureGPUs(devices []scheduler.Device, log func(string, ...any)) gpuSpeeds {
	speeds := gpuSpeeds{}
	var mu sync.Mutex
	var measuring sync.WaitGroup
	for _, d := range devices {
		if d.Fault != "" {
			continue
		}
		measuring.Go(func() {
			speed, err := accelerator.Examine(d.ID)
			mu.Lock()
			defer mu.Unlock()
			speeds[d.ID] = speed
			if err != nil && !errors.Is(err, accelerator.ErrUnavailable) {
				log("the speed of GPU %s is unknown: %v", d.ID, err)
			}
		})
	}
	measuring.Wait()
	return speeds
}

// addTo writes the speeds to an offer's devices.
func (s gpuSpeeds) addTo(offer scheduler.Offer) scheduler.Offer {
	for i, d := range offer.Devices {
		offer.Devices[i].Bandwidth, offer.Devices[i].Flops = s[d.ID].Bandwidth, s[d.ID].SingleFlops
	}
	return offer
}
