package batch

import (
	"cmp"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

// status says how each cluster's pilots fare, for those who wait for them.
func (p *Pool) status() (clusters []protocol.ClusterStatus) {
	for _, c := range p.clusters {
		h := p.health[c]
		s := protocol.ClusterStatus{Name: c.Name, Failure: cmp.Or(h.pollFailure, h.failure)}
		if p.now().Before(h.nextSubmit) {
			s.NextTry = h.nextSubmit
		}

		for _, known := range p.pilotsOf(c) {
			switch {
			case known.present:
				s.Working++
			case !known.Joined && !known.Dropped:
				s.Pending++
				s.Reason = cmp.Or(s.Reason, known.reason)
			}
		}
		clusters = append(clusters, s)
	}
	return clusters
}
