package runner

import (
	"context"
	"io"
	"math"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/store/record"
)

// lastWords is how long a trial that is to be stopped may still print, or end by itself.
const lastWords = 30 * time.Millisecond

// earlyStop follows what a tuning trial prints, and stops it once it has failed or cannot win.
// Any other run is left to end as it would without surtune.
type earlyStop struct {
	pace  *record.Pace // may be nil
	began time.Time
	stop  context.CancelFunc

	mu        sync.Mutex
	progress  record.Progress
	failed    bool
	projected float64 // the seconds that it was heading for, if it lagged
}

// watch adds an earlyStop to the command's streams, if the run needs one. The context ends when that strikes.
func (a *attempt) watch(ctx context.Context, c *process.Command) (context.Context, *earlyStop) {
	e := &earlyStop{pace: a.pace, began: time.Now()}
	ctx, e.stop = context.WithCancel(ctx)
	if !a.Run.Purpose.Tuning() || a.Spec.FailOn == nil && a.Spec.Progress == nil {
		return ctx, e
	}

	watched := func(stream io.Writer) io.Writer {
		return io.MultiWriter(stream, &extract.Watch{
			FailOn: a.Spec.FailOn, Failed: e.fail, Progress: a.Spec.Progress, Reached: e.reach,
		})
	}
	c.Stdout, c.Stderr = watched(c.Stdout), watched(c.Stderr)
	return ctx, e
}

func (e *earlyStop) fail() {
	e.mu.Lock()
	defer e.mu.Unlock()

	if !e.failed {
		e.failed = true
		time.AfterFunc(lastWords, e.stop)
	}
}

func (e *earlyStop) reach(value float64) {
	e.mu.Lock()
	defer e.mu.Unlock()

	seconds := time.Since(e.began).Round(100 * time.Microsecond).Seconds()
	if !e.progress.Note(record.Milestone{Seconds: seconds, Reached: value}) || e.pace == nil || e.projected > 0 {
		return
	}
	if projected := e.pace.Project(e.progress.Milestones); projected > e.pace.Limit {
		e.projected = projected
		e.stop()
	}
}

// judgeEarlyStop records a trial's progress, and gives it its status if it was e that stopped it.
func (a *attempt) judgeEarlyStop(ctx context.Context, e *earlyStop, result process.Result) {
	e.mu.Lock()
	defer e.mu.Unlock()

	a.Run.Progress = e.progress
	if result.Ending != process.Stopped || result.Received != 0 || ctx.Err() != nil {
		return
	}

	after := human.Duration(result.Wall.Seconds())
	switch {
	case e.failed && a.report.Failure != nil:
		a.end(record.Failed, ExitBadResult, "fail_on matched %s", a.report.Failure)
	case e.projected > 0 && result.Suspended:
		a.end(record.Lost, result.ExitCode, "it was suspended meanwhile, so its time means nothing")
	case e.projected > 0:
		// The projection may be off, but hardly by all that it lies beyond the limit.
		a.Run.Progress.AtLeast = math.Sqrt(e.projected * e.pace.Limit)
		a.end(record.Timeout, ExitTimeout, "stopped after %s, when it could no longer win: it was heading for %s",
			after, human.Duration(e.projected))
	}
}
