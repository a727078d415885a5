package protocol

import "time"

// Setbacks lists the latest things that cost work, newest first.
type Setbacks struct {
	LostWorkers []LostWorker `json:"lost_workers,omitempty"`
	Repeats     []Repeat     `json:"repeats,omitempty"`
}

// LostWorker is a worker that fell silent without saying that it leaves.
type LostWorker struct {
	Name    string    `json:"name"`
	Pilot   string    `json:"pilot,omitempty"`
	Heard   time.Time `json:"heard"`   // the last time
	Running int       `json:"running"` // the runs that were cut off
}

// Repeat is an attempt that came to nothing, after which its job was placed again.
type Repeat struct {
	ID      ID        `json:"id"`
	App     string    `json:"app"`
	Attempt int       `json:"attempt"`
	Worker  string    `json:"worker"`
	Ended   time.Time `json:"ended"`
	Reason  string    `json:"reason"`
}
