package wrap

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// rebuildAudits must pass before a program that is newer than its journal has a
// call answered: its author may have changed the function, and not the Version.
const rebuildAudits = 3

// built is when the function's file was written. One with no file, as in a notebook, may be brand new.
var built = func(source string) time.Time {
	if source == "" {
		source, _ = os.Executable()
	}
	if info, err := os.Stat(source); err == nil {
		return info.ModTime()
	}
	return time.Now()
}

// gate holds the surrogate's gate that all goroutines share. They read it with
// no lock, and each check replaces it.
type gate struct {
	current  atomic.Pointer[surrogate.Gate] // nil while nothing may be answered
	auditing atomic.Int32
	unproven atomic.Int32 // how many of the rebuildAudits have yet to pass
	_        [64]byte

	mu sync.Mutex // orders the replacements
	// latest outlives a spell with no gate, so that a miss is not forgotten in it.
	latest *surrogate.Gate
	closed bool

	// horizon is how far the history was known when it was last loaded, or nil.
	horizon atomic.Pointer[record.Horizon]

	// The latest times, in nanoseconds, of a real run and of a judgement by the slow model.
	runTime, slowTime atomic.Int64
}

// enter records a run that tested the gate. After a miss, no call that starts
// later is answered until the gate has earned its trust again.
func (g *gate) enter(o surrogate.Observation, miss bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.latest == nil {
		return
	}
	g.latest = g.latest.After(o)
	if g.current.Load() != nil {
		g.current.Store(g.latest)
	}
	if !miss && g.unproven.Load() > 0 {
		g.unproven.Add(-1)
	}
}

// close ends all answers for good, since nothing would take in their audits.
func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	g.current.Store(nil)
}

// replace puts a new gate, or none, in place without pausing any caller.
func (g *gate) replace(next *surrogate.Gate) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	next = next.Succeed(g.latest)
	if next != nil {
		g.latest = next
	}
	g.current.Store(next)
	g.slowTime.Store(0)
}

// judge gives the verdict on a call that a look did not answer. The slow model
// is asked only if that costs far less than the run which it might spare.
func (g *gate) judge(
	current *surrogate.Gate, at *surrogate.Prediction, look surrogate.Reason, draw float64, auditing int,
) surrogate.Verdict {
	if look == surrogate.Vouched || look == surrogate.OnProbation || look == surrogate.ClosedByAudits {
		return current.Judge(at, false, draw, auditing)
	}
	const worthwhile = 4
	slow, run := g.slowTime.Load(), g.runTime.Load()
	if run > 0 && run < worthwhile*slow {
		return surrogate.Verdict{Reason: look, Detail: "no fast model can vouch for these inputs"}
	}
	start := age()
	v := current.Judge(at, true, draw, auditing)
	// One judgement may have been interrupted, so the estimate only creeps up.
	g.slowTime.Store(min(int64(age()-start), slow+slow/8+1000))
	return v
}
