package worker

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// keptApps is how many apps' files a worker holds while no run uses them.
const keptApps = 8

// installed is an app whose files are here, or on their way.
type installed struct {
	id     protocol.AppID
	root   string // stands for / on the owner's machine
	home   string // the spec's folder there
	runner runner.Runner
	err    error
	ready  chan struct{}
	cancel context.CancelFunc

	users int
	used  time.Time

	mu    sync.Mutex
	sum   string
	taken time.Time
}

// fingerprint lets runs that start within a moment share one.
func (app *installed) fingerprint() (_ string, err error) {
	const moment = 100 * time.Millisecond
	app.mu.Lock()
	defer app.mu.Unlock()
	if app.sum == "" || time.Since(app.taken) > moment {
		app.taken = time.Now()
		app.sum, err = app.runner.Fingerprint()
	} else if app.runner.WatchesReads() {
		// A caller may have seen a change already, and must not get a replay from before it.
		app.sum = app.runner.Reads(app.sum).Fingerprint()
	}
	return app.sum, err
}

// use gives an app, fetching it once for all who ask. Call leave after it, whatever the error.
func (s *Site) use(ctx context.Context, id protocol.AppID) (*installed, error) {
	s.mu.Lock()
	app := s.apps[id]
	if app == nil {
		fetching, cancel := context.WithCancel(context.Background())
		app = &installed{
			id:     id,
			root:   filepath.Join(s.Dir, "apps", string(record.NewID())),
			ready:  make(chan struct{}),
			cancel: cancel,
		}
		s.apps[id] = app
		go func() {
			defer close(app.ready)
			app.err = s.install(fetching, app)
		}()
	}
	app.users++
	s.mu.Unlock()
	select {
	case <-app.ready:
		return app, app.err
	case <-ctx.Done():
		return app, ctx.Err()
	}
}

func (s *Site) leave(app *installed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	app.users, app.used = app.users-1, time.Now()
	if app.users > 0 {
		return
	}
	app.cancel()
	<-app.ready
	if app.err == nil {
		if len(s.apps) <= keptApps {
			return
		}
		for _, other := range s.apps {
			if other.users == 0 && other.used.Before(app.used) {
				app = other
			}
		}
	}
	delete(s.apps, app.id)
	_ = os.RemoveAll(app.root) // or else it goes with the worker's folder
}

func (s *Site) install(ctx context.Context, app *installed) error {
	var e protocol.Registration
	err := transport.Retry(ctx, time.Minute, func(ctx context.Context) (err error) {
		e, err = transport.Request(ctx, s.Conn, protocol.Recall, app.id)
		return err
	})
	if err != nil {
		return err
	}
	app.home = e.Entry.Dir
	app.runner = runner.Runner{
		State:      statedir.App{Root: statedir.Root(s.Dir), Name: e.Entry.Name},
		Hasher:     s.hasher,
		Env:        environment(e.Env),
		Home:       app.home,
		FolderPool: &s.folders,
	}
	app.runner.Remote = transfer.Remote(s.Conn)
	if e.Command != nil {
		if _, err := os.Stat(e.Dir); err != nil {
			return fmt.Errorf("a command given after -- runs in the folder where it was typed, and %s has no %s; "+
				"write a spec, whose files travel", statedir.Host(), e.Dir)
		}
		app.runner.Typed, app.runner.Dir = true, e.Dir
		app.runner.Spec, err = e.Spec()
		return err
	}
	e.Entry.Dir = transfer.Under(app.root, e.Entry.Dir)
	app.runner.Spec, err = e.Spec()
	if err != nil {
		return err
	}
	for i, entry := range app.runner.Spec.Files {
		if filepath.IsAbs(entry.Text) {
			app.runner.Spec.Files[i].Text = transfer.Under(app.root, entry.Text)
		}
	}
	if err := os.MkdirAll(e.Entry.Dir, 0o700); err != nil {
		return err
	}
	return transfer.Receive(ctx, s.Conn, e.Files, app.root)
}
