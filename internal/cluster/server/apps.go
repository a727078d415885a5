package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/cluster/client"
	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/runner/cache"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
)

// cachedApps bounds the registrations that are kept parsed.
const cachedApps = 1024

// registered is an app that workers can run.
type registered struct {
	serverApp
	id     protocol.AppID
	copied bool
	typed  bool
	seeded bool
}

func (s *Server) register(u credentials.User, e protocol.Registration) (protocol.Registered, error) {
	e.User, e.Copy = u.Name, false
	return s.keep(e)
}

func (s *Server) keep(e protocol.Registration) (protocol.Registered, error) {
	served, err := s.appOf(e.Entry)
	if err != nil {
		return protocol.Registered{}, err
	}
	served.User = e.User
	data, err := json.Marshal(e)
	id := protocol.AppID(spec.Digest(string(data)))
	err = errors.Join(err, s.file.Register(id, served.Key(), e), catalog.Save(served.App))
	if e.Command == nil && !e.Copy {
		err = errors.Join(err, s.noteVersion(e.User, served))
	}
	if err != nil {
		return protocol.Registered{}, fmt.Errorf("the server cannot write its state folder: %w", err)
	}

	s.use(id)
	return protocol.Registered{App: id, Fingerprint: served.version()}, nil
}

// use keeps an app's files from being collected for a while.
func (s *Server) use(id protocol.AppID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used[id] = time.Now()
}

func (s *Server) lookUp(id protocol.AppID) (*registered, error) {
	s.mu.Lock()
	app := s.registered[id]
	s.mu.Unlock()
	if app != nil {
		return app, nil
	}
	e, err := s.file.Registration(id)
	if err != nil {
		return nil, err
	}
	app = &registered{id: id, copied: e.Copy, typed: e.Command != nil, seeded: e.Seeded}
	app.serverApp, err = s.appOf(e.Entry)
	if err != nil {
		return nil, err
	}
	app.User = e.User
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.registered) >= cachedApps {
		clear(s.registered)
	}
	s.registered[id] = app
	return app, nil
}

func (s *Server) open(id protocol.AppID) (serverApp, error) {
	app, err := s.lookUp(id)
	if err != nil {
		return serverApp{}, err
	}
	s.use(id)
	return app.serverApp, nil
}

// App is an app that can be called by name, as it was last registered.
type App struct {
	// Name is the spec's or, if another app has a better or equal claim to that, Key.
	Name string
	Key  string // of its history
	Spec *spec.Spec

	server     *Server
	caller     credentials.User
	registered *registered
	served     bool // its spec was named to `serve`
}

// callable gives, by history, a user's latest app that has a spec, or else the
// administrator's. Any other's would run that one's code on the user's workers.
func (s *Server) callable(user string) (map[string]*registered, error) {
	ids, err := s.file.Latest()
	apps := map[string]*registered{}
	for _, id := range ids {
		app, err := s.lookUp(id)
		if err != nil || app.typed || app.copied {
			continue
		}
		if app.User == user || app.User == "" && apps[app.Key()] == nil {
			apps[app.Key()] = app
		}
	}
	return apps, err
}

// Apps lists the apps that a user can call, by name.
func (s *Server) Apps(u credentials.User) (apps []App, err error) {
	served := s.servedApps()
	callable, err := s.callable(u.Name)

	namesakes := map[string][]App{}
	for key, app := range callable {
		a := App{Name: key, Key: key, server: s, caller: u, registered: app}
		if served[key] != nil && app.User == "" {
			a.registered, a.served = served[key], true
		}
		a.Spec = a.registered.Spec
		namesakes[a.Spec.Name] = append(namesakes[a.Spec.Name], a)
	}

	for name, group := range namesakes {
		key := bearer(group)
		for _, a := range group {
			if a.Key == key {
				a.Name = name
			}
			apps = append(apps, a)
		}
	}
	slices.SortFunc(apps, func(a, b App) int { return strings.Compare(a.Name, b.Name) })
	return apps, err
}

// Latest gives the app's newest valid real run, or the zero run.
func (a App) Latest() record.Run {
	runs, _ := a.registered.learner().Runs(index.Query{Last: 1, Real: true, Accept: func(r record.Run) bool {
		return r.Status == record.OK && r.Source == record.FromRun
	}})
	return append(runs, record.Run{})[0]
}

// Preview gives the gate as calls would find it now.
func (a App) Preview() engine.Preview { return a.callersVersion().Preview() }

// callersVersion gives the app as the caller's workers have it.
func (a App) callersVersion() serverApp {
	served := a.registered.serverApp
	served.User = a.caller.Name
	served.Fingerprint = served.version()
	return served
}

func (a App) ready(ctx context.Context, call *engine.Call) (*client.App, error) {
	if !a.caller.MayRun() {
		return nil, credentials.ErrReadOnly
	}
	account := a.server.accountOf(a.caller.Name)
	id, err := account.own(ctx, a.registered)
	if err != nil {
		return nil, err
	}

	for _, v := range a.Spec.Inputs {
		// The server has no view of the workers' files.
		if v.Shape == spec.Free && call.Inputs[v.Name].Kind == record.KindText && call.MustRun == "" {
			call.MustRun = fmt.Sprintf("%s is free text, which may name a file", v.Name)
		}
	}
	call.Cache = a.cache(*call)
	served := a.callersVersion()
	served.requestRetraining()
	return account.client.Within(served.App, id), nil
}

// cache gives the cache for a call, or nil.
// Its caller has no folder here, so `fetch` must find the kept files of a run.
func (a App) cache(call engine.Call) *cache.Cache {
	if !a.Spec.Cache || len(a.Spec.Keep) > 0 || call.MustRun != "" {
		return nil
	}

	files := filestore.At(a.server.Root)
	if !a.caller.IsAdmin() {
		files.Dir = a.server.path(filepath.Join("files", a.caller.Name))
	}
	return &cache.Cache{Spec: a.Spec, Files: files, Seeded: a.registered.seeded}
}

// Call serves one wrapped call, and returns once it is stored. When ctx ends, its run is stopped.
func (a App) Call(ctx context.Context, call engine.Call) (record.Run, error) {
	app, err := a.ready(ctx, &call)
	if err != nil {
		return record.Run{}, err
	}
	return app.Call(ctx, call)
}

// Submit is Call, but returns once a real run is in the queue. Such a run has no status yet.
func (a App) Submit(ctx context.Context, call engine.Call) (record.Run, error) {
	app, err := a.ready(ctx, &call)
	if err != nil {
		return record.Run{}, err
	}
	run, _, err := app.Submit(ctx, call)
	return run, err
}
