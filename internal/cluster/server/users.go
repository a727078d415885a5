package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/dispatcher"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
)

// tailLimit is how long a worker gets to send the end of a run's streams.
const tailLimit = 30 * time.Second

var errExternal = errors.New("with --nats, everyone holds the same NATS credentials and surtune cannot tell " +
	"them apart; for users, start the server without --nats")

// Holder gives the user whose token this is, if the server serves them.
func (s *Server) Holder(token string) (u credentials.User, valid bool) {
	u, valid = s.Users.Holder(token)
	return u, valid && s.accountOf(u.Name) != nil
}

func (s *Server) addUser(g credentials.Grant) (done protocol.Nothing, err error) {
	if s.External != nil {
		return done, errExternal
	}
	if err := g.Check(); err != nil {
		return done, err
	}

	s.admitting.Lock()
	defer s.admitting.Unlock()
	if err := s.openAccount(context.Background(), g.Name); err != nil {
		return done, err
	}
	if err := s.Users.Add(g); err != nil {
		return done, err
	}
	s.Log("user %s was added as a %s", g.Name, g.Role)
	return done, nil
}

// revokeUser drops a user's connections and cancels their jobs, which would else go on to run their code.
func (s *Server) revokeUser(name string) (cancelled []protocol.ID, err error) {
	s.admitting.Lock()
	defer s.admitting.Unlock()
	if err := s.Users.Revoke(name); err != nil {
		return nil, err
	}
	s.Log("user %s was revoked", name)

	if s.embedded != nil {
		err = s.embedded.Disconnect(name)
	}
	user, _ := s.Users.Named(name) // Revoke has found it
	cancelled, cancelErr := s.Dispatcher.CancelAs(user, protocol.Cancellation{})
	return cancelled, errors.Join(err, cancelErr)
}

// listUsers sums every history by user.
func (s *Server) listUsers(protocol.Nothing) ([]protocol.Usage, error) {
	users := s.Users.Users()
	list, byName := make([]protocol.Usage, len(users)), map[string]*protocol.Usage{}
	for i, u := range users {
		list[i].User, byName[u.Name] = u, &list[i]
	}
	count := index.Query{Accept: func(run record.Run) (keep bool) {
		if usage := byName[run.User]; usage != nil {
			usage.Charge(run)
		}
		return false
	}}

	keys, err := s.storedHistories()
	for _, key := range keys {
		_, readErr := s.runsOf(key, count)
		err = errors.Join(err, readErr)
	}
	return list, err
}

// recall gives a registration only in the account that made it, so a job can run no other user's app.
func (s *Server) recall(u credentials.User, id protocol.AppID) (protocol.Registration, error) {
	e, err := s.file.Registration(id)
	if err == nil && e.User != u.Name {
		return protocol.Registration{}, fmt.Errorf("%w: that app is another user's", credentials.ErrDenied)
	}
	return e, err
}

// tail asks a running job's worker, in the account of that one's owner.
func (s *Server) tail(u credentials.User, id protocol.ID) ([]byte, error) {
	jobs := s.Dispatcher.Status(protocol.Filter{ID: id, Most: 1}).Jobs
	if len(jobs) != 1 || jobs[0].WorkerID == "" {
		return nil, fmt.Errorf("run %s is with no worker now; try again", id)
	}
	j := jobs[0]
	if !u.Controls(j.User) {
		return nil, credentials.NotOwner(string(j.ID), j.User)
	}

	ctx, cancel := context.WithTimeout(context.Background(), tailLimit)
	defer cancel()
	owner, worker := dispatcher.Unqualify(j.WorkerID)
	if a := s.accountOf(owner); a != nil {
		if log, err := transport.Request(ctx, a.conn, protocol.TailOf(worker), j.ID); err == nil {
			return log, nil
		}
	}
	return nil, fmt.Errorf("run %s is with %s, which does not answer", j.ID, j.Worker)
}
