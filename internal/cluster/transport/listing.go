package transport

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Object describes something that takes room in the store.
type Object struct {
	Name    string // empty for chunks that belong to nothing
	Size    int64
	Written time.Time // its latest piece
	// Whole is false while it is being sent, and for what a cut transfer has left.
	Whole bool

	pieces []string // the names of the objects of NATS that make it up, its own first
	chunks string   // the subject, if it has no name
}

// Objects lists what is stored.
func (c *Conn) Objects(ctx context.Context) ([]Object, error) {
	store, err := c.open(ctx, files)
	if err != nil {
		return nil, err
	}

	// The chunks are counted first, so those of an object that is finished meanwhile do not look stray.
	stray, err := store.countMessages(ctx, store.chunkSubject("*"))
	if err != nil {
		return nil, err
	}
	infos, err := store.objects.List(ctx, jetstream.ListObjectsShowDeleted())
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, objectError(err)
	}
	for _, info := range infos {
		delete(stray, store.chunkSubject(info.NUID))
	}

	objects := joinParts(infos)
	for subject, count := range stray {
		last, err := store.stream.GetLastMsgForSubject(ctx, subject)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			continue
		} else if err != nil {
			return nil, objectError(err)
		}
		size := int64(count-1)*chunkSize + int64(len(last.Data))
		objects = append(objects, Object{Size: size, Written: last.Time, chunks: subject})
	}
	return objects, nil
}

func joinParts(infos []*jetstream.ObjectInfo) (objects []Object) {
	places := map[string]int{}
	for _, info := range infos {
		name, _, isPart := strings.Cut(info.Name, partMark)
		if _, known := places[name]; !known {
			places[name], objects = len(objects), append(objects, Object{Name: name})
		}

		o := &objects[places[name]]
		o.Size += int64(info.Size)
		if info.ModTime.After(o.Written) {
			o.Written = info.ModTime
		}
		if isPart {
			o.pieces = append(o.pieces, info.Name)
		} else {
			o.pieces, o.Whole = slices.Insert(o.pieces, 0, name), !info.Deleted
		}
	}
	return objects
}

// Remove removes what Objects has listed, unless it has been written or renewed since.
func (c *Conn) Remove(ctx context.Context, o Object) (removed bool, err error) {
	store, err := c.open(ctx, files)
	if err != nil {
		return false, err
	}
	if o.chunks != "" {
		err := store.purge(ctx, o.chunks)
		return err == nil, err
	}

	for _, name := range o.pieces {
		info, err := store.objects.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted())
		switch {
		case errors.Is(err, ErrNoObject):
			continue
		case err != nil:
			return false, objectError(err)
		case info.ModTime.After(o.Written):
			return false, nil
		}
		if err := store.remove(ctx, info); err != nil {
			return false, err
		}
	}
	return true, nil
}

// Delete removes an object and its parts, if it is there.
func (c *Conn) Delete(ctx context.Context, name string) error {
	store, err := c.open(ctx, files)
	if err != nil {
		return err
	}

	for i, piece := 0, name; ; i, piece = i+1, partName(name, i) {
		info, err := store.objects.GetInfo(ctx, piece)
		if errors.Is(err, ErrNoObject) {
			return nil
		} else if err != nil {
			return objectError(err)
		}
		if err := store.remove(ctx, info); err != nil {
			return err
		}
	}
}

// remove leaves nothing of an object, whereas the library's Delete leaves a marker for ever.
func (s *objectStore) remove(ctx context.Context, info *jetstream.ObjectInfo) error {
	description := "$O." + s.bucket + ".M." + base64.URLEncoding.EncodeToString([]byte(info.Name))
	if err := s.purge(ctx, description); err != nil {
		return err
	}
	return s.purge(ctx, s.chunkSubject(info.NUID))
}

func (s *objectStore) purge(ctx context.Context, subject string) error {
	return objectError(s.stream.Purge(ctx, jetstream.WithPurgeSubject(subject)))
}
