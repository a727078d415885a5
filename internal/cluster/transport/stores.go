package transport

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// bucket names an object store.
type bucket string

const (
	files bucket = "files" // decks, programs, inputs and kept results
	bulk  bucket = "bulk"  // large messages
)

const (
	// fullReplicas is how many copies of a stream outlast the loss of a node.
	fullReplicas = 3
	// Where an account insists that streams have a size, they ask for these.
	filesSize    = 1 << 40
	messagesSize = 4 << 30
	leastSize    = 1 << 20
)

// Layout says how NATS keeps a stream.
type Layout struct {
	Replicas int
	Size     int64 // the most bytes that it holds, or -1
}

// A maker makes a stream with a layout.
type maker func(context.Context, Layout) error

// MakeStores makes the server's object stores, unless they are there, and gives the layout of the files'.
func (c *Conn) MakeStores(ctx context.Context) (Layout, error) {
	ensure := func(b bucket, lifetime time.Duration, size int64) (Layout, error) {
		return c.ensure(ctx, c.streamOf(b), size, func(ctx context.Context, l Layout) error {
			_, err := c.stream.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
				Bucket: c.name(string(b)), TTL: lifetime, Replicas: l.Replicas, MaxBytes: l.Size,
			})
			return err
		})
	}

	layout, err := ensure(files, 0, filesSize)
	if err == nil {
		_, err = ensure(bulk, 2*bulkLimit, messagesSize)
	}
	return layout, err
}

func (c *Conn) streamOf(b bucket) string { return "OBJ_" + c.name(string(b)) }

// ensure has create make a stream on disk, unless it is there. It waits out a cluster's election.
func (c *Conn) ensure(ctx context.Context, name string, size int64, create maker) (l Layout, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()

	err = Retry(ctx, 10*time.Second, func(ctx context.Context) (err error) {
		l, err = c.findOrMake(ctx, name, size, create)
		return explain(err)
	})
	return l, err
}

// findOrMake asks for fullReplicas and makes do with one, since no client can count a cluster's nodes.
func (c *Conn) findOrMake(ctx context.Context, name string, size int64, create maker) (Layout, error) {
	stream, err := c.stream.Stream(ctx, name)
	if err == nil {
		return c.replicate(ctx, stream.CachedInfo().Config), nil
	}
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return Layout{}, err
	}

	if c.clustered() {
		layout, err := c.fit(ctx, fullReplicas, size, create)
		if !refused(err) {
			return layout, err
		}
	}
	return c.fit(ctx, 1, size, create)
}

func (c *Conn) clustered() bool { return c.conn.ConnectedClusterName() != "" }

// replicate gives a stream more replicas if the cluster has grown. It changes nothing else, and never lowers them.
func (c *Conn) replicate(ctx context.Context, config jetstream.StreamConfig) Layout {
	layout := Layout{Replicas: config.Replicas, Size: config.MaxBytes}
	if config.Replicas >= fullReplicas || !c.clustered() {
		return layout
	}

	config.Replicas = fullReplicas
	if _, err := c.stream.UpdateStream(ctx, config); err == nil {
		layout.Replicas = fullReplicas
	}
	return layout
}

// fit makes a stream with no size or, if the account requires one, with as much of size as is granted.
func (c *Conn) fit(ctx context.Context, replicas int, size int64, create maker) (Layout, error) {
	layout := Layout{Replicas: replicas, Size: -1}
	if err := create(ctx, layout); codeOf(err) != codeSizeRequired {
		return layout, err
	}

	account, err := c.stream.AccountInfo(ctx)
	if err != nil {
		return layout, err
	}

	// The servers' own limits are not told to an account.
	for layout.Size = min(size, shareOf(account, replicas)); ; layout.Size /= 2 {
		err := create(ctx, layout)
		if code := codeOf(err); layout.Size < 2*leastSize || code != codeNoStorage && code != codeNoPeers {
			return layout, err
		}
	}
}

// shareOf gives the size that one more stream may take: half of what the account has left.
func shareOf(account *jetstream.AccountInfo, replicas int) int64 {
	tier, tiered := account.Tiers[fmt.Sprint("R", replicas)]
	if !tiered {
		tier = account.Tier
	}

	share := int64(filesSize)
	if tier.Limits.MaxStore > 0 {
		share = (tier.Limits.MaxStore - int64(tier.ReservedStore)) / int64(2*replicas)
	}
	if tier.Limits.StoreMaxStreamBytes > 0 {
		share = min(share, tier.Limits.StoreMaxStreamBytes)
	}
	return max(share, leastSize)
}

// explain adds a remedy to the reason for which a stream cannot be made.
func explain(err error) error {
	switch {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount),
		errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("%w; the NATS account needs JetStream", err)
	case refused(err):
		return fmt.Errorf("%w; the NATS account needs room for three streams on disk", err)
	}
	return objectError(err)
}

// stores holds the buckets that are open.
type stores struct {
	mu   sync.Mutex
	open map[bucket]*objectStore
}

func (c *Conn) open(ctx context.Context, b bucket) (_ *objectStore, err error) {
	c.stores.mu.Lock()
	defer c.stores.mu.Unlock()
	if store := c.stores.open[b]; store != nil {
		return store, nil
	}

	store := &objectStore{conn: c.conn, bucket: c.name(string(b))}
	ctx, watch := store.watch(ctx)
	defer watch.stop()
	store.objects, err = c.stream.ObjectStore(ctx, store.bucket)
	if err == nil {
		store.stream, err = c.stream.Stream(ctx, c.streamOf(b))
	}
	if err != nil {
		return nil, unreachable(err)
	}

	if c.stores.open == nil {
		c.stores.open = map[bucket]*objectStore{}
	}
	c.stores.open[b] = store
	return store, nil
}
