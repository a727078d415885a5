// Package transport is a connection to a dispatcher: typed requests and messages, and
// the object store. It holds no NATS server.
package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/surtune/surtune/internal/cluster/credentials"
)

// ErrUnreachable marks a failure that may mend by itself.
var ErrUnreachable = errors.New("the server does not answer")

// Conn is safe for concurrent use.
type Conn struct {
	Server string // the server's ID
	// User is who the access file says that its holder is.
	User credentials.User

	path   string // of the access file
	visits visits
	conn   *nats.Conn
	stream jetstream.JetStream
	stores stores
}

// Over wraps an open NATS connection.
func Over(conn *nats.Conn, server string) (*Conn, error) {
	stream, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	return &Conn{
		Server: server, User: credentials.Admin(), conn: conn, stream: stream, visits: visits{open: map[string]*Conn{}},
	}, err
}

// Dial connects to the server of an access file, within ctx's deadline if it
// has one. A connection that is cut mends itself, even if the server comes back on
// another port.
func Dial(ctx context.Context, path string) (*Conn, error) { return dial(ctx, path) }

func dial(ctx context.Context, path string, more ...nats.Option) (*Conn, error) {
	file, err := credentials.Load(path)
	if err != nil {
		return nil, err
	}
	if file.NATS.Name == credentials.CertificateName {
		more = append(more, nats.SetCustomDialer(follower{path, file.Server, timeoutOf(ctx)}), nats.SkipHostLookup())
	}
	conn, err := Connect(ctx, file.NATS, more...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	c, err := Over(conn, file.Server)
	c.User, c.path = file.Holder(), path
	return c, err
}

func timeoutOf(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(time.Until(deadline), time.Millisecond)
	}
	return 15 * time.Second
}

// Connect opens a NATS connection, always over TLS.
func Connect(ctx context.Context, to credentials.NATS, more ...nats.Option) (*nats.Conn, error) {
	config, err := to.TLS()
	if err != nil {
		return nil, err
	}
	options := []nats.Option{
		nats.Secure(config), nats.Timeout(timeoutOf(ctx)), nats.Name("surtune"),
		nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		nats.ReconnectJitter(250*time.Millisecond, 250*time.Millisecond),
		// Whatever matters is sent again, so nothing stale is to pile up meanwhile.
		nats.ReconnectBufSize(-1), nats.PingInterval(10 * time.Second), nats.MaxPingsOutstanding(3),
		nats.FlusherTimeout(timeoutOf(ctx)),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
	switch {
	case to.Creds != "":
		options = append(options, nats.UserCredentialBytes([]byte(to.Creds)))
	case to.User != "":
		options = append(options, nats.UserInfo(to.User, to.Password))
	default:
		options = append(options, nats.Token(to.Token))
	}
	conn, err := nats.Connect(to.URL, append(options, more...)...)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, nats.ErrAuthorization) || strings.Contains(strings.ToLower(err.Error()), nats.AUTHORIZATION_ERR):
		return nil, fmt.Errorf("%s %w", to.URL, ErrRefused)
	case untrusted || errors.Is(err, nats.ErrSecureConnWanted):
		return nil, fmt.Errorf("%s does not show the certificate that was expected, so no credentials were sent: %w",
			to.URL, err)
	}
	return nil, fmt.Errorf("%w at %s (%w); check that it runs", ErrUnreachable, to.URL, err)
}

// ErrRefused marks credentials that the server does not accept.
var ErrRefused = errors.New("refused the credentials; get a current copy of them")

// follower dials the address that the access file gives now.
type follower struct {
	path, server string
	timeout      time.Duration
}

func (f follower) Dial(network, address string) (net.Conn, error) {
	if file, err := credentials.Load(f.path); err == nil && file.Server == f.server {
		address = strings.TrimPrefix(file.NATS.URL, "tls://")
	}
	return net.DialTimeout(network, address, f.timeout)
}

// Connected reports whether the connection is up now.
func (c *Conn) Connected() bool { return c.conn.IsConnected() }

// Flush waits until the server has all that was sent.
func (c *Conn) Flush(timeout time.Duration) error { return c.conn.FlushTimeout(timeout) }

// Close drops the connection.
func (c *Conn) Close() {
	c.conn.Close()
	c.visits.close()
}

// name gives a stream or bucket a name that no other server on a shared cluster has.
func (c *Conn) name(what string) string { return "surtune-" + c.Server + "-" + what }

func (c *Conn) subject(name string) string { return subjectOf(c.Server, name) }

func subjectOf(server, name string) string { return "surtune." + server + "." + name }
