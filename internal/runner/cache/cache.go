// Package cache replays the stored result of an equal call, for apps with `cache: true`.
// All that it knows is in the file store, so whatever goes wrong here, the call just runs.
package cache

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// Cache is an app's cache as one caller uses it.
type Cache struct {
	Spec  *spec.Spec
	Files filestore.Store
	// Seeded says that {{seed}} reaches the program, so that calls with other seeds are not equal.
	Seeded bool
	// Reads, if set, gives the files that a version of the program was seen to open by itself.
	Reads func(fingerprint string) []string

	// Exact forbids a replay. The run is still stored, and checked against an earlier one.
	Exact bool
	// Detached says that the caller does not wait for runs, and so not for another's either.
	Detached bool
	// RunsHere says that this process makes the run itself, and so takes turns with all who share its Remote.
	RunsHere bool

	// A replay writes its streams to Stdout and Stderr, its produced files in
	// Caller and its kept ones in KeptFolder. Each but the last may be unset.
	Stdout, Stderr io.Writer
	Caller         string
	KeptFolder     func(record.ID) string
}

// Request is a call that the cache may serve.
type Request struct {
	// Run has the call's ID, purpose, fingerprint and inputs, and its seed if that counts.
	Run   record.Run
	Knobs record.Values // those set by hand
	State statedir.App
	// Refutes, if set, reports whether the history speaks against a stored result.
	Refutes func(record.Run) bool
}

func (r Request) refutes(stored record.Run) bool { return r.Refutes != nil && r.Refutes(stored) }

// key is shared by equal calls, but for the fingerprint, which a worker may find to be another.
func (c Cache) key(r Request) string {
	parts := []string{c.Spec.Name, fmt.Sprint(r.Run.Seed), texts(c.Spec.Produces), texts(c.Spec.Keep)}
	for _, o := range c.Spec.Agreeing() { // a result that nobody checked stands only for what was asked of it
		parts = append(parts, fmt.Sprint(o.Agree), c.Spec.Basis())
	}
	for _, values := range []record.Values{r.Run.Inputs, r.Knobs} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			parts = append(parts, name, values[name].Spelling())
			if file := values[name].File; file != nil {
				parts = append(parts, filepath.Base(file.Path)) // programs go by it, and print it
			}
		}
	}
	return spec.Digest(parts...)
}

func texts(entries []spec.Entry) string {
	var b strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&b, "%q", e.Text)
	}
	return b.String()
}

func (c Cache) result(fingerprint, key string) filestore.Entry[record.Run] {
	return filestore.Entry[record.Run]{Store: c.Files, Key: "result " + fingerprint + " " + key}
}

// mismatch holds the proof that a version of the program does not repeat itself.
func (c Cache) mismatch(fingerprint string) filestore.Entry[string] {
	return filestore.Entry[string]{Store: c.Files, Key: "mismatch " + fingerprint + " " + c.Spec.Name}
}

func (c Cache) isOff(ctx context.Context, fingerprint string) bool {
	_, found := c.mismatch(fingerprint).Load(ctx)
	return found
}

// Find gives the run that a call would replay, unless it is drawn for an audit. It changes nothing.
func (c Cache) Find(ctx context.Context, r Request) (stored record.Run, found bool) {
	stored, found = c.load(ctx, r.Run, c.key(r))
	return stored, found && !c.isOff(ctx, r.Run.Fingerprint) && !r.refutes(stored)
}

func (c Cache) load(ctx context.Context, call record.Run, key string) (stored record.Run, found bool) {
	if c.Exact {
		return stored, false
	}

	// Limits are no part of the fingerprint, and may have changed.
	stored, found = c.result(call.Fingerprint, key).Load(ctx)
	return stored, found && c.Spec.Assess(stored).Status == record.OK && !c.hasOtherNeighbours(stored, call.Inputs)
}

// Serve gives a replay, which the caller must record, or else what serve gives.
// Serve must put the use that it is handed, if any, on the run that it makes.
func (c Cache) Serve(
	ctx context.Context, r Request, serve func(*record.CacheUse) (record.Run, error),
) (record.Run, error) {
	if c.isOff(ctx, r.Run.Fingerprint) {
		return serve(nil)
	}

	use := &record.CacheUse{Key: c.key(r)}
	stored, found := c.load(ctx, r.Run, use.Key)
	if found && r.refutes(stored) {
		return serve(use)
	}

	use.First, use.Audit = !found && !c.Exact, found && c.drawAudit(ctx, r.Run.Fingerprint)
	otherwise := func() (record.Run, error) { return serve(use) }

	switch {
	case use.First && !c.Detached:
		return c.ServeInTurn(ctx, r, use.Key, otherwise)
	case found && !use.Audit:
		return c.replay(ctx, r.Run, stored, otherwise)
	}
	return otherwise()
}

// ServeInTurn waits for an equal call in progress. It replays the result that is then stored, or else
// gives what serve gives, while equal calls wait in their turn.
func (c Cache) ServeInTurn(
	ctx context.Context, r Request, key string, serve func() (record.Run, error),
) (record.Run, error) {
	name := r.Run.Fingerprint + "-" + key
	defer takeTurn(ctx, r.State.Calling(name))()
	if c.RunsHere && c.Files.Remote != nil {
		defer takeSharedTurn(ctx, filestore.Entry[claim]{Store: c.Files, Key: "claim " + name}, r.Run.ID)()
	}

	if stored, found := c.load(ctx, r.Run, key); found && !c.isOff(ctx, r.Run.Fingerprint) {
		return c.replay(ctx, r.Run, stored, serve)
	}
	return serve()
}

// Add makes a valid run the result of calls that equal it. Its files must be stored already. If it
// contradicts the result before it, it turns the cache off instead, and gives a notice for the user.
func (c Cache) Add(ctx context.Context, run *record.Run) (notice string) {
	entry, use := c.result(run.Fingerprint, run.Cache.Key), *run.Cache
	if stored, found := entry.Load(ctx); found {
		use.Mismatch = c.difference(ctx, stored, *run)
	}
	use.Stored, run.Cache = true, &use
	if use.Mismatch == "" {
		_ = entry.Save(ctx, *run) // if it fails, a later call runs and tries again
		return ""
	}

	_ = c.mismatch(run.Fingerprint).Save(ctx, use.Mismatch) // likewise
	return fmt.Sprintf("the cache of %s is now off, since the program does not repeat itself: %s. "+
		"Hand it {{seed}}, list what it reads under `depends:`, or remove `cache:`", c.Spec.Name, use.Mismatch)
}
