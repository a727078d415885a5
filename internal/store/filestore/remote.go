package filestore

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/surtune/surtune/internal/store/record"
)

// Permanent starts the names in a Remote that are never evicted.
const Permanent = "permanent/"

// Remote holds what a server's clients and workers share. A name is a path within a store.
type Remote interface {
	Put(ctx context.Context, name string, content io.Reader) error
	Get(ctx context.Context, name string, read func(io.Reader) error) error
}

// Send copies some stored files to the remote, if there is one. A copy that is
// there is replaced, which mends it and puts off its eviction.
func (s Store) Send(ctx context.Context, files record.StoredFiles) error {
	for _, f := range files {
		if s.Remote == nil || !f.Mode.IsRegular() {
			continue
		}
		if err := s.send(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

func (s Store) send(ctx context.Context, f record.StoredFile) error {
	name, err := contentName(f)
	if err != nil {
		return err
	}
	content, err := s.open(f)
	if err != nil {
		return err
	}
	return errors.Join(s.Remote.Put(ctx, name, content), content.Close())
}

// download gives the checked content of the remote's copy, and keeps it here if the store has room.
func (s Store) download(ctx context.Context, f record.StoredFile) (*os.File, error) {
	name, err := contentName(f)
	if err != nil {
		return nil, err
	}
	temp, err := s.createTemp()
	if err != nil {
		return nil, err
	}
	defer discard(temp)

	if err := s.Remote.Get(ctx, name, func(r io.Reader) error { return copyChecked(temp, r, f) }); err != nil {
		return nil, err
	}
	content, err := os.Open(temp.Name())
	if err == nil {
		_ = s.admit(temp, f) // the caller has the content either way
	}
	return content, err
}
