// Package scheduler decides where and when a run is made. It is pure: the clock
// and the history are arguments, and it touches no file, socket or process.
package scheduler

import "time"

// Need is what one run asks for.
type Need struct {
	Cores  int   `json:"cores,omitempty"`  // 0 counts as 1
	Memory int64 `json:"memory,omitempty"` // bytes
	// GPUs is a whole number of devices or, below 1, a share of one.
	GPUs float64 `json:"gpus,omitempty"`
	// GPUModel, if set, is what the devices must be, by [Device.Is]: "a100", "1g.10gb".
	GPUModel string   `json:"gpu_model,omitempty"`
	Named    []Amount `json:"named,omitempty"`
	// Nodes above 1 asks for a whole batch job of so many nodes.
	Nodes int `json:"nodes,omitempty"`
}

// Amount is a count of a named resource, such as an FPGA or a licence.
type Amount struct {
	Name  string  `json:"name"`
	Count float64 `json:"count"`
}

// Offer is what a worker has.
type Offer struct {
	// Kind is shared by workers on which a run takes the same time.
	Kind    string   `json:"kind"`
	Cores   []int    `json:"cores"`            // CPU ids; those of one physical core stand together
	Memory  int64    `json:"memory,omitempty"` // bytes; 0 if unknown, which refuses nothing
	Devices []Device `json:"devices,omitempty"`
	Named   []Amount `json:"named,omitempty"`
	Nodes   int      `json:"nodes,omitempty"` // of its batch job, if more than one
	// Expires is when its batch job ends; zero if never.
	Expires time.Time `json:"expires,omitzero"`
	// Owner, if set, is the one user whose jobs it takes.
	Owner string `json:"owner,omitempty"`
}

// Device is a GPU or a MIG instance.
type Device struct {
	ID        string `json:"id"` // as CUDA_VISIBLE_DEVICES names it on that worker
	Model     string `json:"model,omitempty"`
	Memory    int64  `json:"memory,omitempty"`     // bytes
	NearCores []int  `json:"near_cores,omitempty"` // empty if unknown
	Fault     string `json:"fault,omitempty"`      // why it must get no work

	Type string `json:"type,omitempty"` // what its batch system calls the model
	// Exclusive says that it admits one program at a time, so that a share takes all of it.
	Exclusive bool `json:"exclusive,omitempty"`
	// Bandwidth and Flops are its measured bytes and operations a second; 0 if unknown.
	Bandwidth float64 `json:"bandwidth,omitempty"`
	Flops     float64 `json:"flops,omitempty"`
}

// Grant is the part of an offer that one run holds.
type Grant struct {
	Cores   []int    `json:"cores,omitempty"`
	Memory  int64    `json:"memory,omitempty"`
	Devices []string `json:"devices,omitempty"` // their IDs
	// Share is the part of its one device that the run holds; 0 if it holds its devices whole.
	Share float64  `json:"share,omitempty"`
	Named []Amount `json:"named,omitempty"`
}
