package server

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/client"
	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	// A spec with more than manyFiles files is looked at only once in lookEvery, and any other at each call.
	manyFiles = 200
	lookEvery = 2 * time.Second
	// rereadLimit is how long an edited spec's files may take to reach the object store.
	rereadLimit = 10 * time.Minute
)

// Opener reads a spec of this machine as it is now.
type Opener func() (engine.App, runner.Runner, error)

// servedSpec is a spec that was named to `serve`.
type servedSpec struct {
	open Opener

	mu      sync.Mutex
	id      protocol.AppID
	paths   []string // of the spec and the files that travel with it
	stamp   string   // of those, from before they were last read
	looked  time.Time
	problem string // the last one that was logged
}

// Serve takes in a spec of this machine, and the runs that it has had without a
// server. Calls by name get it as it is then, with any edit to it or its files.
func (s *Server) Serve(ctx context.Context, open Opener) error {
	served := &servedSpec{open: open}
	app, entry, err := s.reread(ctx, served)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.served = append(s.served, served)
	s.mu.Unlock()

	runs, damage, err := app.State.Journal().ReadAll()
	if err != nil {
		return err
	}
	for _, d := range damage {
		s.Log("%v; that run is left out", d)
	}

	runs = slices.DeleteFunc(runs, func(r record.Run) bool { return s.file.Has(r.ID) })
	if _, err := s.store(credentials.Admin(), protocol.Delivery{Entry: entry, Runs: runs}); err != nil {
		return err
	}
	_, err = s.learn(protocol.LearnRequest{Entry: entry})
	return err
}

// reread registers a spec as it is now.
func (s *Server) reread(ctx context.Context, served *servedSpec) (app engine.App, entry catalog.Entry, err error) {
	app, runner, err := served.open()
	if err != nil {
		return app, entry, err
	}
	e, err := client.Registration(ctx, s.conn, app, runner)
	if err != nil {
		return app, entry, err
	}
	kept, err := s.keep(e)
	if err != nil {
		return app, entry, err
	}

	served.id, served.paths = kept.App, []string{app.Spec.Path}
	for _, item := range e.Files {
		served.paths = append(served.paths, item.Path)
	}
	return app, e.Entry, nil
}

// current gives a spec's registration, and first renews it if a file has changed.
// One that cannot be read stays as it was.
func (s *Server) current(served *servedSpec) protocol.AppID {
	served.mu.Lock()
	defer served.mu.Unlock()
	if len(served.paths) > manyFiles && time.Since(served.looked) < lookEvery {
		return served.id
	}

	stamp := stampOf(served.paths)
	served.looked = time.Now()
	if stamp == served.stamp {
		return served.id
	}

	ctx, cancel := context.WithTimeout(context.Background(), rereadLimit)
	defer cancel()
	before := served.id
	if _, _, err := s.reread(ctx, served); err != nil {
		if err.Error() != served.problem {
			s.Log("%v; calls get %s as it was before", err, served.paths[0])
		}
		served.problem = err.Error()
		return served.id
	}

	if served.id != before {
		s.Log("%s or one of its files has changed; calls get the new version", served.paths[0])
	}
	served.stamp, served.problem = stamp, ""
	return served.id
}

// stampOf changes whenever one of some files does.
func stampOf(paths []string) string {
	stamps := make([]string, len(paths))
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamps[i] = fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return spec.Digest(stamps...)
}

// servedApps gives the specs that were named to `serve` as they are now, by the keys of their histories.
func (s *Server) servedApps() map[string]*registered {
	s.mu.Lock()
	specs := slices.Clone(s.served)
	s.mu.Unlock()

	apps := map[string]*registered{}
	for _, served := range specs {
		if app, err := s.lookUp(s.current(served)); err == nil {
			apps[app.Key()] = app
		}
	}
	return apps
}
