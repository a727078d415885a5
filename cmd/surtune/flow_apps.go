package main

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/catalog"
	"github.com/surtune/surtune/internal/fleet"
	"github.com/surtune/surtune/internal/flow"
	"github.com/surtune/surtune/internal/machine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/scheduler"
)

// flowTargets opens the flow's apps as `run` would.
func flowTargets(c *cli.Context, f *flow.Flow) (map[*spec.Spec]*target, error) {
	targets := map[*spec.Spec]*target{}
	for _, s := range f.Specs() {
		t, err := openWords(c, []string{s.Path}, nil)
		if err != nil {
			return nil, err
		}
		if err := t.identify(); err != nil {
			return nil, err
		}
		targets[s] = t
	}
	return targets, nil
}

// flowFleet opens the workers, and says how many calls the engine makes at a time on CPUs.
func flowFleet(ctx context.Context, c *cli.Context, engine *flow.Engine, targets map[*spec.Spec]*target) (*fleet.Fleet, error) {
	server, err := namedServer()
	if err != nil {
		return nil, err
	}
	options := fleetOptions(c, server, engine.Meter.Notice)
	if server == nil {
		// A run on a GPU needs a core too.
		gpus := 0
		for _, t := range targets {
			gpus = max(gpus, len(spec.Suitable(t.runner.Offer, scheduler.Need{})))
		}
		_, cores := machine.Cores()
		engine.Jobs = cmp.Or(engine.Jobs, max(1, cores-gpus))
		options.Jobs = engine.Jobs + gpus
	}
	return fleet.Open(ctx, options)
}

// enrolFlow gives the engine its apps and workers.
func enrolFlow(ctx context.Context, workers *fleet.Fleet, engine *flow.Engine, targets map[*spec.Spec]*target) error {
	engine.Apps = map[*spec.Spec]flow.App{}
	for s, t := range targets {
		if err := cmp.Or(os.MkdirAll(t.State.Journal().Dir, 0o777), catalog.Save(t.App)); err != nil {
			return unusableState(err)
		}
		a, err := workers.Enrol(ctx, t.App, t.runner)
		if err != nil {
			return err
		}
		engine.Apps[s] = flow.App{App: a.App, Runner: t.runner, Call: a.Call, Runs: a.Learner.Runs}
	}
	engine.Offers = func() []scheduler.Offer {
		// Calls for the workers that a cluster could bring are what makes it start them.
		present, promised, _ := workers.Offers(ctx) // those last seen will do
		return slices.Concat(present, promised)
	}
	return nil
}

// closeSoon waits for the learning that the calls have set off, but after Ctrl-C
// only for a moment: a learner is safe to kill.
func closeSoon(ctx context.Context, workers *fleet.Fleet) {
	closed := make(chan struct{})
	go func() { workers.Close(); close(closed) }()
	var patience <-chan time.Time
	if ctx.Err() != nil {
		patience = time.After(time.Second)
	}
	select {
	case <-closed:
	case <-patience:
	}
}
