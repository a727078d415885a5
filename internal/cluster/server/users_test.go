package server_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/dev/testserver"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/store/record"
)

func TestFilesReachOnlyTheirOwnerHostsAndTheAdministrator(t *testing.T) {
	s, _ := start(t)
	ada, bob := s.AddUser("ada", credentials.Member), s.AddUser("bob", credentials.Member)
	host := s.AddUser("nodes", credentials.Host)
	must(0, s.DialWith(ada).Put(t.Context(), "result", strings.NewReader("42")))(t)
	s.Stop()
	s = testserver.Start(t, s.Root)

	read := func(conn *transport.Conn) (content []byte, err error) {
		err = conn.Get(t.Context(), "result", func(r io.Reader) (err error) {
			content, err = io.ReadAll(r)
			return err
		})
		return content, err
	}
	for _, access := range []string{ada, host, s.Access} {
		visit := must(s.DialWith(access).Visit(t.Context(), "ada"))(t)
		if content, err := read(visit); string(content) != "42" {
			t.Errorf("%s reads %q: %v", access, content, err)
		}
	}

	other := s.DialWith(bob)
	if _, err := read(other); !errors.Is(err, transport.ErrNoObject) {
		t.Errorf("bob's own store gives %v", err)
	}
	for _, owner := range []string{"ada", ""} {
		if _, err := other.Visit(t.Context(), owner); !errors.Is(err, transport.ErrRefused) {
			t.Errorf("bob's visit to %q gives %v", owner, err)
		}
	}
}

func TestNATSItselfStopsAReader(t *testing.T) {
	s, _ := start(t)
	access := s.AddUser("visitor", credentials.Reader)
	must(transport.Request(t.Context(), s.DialWith(access), protocol.GetStatus, protocol.Filter{}))(t)

	refusals := make(chan error, 1)
	file := must(credentials.Load(access))(t)
	conn := must(transport.Connect(t.Context(), file.NATS,
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })))(t)
	defer conn.Close()

	for _, name := range []string{string(protocol.Submit), string(protocol.Store), string(protocol.Reports)} {
		must(0, conn.Publish("surtune."+file.Server+"."+name, []byte("{}")))(t)
		must(0, conn.Flush())(t)
		if !errors.Is(conn.LastError(), nats.ErrPermissionViolation) || !strings.Contains((<-refusals).Error(), name) {
			t.Errorf("%s gives %v", name, conn.LastError())
		}
	}
}

func TestUserComesFromTheTokenAndEndsWithIt(t *testing.T) {
	s, app := start(t)
	access := s.AddUser("ada", credentials.Member)
	file := must(credentials.Load(access))(t)
	file.User, file.Role = "", ""
	must(0, file.Save(access))(t)
	conn := s.DialWith(access)

	run := goodRun(app)
	run.User = "bob"
	delivery := protocol.Delivery{Entry: catalog.Of(app), Runs: []record.Run{run}}
	must(transport.Request(t.Context(), conn, protocol.Store, delivery))(t)
	if stored := must(s.Find(run.ID))(t)[0]; stored.User != "ada" {
		t.Errorf("the run is stored for %q", stored.User)
	}
	if _, err := transport.Request(t.Context(), conn, protocol.RevokeUser, "ada"); err == nil {
		t.Error("a member has revoked credentials")
	}

	must(transport.Request(t.Context(), s.Dial(), protocol.RevokeUser, "ada"))(t)
	testserver.Await(t, conn.Closed)
	err := transport.Retry(t.Context(), 0, func(ctx context.Context) error {
		_, err := transport.Request(ctx, conn, protocol.Store, delivery)
		return err
	})
	if !errors.Is(err, transport.ErrRefused) {
		t.Errorf("after the revocation a request gives %v", err)
	}
}

func TestVersionOnOneUsersWorkersIsNotTakenForAnothers(t *testing.T) {
	s, app := start(t)
	ada := s.DialWith(s.AddUser("ada", credentials.Member))
	version := func(conn *transport.Conn) string {
		e := protocol.Registration{Entry: catalog.Of(app)}
		return must(transport.Request(t.Context(), conn, protocol.Register, e))(t).Fingerprint
	}

	s.AddWorker(func(_ context.Context, run *record.Run, _ io.Writer) { run.Fingerprint = "rebuilt" })
	call := engine.Call{Inputs: record.Values{"x": record.Number(2)}, Random: rand.New(rand.NewPCG(1, 2))}
	must(must(s.Apps(credentials.Admin()))(t)[0].Call(t.Context(), call))(t)
	if own, other := version(s.Dial()), version(ada); own != "rebuilt" || other != testserver.Fingerprint {
		t.Errorf("the worker's owner is told %s, and ada %s", own, other)
	}
}
