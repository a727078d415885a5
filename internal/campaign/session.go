// Package campaign drives the commands that make many runs: it hands
// assignments to local workers through the hub, and follows their outcomes.
// All that a campaign knows is in the journal, so the same command continues it.
package campaign

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/surtune/surtune/internal/hub"
	"github.com/surtune/surtune/internal/learner"
	"github.com/surtune/surtune/internal/pipeline"
	"github.com/surtune/surtune/internal/program"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/wire"
	"github.com/surtune/surtune/internal/worker"
)

// Session is what every campaign needs.
type Session struct {
	App     pipeline.App
	Runner  program.Runner
	Learner *learner.Learner
	Meter   *progress.Meter
	Jobs    int     // runs at a time
	Seed    *uint64 // nil if the user gave none
	// RetryFailed makes a sweep run its crashed points again.
	RetryFailed bool
}

// strategy decides the runs of one kind of campaign.
type strategy interface {
	// next gives a run to make, or nil if there is none until another has ended.
	next(ctx context.Context, h *hub.Hub) (*record.Assignment, error)
	// ended takes in a stored run.
	ended(record.Run) error
}

// drive makes the strategy's runs. When runCtx ends, those under way are
// stopped and recorded as lost. Unless ctx has ended too, the models are then
// brought up to date, and the snapshot is given.
func (s *Session) drive(ctx, runCtx context.Context, plan strategy) (*snapshot.Snapshot, error) {
	lifetime, shutDown := context.WithCancel(context.WithoutCancel(ctx))
	defer shutDown()
	h, err := hub.Start(lifetime, s.Learner)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	runCtx, abort := context.WithCancel(runCtx)
	var workers sync.WaitGroup
	defer func() {
		abort()
		shutDown()
		workers.Wait()
	}()
	broken := make(chan error, s.Jobs)
	for range s.Jobs {
		conn, err := h.Connect()
		if err != nil {
			return nil, err
		}
		workers.Go(func() {
			defer conn.Close()
			if err := worker.Serve(lifetime, conn, func(a record.Assignment) wire.Outcome { return s.execute(runCtx, a) }); err != nil {
				broken <- err
			}
		})
	}
	loop := loop{Session: s, hub: h, plan: plan, cores: newCorePool(s.Jobs)}
	if err := loop.run(runCtx, abort, broken); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return learn(ctx, h)
}

func learn(ctx context.Context, h *hub.Hub) (*snapshot.Snapshot, error) {
	data, err := h.Learn(ctx)
	if err != nil {
		return nil, fmt.Errorf("the runs are stored, but learning from them failed: %w", err)
	}
	return snapshot.Decode(data)
}

// execute makes one run on a worker. The fingerprint is taken afresh, since the
// user may rebuild the program or edit the deck during a long campaign.
func (s *Session) execute(ctx context.Context, a record.Assignment) wire.Outcome {
	runner := s.Runner
	tentative := a.Tentative
	a.Tentative = false // nobody reads the streams, so none needs holding back
	var outcome program.Outcome
	var err error
	if a.Run.Fingerprint, err = runner.Fingerprint(); err == nil {
		outcome, err = runner.Execute(ctx, a)
	}
	switch {
	case err != nil:
		return wire.Outcome{Run: a.Run, Fault: err.Error()}
	case outcome.Unstartable:
		return wire.Outcome{Run: a.Run, Fault: outcome.Run.Reason}
	case outcome.Run.Fingerprint != s.App.Fingerprint:
		outcome.Warnings = append(outcome.Warnings, "the program or one of its files has changed since this command began; later runs belong to the new version")
	}
	if tentative && outcome.Run.Status != record.OK && outcome.Run.Status != record.Lost {
		outcome.Run.Purpose = record.Explore // the knobs take the blame, not the inputs
	}
	return wire.Outcome{Run: outcome.Run, Warnings: outcome.Warnings}
}

// seedOf gives the seed of a campaign's choices. Without one from the user it
// follows from the campaign's name, so that a resumed campaign keeps its course.
func (s *Session) seedOf(campaign string) uint64 {
	if s.Seed != nil {
		return *s.Seed
	}
	var seed uint64
	_, _ = fmt.Sscanf(campaign[len(campaign)-15:], "%x", &seed) // names end in a digest
	return seed
}

// runSeed gives {{seed}} for a campaign's n-th run.
func (s *Session) runSeed(n int) int64 {
	if s.Seed != nil {
		return pipeline.Seed(rand.New(rand.NewPCG(*s.Seed, uint64(n))))
	}
	return pipeline.Seed(rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())))
}

// name gives the name that the runs of one command share, however often it is resumed.
func (s *Session) name(kind string, pinned record.Values, more ...string) string {
	parts := append([]string{s.App.Fingerprint, valuesKey(s.App.Spec.Inputs, pinned)}, more...)
	if s.Seed != nil {
		parts = append(parts, fmt.Sprint(*s.Seed))
	}
	return kind + "-" + spec.Digest(parts...)
}

// valuesKey is equal for sets of values that mean the same.
func valuesKey(variables []spec.Variable, values record.Values) string {
	var key []byte
	for _, v := range variables {
		if value, ok := values[v.Name]; ok {
			key = fmt.Appendf(key, "%s=%q ", v.Name, value.Key())
		}
	}
	return string(key)
}

// describe words a finished run for the progress lines.
func describe(run record.Run, what, result string) string {
	if what != "" {
		what += ": "
	}
	if run.Status != record.OK {
		return fmt.Sprintf("%s%s, %s", what, run.Status, run.Reason)
	}
	return what + result
}
