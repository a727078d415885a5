package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/surtune/surtune/internal/hub"
	"github.com/surtune/surtune/internal/journal"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/scheduler"
)

// maxLostInARow ends a campaign whose runs something keeps killing.
const maxLostInARow = 8

// loop keeps the workers busy.
type loop struct {
	*Session
	hub     *hub.Hub
	plan    strategy
	cores   *corePool
	waiting *record.Assignment // decided, but short of cores
	running int
	lost    int // in a row
	warned  []string
}

func (l *loop) run(ctx context.Context, abort func(), broken <-chan error) error {
	var failure error
	for {
		if failure == nil && ctx.Err() == nil {
			if err := l.assign(ctx); ctx.Err() == nil {
				failure = err
			}
		}
		if failure != nil {
			abort()
		}
		if l.running == 0 {
			return failure
		}
		select {
		case err := <-broken:
			return err
		case stored := <-l.hub.Stored():
			if err := l.receive(stored); failure == nil {
				failure = err
			}
		}
	}
}

func (l *loop) assign(ctx context.Context) (err error) {
	for l.running < l.Jobs {
		if l.waiting == nil {
			if l.waiting, err = l.plan.next(ctx, l.hub); l.waiting == nil || err != nil {
				return err
			}
		}
		a := l.waiting
		at, err := l.App.Spec.At(a.Run.Inputs, a.Run.Knobs)
		if err != nil {
			return err
		}
		need, err := l.App.Spec.Amount(l.App.Spec.Cores, at)
		if err != nil {
			return err
		}
		cores, free := l.cores.take(a.Run.ID, need)
		if !free {
			return nil
		}
		if cores != nil {
			a.Grant = &scheduler.Grant{Cores: cores}
		}
		if err := l.hub.Assign(context.WithoutCancel(ctx), *a); err != nil {
			return err
		}
		l.waiting = nil
		l.running++
	}
	return nil
}

func (l *loop) receive(stored hub.Stored) error {
	l.running--
	l.cores.release(stored.Run.ID)
	for _, warning := range stored.Warnings {
		if !slices.Contains(l.warned, warning) {
			l.warned = append(l.warned, warning)
			l.Meter.Notice(warning)
		}
	}
	switch {
	case stored.Fault != "":
		return errors.New(stored.Fault)
	case stored.Err != nil:
		if line, err := journal.Encode(stored.Run); err == nil {
			l.Meter.Notice("this run could not be stored: " + string(line))
		}
		return fmt.Errorf("cannot write the journal: %w; free some room, or set SURTUNE_DIR to a folder that you can write", stored.Err)
	case stored.Run.Status != record.Lost:
		l.lost = 0
	default:
		if l.lost++; l.lost >= maxLostInARow+l.Jobs {
			return fmt.Errorf("%d runs in a row were lost: %s", l.lost, stored.Run.Reason)
		}
	}
	return l.plan.ended(stored.Run)
}
