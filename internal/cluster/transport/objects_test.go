package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

func expectObject(t *testing.T, c *Conn, name string, want []byte) {
	t.Helper()
	var got bytes.Buffer
	err := c.Get(t.Context(), name, func(r io.Reader) error {
		_, err := got.ReadFrom(r)
		return err
	})
	if err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Fatalf("%s has %d bytes of %d, or others: %v", name, got.Len(), len(want), err)
	}
}

func messagesIn(t *testing.T, c *Conn) uint64 {
	t.Helper()
	return must(c.stream.Stream(t.Context(), c.streamOf(files)))(t).CachedInfo().State.Msgs
}

// event is a reader with no content, which does something when it is reached.
type event func() error

func (e event) Read([]byte) (int, error) {
	if err := e(); err != nil {
		return 0, err
	}
	return 0, io.EOF
}

func TestObjectsOfAnySizeComeBackAndLeaveNothing(t *testing.T) {
	t.Parallel()
	c, data := withStores(t, server.Options{}), noise(partSize+1)
	for _, size := range []int{0, 1, partSize, partSize + 1} {
		must(0, c.Put(t.Context(), "mesh", bytes.NewReader(data[:size])))(t)
		expectObject(t, c, "mesh", data[:size])
	}

	must(0, c.Delete(t.Context(), "mesh"))(t)
	if has := must(c.Has(t.Context(), "mesh"))(t); has || messagesIn(t, c) > 0 {
		t.Errorf("%d messages are left", messagesIn(t, c))
	}
}

func TestChunksAreFullAndWithinTheServersLimit(t *testing.T) {
	t.Parallel()
	c, data := withStores(t, server.Options{MaxPayload: 64<<10 + headerRoom}), noise(4*64<<10)
	must(0, c.Put(t.Context(), "kept", iotest.OneByteReader(bytes.NewReader(data))))(t)
	expectObject(t, c, "kept", data)
	if n := messagesIn(t, c); n != 4+1 {
		t.Errorf("four chunks and a description took %d messages", n)
	}
}

func TestTransfersGoOnAfterACut(t *testing.T) {
	t.Parallel()
	const cutAt = (inFlight + 1) * partSize
	c, data := withStores(t, server.Options{}), noise(cutAt+partSize)

	// A sender that has died leaves parts, but no object.
	died := errors.New("killed")
	err := c.Put(t.Context(), "mesh", io.MultiReader(bytes.NewReader(data[:cutAt]), iotest.ErrReader(died)))
	if !errors.Is(err, died) || must(c.Has(t.Context(), "mesh"))(t) {
		t.Fatalf("half an upload gives %v", err)
	}

	before := c.conn.Stats().OutBytes
	cut := io.MultiReader(bytes.NewReader(data[:cutAt]), event(c.conn.ForceReconnect), bytes.NewReader(data[cutAt:]))
	must(0, c.Put(t.Context(), "mesh", cut))(t)
	if sent := c.conn.Stats().OutBytes - before; sent > 2*partSize {
		t.Errorf("%d bytes were sent for the last part", sent)
	}

	var got bytes.Buffer
	must(0, c.Get(t.Context(), "mesh", func(r io.Reader) error {
		_, err := got.ReadFrom(io.MultiReader(io.LimitReader(r, partSize+1), event(c.conn.ForceReconnect), r))
		return err
	}))(t)
	if !bytes.Equal(got.Bytes(), data) {
		t.Errorf("the download has %d bytes of %d, or others", got.Len(), len(data))
	}
}

func TestUploadOutlastsAServerThatDropsChunks(t *testing.T) {
	t.Parallel()
	c := withStores(t, server.Options{SyncAlways: true, StreamMaxBufferedSize: partSize + chunkSize})
	data := noise(inFlight * partSize)
	must(0, c.Put(t.Context(), "mesh", bytes.NewReader(data)))(t)
	expectObject(t, c, "mesh", data)

	if err := objectError(&jetstream.APIError{Code: 429, ErrorCode: 10167}); !errors.Is(err, ErrUnreachable) {
		t.Errorf("a busy server gives %v", err)
	}
}

func TestObjectThatLacksItsChunksIsNotHeldAndItsReaderCanLeave(t *testing.T) {
	t.Parallel()
	c := withStores(t, server.Options{})
	must(0, c.Put(t.Context(), "deck", bytes.NewReader(noise(10))))(t)
	store := must(c.open(t.Context(), files))(t)
	must(0, store.purge(t.Context(), store.chunkSubject("*")))(t)
	if must(c.Has(t.Context(), "deck"))(t) {
		t.Error("it counts as stored")
	}

	ctx, cancel := context.WithCancel(t.Context())
	err := c.Get(ctx, "deck", func(r io.Reader) error {
		go cancel()
		_, err := io.ReadAll(r)
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("reading it gives %v", err)
	}
}

func TestListingFindsLeftoversAndRemovalSparesWhatWasWrittenSince(t *testing.T) {
	t.Parallel()
	c, ctx := withStores(t, server.Options{}), t.Context()
	store := must(c.open(ctx, files))(t)
	must(c.stream.Publish(ctx, store.chunkSubject("cut"), []byte("stray")))(t)
	for _, name := range []string{partName("half", 0), partName("half", 1), "deleted", "deck"} {
		must(store.objects.PutString(ctx, name, "123"))(t)
	}
	must(0, store.objects.Delete(ctx, "deleted"))(t)

	objects := must(c.Objects(ctx))(t)
	sizes := map[string]int64{"": 5, "half": 6, "deleted": 0, "deck": 3}
	must(0, c.Put(ctx, "deck", bytes.NewReader([]byte("new"))))(t)
	for _, o := range objects {
		removed := must(c.Remove(ctx, o))(t)
		if isDeck := o.Name == "deck"; o.Size != sizes[o.Name] || o.Whole != isDeck || removed == isDeck {
			t.Errorf("%+v: removed is %t", o, removed)
		}
	}

	expectObject(t, c, "deck", []byte("new"))
	if len(objects) != len(sizes) || messagesIn(t, c) != 2 {
		t.Errorf("of %d objects, %d messages are left", len(objects), messagesIn(t, c))
	}
}

// behind is a replica that has yet to hear of any object.
type behind struct{ jetstream.ObjectStore }

func (behind) Get(context.Context, string, ...jetstream.GetObjectOpt) (jetstream.ObjectResult, error) {
	return nil, ErrNoObject
}

func TestAReplicaThatIsBehindDoesNotMakeAnObjectMissing(t *testing.T) {
	c := withStores(t, server.Options{})
	store := must(c.open(t.Context(), files))(t)
	for _, name := range []string{"stored", "deleted"} {
		must(store.objects.PutString(t.Context(), name, "text"))(t)
	}
	if err := store.objects.Delete(t.Context(), "deleted"); err != nil {
		t.Fatal(err)
	}

	store.objects = behind{store.objects}
	for name, want := range map[string]error{"stored": ErrUnreachable, "deleted": ErrNoObject, "never": ErrNoObject} {
		if err := c.Get(t.Context(), name, func(io.Reader) error { return nil }); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}
