package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/client"
	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/natsserver"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/replica"
	"github.com/surtune/surtune/internal/cluster/transport"
)

// account is the server's end of one user's NATS account, which has subjects and object stores of its own.
// NATS lets only that user's token in, so whatever comes on this connection is theirs.
type account struct {
	server *Server
	name   string
	conn   *transport.Conn
	client *client.Client // makes the user's calls over HTTP

	copying sync.Mutex
	copies  map[string]appCopy // by history; the files of an earlier one may have been collected
}

// user gives the account's user, with their present role.
func (a *account) user() credentials.User {
	u, _ := a.server.Users.Named(a.name) // one who is yet to be added has no role
	return credentials.User{Name: a.name, Role: u.Role}
}

// admit decides where a token leads. With another user's name, it asks to visit that one's files.
func (s *Server) admit(token, visited string) (natsserver.Admission, bool) {
	u, valid := s.Users.Holder(token)
	admission := natsserver.Admission{Holder: u.Name, Account: u.Name}

	var subjects transport.Subjects
	switch {
	case visited != "":
		users := s.Users.Users()
		i := slices.IndexFunc(users, func(other credentials.User) bool { return credentials.Label(other.Name) == visited })
		if i < 0 || !u.MayShare() {
			return admission, false
		}
		admission.Account, subjects = users[i].Name, transport.VisitorSubjects(s.Identity.Server)
	case !u.MayRun():
		subjects = transport.ReaderSubjects(s.Identity.Server)
	}

	admission.Publish, admission.Subscribe = subjects.Publish, subjects.Subscribe
	return admission, valid
}

// openAccounts serves the administrator and every user. A revoked one's files stay within reach.
func (s *Server) openAccounts(ctx context.Context) error {
	if err := s.serveAccount(ctx, &account{server: s, conn: s.conn}); err != nil {
		return err
	}

	users := s.Users.Users()[1:]
	if s.External != nil && len(users) > 0 {
		s.Log("with an existing NATS server only the administrator is served; the users' credentials do not work")
		return nil
	}
	for _, u := range users {
		if err := s.openAccount(ctx, u.Name); err != nil {
			s.Log("%v; that user is not served until the next start", err)
		}
	}
	return nil
}

// openAccount starts to serve a user, unless that is done.
func (s *Server) openAccount(ctx context.Context, name string) error {
	if s.accountOf(name) != nil {
		return nil
	}
	conn, err := s.embedded.ConnectTo(name)
	if err != nil {
		return fmt.Errorf("cannot open the NATS account of %s: %w", name, err)
	}

	a := &account{server: s, name: name, copies: map[string]appCopy{}}
	a.conn, err = transport.Over(conn, s.Identity.Server)
	a.conn.User = credentials.User{Name: name, Role: credentials.Member}
	if err == nil {
		_, err = a.conn.MakeStores(ctx)
	}
	if err == nil {
		err = s.Dispatcher.Serve(ctx, a.conn, a.user)
	}
	if err == nil {
		err = s.serveAccount(ctx, a)
	}
	if err != nil {
		conn.Close()
		return fmt.Errorf("cannot open the NATS account of %s: %w", name, err)
	}
	return nil
}

// serveAccount answers the requests that are not the dispatcher's.
func (s *Server) serveAccount(ctx context.Context, a *account) (err error) {
	a.client, err = client.Open(ctx, client.Options{Server: replica.Over(a.conn)})
	if err != nil {
		return err
	}

	s.mu.Lock()
	s.accounts[a.name] = a
	s.mu.Unlock()

	return errors.Join(
		handleAs(a, protocol.Register, s.register),
		handleAs(a, protocol.Recall, s.recall),
		handleAs(a, protocol.Store, s.store),
		handleAs(a, protocol.Find, s.find),
		handleAs(a, protocol.Collect, s.collect),
		handleAs(a, protocol.Tail, s.tail),
		handleAs(a, protocol.AddUser, adminOnly(s.addUser)),
		handleAs(a, protocol.RevokeUser, adminOnly(s.revokeUser)),
		handleAs(a, protocol.ListUsers, adminOnly(s.listUsers)),
		transport.Handle(a.conn, protocol.List, s.list),
		transport.Handle(a.conn, protocol.Read, s.read),
		transport.Handle(a.conn, protocol.Learn, s.learn),
		transport.Handle(a.conn, protocol.Propagated, s.keepPropagation),
		transport.Handle(a.conn, protocol.Calibrated, s.keepCalibration),
		transport.Handle(a.conn, protocol.Tuning, s.noteTuning),
		a.conn.Flush(time.Minute),
	)
}

// handleAs serves a route whose answer depends on who asks.
func handleAs[Q, A any](a *account, route protocol.Route[Q, A], handle func(credentials.User, Q) (A, error)) error {
	return transport.Handle(a.conn, route, func(q Q) (reply A, err error) {
		u := a.user()
		// NATS stops a reader's request, but not one that was under way when its user was revoked.
		if !u.MayRun() && !slices.Contains(protocol.Reading(), string(route)) {
			return reply, credentials.ErrReadOnly
		}
		return handle(u, q)
	})
}

func adminOnly[Q, A any](handle func(Q) (A, error)) func(credentials.User, Q) (A, error) {
	return func(u credentials.User, q Q) (reply A, err error) {
		if !u.IsAdmin() {
			return reply, fmt.Errorf("%w: only the server's administrator may do that", credentials.ErrDenied)
		}
		return handle(q)
	}
}

func (s *Server) accountOf(user string) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accounts[user]
}

func (s *Server) allAccounts() []*account {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.accounts))
}

func (s *Server) closeClients() {
	for _, a := range s.allAccounts() {
		a.client.Close()
	}
}

func (s *Server) closeAccounts() {
	for _, a := range s.allAccounts() {
		a.conn.Close()
	}
}
