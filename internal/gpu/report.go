// Package gpu finds the GPUs that this process may use, and measures a run on
// them. All that needs NVML happens in the program surtune-gpu, whose absence,
// hang or death only leaves less known.
package gpu

// Protocol is the version of what surtune-gpu prints.
const Protocol = 1

// Inventory is what `surtune-gpu list` prints.
type Inventory struct {
	Protocol int    `json:"protocol"`
	Driver   string `json:"driver,omitempty"`
	GPUs     []Card `json:"gpus"` // in the order of the PCI bus
}

// Card is a GPU, or a MIG instance of one.
type Card struct {
	UUID      string `json:"uuid,omitempty"`
	Model     string `json:"model,omitempty"`
	Memory    int64  `json:"memory,omitempty"` // bytes
	NearCores []int  `json:"near_cores,omitempty"`
	Fault     string `json:"fault,omitempty"`
	// MIG says that the GPU takes work only through its Instances.
	MIG       bool   `json:"mig,omitempty"`
	Instances []Card `json:"instances,omitempty"`
}

// Usage is what `surtune-gpu watch` prints when its input closes. A measure is
// absent if a device lacks it, or if another program used one meanwhile.
type Usage struct {
	Joules     *float64 `json:"joules,omitempty"`
	PeakMemory *float64 `json:"peak_memory,omitempty"` // bytes, over all the devices
	Use        *float64 `json:"use,omitempty"`         // the share of the time in which a kernel ran
}

// Ready is the line with which `surtune-gpu watch` says that it has begun.
const Ready = "watching"
