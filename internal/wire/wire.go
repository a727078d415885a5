// Package wire names the streams and subjects on which the hub and its workers talk.
package wire

import "github.com/surtune/surtune/internal/record"

// The JetStream streams, each with one subject and one durable consumer.
const (
	AssignmentStream  = "ASSIGNMENTS"
	AssignmentSubject = "surtune.assignment" // carries a record.Assignment
	Workers           = "workers"

	OutcomeStream  = "OUTCOMES"
	OutcomeSubject = "surtune.outcome" // carries an Outcome
	Learner        = "learner"
)

// LearnSubject takes requests to bring the models up to date. The reply is the
// new snapshot, or has ErrorHeader set.
const (
	LearnSubject = "surtune.learn"
	ErrorHeader  = "Surtune-Error"
)

// Outcome is what came of an assignment.
type Outcome struct {
	Run      record.Run `json:"run"`
	Warnings []string   `json:"warnings,omitempty"`
	// Fault is set if the program could not be started for a reason that other
	// knobs or inputs would not mend. Then there is no run to store.
	Fault string `json:"fault,omitempty"`
}
