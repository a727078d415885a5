package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	errorHeader = "Surtune-Error"
	// bulkHeader names the object that holds a message too large for the NATS server.
	bulkHeader = "Surtune-Bulk"
	headerRoom = 4 << 10
	bulkLimit  = 10 * time.Minute
	// NATS holds a message in memory about six times over, so a longer one than this goes by way of its disk.
	inlineLimit = 16 << 20
	// burstLimit is the longest message that is stored as one object, which is all that the first release reads.
	burstLimit = 64 << 20
)

func pack[M any](ctx context.Context, c *Conn, subject string, message M) (*nats.Msg, error) {
	data, err := json.Marshal(message)
	inline, fits := &nats.Msg{Subject: subject, Data: data}, int64(len(data)) < c.conn.MaxPayload()-headerRoom
	if err != nil || fits && len(data) < inlineLimit {
		return inline, err
	}

	ctx, cancel := context.WithTimeout(ctx, bulkLimit)
	defer cancel()
	store, err := c.open(ctx, bulk)
	if err != nil && fits { // a private server has no stores
		return inline, nil
	} else if err != nil {
		return nil, fmt.Errorf("a message of %d MB is too large: %w", len(data)>>20, err)
	}

	m, name := nats.NewMsg(subject), string(record.NewID())
	m.Header.Set(bulkHeader, name)
	if len(data) < burstLimit {
		return m, store.write(ctx, jetstream.ObjectMeta{Name: name}, data)
	}
	return m, store.put(ctx, name, bytes.NewReader(data))
}

func unpack[M any](ctx context.Context, c *Conn, header nats.Header, data []byte) (message M, err error) {
	if text := header.Get(errorHeader); text != "" {
		return message, errors.New(string(data))
	}
	if name := header.Get(bulkHeader); name != "" {
		data, err = c.readBulk(ctx, name)
		if err != nil {
			return message, unreachable(err)
		}
	}
	err = json.Unmarshal(data, &message)
	return message, err
}

func (c *Conn) readBulk(ctx context.Context, name string) (data []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, bulkLimit)
	defer cancel()
	store, err := c.open(ctx, bulk)
	if err != nil {
		return nil, err
	}

	err = store.get(ctx, name, func(r io.Reader) (err error) {
		data, err = io.ReadAll(r)
		return err
	})
	return data, err
}

func unreachable(err error) error {
	switch {
	case errors.Is(err, nats.ErrConnectionClosed):
		return ErrClosed
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("%w; check that `surtune serve` runs", ErrUnreachable)
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return fmt.Errorf("%w: the connection is cut", ErrUnreachable)
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

// Request makes a request. Failures of the connection are ErrUnreachable.
func Request[Q, A any](ctx context.Context, c *Conn, route protocol.Route[Q, A], request Q) (reply A, err error) {
	if err := c.permits(string(route)); err != nil {
		return reply, err
	}

	// The reply would never come: the server that has the request may be gone.
	ctx, stop := untilCut(ctx, c.conn)
	defer stop()
	m, err := pack(ctx, c, c.subject(string(route)), request)
	if err == nil {
		m, err = c.conn.RequestMsgWithContext(ctx, m)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return reply, unreachable(err)
	}
	return unpack[A](ctx, c, m.Header, m.Data)
}

// untilCut gives a context that ends when the connection is cut, or stop is called.
func untilCut(ctx context.Context, conn *nats.Conn) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	cut := conn.StatusChanged(nats.RECONNECTING, nats.CLOSED)
	go func() {
		select {
		case <-cut:
			cancel(nats.ErrReconnectBufExceeded)
		case <-ctx.Done():
		}
	}()

	return ctx, func() {
		cancel(nil)
		conn.RemoveStatusListener(cut)
	}
}

// Handle serves a route, each request in a goroutine of its own.
func Handle[Q, A any](c *Conn, route protocol.Route[Q, A], handle func(Q) (A, error)) error {
	return c.subscribe(string(route), func(msg *nats.Msg) {
		go func() {
			ctx := context.Background()
			var reply A
			var response *nats.Msg
			request, err := unpack[Q](ctx, c, msg.Header, msg.Data)
			if err == nil {
				reply, err = handle(request)
			}
			if errors.Is(err, ErrUnreachable) {
				return // the client asks again
			}
			if err == nil {
				response, err = pack(ctx, c, msg.Reply, reply)
			}
			if err != nil {
				response = &nats.Msg{Subject: msg.Reply, Header: nats.Header{errorHeader: {"1"}}, Data: []byte(err.Error())}
			}
			_ = c.conn.PublishMsg(response) // likewise
		}()
	})
}

// Publish sends a message, which may get lost.
func Publish[M any](c *Conn, topic protocol.Topic[M], message M) error {
	m, err := pack(context.Background(), c, c.subject(string(topic)), message)
	if err != nil {
		return err
	}
	return c.conn.PublishMsg(m)
}

// Subscribe hands over a topic's messages, one at a time and in order.
func Subscribe[M any](c *Conn, topic protocol.Topic[M], handle func(M)) error {
	return c.subscribe(string(topic), func(m *nats.Msg) {
		if message, err := unpack[M](context.Background(), c, m.Header, m.Data); err == nil {
			handle(message)
		}
	})
}

func (c *Conn) subscribe(name string, handle nats.MsgHandler) error {
	subscription, err := c.conn.Subscribe(c.subject(name), handle)
	if err != nil {
		return err
	}
	return subscription.SetPendingLimits(-1, 1<<30)
}

// Retry calls try until it ends otherwise than with ErrUnreachable, or ctx
// ends. Each try gets so much time, or any if timeout is 0.
func Retry(ctx context.Context, timeout time.Duration, try func(context.Context) error) error {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		limited, cancel := context.WithCancel(ctx)
		if timeout > 0 {
			cancel()
			limited, cancel = context.WithTimeout(ctx, timeout)
		}
		err := try(limited)
		cancel()
		if !errors.Is(err, ErrUnreachable) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}
