package transport

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
)

// Subjects are what NATS lets a connection use.
type Subjects struct{ Publish, Subscribe []string }

// readingObjects gives the subjects that it takes to get objects, and to make some requests.
func readingObjects(server string, routes ...string) Subjects {
	s := Subjects{Subscribe: []string{"_INBOX.>"}, Publish: []string{
		"$JS.API.STREAM.INFO.*", "$JS.API.DIRECT.GET.>", "$JS.API.CONSUMER.>", "$JS.FC.>",
	}}
	for _, route := range routes {
		s.Publish = append(s.Publish, subjectOf(server, route))
	}
	return s
}

// ReaderSubjects are those of read-only credentials. A large reply comes as an object.
func ReaderSubjects(server string) Subjects { return readingObjects(server, protocol.Reading()...) }

// VisitorSubjects are those of a connection from Visit.
func VisitorSubjects(server string) Subjects {
	s := readingObjects(server, string(protocol.Recall))
	s.Publish = append(s.Publish, "$O.>", "$JS.API.STREAM.PURGE.*")
	return s
}

// permits refuses at once a request that NATS would drop without a reply.
func (c *Conn) permits(route string) error {
	if c.User.MayRun() || slices.Contains(protocol.Reading(), route) {
		return nil
	}
	return credentials.ErrReadOnly
}

type visits struct {
	mu   sync.Mutex
	open map[string]*Conn
}

// Visit gives a connection to the apps and files of a user, who may be c's own. It ends with c.
// The server lets only the administrator and hosts visit others.
func (c *Conn) Visit(ctx context.Context, user string) (*Conn, error) {
	if user == c.User.Name {
		return c, nil
	}

	c.visits.mu.Lock()
	defer c.visits.mu.Unlock()
	if c.visits.open[user] == nil {
		visit, err := dial(ctx, c.path, nats.UserInfo(credentials.Label(user), ""))
		if err != nil {
			return nil, fmt.Errorf("cannot reach the files of %s: %w", credentials.Label(user), err)
		}
		c.visits.open[user] = visit
	}
	return c.visits.open[user], nil
}

func (v *visits) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, visit := range v.open {
		visit.Close()
	}
}

// ErrClosed marks a connection that will not mend, as NATS gives one up when its credentials are refused twice.
var ErrClosed = fmt.Errorf("the connection is closed, as after the server has %w", ErrRefused)

// Closed reports whether the connection has ended for good.
func (c *Conn) Closed() bool { return c.conn.IsClosed() }
