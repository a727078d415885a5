package protocol

import "time"

// ClusterStatus is a cluster of the server's, and how its pilots fare.
type ClusterStatus struct {
	Name    string `json:"name"`
	Working int    `json:"working"`
	Pending int    `json:"pending"`          // pilots that have not yet reached the server
	Reason  string `json:"reason,omitempty"` // the batch system's, for the oldest of those
	// Failure is the latest one, until a pilot works again.
	Failure string    `json:"failure,omitempty"`
	NextTry time.Time `json:"next_try,omitzero"` // no pilot is submitted before it
}
