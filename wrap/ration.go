package wrap

import (
	"sync/atomic"
	"time"
)

const (
	// slowRun is the length from which a run is always worth a record of its own.
	slowRun = 50 * time.Millisecond
	// A ration starts at one run each rationStep, and slows by that much again
	// with every rationGrowth runs. The journal thus grows with the square root
	// of the time: by 6,000 runs of a kind in an hour, and 30,000 in a day.
	rationStep   = 10 * time.Millisecond
	rationGrowth = 50
)

// ration limits how many runs of one kind get a record of their own.
type ration struct {
	burst int64 // so many are free
	taken atomic.Int64
	next  atomic.Int64 // the age of the program at which another may be taken
}

// began is the origin of the monotonic clock that age reads.
var began = time.Now()

func age() time.Duration { return time.Since(began) }

// take reports whether a run at the given age may be recorded.
func (r *ration) take(now time.Duration) bool {
	next := r.next.Load()
	if int64(now) < next {
		return false
	}
	taken := r.taken.Load()
	if taken >= r.burst && !r.next.CompareAndSwap(next, int64(now)+int64(rationStep)*(1+(taken-r.burst)/rationGrowth)) {
		return false
	}
	r.taken.Add(1)
	return true
}
