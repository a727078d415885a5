// Package campaign drives all work of many runs, for the commands and for the SDK:
// it hands assignments to an executor, and follows their outcomes. All that a
// campaign knows is in the journal, so the same request continues it.
package campaign

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/format/progress"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Executor makes a campaign's runs, and stores them.
type Executor interface {
	// Start begins a run, and may also finish it. Wait gives the stored run, which
	// is lost if ctx ends first. An error from either ends the campaign.
	Start(ctx context.Context, a record.Assignment) (wait func() (record.Run, error), err error)
	// Workers lists the machines among which runs are placed, or nil if there is no choice.
	Workers(ctx context.Context) []record.Machine
}

// History is an app's runs, and the models that are learned from them.
type History interface {
	// Runs gives all runs, oldest first.
	Runs() ([]record.Run, error)
	// Learn brings the models up to date, and gives them with all runs.
	Learn(ctx context.Context) (*snapshot.Snapshot, []record.Run, error)
	// Store adds runs that were made elsewhere.
	Store(runs []record.Run) error
}

// Session is what every campaign needs.
type Session struct {
	App     engine.App
	History History
	Meter   *progress.Meter
	// Open gives the executor of one campaign, and a function that releases it.
	Open func(ctx context.Context) (_ Executor, release func(), _ error)
	// Announce, if set, tells a server that a tuning campaign is under way, until release is called.
	Announce func(app engine.App, campaign string, trials int) (release func())

	// Jobs is how many runs are made at a time. With Elastic it is only the
	// executor's size, and a campaign may queue more or fewer.
	Jobs    int
	Elastic bool

	Seed *uint64 // nil if the user gave none
	// RetryFailed makes a sweep run its crashed points again.
	RetryFailed bool
	// Cold makes a sweep start every run from cold.
	Cold bool
	// SkipLearning leaves the models as they are, during a campaign and after it.
	SkipLearning bool
	// BriefRun is the mean length below which a sweep neither learns on its way nor
	// consults the surrogate, since more runs would cost less than that.
	BriefRun time.Duration

	executor Executor // of the campaign under way
}

// strategy decides the runs of one kind of campaign.
type strategy interface {
	// next gives a run to make, or nil if there is none until another has ended.
	next(ctx context.Context) (*record.Assignment, error)
	// ended takes in a stored run.
	ended(record.Run) error
}

// drive makes the strategy's runs, so many at a time. When runCtx ends, those
// under way are stopped and recorded as lost. Unless ctx has ended too, the
// models are then brought up to date, and the snapshot, if any, is given.
func (s *Session) drive(ctx, runCtx context.Context, plan strategy, jobs int) (*snapshot.Snapshot, error) {
	executor, release, err := s.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	s.executor = executor
	if err := (&loop{executor: executor, plan: plan, jobs: jobs}).run(runCtx); err != nil {
		return nil, err
	}
	if ctx.Err() != nil || s.SkipLearning {
		return nil, ctx.Err()
	}
	return s.learn(ctx)
}

func (s *Session) learn(ctx context.Context) (*snapshot.Snapshot, error) {
	snap, _, err := s.History.Learn(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("the runs are stored, but learning from them failed: %w", err)
	}
	return snap, err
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
		return engine.Seed(rand.New(rand.NewPCG(*s.Seed, uint64(n))))
	}
	return engine.Seed(rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())))
}

// name gives the name that the runs of one command share, however often it is resumed.
func (s *Session) name(kind string, pinned record.Values, more ...string) string {
	parts := append([]string{s.App.Fingerprint, valuesKey(s.App.Spec.Inputs, pinned)}, more...)
	if s.Seed != nil {
		parts = append(parts, fmt.Sprint(*s.Seed))
	}
	if s.App.Stdin != "" {
		parts = append(parts, s.App.Stdin)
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
