package wrap

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/store/record"
)

func TestRebuiltProgramIsAuditedBeforeItIsAnswered(t *testing.T) {
	dirs, before := [...]string{sweptState(t), sweptState(t)}, built
	built = func(string) time.Time { return time.Now() }
	defer func() { built = before }()
	same, edited := newProbe(t, Config{Dir: dirs[0]}, false), newProbe(t, Config{Dir: dirs[1]}, false)
	edited.changed.Store(true)
	for call := range 40 {
		if out, _ := edited.Call(t.Context(), middle); out.Extra != 7 {
			t.Fatalf("call %d of an edited function was answered with %v", call, out)
		}
		if out, _ := same.Call(t.Context(), middle); call < rebuildAudits && out.Extra != 7 {
			t.Fatalf("call %d of a new build was answered", call)
		}
	}
	if n := same.runs.Load(); n > 25 {
		t.Errorf("an unchanged function ran in %d of 40 calls", n)
	}
	at := time.Now()
	built = func(string) time.Time { return at }
	if err := errors.Join(same.Train(t.Context(), []probeIn{middle}), same.Close()); err != nil {
		t.Fatal(err)
	}
	if n := newProbe(t, Config{Dir: dirs[0]}, false).gate.unproven.Load(); n > 0 {
		t.Errorf("a build that has made runs owes %d audits at its next start", n)
	}
}

func TestFunctionWithNoFileIsAuditedBeforeAModelThatComesLaterAnswers(t *testing.T) {
	learned, dir, before := sweptState(t), t.TempDir(), built
	built = func(string) time.Time { return time.Now() }
	defer func() { built = before }()
	p := newProbe(t, Config{Dir: dir}, false)
	p.changed.Store(true)

	for name, file := range readTree(t, learned) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, file.Data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	p.refresher.refresh(true)
	if n := p.gate.unproven.Load(); p.gate.current.Load() == nil || n != rebuildAudits {
		t.Errorf("it owes %d audits to a namesake's model", n)
	}
}

func TestMissOutsideTheSampleSurvivesAFullQueueAndACrash(t *testing.T) {
	dir := sweptState(t)
	p := newProbe(t, Config{Dir: dir}, false)
	for _, spent := range []*rateLimiter{&p.rateLimits.audits, &p.rateLimits.training} {
		spent.next.Store(math.MaxInt64)
	}
	// With no writer in the background, the queue fills and nothing is flushed at the end.
	if err := p.app.journal.close(); err != nil {
		t.Fatal(err)
	}
	for range maxQueued {
		filler := p.app.NewRun(record.Call, nil)
		filler.Status = record.Lost
		p.app.journal.add(filler)
	}
	for p.changed.Store(true); p.runs.Load() == 0; {
		_, _ = p.Call(t.Context(), middle)
	}
	if out, _, err := newProbe(t, Config{Dir: dir}, false).Lookup(probeIn{X: 0.1, Y: 6, Kind: "high"}); err == nil {
		t.Errorf("the next start knew of no miss, and answered %v", out)
	}
}

func TestNothingIsAnsweredOnceCloseHasBegun(t *testing.T) {
	p := newProbe(t, Config{Dir: sweptState(t)}, false)
	p.refresher.mu.Lock() // as while it learns
	closed := make(chan error)
	go func() { closed <- p.Close() }()
	eventually(t, "Close has begun", p.app.closed.Load)
	p.refresher.refresh(true)
	out, _, err := p.Lookup(middle)
	p.refresher.mu.Unlock()
	if closing := <-closed; closing != nil || !errors.Is(err, ErrRefused) {
		t.Errorf("a look-up gave %v, %v, and Close %v", out, err, closing)
	}
}

func TestRunUnderWayAtCloseIsKeptAndEndsItsCampaign(t *testing.T) {
	var f *Func[probeIn, struct{}, probeOut]
	runs := 0
	f = wrapped(t, Config{}, false, func(_ context.Context, in probeIn, _ struct{}) (probeOut, error) {
		runs++
		_ = f.Close()
		return truth(in)
	})
	err := f.Train(t.Context(), slices.Repeat([]probeIn{middle}, 5))
	if stored, _, _ := f.app.State.Journal().ReadAll(); !errors.Is(err, errClosed) || len(stored) != 1 || runs != 1 {
		t.Errorf("%d of %d runs were stored, and Train gave %v", len(stored), runs, err)
	}
}

func TestResultsCutShortByAContextTeachNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := wrapped(t, Config{}, false, func(ctx context.Context, j job, _ tiling) (effort, error) {
		if j.Size == 1 {
			cancel()
		}
		<-ctx.Done()
		return effort{1}, nil // the best so far
	})
	s, _ := f.trusted(f.scratches.Get().(*scratch), &job{Size: 2})
	trial := attempt[tiling]{setting: s, cutoff: 1e-3}
	_, _ = f.make(ctx, f.scratches.Get().(*scratch), &job{Size: 2}, &trial)
	if trial.status != record.Timeout {
		t.Errorf("an attempt that was cut off is %v", trial.status)
	}
	if out, err := f.Call(ctx, job{Size: 1}); err != nil || out.Cost != 1 {
		t.Errorf("the caller's own deadline changed the result to %v, %v", out, err)
	}
	if runs := journalled(t, f.app); runs[len(runs)-1].Status != record.Lost {
		t.Errorf("it was recorded as %v", runs[len(runs)-1].Status)
	}
}

func TestLongRunIsOnDiskWhenItsCallReturns(t *testing.T) {
	f := wrapped(t, Config{}, false, work)
	in := job{Size: 2}
	s, _ := f.trusted(f.scratches.Get().(*scratch), &in)
	f.conclude(f.scratches.Get().(*scratch), &in, &effort{2}, &attempt[tiling]{
		setting: s, recorded: true, took: longRun, status: record.OK,
	})
	if stored, _, _ := f.app.State.Journal().ReadAll(); len(stored) != 1 {
		t.Errorf("%d runs are on disk", len(stored))
	}
}
