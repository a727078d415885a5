package transfer_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/dev/testserver"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

func TestStoresShareFilesThroughTheServerUntilItEvictsThem(t *testing.T) {
	s := testserver.Start(t, statedir.Root(t.TempDir()))
	conn, ctx := s.Dial(), t.Context()
	evict := func(at time.Time) error {
		_, err := s.Collect(ctx, credentials.Admin(), protocol.Collection{Remove: true, Quota: new(int64(0))}, at)
		return err
	}
	store := func() filestore.Store { return filestore.Store{Dir: t.TempDir(), Remote: transfer.Remote(conn)} }
	read := func(f record.StoredFile) string {
		r, err := store().Open(ctx, f)
		if err != nil {
			return ""
		}
		defer func() { _ = r.Close() }()
		data, _ := io.ReadAll(r)
		return string(data)
	}

	sender := store()
	f, err := sender.Put(strings.NewReader("state"))
	err = errors.Join(err, sender.Send(ctx, record.StoredFiles{f}), evict(time.Now()))
	if got := read(f); err != nil || got != "state" {
		t.Fatalf("a new file reads %q: %v", got, err)
	}

	err = evict(time.Now().Add(2 * transfer.Grace))
	if err != nil || read(f) != "" {
		t.Errorf("after eviction it reads %q: %v", read(f), err)
	}
}
