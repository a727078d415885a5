//go:build linux && cgo

package nvml

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/gpu/internal/inventory"
)

const (
	period = 100 * time.Millisecond
	// shortest is the least time whose energy means something: the counter moves about ten times a second.
	shortest = 2 * period
	// usePeriod is the longest past that a reading of use describes.
	usePeriod = time.Second
)

// reading is a sum over the watched devices. It is unknown if one of them cannot give it.
type reading struct {
	value float64
	known bool
}

// watcher measures devices on behalf of its parent's descendants.
type watcher struct {
	*driver
	devices []nvml.Device
	whole   bool // none is a MIG instance, which has no energy or use of its own
	parent  int

	energy, idle reading // at the start
	peak, use    reading
	samples      int
	useSamples   int
	wasBusy      bool // before the start, which the first readings of use then still show
	shared       bool
}

func (d *driver) watch(cards []inventory.Card, ids []string, in io.Reader, out io.Writer) error {
	w, err := d.newWatcher(cards, ids)
	if err != nil {
		return err
	}
	began := time.Now()
	fmt.Fprintln(out, inventory.Ready)
	closed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, in) // an error ends the watch as well
		close(closed)
	}()
	for ticks := time.Tick(period); ; {
		select {
		case <-ticks:
			w.sample(time.Since(began))
		case <-closed:
			return json.NewEncoder(out).Encode(w.usage(time.Since(began)))
		}
	}
}

func (d *driver) newWatcher(cards []inventory.Card, ids []string) (*watcher, error) {
	w := &watcher{driver: d, whole: true, parent: os.Getppid(), peak: reading{known: true}, use: reading{known: true}}
	for _, id := range ids {
		uuid := inventory.Find(cards, id, os.Getenv("CUDA_DEVICE_ORDER")).UUID
		if uuid == "" {
			return nil, fmt.Errorf("cannot tell which GPU %q is; `surtune-gpu list` gives their UUIDs", id)
		}
		w.devices, w.whole = append(w.devices, d.handles[uuid]), w.whole && !strings.HasPrefix(uuid, "MIG-")
	}
	w.shared = w.anyProcess(func(int) bool { return true })
	w.idle, w.energy = w.memory(), w.joules()
	w.wasBusy = w.busy().value > 0
	return w, nil
}

func (w *watcher) sum(read func(nvml.Device) (float64, nvml.Return)) reading {
	total := reading{known: true}
	for _, device := range w.devices {
		x, ret := read(device)
		total = reading{total.value + x, total.known && ret == nvml.SUCCESS}
	}
	return total
}

func (w *watcher) memory() reading {
	return w.sum(func(d nvml.Device) (float64, nvml.Return) {
		memory, ret := d.GetMemoryInfo()
		return float64(memory.Used), ret
	})
}

func (w *watcher) joules() reading {
	if !w.whole || !w.has("GetTotalEnergyConsumption") {
		return reading{}
	}
	return w.sum(func(d nvml.Device) (float64, nvml.Return) {
		millijoules, ret := d.GetTotalEnergyConsumption()
		return float64(millijoules) / 1000, ret
	})
}

func (w *watcher) busy() reading {
	if !w.whole || !w.has("GetUtilizationRates") {
		return reading{}
	}
	return w.sum(func(d nvml.Device) (float64, nvml.Return) {
		percent, ret := d.GetUtilizationRates()
		return float64(percent.Gpu) / 100 / float64(len(w.devices)), ret
	})
}

func (w *watcher) anyProcess(matches func(pid int) bool) bool {
	if !w.has("GetComputeRunningProcesses") && !w.has("GetComputeRunningProcesses_v3") {
		return false
	}
	for _, device := range w.devices {
		processes, _ := device.GetComputeRunningProcesses()
		for _, p := range processes {
			if matches(int(p.Pid)) {
				return true
			}
		}
	}
	return false
}

// foreign reports whether a process is known not to descend from our parent.
// Inside a container, the driver's pids are the host's, and nothing is known.
func (w *watcher) foreign(pid int) bool {
	for pid != w.parent && pid > 1 {
		status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
		_, rest, _ := strings.Cut(string(status), "\nPPid:")
		if _, err := fmt.Sscan(rest, &pid); err != nil {
			return false
		}
	}
	return pid != w.parent
}

func (w *watcher) sample(elapsed time.Duration) {
	memory := w.memory()
	w.peak = reading{max(w.peak.value, memory.value), w.peak.known && memory.known}
	w.samples++
	if !w.wasBusy || elapsed >= usePeriod {
		busy := w.busy()
		w.use = reading{w.use.value + busy.value, w.use.known && busy.known}
		w.useSamples++
	}
	w.shared = w.shared || w.anyProcess(w.foreign)
}

func (w *watcher) usage(elapsed time.Duration) (u gpu.Usage) {
	end := w.joules()
	if w.shared || w.anyProcess(w.foreign) {
		return u
	}
	if w.energy.known && end.known && end.value > w.energy.value && elapsed >= shortest {
		u.Joules = new(end.value - w.energy.value)
	}
	if w.samples > 0 && w.peak.known && w.idle.known {
		u.PeakMemory = new(max(w.peak.value-w.idle.value, 0))
	}
	if w.useSamples > 0 && w.use.known && elapsed >= 2*usePeriod {
		u.Use = new(w.use.value / float64(w.useSamples))
	}
	return u
}
