// Package accelerator trains networks and predicts large batches on NVIDIA GPUs, where that is
// faster. The work is done by the program surtune-cuda, whose results are checked against the
// CPU's. Without that program, or after any fault of it, the CPU does the work.
package accelerator

import (
	"fmt"
	"sync"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/models/train"
)

// GPUs is a models.Trainer and a offload.Device on the healthy GPUs that this process may use.
// It opens one only for work that repays that. It is safe for concurrent use.
type GPUs struct {
	notice func(string)
	find   sync.Once
	path   string
	turns  chan struct{} // holds a token for each GPU that is at work; nil if there is none

	mu       sync.Mutex
	unopened []string // devices' IDs
	idle     []*session
	forgone  float64 // the seconds that a GPU could have saved on the batches so far
	stopped  bool
}

// New returns GPUs that tell notice, which may be nil, of their first fault.
func New(notice func(message string)) *GPUs { return &GPUs{notice: notice} }

// Train trains a long task on a GPU, and a short one on the CPU. Both give the same network
// but for rounding, which grows with the steps. Concurrent calls take a GPU each.
func (g *GPUs) Train(t network.Task) (layers []network.Layer, err error) {
	c := trainingCost(t)
	if c.mostSaved() > startSeconds && g.try(c, func(s *session) (err error) {
		layers, err = s.train(t)
		return err
	}) {
		return layers, nil
	}
	return train.Trainer{}.Train(t)
}

// Evaluate takes batches once they would together have repaid the opening of a GPU.
func (g *GPUs) Evaluate(parts []offload.Part, points offload.Rows) (values offload.Rows, ok bool) {
	c := evaluationCost(parts, points)
	g.mu.Lock()
	g.forgone += max(c.mostSaved(), 0)
	repaid := g.forgone > startSeconds
	g.mu.Unlock()

	ok = repaid && c.mostSaved() > 0 && g.try(c, func(s *session) (err error) {
		values, err = s.evaluate(parts, points)
		return err
	})
	return values, ok
}

// Close frees the GPUs, and leaves any further work to the CPU.
func (g *GPUs) Close() { g.stop(nil) }

// try does the work on the next free GPU if that is faster, and reports whether it is done.
func (g *GPUs) try(c cost, work func(*session) error) bool {
	g.find.Do(g.findDevices)
	if g.turns == nil {
		return false
	}
	g.turns <- struct{}{}
	defer func() { <-g.turns }()

	s, err := g.take()
	if s == nil {
		g.stop(err)
		return false
	}
	defer g.giveBack(s)

	if !c.fasterOn(s.speed) {
		return false
	}
	if err := work(s); err != nil {
		g.stop(err)
		return false
	}
	return true
}

func (g *GPUs) findDevices() {
	var err error
	g.path, err = findProgram()
	if err != nil {
		return
	}

	devices, _ := gpu.Devices() // a GPU of unknown health is worth a try, since its results are checked
	for _, d := range devices {
		if d.Fault == "" {
			g.unopened = append(g.unopened, d.ID)
		}
	}
	if len(g.unopened) > 0 {
		g.turns = make(chan struct{}, len(g.unopened))
	}
}

// take gives an idle session, or else opens one. The caller has a turn. It gives nil once g has stopped.
func (g *GPUs) take() (*session, error) {
	s, deviceID := g.next()
	if deviceID == "" {
		return s, nil
	}
	return openSession(g.path, deviceID)
}

func (g *GPUs) next() (idle *session, unopened string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.stopped:
	case len(g.idle) > 0:
		idle, g.idle = g.idle[0], g.idle[1:]
	default:
		unopened, g.unopened = g.unopened[0], g.unopened[1:]
	}
	return idle, unopened
}

func (g *GPUs) giveBack(s *session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped {
		s.program.End()
	} else {
		g.idle = append(g.idle, s)
	}
}

// stop ends the use of all the GPUs, because of a fault or, with nil, for no fault.
func (g *GPUs) stop(fault error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if fault != nil && !g.stopped && g.notice != nil {
		g.notice(fmt.Sprintf("the GPU failed, so the CPU does the work: %v", fault))
	}
	for _, s := range g.idle {
		s.program.End()
	}
	g.idle, g.stopped = nil, true
}
