package transfer

import (
	"context"
	"io"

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
