// Package inventory is what surtune-gpu tells package gpu about the cards of a machine.
package inventory

import (
	"slices"
	"strconv"
	"strings"
)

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
	// Exclusive says that its compute mode admits one program at a time.
	Exclusive bool `json:"exclusive,omitempty"`
	// MIG says that the GPU takes work only through its Instances.
	MIG       bool   `json:"mig,omitempty"`
	Instances []Card `json:"instances,omitempty"`
}

// Ready is the line with which `surtune-gpu watch` says that it has begun.
const Ready = "watching"

// Find gives the card that CUDA takes an ID for: an index, or the start of a
// UUID. order is the value of CUDA_DEVICE_ORDER. It gives the zero Card if that cannot be told.
func Find(cards []Card, id, order string) Card {
	if index, err := strconv.Atoi(id); err == nil {
		// CUDA puts the fastest first, by a guess of its own, and only like GPUs in the order of the bus.
		unlike := slices.ContainsFunc(cards, func(c Card) bool {
			return c.Model != "" && cards[0].Model != "" && c.Model != cards[0].Model
		})
		if index < 0 || index >= len(cards) || unlike && order != "PCI_BUS_ID" {
			return Card{}
		}
		return cards[index]
	}
	for _, c := range cards {
		if strings.HasPrefix(c.UUID, id) {
			return c
		}
		for _, i := range c.Instances {
			if strings.HasPrefix(i.UUID, id) {
				i.NearCores, i.Fault = c.NearCores, c.Fault
				return i
			}
		}
	}
	// A GPU that has fallen off the bus no longer tells its UUID.
	if i := slices.IndexFunc(cards, func(c Card) bool { return c.UUID == "" }); i >= 0 {
		return cards[i]
	}
	return Card{}
}
