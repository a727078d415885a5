package worker

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
)

// Sites gives each user whose runs come here a Site, so that no run is served from another's files or cache.
type Sites struct {
	// Own is that of the worker's owner. The others are like it.
	Own *Site

	mu     sync.Mutex
	others map[string]*Site
}

// Execute is a Worker's.
func (s *Sites) Execute(ctx context.Context, order protocol.Order, log io.Writer) protocol.Outcome {
	site, err := s.siteOf(ctx, order.Run.User)
	if err != nil {
		return unprepared(ctx, order.Run, err)
	}
	return site.Execute(ctx, order, log)
}

func (s *Sites) siteOf(ctx context.Context, user string) (*Site, error) {
	var conn *transport.Conn
	err := transport.Retry(ctx, 15*time.Second, func(ctx context.Context) (err error) {
		conn, err = s.Own.Conn.Visit(ctx, user)
		return err
	})
	if err != nil || conn == s.Own.Conn {
		return s.Own, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if site := s.others[user]; site != nil {
		return site, nil
	}

	dir := filepath.Join(s.Own.Dir, "users", credentials.Label(user))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if s.others == nil {
		s.others = map[string]*Site{}
	}
	s.others[user] = &Site{Conn: conn, Dir: dir, Offer: s.Own.Offer, Unbound: s.Own.Unbound, asideDir: s.Own.Dir}
	return s.others[user], nil
}

// Close is a Site's, for all of them.
func (s *Sites) Close() (unsent []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, site := range s.others {
		unsent = append(unsent, site.Close()...)
	}
	return append(unsent, s.Own.Close()...)
}
