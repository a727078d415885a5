package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

const (
	// batch is the most runs in one delivery.
	batch = 256
	// step is how long one request may take.
	step = time.Minute
	// quickSize is how much journal a call has time to send.
	quickSize = 1 << 20
	// maxRaces is how often a listing may be overtaken by a compaction.
	maxRaces = 8
)

func request[Q, A any](ctx context.Context, s *Server, route protocol.Route[Q, A], q Q) (reply A, err error) {
	conn, err := s.Conn(ctx)
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, step)
	defer cancel()
	return transport.Request(ctx, conn, route, q)
}

// exchange sends the outbox and fetches what is new. It removes a file only
// once the replica holds its runs in another, so that a call which reads
// meanwhile, on any host, misses no failed audit.
func (s *Server) exchange(ctx context.Context, app engine.App, whole bool) error {
	j := app.State.Journal()
	had, err := j.List()
	if err != nil {
		return err
	}
	outbox := slices.DeleteFunc(slices.Clone(had), func(name string) bool { return !statedir.InOutbox(name) })
	sent, err := s.send(ctx, catalog.Of(app), j, outbox)
	if err != nil {
		return err
	}
	var theirs []string
	for races := 0; ; races++ {
		theirs, err = s.fetch(ctx, app, whole)
		if !errors.Is(err, errMerged) || races == maxRaces {
			break
		}
	}
	if err != nil {
		return err
	}
	// What was fetched completes only this snapshot. Another version's would miss the runs that go now.
	others, _ := os.ReadDir(app.State.Snapshots())
	for _, e := range others {
		if path := filepath.Join(app.State.Snapshots(), e.Name()); path != app.State.Snapshot(app.Fingerprint) &&
			!strings.HasPrefix(e.Name(), ".") {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for _, name := range had {
		_, listed := slices.BinarySearch(theirs, name)
		if _, delivered := slices.BinarySearch(sent, name); delivered || !listed && !statedir.InOutbox(name) {
			_ = os.Remove(filepath.Join(j.Dir, name)) // another call may have been first
		}
	}
	touch(app.State.Synced(), app.Fingerprint)
	_ = os.Remove(app.State.Stalled()) // mostly there is none
	return catalog.Save(app)
}

// send delivers the runs of some files, and names those that were whole. A
// damaged one stays, so that commands go on naming it.
func (s *Server) send(
	ctx context.Context, entry catalog.Entry, j journal.Journal, names []string,
) (whole []string, err error) {
	if s.readOnly {
		return nil, nil
	}

	var runs []record.Run
	for i, name := range names {
		file, err := j.Read(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		runs = append(runs, file.Runs...)
		if len(file.Damage) == 0 {
			whole = append(whole, name)
		}
		if len(runs) < batch && i < len(names)-1 {
			continue
		}
		for some := range slices.Chunk(runs, batch) {
			if _, err := request(ctx, s, protocol.Store, protocol.Delivery{Entry: entry, Runs: some}); err != nil {
				return nil, err
			}
		}
		runs = nil
	}
	return whole, nil
}

var errMerged = errors.New("the server kept compacting its journal while it was read; try again")

// fetch copies the server's snapshot and the files that the replica lacks, and gives the names of all.
func (s *Server) fetch(ctx context.Context, app engine.App, whole bool) ([]string, error) {
	j, path, entry := app.State.Journal(), app.State.Snapshot(app.Fingerprint), catalog.Of(app)
	old, _ := os.ReadFile(path) // with none, the server sends its own
	listing, err := request(ctx, s, protocol.List, protocol.ListRequest{Entry: entry, Snapshot: spec.Digest(string(old))})
	if err != nil {
		return nil, err
	}
	current := listing.Snapshot
	if current == nil {
		current = old
	}
	snap, _ := snapshot.Decode(current) // calls run for real without one
	have, err := j.List()
	if err != nil {
		return nil, err
	}
	needed := func(name string) bool {
		if snap == nil { // a call then picks its knobs from the latest runs
			return len(app.Spec.Knobs) > 0 && !journal.IsMerged(name)
		}
		return !snap.Covered(name) && (snap.Surrogate != nil || len(snap.Policies) > 0)
	}
	wanted := slices.DeleteFunc(slices.Clone(listing.Files), func(name string) bool {
		_, held := slices.BinarySearch(have, name)
		return held || !whole && !needed(name)
	})
	for len(wanted) > 0 {
		files, err := request(ctx, s, protocol.Read, protocol.ReadRequest{Entry: entry, Names: wanted})
		if err != nil {
			return nil, err
		}
		if len(files) == 0 || len(files) > len(wanted) {
			return nil, fmt.Errorf("the server sent %d of %d files", len(files), len(wanted))
		}
		for i, file := range files {
			if file.Gone {
				return nil, errMerged
			}
			if err := atomicfile.Replace(filepath.Join(j.Dir, filepath.Base(wanted[i])), file.Data); err != nil {
				return nil, err
			}
		}
		wanted = wanted[len(files):]
	}
	// If the snapshot has changed, another call has fetched a later one.
	if now, _ := os.ReadFile(path); listing.Snapshot != nil && slices.Equal(now, old) {
		err = atomicfile.Replace(path, listing.Snapshot)
		app.State.Prune()
	}
	return listing.Files, err
}

// adopt sends the runs that the app has in this state folder from before it
// used the server. Unless the whole is asked for, it leaves a long history to a command that can wait.
func (s *Server) adopt(ctx context.Context, app engine.App, whole bool) error {
	own := statedir.App{Root: app.State.Root, Name: app.Spec.Name}.Journal()
	names, err := own.List()
	if err != nil || len(names) == 0 || s.readOnly {
		return err
	}
	data, _ := os.ReadFile(app.State.Adopted()) // without it, the server passes over what it has
	before := strings.Fields(string(data))
	fresh := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, sent := slices.BinarySearch(before, name)
		return sent
	})
	size := int64(0)
	for _, name := range fresh {
		if info, err := os.Stat(filepath.Join(own.Dir, name)); err == nil {
			size += info.Size()
		}
	}
	if len(fresh) == 0 || !whole && size > quickSize {
		return nil
	}
	if _, err := s.send(ctx, catalog.Of(app), own, fresh); err != nil {
		return err
	}
	return atomicfile.Replace(app.State.Adopted(), []byte(strings.Join(names, "\n")))
}
