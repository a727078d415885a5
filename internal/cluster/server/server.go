// Package server is what `serve` runs: a dispatcher whose queue is on disk, the
// histories and learners of every app, and the NATS server that joins them to
// clients and workers.
package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/dispatcher"
	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/natsserver"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/scheduler"
)

// Config describes a server.
type Config struct {
	Root statedir.Root
	// Host and Port are where the embedded NATS server listens. Port 0 is the
	// one of last time, or else any.
	Host string
	Port int
	// Advertise is the host by which clients reach it.
	Advertise string
	// External, if set, is an existing NATS server or cluster to use instead.
	External *credentials.NATS

	Lease    time.Duration
	Attempts int
	Queues   []scheduler.Queue
	Promised []scheduler.Offer
	Log      func(format string, args ...any)
}

// Server is a running server.
type Server struct {
	Config
	Identity   credentials.Identity
	Users      *credentials.Roster
	NATS       credentials.NATS // how clients get in
	Dispatcher *dispatcher.Dispatcher
	// Broken tells when the server must be started again, since its object store has failed.
	Broken <-chan error

	embedded  *natsserver.Server // nil with an external one
	conn      *transport.Conn    // the administrator's
	file      *jobstore.File
	closers   []func()
	collector collector
	// retraining is held while an app is learned unasked.
	retraining sync.Mutex
	// admitting is held while a user is added or revoked.
	admitting sync.Mutex

	mu         sync.Mutex
	accounts   map[string]*account // by user
	histories  map[string]*history
	registered map[protocol.AppID]*registered
	used       map[protocol.AppID]time.Time // when each was last registered, or given a job
	served     []*servedSpec
}

// Start starts a server. Call Close when done.
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	s := &Server{
		Config: config, accounts: map[string]*account{},
		histories: map[string]*history{}, registered: map[protocol.AppID]*registered{},
		used: map[protocol.AppID]time.Time{},
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := s.lock(); err != nil {
		return nil, err
	}
	s.Identity, err = credentials.LoadIdentity(s.path("identity.json"), s.Advertise, statedir.Host())
	if err != nil {
		return nil, err
	}
	s.Users, err = credentials.LoadRoster(s.path("users.json"), s.Identity)
	if err != nil {
		return nil, err
	}
	if err := s.openQueue(); err != nil {
		return nil, err
	}
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.stopRetraining, s.startCollecting(ctx))
	s.Dispatcher, err = dispatcher.Start(ctx, s.conn, dispatcher.Config{
		Open:         func(id protocol.AppID) (dispatcher.History, error) { return s.open(id) },
		Store:        s.file,
		Retry:        dispatcher.RetryPolicy{Lease: s.Lease, Attempts: s.Attempts, Writes: true},
		IntakeOnDisk: s.External != nil,
		Queues:       s.Queues,
		Promised:     s.Promised,
		Log:          s.Log,
	})
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.closeAccounts, s.Dispatcher.Close, s.closeClients)
	return s, s.openAccounts(ctx)
}

// Close stops the server. Its workers go on, and report when it is back.
func (s *Server) Close() {
	for _, stop := range slices.Backward(s.closers) {
		stop()
	}
}

func (s *Server) path(name string) string { return filepath.Join(s.Root.Server(), name) }

// SaveIdentity keeps a changed port for the next start.
func (s *Server) SaveIdentity() error { return s.Identity.Save(s.path("identity.json")) }

// lock keeps a second server out: NATS would let it in, and lose messages.
func (s *Server) lock() error {
	if err := errors.Join(atomicfile.MkdirShared(string(s.Root)), os.MkdirAll(s.Root.Server(), 0o700)); err != nil {
		return fmt.Errorf("the state folder cannot be used: %w; set SURTUNE_DIR to a folder that you can write", err)
	}
	f, err := os.OpenFile(s.path("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = f.Close() }) // it holds no data
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return fmt.Errorf("another server uses %s; stop it, or set SURTUNE_DIR to another folder", s.Root)
	} else if err != nil {
		return fmt.Errorf("cannot lock %s: %w; set SURTUNE_DIR to a folder on a local disk", f.Name(), err)
	}
	if !statedir.Local(s.Root.Server()) {
		s.Log("%s is on a network file system, where neither the lock nor bbolt is safe; set SURTUNE_DIR to a local disk",
			s.Root)
	}
	return nil
}

// openQueue sets a damaged file aside, since the journal matters more.
func (s *Server) openQueue() (err error) {
	path := s.path("queue.db")
	s.file, err = jobstore.Open(path)
	if err == nil {
		_, _, err = s.file.Jobs()
		if err == nil {
			err = s.noteStored()
		}
	}
	if errors.Is(err, jobstore.ErrDamaged) {
		aside := path + ".damaged-" + time.Now().UTC().Format("20060102T150405")
		if err := os.Rename(path, aside); err != nil {
			return err
		}
		s.Log("the queue is %v; it is set aside as %s. "+
			"Stored runs are safe, and commands that wait for jobs must be run again", err, aside)
		s.file, err = jobstore.Open(path)
		if err == nil {
			err = s.noteStored()
		}
	}
	if s.file != nil {
		s.closers = append(s.closers, func() { _ = s.file.Close() }) // every commit was synced
	}
	return err
}

// noteStored mends a crash between the sync of a journal and that of the queue.
func (s *Server) noteStored() error {
	keys, err := s.storedHistories()
	var stored []jobstore.Stored
	for _, key := range keys {
		app := statedir.App{Root: s.Root, Name: key}
		files, _, _ := app.Journal().ReadNew(journal.IsMerged) // the learner names what is unreadable
		for _, file := range files {
			for _, run := range file.Runs {
				if !s.file.Has(run.ID) {
					stored = append(stored, jobstore.Stored{ID: run.ID, History: key})
				}
			}
		}
	}
	return errors.Join(err, s.file.Commit(nil, stored))
}
