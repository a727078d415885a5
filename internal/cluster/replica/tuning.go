package replica

import (
	"context"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
)

const (
	// announceEvery is well within the time in which a marker expires.
	announceEvery = 10 * time.Second
	// farewell is the longest that the end of a campaign waits for the server to hear of it.
	farewell = time.Second
)

// AnnounceTuning tells the server that a campaign is under way, until release is called.
// Only the server's pages depend on that, so a failure is ignored.
func (s *Server) AnnounceTuning(app engine.App, campaign string, trials int) (release func()) {
	state := protocol.TuningState{Entry: catalog.Of(app), Campaign: campaign, Trials: trials}
	ctx, stop := context.WithCancel(context.Background())
	var announcer sync.WaitGroup
	announcer.Go(func() {
		for ctx.Err() == nil {
			_, _ = request(ctx, s, protocol.Tuning, state)
			select {
			case <-ctx.Done():
			case <-time.After(announceEvery):
			}
		}
	})

	return func() {
		stop()
		announcer.Wait()

		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		state.Ended = true
		_, _ = request(ctx, s, protocol.Tuning, state)
	}
}
