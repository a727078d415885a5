// Package engine serves one call: the gate answers it or the tuner picks its
// knobs, something runs it, and the journal records it. It starts no server and
// waits for no lock, and trouble with the state folder never stops the run.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/runner/cache"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/surrogate"
)

// App is a spec as one build of its program and one machine see it.
type App struct {
	Spec        *spec.Spec
	State       statedir.App
	Fingerprint string
	Machine     record.Machine
	// Stdin is the digest of what each run of a campaign reads on stdin, if any.
	Stdin string
	// User is who calls, in a server that knows that from their credentials.
	User string
	// Loaded, if set, lets the calls of one process share a snapshot.
	Loaded *snapshot.Cache
	// Remote is the server's file store, if there is a server.
	Remote filestore.Remote
}

// NewRun starts the record of a run of the app.
func (a App) NewRun(purpose record.Purpose, inputs record.Values) record.Run {
	run := record.New(a.Spec.Name, purpose, inputs)
	run.Fingerprint, run.Machine, run.Started = a.Fingerprint, a.Machine, time.Now().UTC()
	run.Stdin, run.User = a.Stdin, a.User
	return run
}

// Tuner gives the app's translator for the tuner.
func (a App) Tuner() encode.Tuner {
	return encode.Tuner{Spec: a.Spec, Fingerprint: a.Fingerprint, Machine: a.Machine, Stdin: a.Stdin}
}

// Seed draws a value for {{seed}}. It stays below 900 million, the most that
// some of LAMMPS's generators take.
func Seed(random *rand.Rand) int64 { return 1 + random.Int64N(899_999_999) }

// Executor makes a run. An error means that nothing was started.
type Executor func(context.Context, record.Assignment) (record.Run, error)

// Call is one request.
type Call struct {
	Inputs record.Values // all of them
	Knobs  record.Values // those that the user set by hand
	Seed   int64         // for {{seed}}; 0 draws one
	Random *rand.Rand    // for every choice but that of audits
	// Devices holds the values of the `device` knob that may be chosen; nil allows all.
	Devices []string

	MustRun  string // if not empty, why no surrogate may answer
	MayRetry bool   // a run can be made twice without harm, so the call may explore
	Cold     bool   // the run may not start from a stored state
	Audit    bool   // a library that answers calls itself has drawn this one for an audit

	// Workers lists the machines that placement may choose among, if it is to choose.
	Workers []record.Machine
	// Stored says that the executor stores its runs, so only an answer is appended here.
	Stored bool

	// Flow and Node name the task of a workflow that makes the call.
	Flow, Node string
	// Approximate says that the inputs rest on a surrogate's answer.
	Approximate bool

	// Caller is the folder in which an answer leaves its files, if the caller has one.
	Caller string

	// Cache, if set, may replay an equal call, whatever MustRun says.
	Cache     *cache.Cache
	drawnSeed int64 // if the cache has drawn it already

	// Pinned, if set, stands in for what the learner has published.
	Pinned *snapshot.Snapshot
	// Notice, if set, is told at once what the user should know before a long run.
	Notice func(string)
}

// Result is a served call.
type Result struct {
	Run record.Run
	// Unrecorded says why the run is not in the journal.
	Unrecorded error
	// LearningDue says that the models have fallen behind the journal.
	LearningDue bool
}

// Serve serves a call and records it.
func (a App) Serve(ctx context.Context, call Call, execute Executor) (Result, error) {
	if call.Cache != nil {
		return a.serveCached(ctx, call, execute)
	}

	began := time.Now()
	k := a.withServed(a.load(call.Pinned))
	draw := rand.Float64()
	if call.Audit {
		draw = 0
	}
	plan, err := a.plan(call, k, draw)
	if err != nil {
		return Result{}, err
	}
	a.noteServed(k, plan)
	if plan.Verdict.Action() == surrogate.Answer {
		answer, err := a.answer(ctx, plan, call.Caller, began)
		if err == nil {
			return Result{Run: answer, LearningDue: a.due(k, answer)}, nil
		}

		plan.Run.Decision.Gate = err.Error()
		if a.Spec.Agrees() {
			// The plan of an answer has neither knobs nor a check.
			plan.Run, err = a.references(k).Instead(plan.Run, "since "+plan.Run.Decision.Gate)
			if err != nil {
				return Result{}, err
			}
		}
	}
	if call.Notice != nil {
		for _, notice := range plan.Notices {
			call.Notice(notice)
		}
	}
	if plan.Verdict.Action() == surrogate.Audit {
		if marker := statedir.Marker(filepath.Join(a.State.Audits(), string(plan.Run.ID))); marker.Claim() == nil {
			defer marker.Hold()()
		}
	}
	return a.run(ctx, call, plan, k, execute)
}

// answer gives the plan's answer, once its files are written and it is recorded.
func (a App) answer(ctx context.Context, plan Plan, caller string, began time.Time) (record.Run, error) {
	answer := plan.answer()
	if err := a.deliver(ctx, &answer, plan.drafts, caller); err != nil {
		return answer, fmt.Errorf("the files of an answer could not be written: %w", err)
	}
	answer.Seconds = new(time.Since(began).Seconds())

	// An answer that leaves no trace could never be found suspect, nor its audits counted.
	if _, err := a.State.Journal().Append(answer); err != nil {
		return answer, errors.New("an answer could not be recorded")
	}
	return answer, nil
}

// run makes the planned run and, if that explored and went wrong, the trusted one.
func (a App) run(ctx context.Context, call Call, plan Plan, k knowledge, execute Executor) (Result, error) {
	var result Result
	store := func(run record.Run) {
		var err error
		if !call.Stored {
			_, err = a.State.Journal().Append(run)
		}
		result.Run, result.Unrecorded = run, cmp.Or(result.Unrecorded, err)
		result.LearningDue = result.Unrecorded == nil && (result.LearningDue || a.due(k, run))
	}
	if plan.references != nil {
		run, err := a.runChecked(ctx, call, plan, execute, store)
		result.Run = run
		return result, err
	}

	next := plan.Run
	if plan.Trusted != nil {
		attempt, err := execute(ctx, record.Assignment{Run: next, Tentative: true, Cutoff: plan.Cutoff})
		if err == nil {
			store(attempt)
			if attempt.Status == record.OK || attempt.Status == record.Lost {
				return result, nil
			}
		}
		next.ID, next.Purpose, next.Knobs = record.NewID(), record.Call, plan.Trusted
		next.Outputs, next.Decision.Knobs = record.Quantities{}, "the trusted knobs, after an experiment that went wrong"
	}
	run, err := execute(ctx, record.Assignment{Run: next, Variants: a.variants(next, call, k)})
	if err == nil {
		store(run)
	}
	return result, err
}

// Bare makes a call with the default knobs, and neither reads nor records anything.
func (a App) Bare(ctx context.Context, call Call, execute Executor) (record.Run, error) {
	run := a.NewRun(record.Call, call.Inputs)
	knobs, err := a.Nearest(call.Inputs, call.Knobs)
	if err != nil {
		return run, err
	}

	run.Knobs, run.Decision.Knobs = knobs, "the defaults, since surtune is switched off"
	run.Seed = call.Seed
	if run.Seed == 0 {
		run.Seed = Seed(call.Random)
	}
	return execute(ctx, record.Assignment{Run: run})
}
