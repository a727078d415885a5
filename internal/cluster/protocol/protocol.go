// Package protocol defines what clients, workers and the dispatcher say to each other over
// NATS. Messages are JSON, and later releases only add fields to them.
package protocol

// Route names a request that takes a Q and gives an A.
type Route[Q, A any] string

// Topic names messages of type M, which get no reply.
type Topic[M any] string

// Nothing is an empty request or reply.
type Nothing struct{}

// The requests that every dispatcher answers.
const (
	Submit Route[Submission, []Receipt] = "submit"
	Cancel Route[Cancellation, []ID]    = "cancel" // gives those that it found
	// Missing gives those of some jobs that the queue no longer holds.
	Missing   Route[[]ID, []ID]     = "missing"
	GetStatus Route[Filter, Status] = "survey"
)

// The requests that only a server answers.
const (
	Register   Route[Registration, Registered] = "enrol"
	Recall     Route[AppID, Registration]      = "recall"
	Store      Route[Delivery, Nothing]        = "store" // answered once the runs are on disk
	List       Route[ListRequest, Listing]     = "list"
	Read       Route[ReadRequest, []File]      = "read"
	Learn      Route[LearnRequest, Nothing]    = "learn"
	Find       Route[Search, []Found]          = "find"
	Propagated Route[Propagation, Nothing]     = "propagated"
	Calibrated Route[Calibration, Nothing]     = "calibrated"
	Tuning     Route[TuningState, Nothing]     = "tuning"
	// Tail passes a request for the end of a running job's streams to its worker, whoever owns that.
	Tail Route[ID, []byte] = "tail"
)

// What workers send.
const (
	Reports Topic[Report] = "report"
	// Outcomes go through a JetStream stream, and are acknowledged once they are in the journal.
	Outcomes Topic[Outcome] = "outcome"
)

// OrdersFor is the topic on which a worker hears from the dispatcher.
func OrdersFor(worker WorkerID) Topic[Orders] { return Topic[Orders]("orders." + worker) }

// TailOf asks a worker for the end of a running job's streams.
func TailOf(worker WorkerID) Route[ID, []byte] { return Route[ID, []byte]("tail." + worker) }

// ResultsFor is the topic on which a client hears that its jobs have ended.
func ResultsFor(client ClientID) Topic[[]Result] { return Topic[[]Result]("news." + client) }
