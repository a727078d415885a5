package dispatcher

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/scheduler"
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

	if text.Len() == 0 || !d.pilotsServe(credentials.Label(j.Run.User)) || d.anyWorkerHolds(j) {
		return ""
	}
	return text.String()
}

// pilotsServe reports whether pilots would take a user's jobs.
func (d *Dispatcher) pilotsServe(user string) bool {
	return !slices.ContainsFunc(d.Promised, func(o scheduler.Offer) bool { return !o.OpenTo(user) })
}

func (d *Dispatcher) anyWorkerHolds(j *job) bool {
	for _, w := range d.workers {
		for _, o := range j.Options {
			if !w.Leaving && w.Offer.OpenTo(credentials.Label(j.Run.User)) && w.Offer.Holds(o.Need) {
				return true
			}
		}
	}
	return false
}
