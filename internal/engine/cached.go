package engine

import (
	"context"
	"sync"

	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/runner/cache"
	"github.com/surtune/surtune/internal/store/record"
)

// request describes a call to its cache. A seed that reaches the program is part
// of the call, so it is drawn here if the call gives none.
func (a App) request(call *Call, known func() knowledge) cache.Request {
	run := a.NewRun(record.Call, call.Inputs)
	run.Flow, run.Node, run.Approximate, run.Seed = call.Flow, call.Node, call.Approximate, call.Seed
	if len(call.Knobs) > 0 {
		run.Purpose = record.Manual
	}
	if call.Cache.Seeded && call.Seed == 0 {
		call.drawnSeed = Seed(call.Random)
		run.Seed = call.drawnSeed
	}

	refutes := func(stored record.Run) bool { return a.refutes(stored, known) }
	return cache.Request{Run: run, Knobs: call.Knobs, State: a.State, Refutes: refutes}
}

// loadOnce gives a function that loads what is known when it is first called.
func (a App) loadOnce(pinned *snapshot.Snapshot) func() knowledge {
	return sync.OnceValue(func() knowledge { return a.load(pinned) })
}

// Refutes reports whether the history speaks against a run that was never compared: a reference
// at its inputs has since shown another result, its knobs or its warm start have missed there, or
// it started warm and a second solution has since shown anywhere.
func (a App) Refutes(run record.Run) bool { return a.refutes(run, a.loadOnce(nil)) }

func (a App) refutes(run record.Run, known func() knowledge) bool {
	if !a.Spec.Agrees() || run.Standing() == record.IsReference || run.Standing() == record.Compared {
		return false
	}

	r := a.references(known())
	compared := r.Compare(run)
	return a.Spec.Disagrees(compared) || r.barred(run) || r.starts.doubts(compared) ||
		run.Start.IsWarm() && r.starts != nil && r.starts.barred(run.Inputs, run.Start)
}

// Replayable gives the run that a call would replay, unless it is drawn for an audit.
func (a App) Replayable(ctx context.Context, call Call) (stored record.Run, found bool) {
	if call.Cache == nil {
		return stored, false
	}
	return call.Cache.Find(ctx, a.request(&call, a.loadOnce(call.Pinned)))
}

// serveCached replays a call if it can, and else serves it as any other.
func (a App) serveCached(ctx context.Context, call Call, execute Executor) (result Result, err error) {
	known := a.loadOnce(call.Pinned)
	request, c := a.request(&call, known), call.Cache
	call.Cache = nil
	if a.Spec.ForbidsInputs(call.Inputs) != nil {
		return a.Serve(ctx, call, execute) // which refuses it
	}

	var served bool
	result.Run, err = c.Serve(ctx, request, func(use *record.CacheUse) (_ record.Run, err error) {
		if use != nil && use.Audit {
			call.MustRun, call.Cold = "an audit of the cache", true
		}
		result, err = a.Serve(ctx, call, func(ctx context.Context, assignment record.Assignment) (record.Run, error) {
			if assignment.Run.Purpose != record.Reference {
				assignment.Run.Cache = use
			}
			return execute(ctx, assignment)
		})
		served = true
		return result.Run, err
	})
	if err != nil || served {
		return result, err
	}

	k := known()
	result.Run.Follows = k.horizon
	_, result.Unrecorded = a.State.Journal().Append(result.Run)
	result.LearningDue = result.Unrecorded == nil && a.due(k, result.Run)
	return result, nil
}
