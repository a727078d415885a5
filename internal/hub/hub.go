// Package hub joins commands, workers and the learner over NATS JetStream. The
// server is embedded, holds its streams in memory and opens no port: what makes
// a run durable is the journal.
package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/wire"
)

const (
	maxPayload = 64 << 20 // NATS allows no more; a run with large fields must fit
	// patience is how long a starved or suspended process may stall the server.
	patience = 24 * time.Hour
)

// Learner is what the hub feeds.
type Learner interface {
	// Store returns once the runs are on disk.
	Store(runs []record.Run) error
	// Publish brings the models up to date, and gives the encoded snapshot.
	Publish() ([]byte, error)
}

// Hub is a running server with the learner attached.
type Hub struct {
	server  *server.Server
	scratch string
	conn    *nats.Conn
	stream  jetstream.JetStream
	learner Learner

	stored  chan Stored
	closing chan struct{}
	stop    func()
	storing sync.WaitGroup
}

// Start starts a hub. Call Close when done.
func Start(ctx context.Context, learner Learner) (_ *Hub, err error) {
	h := &Hub{learner: learner, stored: make(chan Stored), closing: make(chan struct{})}
	defer func() {
		if err != nil {
			h.Close()
			err = fmt.Errorf("cannot start the embedded NATS server: %w", err)
		}
	}()
	// JetStream insists on a folder even when every stream is in memory.
	if h.scratch, err = os.MkdirTemp("", "surtune-nats-"); err != nil {
		return nil, err
	}
	h.server, err = server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: h.scratch,
		JetStreamMaxMemory: 16 * maxPayload, JetStreamMaxStore: 1 << 20, MaxPayload: maxPayload, MaxPending: 16 * maxPayload,
		PingInterval: patience, WriteDeadline: patience,
	})
	if err != nil {
		return nil, err
	}
	h.server.Start()
	if !h.server.ReadyForConnections(time.Minute) {
		return nil, errors.New("it did not become ready")
	}
	if h.conn, err = h.Connect(); err != nil {
		return nil, err
	}
	if h.stream, err = jetstream.New(h.conn, jetstream.WithDefaultTimeout(patience)); err != nil {
		return nil, err
	}
	if _, err = h.queue(ctx, wire.AssignmentStream, wire.AssignmentSubject, wire.Workers); err != nil {
		return nil, err
	}
	outcomes, err := h.queue(ctx, wire.OutcomeStream, wire.OutcomeSubject, wire.Learner)
	if err != nil {
		return nil, err
	}
	if _, err = h.conn.Subscribe(wire.LearnSubject, h.learn); err != nil {
		return nil, err
	}
	return h, h.storeFrom(outcomes)
}

// queue makes a stream whose messages each go to one reader, until acknowledged.
func (h *Hub) queue(ctx context.Context, name, subject, reader string) (jetstream.Consumer, error) {
	stream, err := h.stream.CreateStream(ctx, jetstream.StreamConfig{
		Name: name, Subjects: []string{subject}, Storage: jetstream.MemoryStorage, Retention: jetstream.WorkQueuePolicy,
	})
	if err != nil {
		return nil, err
	}
	return stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: reader, AckPolicy: jetstream.AckExplicitPolicy, MaxAckPending: -1})
}

// Connect opens a connection for a worker in this process.
func (h *Hub) Connect() (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(h.server), nats.Timeout(patience), nats.PingInterval(patience), nats.FlusherTimeout(patience))
}

// Assign offers a run to the workers.
func (h *Hub) Assign(ctx context.Context, a record.Assignment) error {
	data, err := json.Marshal(a)
	if err == nil {
		_, err = h.stream.Publish(ctx, wire.AssignmentSubject, data, jetstream.WithMsgID(string(a.Run.ID)))
	}
	return err
}

// Learn asks the learner to retrain, and gives the snapshot that it publishes.
func (h *Hub) Learn(ctx context.Context) ([]byte, error) {
	reply, err := h.conn.RequestWithContext(ctx, wire.LearnSubject, nil)
	if err != nil {
		return nil, err
	}
	if message := reply.Header.Get(wire.ErrorHeader); message != "" {
		return nil, errors.New(message)
	}
	return reply.Data, nil
}

func (h *Hub) learn(request *nats.Msg) {
	reply := nats.NewMsg(request.Reply)
	var err error
	if reply.Data, err = h.learner.Publish(); err == nil {
		err = request.RespondMsg(reply)
	}
	if err != nil {
		reply.Data = nil
		reply.Header.Set(wire.ErrorHeader, err.Error())
		_ = request.RespondMsg(reply) // it fails only once the hub is closed
	}
}

// Close stops the server. Outcomes that Stored has not yet given may be dropped.
func (h *Hub) Close() {
	close(h.closing)
	if h.stop != nil {
		h.stop()
	}
	h.storing.Wait()
	if h.conn != nil {
		h.conn.Close()
	}
	if h.server != nil {
		h.server.Shutdown()
		h.server.WaitForShutdown()
	}
	_ = os.RemoveAll(h.scratch) // it holds no data
}
