package transfer

import (
	"context"
	"io"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
)

// Copy gives one user's object store those of a manifest's files that it lacks, from another's.
func Copy(ctx context.Context, from, to *transport.Conn, m protocol.Manifest) error {
	for _, item := range m {
		if item.Mode.IsDir() {
			continue
		}

		name := objectOf(item)
		has, err := to.Has(ctx, name)
		if err == nil && !has {
			err = from.Get(ctx, name, func(content io.Reader) error { return to.Put(ctx, name, content) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
