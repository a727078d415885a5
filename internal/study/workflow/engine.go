package workflow

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/format/progress"
	"github.com/surtune/surtune/internal/planning/dag"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// Engine runs a flow.
type Engine struct {
	Flow *Flow
	Apps map[*spec.Spec]App // one for each of Flow.Specs
	// Offers lists what the workers have now.
	Offers func() []scheduler.Offer
	Policy dag.Policy
	Meter  *progress.Meter

	Jobs  int     // calls at a time on CPUs; 0 is one for each core
	Exact bool    // no surrogate may answer
	Fresh bool    // no earlier run counts
	Seed  *uint64 // nil if the user gave none
}

// Check refuses what is wrong with the flow for these inputs, as far as that
// shows before any call is made.
func (f *Flow) Check(given record.Values) error {
	inputs, err := f.complete(given)
	if err != nil {
		return err
	}
	in := newInstance(f, inputs, nil)
	in.unfold(&agenda{})
	return in.fault
}

// Run runs the flow once. When ctx ends, the calls under way are stopped and
// the result is Interrupted.
func (e *Engine) Run(ctx context.Context, given record.Values) (result Result, err error) {
	inputs, err := e.Flow.complete(given)
	if err != nil {
		return result, err
	}
	s, err := e.newSession(func(r Result) error { result = r; return nil })
	if err != nil {
		return result, err
	}
	s.admit(request{inputs: inputs})
	err = s.drive(ctx, nil)
	if len(s.open) > 0 {
		result = s.open[0].instance.result()
	}
	return result, err
}

// Stream runs the flow for each JSON line, with the pinned inputs added, and
// emits the results in the same order. It holds only a few lines for each
// processor, so neither a fast writer nor a slow reader makes it grow.
func (e *Engine) Stream(ctx context.Context, lines io.Reader, pinned record.Values, emit func(Result) error) error {
	s, err := e.newSession(emit)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.varies, s.shared = e.Flow.varying(pinned), map[*node]*stage{}
	requests := make(chan request)
	go e.Flow.readStream(ctx, lines, pinned, requests)
	return s.drive(ctx, requests)
}

const (
	// linesPerProcessor keeps the processors busy while one slow line holds the output up.
	linesPerProcessor = 4
	// tick is how often decisions are reviewed when nothing ends.
	tick = time.Second
)

// session is one run of an Engine. Only drive's goroutine touches it.
type session struct {
	*Engine
	agenda
	apps    map[*node]*app
	planner *planner
	tally   tally
	emit    func(Result) error

	open     []admitted // in the order of the stream
	varies   map[*node]bool
	shared   map[*node]*stage
	returned chan outcome
	calling  int
}

// admitted is a request whose result has not been emitted.
type admitted struct {
	request
	instance *instance // nil if the request is at fault
}

// outcome is a call that has returned.
type outcome struct {
	task *task
	run  record.Run
	err  error
}

func (e *Engine) newSession(emit func(Result) error) (*session, error) {
	s := &session{
		Engine:   e,
		emit:     emit,
		apps:     map[*node]*app{},
		returned: make(chan outcome),
		tally:    tally{meter: e.Meter},
	}
	moved := moves{}
	for _, described := range e.Flow.Specs() {
		a, err := e.open(e.Apps[described], moved)
		if err != nil {
			return nil, err
		}
		for _, n := range e.Flow.nodes {
			if n.spec == described {
				s.apps[n] = a
			}
		}
	}
	s.planner = newPlanner(e.Policy, s.apps, e.Jobs, e.Offers())
	return s, nil
}

func (s *session) admit(r request) {
	next := admitted{request: r}
	if r.err == nil {
		next.instance = newInstance(s.Flow, r.inputs, s.shared)
		next.instance.line = r.line
		for n, stage := range next.instance.byNode {
			if s.shared != nil && !s.varies[n] {
				s.shared[n] = stage
			}
		}
	}
	s.open = append(s.open, next)
}

// drive returns once every request has its result, or else once every call has been stopped.
func (s *session) drive(ctx context.Context, requests <-chan request) error {
	ctx, stop := context.WithCancel(ctx)
	defer s.drain(stop)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		s.settle(ctx)
		if err := s.retire(); err != nil || requests == nil && len(s.open) == 0 {
			return err
		}
		s.dispatch(ctx)
		more := requests
		if len(s.open) >= linesPerProcessor*s.planner.size() {
			more = nil
		}
		select {
		case o := <-s.returned:
			s.receive(ctx, o)
		case r, ok := <-more:
			if ok {
				s.admit(r)
			} else {
				requests = nil
			}
		case <-ticker.C:
			s.planner.offer(s.Offers())
		case <-ctx.Done():
		}
	}
	return nil
}

// drain stops the calls under way. One that ends well meanwhile still counts.
func (s *session) drain(stop context.CancelFunc) {
	stop()
	for ; s.calling > 0; s.calling-- {
		if o := <-s.returned; o.err == nil && o.run.Status == record.OK {
			s.conclude(o)
		}
	}
	for _, a := range s.apps {
		_ = a.Runner.Hasher.Save() // it is only a cache
	}
}

// settle does all that needs no processor: it unfolds the instances, takes
// checkpoints, and queues the calls that remain.
func (s *session) settle(ctx context.Context) {
	for ctx.Err() == nil {
		for _, a := range s.open {
			if a.instance != nil && a.instance.unfold(&s.agenda) {
				s.planner.stale = true
				s.tally.count(s.open, s.shared != nil)
			}
		}
		s.tally.report(s.ended)
		s.ended = nil
		if len(s.ready) == 0 {
			return
		}
		for len(s.ready) > 0 && ctx.Err() == nil {
			t := s.ready[0]
			s.ready = s.ready[1:]
			s.takeUp(t)
		}
	}
}

func (s *session) takeUp(t *task) {
	a := s.apps[t.node()]
	var err error
	t.call, err = s.prepare(t, a)
	if err != nil {
		s.conclude(outcome{task: t, err: err})
		s.planner.stale = true
	} else if run, found := a.checkpoints.take(t.call, t.notBefore()); found {
		t.reused++
		s.conclude(outcome{task: t, run: run})
		s.planner.stale = true
	} else {
		s.planner.enqueue(t)
	}
}

// conclude ends a task, or readies it for another round.
func (s *session) conclude(o outcome) {
	again, err := false, o.err
	if err == nil {
		o.task.carryBounds(s.apps[o.task.node()].App.App, o.run)
		again, err = o.task.take(o.run)
	}
	switch {
	case again:
		s.tally.round(o.task)
		s.ready = append(s.ready, o.task)
	case err != nil:
		s.end(o.task, Failed, err.Error())
	default:
		s.end(o.task, OK, "")
	}
}

func (s *session) dispatch(ctx context.Context) {
	for t := s.planner.next(); t != nil; t = s.planner.next() {
		call, a := *t.call, s.apps[t.node()]
		label := t.label()
		call.Notice = func(message string) { s.Meter.Notice(label + ": " + message) }
		s.calling++
		go func() {
			run, err := a.Call(ctx, call)
			s.returned <- outcome{t, run, err}
		}()
	}
}

func (s *session) receive(ctx context.Context, o outcome) {
	s.calling--
	if ctx.Err() != nil && o.run.Status != record.OK {
		return // it was stopped, which is no failure
	}
	s.conclude(o)
	s.planner.returned(o)
}

// retire emits the results that are next in order.
func (s *session) retire() error {
	for len(s.open) > 0 {
		first := s.open[0]
		result := newResult(first.line, nil)
		switch {
		case first.instance == nil:
			result.fail(first.err.Error())
		case first.instance.finished():
			result = first.instance.result()
		default:
			return nil
		}
		s.open = slices.Delete(s.open, 0, 1)
		if err := s.emit(result); err != nil {
			return err
		}
	}
	return nil
}
