// Package testserver runs a real server on loopback within a test, with workers whose runs are Go functions.
package testserver

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/cluster/worker"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/scheduler"
)

// Fingerprint is that of every app, here and on the workers.
const Fingerprint = "0123456789abcdef"

// Server ends with its test.
type Server struct {
	*server.Server
	// Access is its access file.
	Access string
	// Stop may be called more than once.
	Stop func()

	t   *testing.T
	mu  sync.Mutex
	log strings.Builder
}

// Start starts a server on a state folder, which may be that of one that has stopped.
func Start(t *testing.T, root statedir.Root) *Server {
	t.Helper()
	s := &Server{t: t, Access: filepath.Join(root.Server(), "access.json")}

	var err error
	s.Server, err = server.Start(t.Context(), server.Config{
		Root: root, Host: "127.0.0.1", Advertise: "127.0.0.1", Lease: time.Minute, Attempts: 2, Log: s.logf,
	})
	s.must(err)
	s.Stop = sync.OnceFunc(func() {
		s.Close()
		s.AwaitRetraining() // which would write into a folder that the test removes
	})
	t.Cleanup(s.Stop)

	s.must(credentials.File{Server: s.Identity.Server, NATS: s.NATS, Token: s.Identity.Token}.Save(s.Access))
	return s
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) logf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(&s.log, format+"\n", args...)
}

// Logged gives the server's log so far.
func (s *Server) Logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Dial connects as a client does.
func (s *Server) Dial() *transport.Conn { return s.DialWith(s.Access) }

// AddUser issues credentials, and gives their access file.
func (s *Server) AddUser(name string, role credentials.Role) (access string) {
	s.t.Helper()
	admin, err := credentials.Load(s.Access)
	s.must(err)

	file, grant := admin.Issue(credentials.User{Name: name, Role: role})
	_, err = transport.Request(s.t.Context(), s.Dial(), protocol.AddUser, grant)
	s.must(err)

	access = filepath.Join(s.t.TempDir(), name+".access")
	s.must(file.Save(access))
	return access
}

// DialWith connects with an access file.
func (s *Server) DialWith(access string) *transport.Conn {
	s.t.Helper()
	conn, err := transport.Dial(s.t.Context(), access)
	s.must(err)
	s.t.Cleanup(conn.Close)
	return conn
}

// AddApp writes a spec and serves it, and gives it with a state folder of its own.
func (s *Server) AddApp(name, source string) engine.App {
	s.t.Helper()
	dir := s.t.TempDir()
	path := filepath.Join(dir, name+".yaml")
	s.must(os.WriteFile(path, []byte(source), 0o600))

	state := statedir.App{Root: statedir.Root(filepath.Join(dir, "state")), Name: name}
	open := func() (engine.App, runner.Runner, error) {
		described, err := spec.Load(path)
		return engine.App{Spec: described, State: state, Fingerprint: Fingerprint},
			runner.Runner{Spec: described, State: state, Hasher: fingerprint.New("")}, err
	}
	s.must(s.Serve(s.t.Context(), open))

	app, _, err := open()
	s.must(err)
	return app
}

// AddWorker starts a worker with two cores. Each run is ok, unless simulate changes that or is stopped.
func (s *Server) AddWorker(simulate func(ctx context.Context, run *record.Run, log io.Writer)) {
	s.t.Helper()
	w := &worker.Worker{
		Conn: s.Dial(), Name: "worker", Offer: func() scheduler.Offer { return scheduler.Offer{Cores: []int{0, 1}} },
	}
	w.Execute = func(ctx context.Context, order protocol.Order, log io.Writer) protocol.Outcome {
		run := order.Run
		run.Status, run.Fingerprint, run.Seconds = record.OK, Fingerprint, new(1.0)
		simulate(ctx, &run, log)
		if ctx.Err() != nil {
			run.Status = record.Lost
		}
		return protocol.Outcome{Run: run}
	}

	ended := make(chan error, 1)
	go func() { ended <- w.Serve(s.t.Context()) }()
	s.t.Cleanup(func() { s.must(<-ended) })
	Await(s.t, func() bool { return len(s.Dispatcher.Status(protocol.Filter{}).Workers) > 0 })
}

// Await waits for a condition, and fails the test if it does not come.
func Await(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the condition has not come")
		}
	}
}
