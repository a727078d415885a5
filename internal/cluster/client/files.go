package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/runner/cache"
	"github.com/surtune/surtune/internal/store/record"
)

// deliver leaves what a server's run has produced in the caller's folder.
func (a *App) deliver(ctx context.Context, run record.Run) error {
	if !a.client.Remote() || a.runner.Caller == "" || !run.HasCaller() {
		return nil
	}

	err := transport.Retry(ctx, 0, func(ctx context.Context) error {
		return a.runner.Files().Deliver(ctx, run.Stored.With(record.ProducedFile), a.runner.Caller)
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("cannot fetch the files that run %s produced: %w; `surtune fetch` tries again", run.ID, err)
	}
	return nil
}

// shared lets a cache, which may be nil, use the server's results.
func (a *App) shared(c *cache.Cache) *cache.Cache {
	if c != nil && a.client.Remote() {
		c.Files.Remote = transfer.Remote(a.client.conn)
	}
	return c
}

// ThroughCache gives a function that replays a point of a sweep or else makes its run, or nil if
// the cache cannot serve the assignment. It never serves a trial, whose time is what counts.
// An exact run is stored, but not replayed.
func (a *App) ThroughCache(ctx context.Context, assignment record.Assignment, exact bool) func() (record.Run, error) {
	run := assignment.Run
	if !slices.Contains([]record.Purpose{record.Fill, record.Refine, record.Listed, record.Manual}, run.Purpose) {
		return nil
	}
	c := a.shared(a.runner.Cache(run.Inputs, exact))
	if c == nil {
		return nil
	}

	app := a.current()
	request := cache.Request{Run: run, State: a.State, Refutes: app.Refutes}
	request.Run.Fingerprint = app.Fingerprint
	if run.Purpose == record.Manual {
		request.Knobs = run.Knobs
	}
	if !c.Seeded {
		request.Run.Seed = 0
	}

	return func() (record.Run, error) {
		var started bool
		run, err := c.Serve(ctx, request, func(use *record.CacheUse) (record.Run, error) {
			assignment.Run.Cache, started = use, true
			job, err := a.Start(ctx, assignment)
			if err != nil {
				return record.Run{}, err
			}
			return a.Wait(ctx, job)
		})
		if err == nil && !started {
			err = a.Learner.Store([]record.Run{run})
		}
		return run, err
	}
}
