package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/learner"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

const (
	collectEvery = 10 * time.Minute
	// idleApp is how long after its last job a command may still want the version of an app that it began with.
	idleApp = 24 * time.Hour
)

// collector removes from the object stores what nothing refers to.
type collector struct {
	mu    sync.Mutex // one collection at a time
	quota int64
	// stored spares a search of the journals for the kept files that the last collection found a run for.
	stored map[protocol.Attempt]bool
}

// startCollecting collects at intervals until stop is called.
func (s *Server) startCollecting(ctx context.Context) (stop func()) {
	quota, err := filestore.UsersLimit()
	if err != nil {
		s.Log("%v; the object store has no quota", err)
		quota = filestore.Unlimited
	}
	s.collector.quota = quota

	ctx, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-time.After(collectEvery):
				_, err := s.Collect(ctx, credentials.Admin(), protocol.Collection{Remove: true}, now)
				if err != nil && ctx.Err() == nil {
					s.Log("cannot collect unused files: %v", err)
				}
			}
		}
	})
	return func() { cancel(); loop.Wait() }
}

func (s *Server) collect(u credentials.User, q protocol.Collection) ([]protocol.StoreUse, error) {
	return s.Collect(context.Background(), u, q, time.Now())
}

// Collect finds the garbage in the object stores that a user controls, and removes it if asked to.
func (s *Server) Collect(
	ctx context.Context, u credentials.User, q protocol.Collection, now time.Time,
) (uses []protocol.StoreUse, err error) {
	s.collector.mu.Lock()
	defer s.collector.mu.Unlock()

	// What is stored after this listing is safe, so whatever refers to the rest is there to be found.
	accounts := slices.DeleteFunc(s.allAccounts(), func(a *account) bool { return !u.Controls(a.name) })
	slices.SortFunc(accounts, func(a, b *account) int { return cmp.Compare(a.name, b.name) })
	objects := make([][]transport.Object, len(accounts))
	for i, a := range accounts {
		objects[i], err = a.conn.Objects(ctx)
		if err != nil {
			return nil, err
		}
	}
	needs, err := s.needs(slices.Concat(objects...), now)
	if err != nil {
		return nil, fmt.Errorf("cannot tell which files are needed, so none is removed: %w", err)
	}

	for i, a := range accounts {
		plan := transfer.PlanCollection(objects[i], needs, *cmp.Or(q.Quota, &s.collector.quota), now)
		plan.User = a.name
		if q.Remove {
			plan.StoreUse, err = s.remove(ctx, a, plan)
		}
		if err != nil {
			return nil, err
		}
		uses = append(uses, plan.StoreUse)
	}
	return uses, nil
}

func (s *Server) remove(ctx context.Context, a *account, plan transfer.Plan) (protocol.StoreUse, error) {
	done, err := plan.Remove(ctx, a.conn)
	if len(done.Garbage) > 0 {
		s.Log("removed %s of %s from the store of %s", human.Count(len(done.Garbage), "unused object"),
			human.Bytes(done.GarbageSize()), credentials.Label(a.name))
	}
	return done, err
}

// needs reads the queue before the journals, since a job leaves the one only once its run is in the other.
func (s *Server) needs(objects []transport.Object, now time.Time) (transfer.Needs, error) {
	needs := transfer.Needs{Files: map[string]bool{}, Jobs: map[protocol.ID]bool{}}
	jobs, damaged, err := s.file.Jobs()
	if err != nil {
		return needs, err
	}
	for _, id := range damaged {
		needs.Jobs[id] = true
	}

	apps, err := s.appsInUse(now)
	if err != nil {
		return needs, err
	}
	for _, job := range jobs {
		needs.Jobs[job.Run.ID], apps[job.App] = true, true
		needs.Add(job.Inputs)
	}
	for id := range apps {
		e, err := s.file.Registration(id)
		if err != nil && !errors.Is(err, jobstore.ErrDamaged) { // no worker can run a damaged one
			return needs, err
		}
		needs.Add(e.Files)
	}

	needs.Kept, err = s.storedAttempts(objects)
	return needs, err
}

// appsInUse gives those that can be called by name, and those that have lately had jobs.
func (s *Server) appsInUse(now time.Time) (map[protocol.AppID]bool, error) {
	ids, err := s.file.Latest()
	for _, app := range s.servedApps() {
		ids = append(ids, app.id)
	}

	s.mu.Lock()
	maps.DeleteFunc(s.used, func(_ protocol.AppID, at time.Time) bool { return now.Sub(at) > idleApp })
	ids = slices.AppendSeq(ids, maps.Keys(s.used))
	s.mu.Unlock()

	apps := map[protocol.AppID]bool{}
	for _, id := range ids {
		apps[id] = true
	}
	return apps, err
}

// storedAttempts gives those of the objects' attempts that are in a journal or, if one is damaged, may be.
func (s *Server) storedAttempts(objects []transport.Object) (map[protocol.Attempt]bool, error) {
	all, stored := map[protocol.Attempt]bool{}, map[protocol.Attempt]bool{}
	var unknown []record.ID
	for _, o := range objects {
		attempt, kept := transfer.AttemptOf(o)
		if !kept {
			continue
		}
		all[attempt] = true
		if s.collector.stored[attempt] {
			stored[attempt] = true
		} else {
			unknown = append(unknown, attempt.ID)
		}
	}
	if len(unknown) == 0 {
		return stored, nil
	}

	whole, err := s.visitRuns(unknown, func(run record.Run) { stored[protocol.AttemptOf(run)] = true })
	s.collector.stored = stored
	if !whole {
		return all, err
	}
	return stored, err
}

// visitRuns looks for some runs in every history, and reports whether all of those could be read.
func (s *Server) visitRuns(ids []record.ID, visit func(record.Run)) (whole bool, err error) {
	whole = true
	query := index.Query{IDs: ids, Accept: func(run record.Run) (keep bool) {
		visit(run)
		return false
	}}

	keys, err := s.storedHistories()
	for _, key := range keys {
		state := statedir.App{Root: s.Root, Name: key}
		l := &learner.Learner{App: engine.App{State: state}, Warn: func(string) { whole = false }}
		_, readErr := l.Runs(query)
		err = errors.Join(err, readErr)
	}
	return whole, err
}
