package transport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// NATS sends an object without waiting for the disk, and cannot take one up where it was cut.
// So large content travels as a series of objects, NAME#0, NAME#1 and so on, a few at a time.
// NAME itself is written last, and holds a partList.
const (
	partSize  = 8 * chunkSize
	partMark  = "#"
	inFlight  = 3
	listKey   = "surtune-parts" // in the metadata of a partList; its value is the format
	listForm  = "1"
	patience  = 10 * time.Minute // how long a part is tried again
	busyPause = 30 * time.Second // the longest rest that a busy server is given
)

type partList struct {
	Parts int   `json:"parts"`
	Size  int64 `json:"size"`
}

func partName(name string, i int) string { return name + partMark + strconv.Itoa(i) }

func (s *objectStore) put(ctx context.Context, name string, content io.Reader) error {
	first, err := io.ReadAll(io.LimitReader(content, partSize))
	if err != nil {
		return err
	}
	if len(first) < partSize {
		return s.write(ctx, jetstream.ObjectMeta{Name: name}, first)
	}

	list, err := s.putParts(ctx, name, io.MultiReader(bytes.NewReader(first), content))
	if err != nil {
		return err
	}
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	meta := jetstream.ObjectMeta{Name: name, Metadata: map[string]string{listKey: listForm}}
	return persist(ctx, func() error { return s.write(ctx, meta, data) })
}

func (s *objectStore) putParts(ctx context.Context, name string, content io.Reader) (list partList, err error) {
	group, ctx := errgroup.WithContext(ctx)
	free := make(chan *bytes.Buffer, inFlight)
	for range inFlight {
		free <- &bytes.Buffer{}
	}

	for err == nil {
		part := <-free
		part.Reset()
		part.Grow(partSize + bytes.MinRead)
		_, err = io.CopyN(part, content, partSize)
		if part.Len() == 0 || err != nil && !errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = ctx.Err()
		}

		name := partName(name, list.Parts)
		list.Parts, list.Size = list.Parts+1, list.Size+int64(part.Len())
		group.Go(func() error {
			defer func() { free <- part }()
			return persist(ctx, func() error { return s.putPart(ctx, name, part.Bytes()) })
		})
	}

	if failed := group.Wait(); failed != nil || errors.Is(err, io.EOF) {
		return list, failed
	}
	return list, err
}

// putPart passes over a part that an earlier try has stored.
func (s *objectStore) putPart(ctx context.Context, name string, data []byte) error {
	stored, err := s.holds(ctx, name, func(info *jetstream.ObjectInfo) bool {
		sum := sha256.Sum256(data)
		theirs, _ := jetstream.DecodeObjectDigest(info.Digest) // a damaged one matches nothing
		return bytes.Equal(sum[:], theirs)
	})
	if err != nil || stored {
		return err
	}
	return s.write(ctx, jetstream.ObjectMeta{Name: name}, data)
}

func (s *objectStore) get(ctx context.Context, name string, read func(io.Reader) error) error {
	var list *partList
	err := s.read(ctx, name, func(info *jetstream.ObjectInfo, content io.Reader) error {
		switch info.Metadata[listKey] {
		case "":
			return read(content)
		case listForm:
			return json.NewDecoder(content).Decode(&list)
		}
		return fmt.Errorf("%s was stored by a newer surtune; upgrade this one", name)
	})
	if err != nil || list == nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	parts := &partReader{ctx: ctx, store: s, name: name, parts: list.Parts}
	err = read(parts)
	if parts.err != nil {
		return parts.err
	}
	return err
}

// partReader gives the parts in order, and fetches a few ahead.
type partReader struct {
	ctx   context.Context
	store *objectStore
	name  string
	parts int

	asked   int
	ahead   []chan fetched
	current *bytes.Buffer
	err     error
}

type fetched struct {
	data *bytes.Buffer
	err  error
}

func (r *partReader) Read(p []byte) (int, error) {
	for r.err == nil && (r.current == nil || r.current.Len() == 0) {
		for spare := r.current; r.asked < r.parts && len(r.ahead) < inFlight; spare = nil {
			r.fetchNext(spare)
		}
		if len(r.ahead) == 0 {
			return 0, io.EOF
		}

		next := <-r.ahead[0]
		r.current, r.err, r.ahead = next.data, next.err, r.ahead[1:]
	}

	if r.err != nil {
		return 0, r.err
	}
	return r.current.Read(p)
}

// fetchNext starts to fetch a part, into a buffer that may be nil.
func (r *partReader) fetchNext(data *bytes.Buffer) {
	if data == nil {
		data = bytes.NewBuffer(make([]byte, 0, partSize+bytes.MinRead))
	}
	name, done := partName(r.name, r.asked), make(chan fetched, 1)
	r.asked, r.ahead = r.asked+1, append(r.ahead, done)

	go func() {
		done <- fetched{data, persist(r.ctx, func() error {
			data.Reset()
			return r.store.read(r.ctx, name, func(_ *jetstream.ObjectInfo, content io.Reader) error {
				_, err := data.ReadFrom(content)
				return err
			})
		})}
	}()
}

// persist is Retry with an end. It leaves a busy server alone for a random and growing time,
// so that many senders do not go on spoiling each other's parts.
func persist(ctx context.Context, try func() error) error {
	trying, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	pause := 250 * time.Millisecond
	return Retry(trying, 0, func(context.Context) error {
		err := try()
		if codeOf(err) == codeBusy {
			select {
			case <-time.After(rand.N(pause)):
			case <-trying.Done():
			}
			pause = min(2*pause, busyPause)
		}
		return err
	})
}
