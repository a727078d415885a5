package replica

import (
	"context"

	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/store/filestore"
)

// Files gives the server's file store for one call, or nil if the server does not answer in time.
func (s *Server) Files(app engine.App) filestore.Remote {
	if s.readOnly || s.lately(app.State.Stalled()) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.callTimeout)
	defer cancel()

	done := make(chan filestore.Remote, 1)
	go func() {
		if conn, err := s.Conn(ctx); err == nil {
			done <- transfer.Remote(conn)
		}
		close(done)
	}()

	select {
	case remote := <-done:
		return remote
	case <-ctx.Done():
		touch(app.State.Stalled(), "\n")
		return nil
	}
}
