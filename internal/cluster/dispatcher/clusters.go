package dispatcher

import (
	"fmt"
	"strings"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/format/human"
)

// SetClusters takes the latest word on the pilots, for Status to pass on.
func (d *Dispatcher) SetClusters(clusters []protocol.ClusterStatus) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clusters = clusters
}

// awaitedPilots gives what to append to the reason of a job that only a new worker could start.
func (d *Dispatcher) awaitedPilots(j *job) string {
	var text strings.Builder
	for _, c := range d.clusters {
		switch {
		case c.Failure != "":
			fmt.Fprintf(&text, "; the pilots of cluster %s fail", c.Name)
		case c.Pending > 0:
			fmt.Fprintf(&text, "; cluster %s has %s pending", c.Name, human.Count(c.Pending, "pilot"))
		}
	}

	if text.Len() == 0 || d.anyWorkerHolds(j) {
		return ""
	}
	return text.String()
}

func (d *Dispatcher) anyWorkerHolds(j *job) bool {
	for _, w := range d.workers {
		for _, o := range j.Options {
			if !w.Leaving && w.Offer.Holds(o.Need) {
				return true
			}
		}
	}
	return false
}
