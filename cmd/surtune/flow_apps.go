package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/catalog"
	"github.com/surtune/surtune/internal/flow"
	"github.com/surtune/surtune/internal/machine"
	"github.com/surtune/surtune/internal/pipeline"
	"github.com/surtune/surtune/internal/record"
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

// enrolFlow gives the engine its apps and workers.
func enrolFlow(_ context.Context, engine *flow.Engine, targets map[*spec.Spec]*target) (release func(), err error) {
	offer, _ := machine.Offer()
	engine.Apps, engine.Offers = map[*spec.Spec]flow.App{}, func() []scheduler.Offer { return []scheduler.Offer{offer} }
	for s, t := range targets {
		if err := catalog.Save(t.App); err != nil {
			return nil, unusableState(err)
		}
		engine.Apps[s] = flow.App{App: t.App, Runner: t.runner, Call: func(ctx context.Context, call pipeline.Call) (record.Run, error) {
			result, err := t.Serve(ctx, call, func(ctx context.Context, a record.Assignment) (record.Run, error) {
				outcome, err := t.runner.Execute(ctx, a)
				return outcome.Run, err
			})
			if result.LearningDue {
				t.startLearner()
			}
			if result.Unrecorded != nil {
				err = unusableState(result.Unrecorded)
			}
			return result.Run, err
		}}
	}
	return func() {}, nil
}
