// Package natsserver embeds a NATS server with JetStream. No other package links that server.
package natsserver

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	maxPayload = 64 << 20 // NATS allows no more; a run with large fields must fit
	// stallLimit is how long a starved or suspended process may stall its own server.
	stallLimit = 24 * time.Hour
)

// Server is a running NATS server.
type Server struct {
	server  *server.Server
	auth    *authenticator
	token   string // of this process's own connections
	scratch string
	log     *fatalLog
}

// Private starts a server for this process alone. It opens no port and keeps nothing.
func Private() (*Server, error) {
	// JetStream insists on a folder even when every stream is in memory.
	scratch, err := os.MkdirTemp("", "surtune-nats-")
	if err != nil {
		return nil, fmt.Errorf("cannot start the embedded NATS server: %w", err)
	}
	s := &Server{scratch: scratch}
	return s, s.start(&server.Options{
		DontListen: true, StoreDir: scratch, JetStreamMaxStore: 1 << 20, PingInterval: stallLimit, WriteDeadline: stallLimit,
	})
}

// Listening describes a server for many machines.
type Listening struct {
	Host  string
	Port  int // 0 for any
	Admit Admit
	TLS   *tls.Config
	Dir   string // of its object store; the caller must hold a lock on it
}

// Listen starts a server that admits only TLS clients with a token.
func Listen(l Listening) (*Server, error) {
	if l.Admit == nil || l.TLS == nil {
		return nil, errors.New("a NATS server that listens needs a check of tokens and a certificate")
	}
	if l.Port == 0 {
		l.Port = server.RANDOM_PORT
	}
	s := &Server{token: rand.Text()}
	s.auth = &authenticator{owner: s, admit: l.Admit}
	return s, s.start(&server.Options{
		Host: l.Host, Port: l.Port, CustomClientAuthentication: s.auth, AuthTimeout: 30,
		TLSConfig: l.TLS, TLSTimeout: 30,
		StoreDir: l.Dir, SyncAlways: true, JetStreamMaxStore: 1 << 60, WriteDeadline: time.Minute,
	})
}

func (s *Server) start(options *server.Options) (err error) {
	defer func() {
		if err != nil {
			s.Close()
			err = fmt.Errorf("cannot start the embedded NATS server: %w", err)
		}
	}()
	options.NoSigs, options.JetStream, options.JetStreamMaxMemory = true, true, 16*maxPayload
	options.MaxPayload, options.MaxPending = maxPayload, 16*maxPayload
	s.server, err = server.NewServer(options)
	if err != nil {
		return err
	}
	log := &fatalLog{broken: make(chan error, 1)}
	s.log = log
	s.server.SetLogger(log, false, false)
	s.server.Start()
	for deadline := time.Now().Add(time.Minute); ; {
		ready := s.server.ReadyForConnections(50 * time.Millisecond)
		switch fatal := log.first(); {
		case fatal != nil:
			return fatal
		case ready:
			return nil
		case time.Now().After(deadline):
			return errors.New("it did not become ready")
		}
	}
}

// Broken tells when the store has failed a write, as on a full disk. NATS then
// refuses all further ones, until it is started again.
func (s *Server) Broken() <-chan error { return s.log.broken }

// Port gives the port that the server listens on, or 0.
func (s *Server) Port() int {
	if address, ok := s.server.Addr().(*net.TCPAddr); ok {
		return address.Port
	}
	return 0
}

// Connect opens a connection within this process.
func (s *Server) Connect() (*nats.Conn, error) { return s.ConnectTo("") }

// ConnectTo is Connect, to an account.
func (s *Server) ConnectTo(account string) (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(s.server), nats.Token(s.token), nats.UserInfo(account, ""),
		nats.MaxReconnects(-1),
		nats.Timeout(stallLimit), nats.PingInterval(stallLimit), nats.FlusherTimeout(stallLimit))
}

// Close stops the server.
func (s *Server) Close() {
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
	}
	_ = os.RemoveAll(s.scratch) // it holds no data
}

// fatalLog keeps the reasons for which the server or its store gives up, and drops all else.
type fatalLog struct {
	mu     sync.Mutex
	err    error
	broken chan error
}

func (l *fatalLog) first() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

func (l *fatalLog) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = fmt.Errorf(format, args...)
	}
}

func (l *fatalLog) Errorf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	if text := strings.ToLower(err.Error()); strings.Contains(text, "critical write error") ||
		strings.Contains(text, "will be disabled") {
		select {
		case l.broken <- err:
		default:
		}
	}
}

func (*fatalLog) Noticef(string, ...any) {}
func (*fatalLog) Warnf(string, ...any)   {}
func (*fatalLog) Debugf(string, ...any)  {}
func (*fatalLog) Tracef(string, ...any)  {}
