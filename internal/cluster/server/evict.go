package server

import (
	"context"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/store/filestore"
)

// evictEvery is how often the file store is brought within its limit, and how long a new file is safe.
const evictEvery = 10 * time.Minute

// startEvicting keeps each user's file store within its limit until stop is called.
func (s *Server) startEvicting(ctx context.Context) (stop func()) {
	limit, err := filestore.UsersLimit()
	if err != nil {
		s.Log("%v; no stored file will be evicted", err)
		return func() {}
	}

	ctx, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-time.After(evictEvery):
				for _, a := range s.allAccounts() {
					if err := transfer.Evict(ctx, a.conn, limit, now.Add(-evictEvery)); err != nil && ctx.Err() == nil {
						s.Log("cannot evict stored files: %v", err)
					}
				}
			}
		}
	})
	return func() { cancel(); loop.Wait() }
}
