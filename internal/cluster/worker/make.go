package worker

import (
	"context"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/store/record"
)

// Make makes an order's run. It asks for the fingerprint each time, since the
// program may be rebuilt or the deck edited during a long campaign.
func Make(
	ctx context.Context, runner runner.Runner, fingerprint func() (string, error), order protocol.Order,
) protocol.Outcome {
	a := order.Assignment
	a.Tentative = false // nobody reads the streams, so none needs holding back
	var err error
	a.Run.Fingerprint, err = fingerprint()
	if err != nil {
		return fault(a.Run, err.Error())
	}
	if order.Probe {
		a.Run.Status = record.OK
		return protocol.Outcome{Run: a.Run}
	}
	outcome, err := runner.ExecuteWatched(ctx, a)
	switch {
	case err != nil:
		return fault(a.Run, err.Error())
	case outcome.Unstartable:
		missing := fault(a.Run, outcome.Run.Reason)
		missing.Missing = true
		return missing
	}
	order.Blame(&outcome.Run)
	return protocol.Outcome{Run: outcome.Run, Warnings: outcome.Warnings}
}

func fault(run record.Run, reason string) protocol.Outcome {
	run.Status, run.Reason = record.Lost, reason
	return protocol.Outcome{Run: run, Fault: reason}
}
