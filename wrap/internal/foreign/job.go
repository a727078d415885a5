package foreign

import (
	"context"
	"time"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// endLimit is how long End waits for work that it has cancelled, so that a run which is cut off is recorded.
const endLimit = 2 * time.Second

// Job is a call or a campaign under way. One thread at a time drives it.
type Job struct {
	ctx      context.Context
	cancel   func()
	requests chan Request
	replies  chan Reply

	done   chan struct{}
	result Result // with err, it is set once done is closed
	err    error
}

// Request asks the host to run its function.
type Request struct{ Inputs, Knobs hook.Row }

// Reply is how that run ended.
type Reply struct {
	Outputs hook.Row
	Took    time.Duration
	// Failure is empty if the function gave a result.
	Failure string
}

// Result is a served call.
type Result struct {
	Outputs, Bounds hook.Row // nil if there are none
	Source          record.Source
	// Record is what `surtune run --json` has printed for a program's call.
	Record []byte
}

// jobKey finds the job in the context of its runs.
type jobKey struct{}

func start(work func(context.Context) (Result, error)) *Job {
	j := &Job{requests: make(chan Request), replies: make(chan Reply, 1), done: make(chan struct{})}
	j.ctx, j.cancel = context.WithCancel(context.WithValue(context.Background(), jobKey{}, j))

	go func() {
		defer close(j.done)
		j.err = Guard(func() (err error) {
			j.result, err = work(j.ctx)
			return err
		})
	}()
	return j
}

// askHost is the hook.RowRun of every function. Nothing can stop a run of the host's, so it waits for any to end.
func askHost(ctx context.Context, in, knobs hook.Row) (hook.Row, time.Duration, error) {
	j, _ := ctx.Value(jobKey{}).(*Job)
	select {
	case j.requests <- Request{in, knobs}:
	case <-j.ctx.Done():
		return nil, 0, j.ctx.Err()
	}

	select {
	case r := <-j.replies:
		if r.Failure != "" {
			return nil, r.Took, errorf(Failed, "%s", r.Failure)
		}
		return r.Outputs, r.Took, nil
	case <-j.ctx.Done():
		return nil, 0, j.ctx.Err()
	}
}

// Wait waits a limited time for the job to ask for a run, or to end.
func (j *Job) Wait(limit time.Duration) (request *Request, ended bool) {
	select {
	case r := <-j.requests:
		return &r, false
	case <-j.done:
		return nil, true
	case <-time.After(limit):
		return nil, false
	}
}

// Report answers the last request.
func (j *Job) Report(r Reply) { j.replies <- r }

// End gives the job's result. A job that has not ended is cancelled.
func (j *Job) End() (Result, error) {
	defer j.cancel()
	select {
	case <-j.done:
		return j.result, j.err
	default:
	}

	j.cancel()
	select {
	case <-j.done:
	case <-time.After(endLimit):
	}
	return Result{}, errorf(Interrupted, "it was interrupted")
}
