//go:build linux && cgo

package nvml

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/surtune/surtune/gpu/internal/inventory"
)

type driver struct {
	lib     nvml.Interface
	handles map[string]nvml.Device // by UUID
}

// has reports whether the driver has a function. Calling one that it lacks ends the process.
func (d *driver) has(function string) bool {
	return d.lib.Extensions().LookupSymbol("nvmlDevice"+function) == nil
}

func (d *driver) inventory() (inventory.Inventory, error) {
	found := inventory.Inventory{Protocol: inventory.Protocol, GPUs: []inventory.Card{}}
	count, ret := d.lib.DeviceGetCount()
	if ret != nvml.SUCCESS {
		return found, fmt.Errorf("cannot count the GPUs: %w", ret)
	}
	found.Driver, _ = d.lib.SystemGetDriverVersion()
	for i := range count {
		switch device, ret := d.lib.DeviceGetHandleByIndex(i); ret {
		case nvml.SUCCESS:
			found.GPUs = append(found.GPUs, d.card(device))
		case nvml.ERROR_NO_PERMISSION: // another job's, which CUDA does not count either
		default:
			found.GPUs = append(found.GPUs, inventory.Card{Fault: ret.Error()})
		}
	}
	return found, nil
}

// identify describes a GPU or a MIG instance.
func (d *driver) identify(device nvml.Device) (c inventory.Card) {
	var ret nvml.Return
	c.UUID, ret = device.GetUUID()
	if ret != nvml.SUCCESS {
		return inventory.Card{Fault: ret.Error()}
	}
	d.handles[c.UUID] = device
	c.Model, _ = device.GetName()
	if memory, ret := device.GetMemoryInfo(); ret == nvml.SUCCESS {
		c.Memory = int64(memory.Total)
	} else if ret == nvml.ERROR_GPU_IS_LOST {
		c.Fault = ret.Error()
	}
	return c
}

func (d *driver) card(device nvml.Device) inventory.Card {
	c := d.identify(device)
	if c.Fault != "" {
		return c
	}
	c.NearCores, c.Fault = d.nearCores(device), d.fault(device)
	c.Exclusive = d.computeMode(device) == nvml.COMPUTEMODE_EXCLUSIVE_PROCESS
	if d.has("GetMigMode") {
		mode, _, ret := device.GetMigMode()
		c.MIG = ret == nvml.SUCCESS && mode == nvml.DEVICE_MIG_ENABLE
	}
	if c.MIG {
		c.Instances = d.instances(device, c.Model)
	}
	return c
}

func (d *driver) instances(device nvml.Device, model string) (found []inventory.Card) {
	slots, _ := device.GetMaxMigDeviceCount()
	for slot := range slots {
		instance, ret := device.GetMigDeviceHandleByIndex(slot)
		if ret != nvml.SUCCESS {
			continue // empty, or another job's
		}
		// The name ends in the profile, such as "MIG 1g.10gb". Before driver 470, an instance has no UUID of its own.
		if c := d.identify(instance); c.Fault == "" && strings.HasPrefix(c.UUID, "MIG-") {
			if !strings.Contains(c.Model, "MIG") {
				c.Model = model + " MIG"
			}
			found = append(found, c)
		}
	}
	return found
}

func (d *driver) nearCores(device nvml.Device) (cores []int) {
	const maxCores = 4096
	if !d.has("GetCpuAffinity") {
		return nil
	}
	words, ret := device.GetCpuAffinity(maxCores)
	for i := 0; ret == nvml.SUCCESS && i < len(words); i++ {
		for word := words[i]; word != 0; word &= word - 1 {
			cores = append(cores, i*bits.UintSize+bits.TrailingZeros(word))
		}
	}
	return cores
}

func (d *driver) computeMode(device nvml.Device) nvml.ComputeMode {
	if d.has("GetComputeMode") {
		if mode, ret := device.GetComputeMode(); ret == nvml.SUCCESS {
			return mode
		}
	}
	return nvml.COMPUTEMODE_DEFAULT
}

// fault says why a GPU must get no work, or gives "". A check that it does not support is passed.
func (d *driver) fault(device nvml.Device) string {
	if d.has("GetRemappedRows") {
		if _, _, pending, failed, ret := device.GetRemappedRows(); ret == nvml.SUCCESS && failed {
			return "bad memory could not be remapped"
		} else if ret == nvml.SUCCESS && pending {
			return "bad memory awaits a reset"
		}
	}
	if d.has("GetRetiredPagesPendingStatus") {
		if pending, ret := device.GetRetiredPagesPendingStatus(); ret == nvml.SUCCESS && pending == nvml.FEATURE_ENABLED {
			return "bad memory awaits a reset"
		}
	}
	if d.has("GetTotalEccErrors") {
		if n, ret := device.GetTotalEccErrors(nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC); ret == nvml.SUCCESS &&
			n > 0 {
			return fmt.Sprintf("uncorrected memory errors since its last reset: %d", n)
		}
	}
	if d.computeMode(device) == nvml.COMPUTEMODE_PROHIBITED {
		return "its compute mode prohibits programs"
	}
	if d.has("GetCurrentClocksThrottleReasons") {
		const brakes = nvml.ClocksThrottleReasonHwThermalSlowdown | nvml.ClocksThrottleReasonHwPowerBrakeSlowdown
		if reasons, ret := device.GetCurrentClocksThrottleReasons(); ret == nvml.SUCCESS && reasons&brakes != 0 {
			return "its hardware has slowed it for heat or power"
		}
	}
	return ""
}
