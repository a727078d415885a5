package server

import (
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/spec"
)

// noteTuning keeps the marker of a client's campaign, for the server's pages. It expires if the client dies.
func (s *Server) noteTuning(t protocol.TuningState) (protocol.Nothing, error) {
	a, err := s.appOf(t.Entry)
	if err != nil {
		return protocol.Nothing{}, err
	}

	marker := a.state.TuningMarker(spec.SafeName(t.Campaign), t.Trials)
	if t.Ended {
		marker.Remove()
	} else {
		_ = marker.Claim() // it is there from the last time
		marker.Assign(0)   // its holder is no process of this machine
	}
	return protocol.Nothing{}, nil
}
