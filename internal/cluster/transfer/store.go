package transfer

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/store/filestore"
)

// storePrefix starts the names of the objects that make up the server's file store.
const storePrefix = "store/v1/"

// Remote gives the server's file store, for a local one to fall back on.
func Remote(conn *transport.Conn) filestore.Remote { return remote{conn} }

type remote struct{ conn *transport.Conn }

func (r remote) Put(ctx context.Context, name string, content io.Reader) error {
	return r.conn.Put(ctx, storePrefix+name, content)
}

func (r remote) Get(ctx context.Context, name string, read func(io.Reader) error) error {
	return r.conn.Get(ctx, storePrefix+name, read)
}

// Evict brings the server's file store within a limit, oldest first. What was
// written after spared stays, since a caller may be about to fetch it.
func Evict(ctx context.Context, conn *transport.Conn, limit int64, spared time.Time) error {
	objects, err := conn.Objects(ctx)
	if err != nil {
		return err
	}

	var items []filestore.Item
	for _, o := range objects {
		if strings.HasPrefix(o.Name, storePrefix) && !strings.HasPrefix(o.Name, storePrefix+filestore.Permanent) {
			items = append(items, filestore.Item{Name: o.Name, Size: o.Size, Used: o.Written})
		}
	}

	evicted, _ := filestore.Evictions(items, limit)
	for _, item := range slices.DeleteFunc(evicted, func(item filestore.Item) bool { return item.Used.After(spared) }) {
		if err := conn.Delete(ctx, item.Name); err != nil {
			return err
		}
	}
	return nil
}
