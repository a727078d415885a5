package scheduler

import (
	"math"
	"slices"
	"time"
)

// JobID names a job.
type JobID string

// WorkerID names a worker.
type WorkerID string

// Job is a run that wants a place.
type Job struct {
	ID       JobID  `json:"id"`
	Queue    string `json:"queue,omitempty"`    // "" is DefaultQueue
	Priority int    `json:"priority,omitempty"` // higher goes first, within its queue and user
	// User owns it. The users of a queue get equal shares of the workers that have no owner.
	User string `json:"user,omitempty"`
	// Retry puts the job ahead of others of its priority, since it has waited once already.
	Retry   bool     `json:"retry,omitempty"`
	Options []Option `json:"options"`
	// Avoid lists workers that must not get it, such as those that lack its program.
	Avoid []WorkerID `json:"avoid,omitempty"`
	// Predict, if set, gives the Seconds of an option. The board asks again each time it
	// weighs the job, so what is learned while a job waits counts. It must not use the board.
	Predict func(option int) float64 `json:"-"`
}

// Option is one way to run a job: on one device and one kind of worker.
type Option struct {
	Kind    string  `json:"kind,omitempty"` // of worker; "" is any kind that no other option names
	Need    Need    `json:"need"`
	Seconds float64 `json:"seconds,omitempty"` // predicted; 0 if unknown
	Limit   float64 `json:"limit,omitempty"`   // the timeout in seconds; 0 if none
}

// Placement is the decision to start a job.
type Placement struct {
	Job    JobID     `json:"job"`
	Worker WorkerID  `json:"worker"`
	Option int       `json:"option"`
	Grant  Grant     `json:"grant"`
	Reason string    `json:"reason,omitempty"`
	Start  time.Time `json:"start,omitzero"`
}

// job is a Job on a board. It is in a lane or on a worker.
type job struct {
	Job
	queue    *queue
	user     *user
	sequence int64 // the order of arrival
	shape    string
	at       int // its index in the heap that holds it

	lane   *lane
	work   float64 // its part of lane.work
	routed float64 // when it began to wait for the lane's option by choice
	round  int     // the last call of Place that moved it
	stuck  bool    // it did not start, when so many openings had been seen
	seen   int

	worker   *worker
	pool     *pool
	placed   Placement
	start    float64
	use      amounts
	onShared bool // its worker has no owner
	stays    bool // it is not expected to end before its worker's reservation falls due

	chain    *chain  // nil unless it was sent ahead, or others may follow it
	due      float64 // when it is recalled, if it is still ahead
	recalled bool
}

// refresh takes up the latest predictions.
func (j *job) refresh() {
	for i := range j.Options {
		o := &j.Options[i]
		if j.Predict != nil {
			o.Seconds = j.Predict(i)
		}
		if !(o.Seconds > 0) || math.IsInf(o.Seconds, 1) {
			o.Seconds = 0
		}
	}
}

// quickest gives the least predicted time, or 0 if none is known.
func (j *job) quickest() float64 {
	least := 0.0
	for _, o := range j.Options {
		if o.Seconds > 0 && (least == 0 || o.Seconds < least) {
			least = o.Seconds
		}
	}
	return least
}

// suits says whether option i is meant for a kind of worker.
func (j *Job) suits(i int, kind string) bool {
	if named := j.Options[i].Kind; named != "" {
		return named == kind
	}
	return kind == "" || !slices.ContainsFunc(j.Options, func(o Option) bool { return o.Kind == kind })
}

func (j *Job) avoids(w *worker) bool {
	return !w.offer.OpenTo(j.User) || slices.Contains(j.Avoid, w.id)
}

// span gives how long a run will hold its grant, or 0 if nothing says.
func (o *Option) span() float64 {
	if o.Seconds == 0 || o.Limit > 0 && o.Limit < o.Seconds {
		return max(o.Limit, 0)
	}
	return o.Seconds
}

// instant gives a time in seconds.
func instant(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }
