package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
)

const (
	// maxBatch bounds the jobs in one submission.
	maxBatch = 512
	// cancelTimeout is how long an interrupted command waits for a server to stop its runs.
	cancelTimeout = 15 * time.Second
	// recheck is how often a client asks after jobs whose results it may have missed.
	recheck = 2 * time.Second
)

// Refusal is the error of a job that the queue does not take.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// JobHandle follows one job. The client's lock guards it until its channels are closed.
type JobHandle struct {
	client    *Client
	job       protocol.Job
	accepted  chan struct{}
	ended     chan struct{}
	sent      bool
	queued    bool
	cancelled time.Time
	result    protocol.Result
	err       error
}

// submit sends a job, together with any others that are ready by then.
func (c *Client) submit(job protocol.Job) *JobHandle {
	job.Client, job.Priority, job.Run.Queue = c.id, c.Priority, c.Queue
	h := &JobHandle{client: c, job: job, accepted: make(chan struct{}), ended: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handles[job.Run.ID], c.unsent = h, append(c.unsent, h)
	c.nudge()
	return h
}

func (c *Client) nudge() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (h *JobHandle) accept() {
	if !h.queued {
		h.queued = true
		close(h.accepted)
	}
}

func (h *JobHandle) end(result protocol.Result, err error) {
	if h.client.handles[h.job.Run.ID] == h {
		delete(h.client.handles, h.job.Run.ID)
		h.result, h.err = result, err
		close(h.ended)
		h.accept()
	}
}

// Accepted waits until the job is in the queue.
func (h *JobHandle) Accepted(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-h.accepted:
	}
	h.client.mu.Lock()
	defer h.client.mu.Unlock()
	if !h.queued {
		return ctx.Err()
	}
	return h.err
}

// Withdraw ends a job that has not yet been sent to a server, with an error. It leaves any other alone.
func (h *JobHandle) Withdraw() {
	h.client.mu.Lock()
	defer h.client.mu.Unlock()
	h.withdraw()
}

func (h *JobHandle) withdraw() bool {
	unsent := !h.sent && h.client.Remote()
	if unsent {
		h.end(protocol.Result{}, context.Canceled)
	}
	return unsent
}

// Cancel asks for the job, which may be nil, to be stopped. It gives the time since that was first asked.
func (h *JobHandle) Cancel() time.Duration {
	if h == nil {
		return 0
	}
	c := h.client
	c.mu.Lock()
	defer c.mu.Unlock()
	if h.cancelled.IsZero() {
		h.cancelled = time.Now()
		if !h.withdraw() {
			c.unwanted = append(c.unwanted, h.job.Run.ID)
			c.nudge()
		}
	}
	return time.Since(h.cancelled)
}

// wait gives the job's result. When ctx ends, the job is cancelled and ends as lost.
func (h *JobHandle) wait(ctx context.Context) (protocol.Result, error) {
	c := h.client
	select {
	case <-h.ended:
		return h.result, h.err
	case <-ctx.Done():
	}
	var deadline <-chan time.Time
	if since := h.Cancel(); c.Remote() {
		deadline = time.After(cancelTimeout - since)
	}
	select {
	case <-h.ended:
	case <-deadline:
		c.notice("the server did not confirm that it stopped every run; see `surtune queue`")
		c.mu.Lock()
		h.end(protocol.Result{}, context.Cause(ctx))
		c.mu.Unlock()
	}
	return h.result, h.err
}

func (c *Client) receive(results []protocol.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, result := range results {
		if h := c.handles[result.Run.ID]; h != nil {
			h.end(result, nil)
		}
	}
}

// persist makes a request until the server answers, or the client is closed.
func persist[Q, A any](ctx context.Context, c *Client, route protocol.Route[Q, A], request Q) (reply A, err error) {
	began := time.Now()
	err = transport.Retry(ctx, requestTimeout, func(ctx context.Context) (err error) {
		reply, err = transport.Request(ctx, c.conn, route, request)
		if errors.Is(err, transport.ErrUnreachable) && time.Since(began) > 5*time.Second {
			c.notice("waiting for the server, which does not answer")
		}
		return err
	})
	return reply, err
}

// send is the one sender, so a cancellation never overtakes its job.
func (c *Client) send() {
	for {
		select {
		case <-c.lifetime.Done():
			return
		case <-c.wake:
		}
		c.mu.Lock()
		unsent, unwanted := c.unsent, c.unwanted
		c.unsent, c.unwanted = nil, nil
		c.mu.Unlock()
		for handles := range slices.Chunk(unsent, maxBatch) {
			c.sendBatch(handles)
		}
		if len(unwanted) > 0 {
			_, _ = persist(c.lifetime, c, protocol.Cancel, protocol.Cancellation{IDs: unwanted}) // each handle has a deadline
		}
	}
}

func (c *Client) sendBatch(handles []*JobHandle) {
	var s protocol.Submission
	c.mu.Lock()
	handles = slices.DeleteFunc(handles, func(h *JobHandle) bool { return c.handles[h.job.Run.ID] != h })
	for _, h := range handles {
		s.Jobs, h.sent = append(s.Jobs, h.job), true
	}
	c.mu.Unlock()
	if len(handles) == 0 {
		return
	}
	receipts, err := persist(c.lifetime, c, protocol.Submit, s)
	if err == nil && len(receipts) != len(handles) {
		err = fmt.Errorf("the server answered for %d of %d jobs", len(receipts), len(handles))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, h := range handles {
		switch {
		case err != nil:
			h.end(protocol.Result{}, err)
		case receipts[i].Refusal != "":
			h.end(protocol.Result{}, Refusal(receipts[i].Refusal))
		default:
			h.accept()
		}
	}
}

// recover finds the results that were announced while the connection was cut.
func (c *Client) recover() {
	for {
		select {
		case <-c.lifetime.Done():
			return
		case <-time.After(recheck):
		}
		if c.conn.Closed() {
			c.endAll(transport.ErrClosed)
		}
		missing := c.stillOpen(nil)
		if len(missing) == 0 {
			continue
		}
		missing, err := persist(c.lifetime, c, protocol.Missing, missing)
		if len(missing) > 0 {
			select {
			case <-c.lifetime.Done():
			case <-time.After(recheck): // their results may be on the way, and long
			}
		}
		missing = c.stillOpen(append([]protocol.ID{}, missing...))
		if err != nil || len(missing) == 0 {
			continue
		}
		found, err := persist(c.lifetime, c, protocol.Find, protocol.Search{IDs: missing})
		if err != nil {
			continue
		}
		for _, stored := range found {
			c.receive([]protocol.Result{{Outcome: protocol.Outcome{Run: stored.Run}}})
		}
		// The server knows nothing of the rest. It keeps no probe across a restart.
		c.mu.Lock()
		for _, id := range missing {
			if h := c.handles[id]; h != nil {
				c.unsent = append(c.unsent, h)
				c.nudge()
			}
		}
		c.mu.Unlock()
	}
}

func (c *Client) endAll(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.handles {
		h.end(protocol.Result{}, err)
	}
}

// stillOpen gives the accepted jobs that have not ended: those among ids, or all if that is nil.
func (c *Client) stillOpen(ids []protocol.ID) []protocol.ID {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ids != nil {
		return slices.DeleteFunc(ids, func(id protocol.ID) bool { return c.handles[id] == nil })
	}
	for id, h := range c.handles {
		if h.queued {
			ids = append(ids, id)
		}
	}
	return ids
}
