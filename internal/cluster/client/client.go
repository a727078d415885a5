// Package client has a command's runs made: by the workers of a server, or else
// by a dispatcher and a worker within the command's own process.
package client

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/replica"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/engine/learner/retrain"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// requestTimeout is how long one request may take before it is made again.
const requestTimeout = 30 * time.Second

// Options describe a client.
type Options struct {
	Server *replica.Server // nil for workers in this process
	Jobs   int             // how many runs at a time share this machine's cores, without a server

	Queue    string
	Priority int
	// Notice, if set, is told each warning once. It may be called from any goroutine.
	Notice func(string)
}

// Client is safe for concurrent use.
type Client struct {
	Options
	conn  *transport.Conn
	local *local // nil with a server
	id    protocol.ClientID
	// hasher serves the apps of a server in this process, which come with no runner.
	hasher *fingerprint.Hasher

	lifetime context.Context
	end      context.CancelFunc
	loops    sync.WaitGroup
	wake     chan struct{}

	mu         sync.Mutex
	handles    map[protocol.ID]*JobHandle
	unsent     []*JobHandle
	unwanted   []protocol.ID
	said       map[string]bool
	status     protocol.Status
	statusTime time.Time
	retraining map[*App]*retrain.Loop
}

// Open connects to the server, or starts a dispatcher. Call Close when done.
func Open(ctx context.Context, o Options) (_ *Client, err error) {
	c := &Client{
		Options:    o,
		id:         protocol.ClientID(record.NewID()),
		hasher:     fingerprint.New(""),
		wake:       make(chan struct{}, 1),
		handles:    map[protocol.ID]*JobHandle{},
		said:       map[string]bool{},
		retraining: map[*App]*retrain.Loop{},
	}
	c.lifetime, c.end = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			c.Close()
		}
	}()

	c.conn, err = c.connect(ctx)
	if err != nil {
		return nil, err
	}
	if !c.conn.User.MayRun() {
		return nil, credentials.ErrReadOnly
	}
	if err := transport.Subscribe(c.conn, protocol.ResultsFor(c.id), c.receive); err != nil {
		return nil, err
	}
	c.loops.Go(c.send)
	if c.Remote() {
		c.loops.Go(c.recover)
	}
	return c, nil
}

func (c *Client) connect(ctx context.Context) (_ *transport.Conn, err error) {
	if c.Remote() {
		return c.Server.Conn(ctx)
	}

	c.local, err = startLocal(c.lifetime, max(c.Jobs, 1))
	if err != nil {
		return nil, err
	}
	return c.local.conn, nil
}

// Remote reports whether a server makes the runs.
func (c *Client) Remote() bool { return c.Server != nil }

// Close waits for the learning that calls have set off. A server's jobs go on.
func (c *Client) Close() {
	c.mu.Lock()
	retraining := maps.Clone(c.retraining)
	c.mu.Unlock()
	for _, loop := range retraining {
		loop.Close()
	}

	c.end()
	c.loops.Wait()
	if c.local != nil {
		c.local.close()
	}
}

func (c *Client) notice(message string) {
	c.mu.Lock()
	fresh := !c.said[message] && len(c.said) < 1000
	if fresh {
		c.said[message] = true
	}
	c.mu.Unlock()
	if fresh && c.Notice != nil {
		c.Notice(message)
	}
}

// Offers lists what the present workers have, and what clusters can bring, for this user's jobs.
// Without a server, call it only once every app is registered.
func (c *Client) Offers(ctx context.Context) (present, promised []scheduler.Offer, err error) {
	if !c.Remote() {
		return []scheduler.Offer{c.local.start()}, nil, nil
	}
	c.mu.Lock()
	status, stale := c.status, time.Since(c.statusTime) > time.Second
	c.mu.Unlock()
	if stale {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		var fresh protocol.Status
		fresh, err = transport.Request(ctx, c.conn, protocol.GetStatus, protocol.Filter{})
		if err == nil {
			status = fresh
		}
		c.mu.Lock()
		c.status, c.statusTime = status, time.Now()
		c.mu.Unlock()
	}
	for _, w := range status.Workers {
		present = append(present, w.Offer)
	}
	closed := func(o scheduler.Offer) bool { return !o.OpenTo(credentials.Label(c.conn.User.Name)) }
	return slices.DeleteFunc(present, closed), slices.DeleteFunc(slices.Clone(status.Promised), closed), err
}

// forget makes the next call of Offers ask again.
func (c *Client) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.statusTime = time.Time{}
}
