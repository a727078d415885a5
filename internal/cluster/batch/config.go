// Package batch gets workers from batch systems. It submits them as pilot jobs
// while runs wait, and they leave by themselves when idle.
package batch

import (
	"slices"
	"strconv"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/scheduler"
)

// Config is a clusters file.
type Config struct {
	Clusters []*Cluster
	Queues   []scheduler.Queue
	// Share, if set, is the access file with which the pilots join, as shared workers.
	// Otherwise they are the administrator's own.
	Share string
}

// Cluster is a batch system, and the one size of worker that is asked of it.
type Cluster struct {
	Name string
	size

	maxWorkers, maxPending, maxNodes int
	lifetime, idle, poll             time.Duration

	gpuModel string
	named    []scheduler.Amount
	// As the nodes see them; "" for the server's own.
	program, access, logs string
	setup                 string
	env                   []string // NAME=value, for the batch system's commands
	system                system
}

// size is what a pilot asks for. All but Nodes count for each node.
type size struct {
	Nodes  int   `json:"nodes"`
	Cores  int   `json:"cores"`
	Memory int64 `json:"memory,omitempty"`
	GPUs   int   `json:"gpus,omitempty"`
}

// Offers gives the largest workers that the clusters can bring.
func (c Config) Offers() []scheduler.Offer {
	var offers []scheduler.Offer
	for _, cluster := range c.Clusters {
		largest := cluster.offer(cluster.size)
		if c.Share == "" {
			largest.Owner = credentials.Label("")
		}
		for nodes := range cluster.maxNodes {
			if nodes > 0 {
				largest.Nodes = nodes + 1
			}
			offers = append(offers, largest)
		}
	}
	return offers
}

// offer gives what a pilot's worker is expected to have.
func (c *Cluster) offer(s size) scheduler.Offer {
	o := scheduler.Offer{Cores: make([]int, s.Cores), Memory: s.Memory, Named: slices.Clone(c.named), Nodes: s.Nodes}
	for i := range o.Cores {
		o.Cores[i] = i
	}
	for i := range s.GPUs {
		o.Devices = append(o.Devices, scheduler.Device{ID: strconv.Itoa(i), Model: c.gpuModel})
	}
	return o
}

// working gives how long a worker may work. It ends a little before its batch job is killed.
func (c *Cluster) working() time.Duration { return c.lifetime - min(c.lifetime/10, time.Minute) }
