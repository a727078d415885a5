// Package replica keeps a local copy of what a server knows of an app: its
// snapshot and files of its journal. Calls read the copy as they read any
// state, and append to its outbox, so they work while the server is away.
package replica

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/store/statedir"
)

// Server is the server that SURTUNE_SERVER names. It is safe for concurrent use.
type Server struct {
	path, id string
	// readOnly says that the server takes no runs from these credentials, so the outbox waits.
	readOnly    bool
	now         func() time.Time
	callTimeout time.Duration

	mu   sync.Mutex
	conn *transport.Conn
}

// Named gives the server, without connecting, or nil if the environment names none.
func Named() (*Server, error) {
	path := credentials.Path()
	if path == "" {
		return nil, nil
	}
	file, err := credentials.Load(path)
	if err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path)
	return &Server{
		path: path, id: file.Server, readOnly: !file.Holder().MayRun(), now: time.Now, callTimeout: CallTimeout,
	}, err
}

// Over is the server at the other end of a connection.
func Over(conn *transport.Conn) *Server {
	return &Server{id: conn.Server, conn: conn, now: time.Now, callTimeout: CallTimeout}
}

// Conn connects, the first time.
func (s *Server) Conn(ctx context.Context) (_ *transport.Conn, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		s.conn, err = transport.Dial(ctx, s.path)
	}
	return s.conn, err
}

// Close drops the connection.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		s.conn.Close()
	}
}

// State gives the place of an app's replica.
func (s *Server) State(app engine.App) (statedir.App, error) {
	key, err := catalog.Of(app).History()
	return app.State.Root.Replica(key, s.id), err
}

// Replicates lists the replicas of this server in a state folder.
func (s *Server) Replicates(root statedir.Root) (apps []statedir.App) {
	names, _ := root.Apps() // an unreadable folder holds nothing to send
	for _, name := range names {
		if suffix := root.Replica("", s.id).Name; strings.HasSuffix(name, suffix) {
			apps = append(apps, statedir.App{Root: root, Name: name})
		}
	}
	return apps
}

// Refresh sends the outboxes of the app's state folder, and fetches what a call
// needs: the snapshot and the runs that came after it.
func (s *Server) Refresh(ctx context.Context, app engine.App) error { return s.sync(ctx, app, false) }

// Fetch is Refresh, for the whole history.
func (s *Server) Fetch(ctx context.Context, app engine.App) error { return s.sync(ctx, app, true) }

// KeepPropagation makes a result the app's latest on the server.
func (s *Server) KeepPropagation(ctx context.Context, app engine.App, r propagation.Result) error {
	_, err := request(ctx, s, protocol.Propagated, protocol.Propagation{Entry: catalog.Of(app), Result: r})
	return err
}

// KeepCalibration makes a result the app's latest on the server.
func (s *Server) KeepCalibration(ctx context.Context, app engine.App, r calibration.Result) error {
	_, err := request(ctx, s, protocol.Calibrated, protocol.Calibration{Entry: catalog.Of(app), Result: r})
	return err
}

// Learn has the server bring the app's models up to date, and fetches all.
func (s *Server) Learn(ctx context.Context, app engine.App, thorough bool) error {
	if err := s.Fetch(ctx, app); err != nil {
		return err
	}
	conn, err := s.Conn(ctx)
	if err == nil {
		_, err = transport.Request(ctx, conn, protocol.Learn,
			protocol.LearnRequest{Entry: catalog.Of(app), Thorough: thorough})
	}
	if err != nil {
		return err
	}
	return s.sync(ctx, app, true)
}

// Drain sends every outbox of a state folder.
func (s *Server) Drain(ctx context.Context, root statedir.Root) error {
	return s.drain(ctx, root, statedir.App{})
}

func (s *Server) drain(ctx context.Context, root statedir.Root, except statedir.App) (err error) {
	for _, at := range s.Replicates(root) {
		if names, _ := at.Journal().List(); at == except || !slices.ContainsFunc(names, statedir.InOutbox) {
			continue
		}
		if app, loadErr := catalog.Load(at); loadErr == nil { // or else it waits for a call of its own
			err = errors.Join(err, s.exchange(ctx, app, false))
		}
	}
	return err
}

func (s *Server) sync(ctx context.Context, app engine.App, whole bool) error {
	if err := s.adopt(ctx, app, whole); err != nil {
		return err
	}
	if err := s.exchange(ctx, app, whole); err != nil {
		return err
	}
	_ = s.drain(ctx, app.State.Root, app.State) // what is left waits for the next command
	return nil
}

// The limits of a call's dealings with the server.
const (
	// CallTimeout is how long a call waits for the server.
	CallTimeout = 3 * time.Second
	// fresh is how long a replica serves calls unchecked. Each call checks it when it ends.
	fresh = 30 * time.Second
)

// Before readies the replica for a call, unless it was lately refreshed or lately timed out.
func (s *Server) Before(app engine.App) error {
	if !app.Spec.Learns() || s.current(app) {
		return nil
	}
	return s.After(app)
}

// After sends a call's run and fetches what is new. A server that hangs delays only one call in a while.
func (s *Server) After(app engine.App) error {
	if s.lately(app.State.Stalled()) {
		return transport.ErrUnreachable
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.callTimeout)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- s.Refresh(ctx, app) }()
	select {
	case err := <-done:
		if deadline, _ := ctx.Deadline(); err == nil || time.Now().Before(deadline) {
			return err
		}
	case <-ctx.Done():
	}
	touch(app.State.Stalled(), "\n")
	return transport.ErrUnreachable
}

// lately reports whether a marker was touched within a short while, by the clock of any host.
func (s *Server) lately(marker string) bool {
	info, err := os.Stat(marker)
	return err == nil && s.now().Sub(info.ModTime()).Abs() < fresh
}

// current reports whether the replica was lately brought up to date for this very version of the app.
func (s *Server) current(app engine.App) bool {
	_, err := os.Stat(app.State.Snapshot(app.Fingerprint))
	synced, _ := os.ReadFile(app.State.Synced()) // with none, it never was
	return err == nil && string(synced) == app.Fingerprint && s.lately(app.State.Synced())
}

// touch writes a marker. Without it, a call merely asks the server once more.
func touch(marker, content string) {
	_ = atomicfile.Cache(marker, []byte(content))
}
