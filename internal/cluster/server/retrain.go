package server

import (
	"fmt"

	"github.com/surtune/surtune/internal/engine/learner/retrain"
)

// restFactor is how many times as long as learning took, a history is then left alone.
const restFactor = 6

// newRetraining makes a history's loop. The loops take turns, so one app is retrained at a time.
func (s *Server) newRetraining(key string) *retrain.Loop {
	return retrain.New(retrain.Config{
		Clock: retrain.SystemClock{}, Rest: restFactor, Turn: &s.retraining,
		Warn: func(err error) { s.Log("%s: %v", key, err) },
	})
}

func (s *Server) stopRetraining() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, h := range s.histories {
		h.retraining.Stop()
	}
}

// requestRetraining has the app's models checked soon, and learned again if they are behind.
func (a serverApp) requestRetraining() {
	a.retraining.Request(retrain.Job{
		Key: fmt.Sprint(a.Fingerprint, a.Machine, a.State.Question),
		Due: func() bool {
			snap, _ := a.GateStatus()
			return snap == nil
		},
		Learn: func() error { return a.update(false) },
	})
}

// update learns now.
func (a serverApp) update(thorough bool) error {
	a.learning.Lock()
	defer a.learning.Unlock()

	l := a.learner()
	l.Thorough = thorough
	if err := retrain.Guarded(l.Update); err != nil {
		return err
	}
	return a.showSnapshot()
}

// AwaitRetraining waits for the learning that was under way when the server was closed.
func (s *Server) AwaitRetraining() {
	s.retraining.Lock()
	defer s.retraining.Unlock()
}
