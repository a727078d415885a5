package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"
)

const (
	// A program that ends before the first sample costs no helper and no reading of /proc.
	firstSample = 2 * time.Millisecond
	// Samples grow rarer as the run goes on, down to one in this time.
	slowestSample = 250 * time.Millisecond
)

// run is the state of one call of Run.
type run struct {
	Command
	signalState
	result Result

	pid     int
	began   time.Time
	exited  chan exit
	exit    *exit // nil while the program runs
	tree    *tree
	empty   bool // the whole tree has ended
	samples int
}

// member is a live process of a run.
type member struct {
	pid     int
	parent  int
	name    string
	adopted bool // its parent has ended
	stopped bool // as by SIGSTOP

	caught  signalSet // it has a handler for these
	ignored signalSet // these cannot affect it
}

// Run runs c and returns when its process tree has ended and its output is
// delivered. A program that started gives a Result and no error, however it
// ended. One that cannot start gives a *StartError, and a context that has
// already ended gives its own error.
//
// Any number of background runs may be under way at once. After a foreground
// run has begun, a write to a closed stdout or stderr returns an error and no
// longer ends our own process.
func Run(ctx context.Context, c Command) (Result, error) {
	if len(c.Args) == 0 {
		return Result{}, errors.New("the command is empty")
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	path, bad := find(c.Args[0], c.Dir, c.Env)
	if bad != nil {
		return Result{}, bad
	}
	r := &run{Command: c, exited: make(chan exit, 1)}
	r.result.Complete = !launchesElsewhere(&c)

	var s streams
	fds, err := s.open(&c)
	if err != nil {
		_ = s.finish(false)
		return Result{}, fmt.Errorf("cannot connect the streams of %s: %w", c.Args[0], err)
	}
	r.listen()
	defer r.stopListening()
	if err := r.startListed(path, fds); err != nil {
		_ = s.finish(false)
		return Result{}, err
	}
	s.serve(c.Stdin)

	r.supervise(ctx)
	r.endTree(ctx)
	r.watcher.close()
	r.unregister()
	r.tree.release()

	if r.result.Received != 0 {
		// If nobody reads our output, a second request must be able to end us.
		r.stopListening()
	}
	r.result.OutputErr = s.finish(!r.empty)
	r.stopListening()
	if r.exit.err != nil {
		return Result{}, fmt.Errorf("cannot learn how %s ended: %w", c.Args[0], r.exit.err)
	}
	r.conclude(ctx)
	return r.result, nil
}

// supervise returns when the program has ended, or has set the Ending for which it must.
func (r *run) supervise(ctx context.Context) {
	clock := runClock{last: r.began, interval: firstSample}
	timer := time.NewTimer(firstSample)
	defer timer.Stop()
	for r.exit == nil && r.result.Ending == Exited {
		select {
		case e := <-r.exited:
			r.exit = &e
		case sig := <-r.requests:
			r.receive(sig.(syscall.Signal))
		case sig := <-r.others:
			r.receive(sig.(syscall.Signal))
		case d := <-r.deliveries:
			r.receiveForwarded(d)
		case <-ctx.Done():
			r.result.Ending = Stopped
			if d := lastRequest.Load(); d != nil && !r.Foreground {
				r.receiveForwarded(d)
			}
		case <-timer.C:
			r.sample(&clock)
			timer.Reset(clock.interval)
		}
	}

	if r.exit == nil && r.result.Ending != OverMemory && len(r.exited) > 0 {
		// It finished first, and we were slow to see it.
		e := <-r.exited
		r.exit, r.result.Ending = &e, Exited
	}
}

// sample measures the tree, checks the limits, and sets the time until the next sample.
func (r *run) sample(clock *runClock) {
	r.samples++
	if r.Foreground && r.samples > 1 {
		r.watchGroup()
	}
	if r.Foreground && r.samples == 1 {
		r.register(nil)
	}

	from := time.Now()
	members := r.members()
	if r.tree.measureMemory(members, r.MemoryLimit) {
		r.result.Ending = OverMemory
	}
	if clock.advance(from, isStopped(members)) {
		r.result.Suspended = true
	}

	// Sampling takes at most a hundredth of one core, however large the tree or the host.
	age := time.Since(r.began)
	share := min(100*time.Since(from), age, 10*slowestSample)
	clock.interval = max(firstSample, min(age/8, slowestSample), share)

	// A program that was asked to terminate takes as long as it needs.
	if r.Timeout > 0 && r.result.Received == 0 && r.result.Ending == Exited {
		left := r.Timeout - clock.elapsed
		if left <= 0 && r.LeastWork > 0 {
			left = r.LeastWork - (clock.elapsed - waitForCPU(members))
		}

		clock.interval = min(clock.interval, left)
		if clock.interval <= 0 {
			r.result.Ending = TimedOut
		}
	}
}

// members lists the tree's live processes, and keeps what is known of them up to date.
func (r *run) members() []member {
	members := r.tree.members(r.exit == nil)
	if len(members) == 0 {
		return nil
	}

	if slices.ContainsFunc(members, func(m member) bool { return isRemoteLauncher(m.name) }) {
		r.result.Complete = false
	}
	r.noteHandlers(members)
	r.register(members)
	return members
}

func (r *run) noticef(format string, args ...any) {
	r.result.Notices = append(r.result.Notices, fmt.Sprintf(format, args...))
}

// conclude fills in the result from the program's exit.
func (r *run) conclude(ctx context.Context) {
	res := &r.result
	res.Wall = r.exit.at.Sub(r.began)
	res.CPU, res.PeakMemory = r.tree.usage(&r.exit.usage)
	res.ExitCode = r.exit.code()
	if r.exit.status.Signaled() {
		res.Signal = r.exit.status.Signal()
	}

	disturbed := res.Warned != 0 || ctx.Err() != nil || errors.Is(res.OutputErr, syscall.EPIPE)
	switch {
	case res.Ending != Exited:
	// A program that was asked to terminate may exit 0 with half an answer.
	case res.Received != 0, r.diedFromOutside(), res.ExitCode != 0 && disturbed,
		res.Signal == syscall.SIGPIPE && (r.Foreground || res.OutputErr != nil):
		res.Ending = Stopped
	case res.Signal != 0:
		res.Ending = Crashed
	}
}
