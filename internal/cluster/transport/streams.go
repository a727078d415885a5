package transport

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

// intakeWindow is the most messages that are handed over and not yet acknowledged. A
// backlog beyond it waits in the stream, where it is not delivered over and over.
const intakeWindow = 4096

// Intake hands over each outcome, with a function that acknowledges it. It
// first makes their stream: in memory, or on disk like the object stores.
func (c *Conn) Intake(
	ctx context.Context, onDisk bool, take func(outcome protocol.Outcome, ack func()),
) (stop func(), err error) {
	stream, err := c.outcomeStream(ctx, onDisk)
	if err != nil {
		return nil, err
	}
	// Pushing spares the round trips of a pull, and needs no mending after a cut.
	consumer, err := stream.CreateOrUpdatePushConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "hub", DeliverSubject: c.subject("intake"), AckPolicy: jetstream.AckExplicitPolicy,
		MaxAckPending: intakeWindow,
	})
	if err != nil {
		return nil, err
	}
	consuming, err := consumer.Consume(func(m jetstream.Msg) {
		ack := func() { _ = m.Ack() } // if it is lost, the outcome comes again and is passed over
		outcome, err := unpack[protocol.Outcome](context.Background(), c, m.Headers(), m.Data())
		if err != nil {
			ack() // its worker still holds it, and sends it again
			return
		}
		take(outcome, ack)
	})
	if err != nil {
		return nil, err
	}
	return consuming.Stop, nil
}

func (c *Conn) outcomeStream(ctx context.Context, onDisk bool) (jetstream.Stream, error) {
	config := jetstream.StreamConfig{
		Name: c.name("outcomes"), Subjects: []string{c.subject(string(protocol.Outcomes))},
		Retention: jetstream.WorkQueuePolicy, Storage: jetstream.MemoryStorage,
	}
	if !onDisk {
		return c.stream.CreateOrUpdateStream(ctx, config)
	}

	_, err := c.ensure(ctx, config.Name, messagesSize, func(ctx context.Context, l Layout) error {
		config.Storage, config.Replicas, config.MaxBytes = jetstream.FileStorage, l.Replicas, l.Size
		_, err := c.stream.CreateStream(ctx, config)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot make the stream of outcomes: %w", err)
	}
	return c.stream.Stream(ctx, config.Name)
}
