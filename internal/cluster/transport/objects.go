package transport

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrNoObject says that the store lacks an object.
var ErrNoObject = jetstream.ErrObjectNotFound

const (
	// chunkSize is below the 1 MiB that a NATS server allows by default. Each chunk costs a sync.
	chunkSize = 960 << 10
	// Renewal is the age at which an object that is offered again counts as newly written.
	Renewal = 15 * time.Minute
	// stall is how long a transfer may stand still. One that moves may take any time.
	stall = 30 * time.Second
)

// Has reports whether an object is stored whole. One that is, counts as written within Renewal.
func (c *Conn) Has(ctx context.Context, name string) (bool, error) {
	store, err := c.open(ctx, files)
	if err != nil {
		return false, err
	}
	return store.holds(ctx, name, func(*jetstream.ObjectInfo) bool { return true })
}

// Put stores an object of any size in bounded memory. What an earlier try has
// stored of it is not sent again. An error of content is given as it is.
func (c *Conn) Put(ctx context.Context, name string, content io.Reader) error {
	store, err := c.open(ctx, files)
	if err != nil {
		return err
	}
	return store.put(ctx, name, content)
}

// Get hands an object's content to read, whose own errors are given as they are.
func (c *Conn) Get(ctx context.Context, name string, read func(io.Reader) error) error {
	store, err := c.open(ctx, files)
	if err != nil {
		return err
	}
	return store.get(ctx, name, read)
}

// objectStore is an open bucket. Its methods here each deal with one object of NATS.
type objectStore struct {
	conn    *nats.Conn
	bucket  string
	objects jetstream.ObjectStore

	mu     sync.Mutex // the stream's handle remembers its last Info
	stream jetstream.Stream
}

// holds reports whether an object is whole and as wanted, and renews it if so.
func (s *objectStore) holds(ctx context.Context, name string, wanted func(*jetstream.ObjectInfo) bool) (bool, error) {
	ctx, watch := s.watch(ctx)
	defer watch.stop()

	info, err := s.objects.GetInfo(ctx, name)
	if errors.Is(err, ErrNoObject) || err == nil && !wanted(info) {
		return false, nil
	}
	if err == nil && time.Since(info.ModTime).Abs() > Renewal {
		err = s.objects.UpdateMeta(ctx, name, info.ObjectMeta)
	}
	if err != nil {
		return false, objectError(err)
	}

	// A busy server may drop a chunk, and yet store the description that follows it.
	subject := s.chunkSubject(info.NUID)
	chunks, err := s.countMessages(ctx, subject)
	return err == nil && chunks[subject] == uint64(info.Chunks), err
}

// chunkSubject gives the subject of an object's chunks, in the layout that all clients of NATS share.
func (s *objectStore) chunkSubject(nuid string) string { return "$O." + s.bucket + ".C." + nuid }

// countMessages gives the number of messages for each subject that matches.
func (s *objectStore) countMessages(ctx context.Context, subjects string) (map[string]uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	info, err := s.stream.Info(ctx, jetstream.WithSubjectFilter(subjects))
	if err != nil {
		return nil, objectError(err)
	}
	return info.State.Subjects, nil
}

func (s *objectStore) write(ctx context.Context, meta jetstream.ObjectMeta, data []byte) error {
	ctx, watch := s.watch(ctx)
	defer watch.stop()

	room := max(s.conn.MaxPayload()-headerRoom, 1<<10)
	meta.Opts = &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(chunkSize, room, int64(len(data)+1)))}
	watch.Reader = bytes.NewReader(data)
	_, err := s.objects.Put(ctx, meta, watch)
	return objectError(err)
}

func (s *objectStore) read(ctx context.Context, name string, read func(*jetstream.ObjectInfo, io.Reader) error) error {
	ctx, watch := s.watch(ctx)
	defer watch.stop()

	object, err := s.objects.Get(ctx, name)
	if errors.Is(err, ErrNoObject) {
		return s.confirmMissing(ctx, name)
	}
	if err != nil {
		return objectError(err)
	}
	info, err := object.Info()
	if err != nil {
		return objectError(errors.Join(err, object.Close()))
	}

	// Nothing ends the library's wait for a chunk, so that wait is kept apart from the caller's.
	r, w := io.Pipe()
	defer func() { _ = r.Close() }() // which ends the copy
	defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.CopyBuffer(w, object, make([]byte, min(info.Size+1, 256<<10)))
		w.CloseWithError(err)
		_ = object.Close() // it was only read
	}()

	watch.Reader = r
	err = read(info, watch)
	if watch.err != nil {
		return objectError(watch.err)
	}
	return err
}

// confirmMissing gives ErrNoObject, or an error that is worth another try. Any replica may
// say that an object is missing, also one that is behind, but only the leader counts messages.
func (s *objectStore) confirmMissing(ctx context.Context, name string) error {
	descriptions, err := s.countMessages(ctx, "$O."+s.bucket+".M."+base64.URLEncoding.EncodeToString([]byte(name)))
	if err != nil || len(descriptions) == 0 {
		return cmp.Or[error](err, ErrNoObject)
	}
	if info, err := s.objects.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted()); err == nil && info.Deleted {
		return ErrNoObject
	}
	return fmt.Errorf("%w: a replica of its files is behind", ErrUnreachable)
}

// watched is a reader that remembers its failure.
type watched struct {
	io.Reader
	timer *time.Timer
	stop  func()
	err   error
}

// watch gives a context that ends when the connection is cut, or when nothing has been read for long.
func (s *objectStore) watch(ctx context.Context) (context.Context, *watched) {
	// The library would put a short deadline on a context that has none.
	ctx, cancel := context.WithTimeout(ctx, 24*time.Hour)
	ctx, stop := untilCut(ctx, s.conn)

	timer := time.AfterFunc(stall, cancel)
	return ctx, &watched{timer: timer, stop: func() {
		timer.Stop()
		stop()
		cancel()
	}}
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.timer.Reset(stall)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// objectError tells what the server refused from what may work at the next try.
func objectError(err error) error {
	switch code := codeOf(err); {
	case err == nil, errors.Is(err, ErrNoObject), errors.Is(err, nats.ErrMaxPayload):
		return err
	case !refused(err):
		return unreachable(err)
	case code == codeAccountFull, code == codeStreamFull:
		return fmt.Errorf("%w; `surtune gc` and `surtune fetch --remove` make room on the server", err)
	}
	return err
}

// JetStream's codes for its errors.
const (
	codeAccountFull  jetstream.ErrorCode = 10002
	codeNoPeers      jetstream.ErrorCode = 10005
	codeNoLeader     jetstream.ErrorCode = 10008
	codeNoStorage    jetstream.ErrorCode = 10047
	codeStreamFull   jetstream.ErrorCode = 10077
	codeSizeRequired jetstream.ErrorCode = 10113
	codeOffline      jetstream.ErrorCode = 10118
	codeBusy         jetstream.ErrorCode = 10167 // it drops what comes faster than its disk syncs
)

// refused reports whether an error is JetStream's last word.
func refused(err error) bool {
	code := codeOf(err)
	return code != 0 && code != codeNoLeader && code != codeOffline && code != codeBusy
}

// codeOf gives 0 for an error that is not JetStream's answer.
func codeOf(err error) jetstream.ErrorCode {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode
	}
	return 0
}
