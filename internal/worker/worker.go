// Package worker takes assignments from the hub, makes the runs, and sends the outcomes back.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/wire"
)

// sendLimit is generous, because giving up on an outcome loses a run.
const sendLimit = 24 * time.Hour

// Execute makes one run.
type Execute func(record.Assignment) wire.Outcome

// Serve makes one run at a time until ctx ends. It always finishes, and
// reports, the run in hand: to cut that short is up to execute.
func Serve(ctx context.Context, conn *nats.Conn, execute Execute) error {
	stream, err := jetstream.New(conn, jetstream.WithDefaultTimeout(sendLimit))
	if err != nil {
		return err
	}
	assignments, err := stream.Consumer(context.WithoutCancel(ctx), wire.AssignmentStream, wire.Workers)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		m, err := assignments.Next(jetstream.FetchContext(ctx))
		if err != nil && (ctx.Err() != nil || idle(err)) {
			continue
		} else if err != nil {
			return err
		}
		// A local worker dies only with its hub, so no lease needs keeping alive.
		if err := m.Ack(); err != nil {
			return err
		}
		var a record.Assignment
		if err := json.Unmarshal(m.Data(), &a); err != nil {
			return fmt.Errorf("unreadable assignment: %w", err)
		}
		data, err := json.Marshal(execute(a))
		if err == nil {
			_, err = stream.Publish(context.WithoutCancel(ctx), wire.OutcomeSubject, data, jetstream.WithMsgID(string(a.Run.ID)))
		}
		if err != nil {
			return fmt.Errorf("cannot report run %s: %w", a.Run.ID, err)
		}
	}
	return nil
}

// idle reports whether a fetch merely found nothing, or slept through a Ctrl-Z.
func idle(err error) bool {
	return errors.Is(err, nats.ErrTimeout) || errors.Is(err, jetstream.ErrNoHeartbeat) || errors.Is(err, context.DeadlineExceeded)
}
