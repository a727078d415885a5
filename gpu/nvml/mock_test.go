//go:build linux && cgo

package nvml

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/dgxa100"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/server"

	"github.com/surtune/surtune/gpu/internal/inventory"
)

// dgx is go-nvml's DGX A100, healthy and idle in the respects that the mock leaves out.
func dgx() (*server.Server, []*server.Device) {
	lib := dgxa100.New()
	var devices []*server.Device
	for i, device := range lib.Devices {
		d, used := device.(*server.Device), uint64(0)
		d.GetCpuAffinityFunc = func(int) ([]uint, nvml.Return) { return []uint{0b11 << (i / 4 * 2), 0}, nvml.SUCCESS }
		d.GetRemappedRowsFunc = func() (int, int, bool, bool, nvml.Return) { return 1, 0, false, false, nvml.SUCCESS }
		d.GetRetiredPagesPendingStatusFunc = func() (nvml.EnableState, nvml.Return) { return 0, nvml.ERROR_NOT_SUPPORTED }
		d.GetTotalEccErrorsFunc = func(nvml.MemoryErrorType, nvml.EccCounterType) (uint64, nvml.Return) {
			return 0, nvml.SUCCESS
		}
		d.GetComputeModeFunc = func() (nvml.ComputeMode, nvml.Return) { return nvml.COMPUTEMODE_DEFAULT, nvml.SUCCESS }
		d.GetCurrentClocksThrottleReasonsFunc = func() (uint64, nvml.Return) {
			return nvml.ClocksThrottleReasonSwPowerCap, nvml.SUCCESS
		}
		d.GetComputeRunningProcessesFunc = func() ([]nvml.ProcessInfo, nvml.Return) { return nil, nvml.SUCCESS }
		d.GetTotalEnergyConsumptionFunc = func() (uint64, nvml.Return) { used += 2000; return used, nvml.SUCCESS }
		d.GetUtilizationRatesFunc = func() (nvml.Utilization, nvml.Return) {
			return nvml.Utilization{Gpu: uint32(50 * i)}, nvml.SUCCESS
		}
		devices = append(devices, d)
	}
	return lib, devices
}

// partition turns MIG on, with instances in two of the slots.
func partition(d *server.Device) {
	_, _ = d.SetMigMode(nvml.DEVICE_MIG_ENABLE)
	d.GetMaxMigDeviceCountFunc = func() (int, nvml.Return) { return 7, nvml.SUCCESS }
	d.GetMigDeviceHandleByIndexFunc = func(slot int) (nvml.Device, nvml.Return) {
		if slot != 0 && slot != 3 {
			return nil, nvml.ERROR_NOT_FOUND
		}
		return &mock.Device{
			GetUUIDFunc: func() (string, nvml.Return) { return fmt.Sprint("MIG-", slot), nvml.SUCCESS },
			GetNameFunc: func() (string, nvml.Return) { return "NVIDIA A100 MIG 1g.5gb", nvml.SUCCESS },
			GetMemoryInfoFunc: func() (nvml.Memory, nvml.Return) {
				return nvml.Memory{Total: 5 << 30}, nvml.SUCCESS
			},
			GetComputeRunningProcessesFunc: d.GetComputeRunningProcessesFunc,
		}, nvml.SUCCESS
	}
}

func inventoryOf(t *testing.T, lib nvml.Interface) (*driver, []inventory.Card) {
	t.Helper()
	d := &driver{lib: lib, handles: map[string]nvml.Device{}}
	found, err := d.inventory()
	if err != nil {
		t.Fatal(err)
	}
	return d, found.GPUs
}

func TestInventoryGivesTopologyAndInstances(t *testing.T) {
	lib, devices := dgx()
	partition(devices[1])
	_, cards := inventoryOf(t, lib)
	if len(cards) != 8 || slices.ContainsFunc(cards, func(c inventory.Card) bool { return c.Fault != "" }) {
		t.Fatalf("got %+v", cards)
	}
	if c := cards[7]; c.UUID != devices[7].UUID || !strings.Contains(c.Model, "A100") || c.Memory != 40<<30 ||
		!slices.Equal(c.NearCores, []int{2, 3}) || c.MIG {
		t.Errorf("got %+v", c)
	}
	if c := cards[1]; !c.MIG || len(c.Instances) != 2 || c.Instances[1].UUID != "MIG-3" || c.Instances[1].Memory != 5<<30 {
		t.Errorf("got %+v", c)
	}
}

func TestEachFaultIsReportedAndAnotherJobsGPUIsNot(t *testing.T) {
	lib, d := dgx()
	d[0].GetRemappedRowsFunc = func() (int, int, bool, bool, nvml.Return) { return 0, 1, false, true, nvml.SUCCESS }
	d[1].GetRetiredPagesPendingStatusFunc = func() (nvml.EnableState, nvml.Return) {
		return nvml.FEATURE_ENABLED, nvml.SUCCESS
	}
	d[2].GetTotalEccErrorsFunc = func(nvml.MemoryErrorType, nvml.EccCounterType) (uint64, nvml.Return) {
		return 2, nvml.SUCCESS
	}
	d[3].GetComputeModeFunc = func() (nvml.ComputeMode, nvml.Return) { return nvml.COMPUTEMODE_PROHIBITED, nvml.SUCCESS }
	d[4].GetCurrentClocksThrottleReasonsFunc = func() (uint64, nvml.Return) {
		return nvml.ClocksThrottleReasonHwThermalSlowdown, nvml.SUCCESS
	}
	d[5].GetMemoryInfoFunc = func() (nvml.Memory, nvml.Return) { return nvml.Memory{}, nvml.ERROR_GPU_IS_LOST }
	lib.DeviceGetHandleByIndexFunc = func(i int) (nvml.Device, nvml.Return) {
		return d[i], map[int]nvml.Return{6: nvml.ERROR_NO_PERMISSION, 7: nvml.ERROR_GPU_IS_LOST}[i]
	}
	_, cards := inventoryOf(t, lib)
	want := []string{"remapped", "reset", "uncorrected", "prohibits", "heat", "LOST", "LOST"}
	if !slices.EqualFunc(cards, want, func(c inventory.Card, word string) bool {
		return strings.Contains(c.Fault, word)
	}) {
		t.Errorf("got %+v", cards)
	}
}

func TestUsageIsGivenOnlyWhereItIsTheRunsOwn(t *testing.T) {
	ours, stranger := os.Getpid(), 1
	for name, c := range map[string]struct {
		ids           []string
		before, later int // a process on GPU 0
		elapsed       time.Duration
		want          string // joules, memory, use
	}{
		"two whole GPUs":       {[]string{"0", "1"}, 0, ours, 2 * usePeriod, "4 0 0.25"},
		"too brief for energy": {[]string{"1"}, 0, 0, period, "- 0 -"},
		"a MIG instance":       {[]string{"MIG-3"}, 0, 0, 2 * usePeriod, "- 0 -"},
		"in use already":       {[]string{"0"}, ours, 0, time.Second, "- - -"},
		"joined by a stranger": {[]string{"0"}, 0, stranger, time.Second, "- - -"},
	} {
		if c.later == os.Getppid() {
			continue // as the child of process 1, we have no strangers
		}
		lib, devices := dgx()
		partition(devices[2])
		present := c.before
		devices[0].GetComputeRunningProcessesFunc = func() ([]nvml.ProcessInfo, nvml.Return) {
			return []nvml.ProcessInfo{{Pid: uint32(present)}}[:min(present, 1)], nvml.SUCCESS
		}
		d, cards := inventoryOf(t, lib)
		w, err := d.newWatcher(cards, c.ids)
		if err != nil {
			t.Fatal(err)
		}
		present = c.later
		w.sample(c.elapsed)
		present = 0
		u := w.usage(c.elapsed)
		if got := show(u.Joules, u.PeakMemory, u.Use); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestUseLeavesOutTheWorkBeforeTheRun(t *testing.T) {
	// The driver's reading is 80% for the run's first second, and then 20%.
	for _, c := range []struct {
		before uint32
		lasts  time.Duration
		want   string
	}{{100, 3 * time.Second, "0.2"}, {0, 3 * time.Second, "0.4"}, {100, time.Second, "-"}, {0, time.Second, "-"}} {
		lib, devices := dgx()
		percent := c.before
		devices[0].GetUtilizationRatesFunc = func() (nvml.Utilization, nvml.Return) {
			return nvml.Utilization{Gpu: percent}, nvml.SUCCESS
		}
		d, cards := inventoryOf(t, lib)
		w, err := d.newWatcher(cards, []string{"0"})
		if err != nil {
			t.Fatal(err)
		}

		for elapsed := period / 2; elapsed < c.lasts; elapsed += period {
			percent = 80
			if elapsed > time.Second {
				percent = 20
			}
			w.sample(elapsed)
		}
		if got := show(w.usage(c.lasts).Use); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestExclusiveComputeModeIsReportedAndIsNoFault(t *testing.T) {
	lib, devices := dgx()
	devices[0].GetComputeModeFunc = func() (nvml.ComputeMode, nvml.Return) {
		return nvml.COMPUTEMODE_EXCLUSIVE_PROCESS, nvml.SUCCESS
	}
	if _, cards := inventoryOf(t, lib); !cards[0].Exclusive || cards[0].Fault != "" || cards[1].Exclusive {
		t.Errorf("got %+v", cards[:2])
	}
}

func show(measures ...*float64) string {
	words := slices.Repeat([]string{"-"}, len(measures))
	for i, m := range measures {
		if m != nil {
			words[i] = fmt.Sprintf("%.10g", *m)
		}
	}
	return strings.Join(words, " ")
}
