//go:build cuda

package cuda

import (
	"math"
	"time"

	"gorgonia.org/cu"

	"github.com/surtune/surtune/internal/gpu/compute"
)

// measure times a copy, and arithmetic in both precisions.
func (d *device) measure() compute.Speed {
	const (
		largestCopy  = 256 << 20 // several times any GPU's cache
		mostThreads  = 1 << 22
		rounds       = 2048
		flopsInRound = 16
	)
	copies := d.rate(largestCopy, func(bytes int) func() {
		from, to := cu.DevicePtr(allocate[byte](d, bytes)), cu.DevicePtr(allocate[byte](d, bytes))
		return func() { d.do("copying on the GPU", func() error { return cu.MemcpyDtoD(to, from, int64(bytes)) }) }
	})
	flops := func(kernel string) float64 {
		return rounds * flopsInRound * d.rate(mostThreads, func(threads int) func() {
			sink := allocate[float64](d, 1)
			return func() { d.launch(kernel, threads, 1, sink, rounds) }
		})
	}
	return compute.Speed{Bandwidth: 2 * copies, SingleFlops: flops("spin_single"), DoubleFlops: flops("spin_double")}
}

// rate gives the units of work that are done in a second. It takes more of them,
// up to the most, until they last long enough to time. prepare gives what starts so many.
func (d *device) rate(most int, prepare func(units int) (start func())) float64 {
	const growth, repeats, longEnough = 8, 3, 0.001
	for units := most / (growth * growth * growth * growth * growth); ; units *= growth {
		start, seconds := prepare(units), math.Inf(1)
		for range repeats {
			d.wait()
			began := time.Now()
			start()
			d.wait()
			seconds = min(seconds, time.Since(began).Seconds())
		}
		d.release(0)

		if units >= most || seconds >= longEnough {
			return float64(units) / seconds
		}
	}
}
