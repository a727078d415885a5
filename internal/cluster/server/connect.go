package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/nats-io/nats.go"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/natsserver"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/format/human"
)

// connect starts or joins NATS, and makes the administrator's object stores.
func (s *Server) connect(ctx context.Context) error {
	open := s.embed
	if s.External != nil {
		open = s.join
	}
	conn, err := open(ctx)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, conn.Close)
	s.conn, err = transport.Over(conn, s.Identity.Server)
	if err != nil {
		return err
	}

	layout, err := s.conn.MakeStores(ctx)
	if err != nil {
		return fmt.Errorf("cannot make the object stores: %w", err)
	}
	if s.External != nil {
		s.Log("NATS keeps %s of the files and outcomes", human.Count(layout.Replicas, "replica"))
	}
	if layout.Size > 0 {
		s.Log("the object store is limited to %s by NATS", human.Bytes(layout.Size))
	}
	return nil
}

func (s *Server) embed(context.Context) (*nats.Conn, error) {
	config, err := s.Identity.TLS()
	if err != nil {
		return nil, err
	}
	l := natsserver.Listening{
		Host:  s.Host,
		Port:  cmp.Or(s.Port, s.Identity.NATSPort),
		Admit: s.admit,
		TLS:   config,
		Dir:   s.path("nats"),
	}
	b, err := natsserver.Listen(l)
	if err != nil && s.Port == 0 && l.Port != 0 {
		s.Log("port %d is taken, so the server moves; copies of the access file must be renewed", l.Port)
		l.Port = 0
		b, err = natsserver.Listen(l)
	}
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, b.Close)
	s.embedded, s.Identity.NATSPort, s.Broken = b, b.Port(), b.Broken()
	s.NATS = credentials.NATS{
		URL:   "tls://" + net.JoinHostPort(s.Advertise, strconv.Itoa(b.Port())),
		Token: s.Identity.Token, Authority: s.Identity.Certificate, Name: credentials.CertificateName,
	}
	if err := s.SaveIdentity(); err != nil {
		return nil, err
	}
	return b.Connect()
}

// join connects to the user's NATS, and refuses one that would let anybody submit jobs.
func (s *Server) join(ctx context.Context) (*nats.Conn, error) {
	s.NATS = *s.External
	conn, err := transport.Connect(ctx, s.NATS)
	if err != nil {
		return nil, err
	}
	if !conn.AuthRequired() {
		conn.Close()
		return nil, errors.New("that NATS server admits clients with no credentials, " +
			"and any of them could run code on the workers; turn on its authorization")
	}
	return conn, nil
}
