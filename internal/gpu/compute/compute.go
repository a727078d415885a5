// Package compute is what package accelerator and surtune-cuda say to each other. The program
// prints a Hello as a line of JSON, and then answers each Request with a Reply, both as gobs.
// At a fault it says why on stderr, and ends.
package compute

import (
	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
)

// Protocol is the version of these messages.
const Protocol = 1

// Hello describes the GPU that the program has opened.
type Hello struct {
	Protocol int    `json:"protocol"`
	Model    string `json:"model"`
	Speed
}

// Speed is what a GPU was measured to do in a second.
type Speed struct {
	Bandwidth   float64 `json:"bandwidth"`    // bytes read and written in its own memory
	SingleFlops float64 `json:"single_flops"` // operations in single precision
	DoubleFlops float64 `json:"double_flops"`
}

// Request asks to train a network or, with no Task, to evaluate parts at points.
type Request struct {
	Task   *network.Task
	Parts  []offload.Part
	Points offload.Rows
}

// Reply holds the trained layers, or a row of values for each point.
type Reply struct {
	Layers []network.Layer
	Values offload.Rows
}
