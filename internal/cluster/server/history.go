package server

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/learner"
	"github.com/surtune/surtune/internal/engine/learner/retrain"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// readLimit is about the most journal that one reply carries.
const readLimit = 8 << 20

// history is the server's record of one app.
type history struct {
	state      statedir.App
	learning   sync.Mutex
	retraining *retrain.Loop

	mu     sync.Mutex
	loaded map[string]*snapshot.Cache // by question; shared by the calls over HTTP
}

// serverApp is an app as some client sees it, with its state on the server.
type serverApp struct {
	engine.App
	*history
	server *Server
}

func (s *Server) appOf(entry catalog.Entry) (serverApp, error) {
	key, err := entry.History()
	if err != nil {
		return serverApp{}, err
	}
	if entry.Fingerprint != spec.SafeName(entry.Fingerprint) {
		return serverApp{}, errors.New("the app has no sound fingerprint")
	}
	s.mu.Lock()
	if s.histories[key] == nil {
		s.histories[key] = &history{state: statedir.App{Root: s.Root, Name: key}, retraining: s.newRetraining(key)}
	}
	h := s.histories[key]
	s.mu.Unlock()
	app, err := entry.App(h.state)
	if err != nil {
		return serverApp{}, err
	}
	h.giveModels(&app)
	return serverApp{App: app, history: h, server: s}, nil
}

func (a serverApp) learner() *learner.Learner {
	return &learner.Learner{App: a.App, Warn: func(message string) { a.server.Log("%s", message) }}
}

// Key is a dispatcher.History's.
func (a serverApp) Key() string { return a.state.Name }

// Ran is a dispatcher.History's. Audits of another version would never close the gate
// of the client's, so calls that workers serve must be judged by theirs.
func (a serverApp) Ran(fingerprint string) {
	if fingerprint == a.version() || fingerprint != spec.SafeName(fingerprint) {
		return
	}
	if err := a.server.file.SetVersion(a.versionKey(), a.Fingerprint, fingerprint); err != nil {
		a.server.Log("cannot note the workers' version of %s: %v", a.Key(), err)
	}
}

// version gives the app's fingerprint on the workers that make its user's runs, as far as that is known.
func (a serverApp) version() string {
	return cmp.Or(a.server.file.Version(a.versionKey(), a.Fingerprint), a.Fingerprint)
}

// versionKey keeps users apart, whose own workers may each have another version.
func (a serverApp) versionKey() string { return filepath.Join(a.Key(), a.User) }

// Recent is a dispatcher.History's.
func (a serverApp) Recent() []record.Run {
	runs, _ := a.learner().Runs(index.Query{Last: 2000}) // without them, times are learned anew
	return runs
}

// Store is a dispatcher.History's.
func (a serverApp) Store(outcomes []*protocol.Outcome) error {
	runs := make([]record.Run, len(outcomes))
	for i, o := range outcomes {
		if len(o.Log) > 0 {
			// A log is not worth failing the run for.
			if path := logOf(a.state, o.Run); atomicfile.Cache(path, o.Log) == nil && o.Run.Status != record.OK {
				o.Run.Log = path
			}
		}
		runs[i] = o.Run
	}
	if _, err := a.state.Journal().Append(runs...); err != nil {
		return err
	}
	// A tuning campaign asks at its end; learning meanwhile might disturb its timings.
	last := runs[len(runs)-1]
	tuning := last.Purpose.Tuning() || last.Purpose == record.Reference && last.Campaign != ""
	if !tuning && last.Fingerprint == spec.SafeName(last.Fingerprint) {
		a.Fingerprint, a.Machine = last.Fingerprint, last.Machine
		a.requestRetraining()
	}
	return nil
}

func logOf(app statedir.App, run record.Run) string {
	return filepath.Join(app.LogsFor(run.Status), spec.SafeName(string(run.ID))+".log")
}

func (s *Server) store(u credentials.User, d protocol.Delivery) (protocol.Nothing, error) {
	a, err := s.appOf(d.Entry)
	if err != nil {
		return protocol.Nothing{}, err
	}
	if slices.ContainsFunc(d.Runs, func(r record.Run) bool { return r.ID == "" }) {
		return protocol.Nothing{}, errors.New("a run has no ID")
	}
	if _, err := os.Stat(a.state.Entry()); err != nil {
		_ = catalog.Save(a.App) // the learner tries again
	}

	d.Runs, err = a.withoutForgotten(d.Runs)
	if err != nil {
		return protocol.Nothing{}, err
	}
	return protocol.Nothing{}, s.Dispatcher.DeliverAs(u, a, d.Runs)
}

func (s *Server) list(q protocol.ListRequest) (l protocol.Listing, err error) {
	a, err := s.appOf(q.Entry)
	if err != nil {
		return l, err
	}
	a.requestRetraining()
	// The snapshot is read first, so the files hold all that came after it.
	if data, _ := os.ReadFile(a.State.Snapshot(a.Fingerprint)); len(data) > 0 && spec.Digest(string(data)) != q.Snapshot {
		l.Snapshot = data
	}
	_, l.Files, err = a.state.Journal().ReadNew(func(string) bool { return true })
	return l, err
}

func (s *Server) read(w protocol.ReadRequest) (files []protocol.File, err error) {
	a, err := s.appOf(w.Entry)
	if err != nil {
		return nil, err
	}
	for size := 0; size < readLimit && len(files) < len(w.Names); {
		name := filepath.Base(w.Names[len(files)])
		data, err := os.ReadFile(filepath.Join(a.state.Journal().Dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		files, size = append(files, protocol.File{Name: name, Data: data, Gone: err != nil}), size+len(data)
	}
	return files, nil
}

func (s *Server) learn(l protocol.LearnRequest) (protocol.Nothing, error) {
	a, err := s.appOf(l.Entry)
	if err == nil {
		err = a.update(l.Thorough)
	}
	return protocol.Nothing{}, err
}

func (s *Server) keepCalibration(c protocol.Calibration) (protocol.Nothing, error) {
	a, err := s.appOf(c.Entry)
	if err == nil {
		err = calibration.Save(a.state, c.Result)
	}
	return protocol.Nothing{}, err
}

func (s *Server) keepPropagation(p protocol.Propagation) (protocol.Nothing, error) {
	a, err := s.appOf(p.Entry)
	if err == nil {
		err = propagation.Save(a.state, p.Result)
	}
	return protocol.Nothing{}, err
}

func (s *Server) runsOf(key string, q index.Query) ([]record.Run, error) {
	a := serverApp{App: engine.App{State: statedir.App{Root: s.Root, Name: key}}, server: s}
	return a.learner().Runs(q)
}

// Find gives the stored runs whose IDs start with a prefix: at most two.
func (s *Server) Find(prefix protocol.ID) (runs []record.Run, err error) {
	found, err := s.find(credentials.User{}, protocol.Search{IDs: []protocol.ID{prefix}})
	for _, f := range found {
		runs = append(runs, f.Run)
	}
	return runs, err
}

// find gives the stored runs whose IDs start with those asked for: at most two for each.
// Anyone may read a run, but only its owner and the administrator its log.
func (s *Server) find(u credentials.User, q protocol.Search) (found []protocol.Found, err error) {
	wanted := map[string][]record.ID{}
	for _, prefix := range q.IDs {
		matches, err := s.locate(prefix, 2)
		if err != nil {
			return nil, err
		}
		for _, m := range matches {
			wanted[m.History] = append(wanted[m.History], m.ID)
		}
	}
	for key, ids := range wanted {
		runs, err := s.runsOf(key, index.Query{IDs: ids})
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			f := protocol.Found{Run: run}
			if q.Logs && !u.Controls(run.User) {
				return nil, credentials.NotOwner(string(run.ID), run.User)
			}
			if q.Logs {
				f.Log, _ = os.ReadFile(logOf(statedir.App{Root: s.Root, Name: key}, run)) // there may be none, or none any more
			}
			found = append(found, f)
		}
	}
	return found, nil
}
