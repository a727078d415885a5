package runner

import (
	"cmp"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// holdTime is how long a traced run's streams are held back. What cannot bear the tracer fails at its start.
	holdTime = 2 * time.Second
	maxHeld  = 16 << 20 // bytes
)

// hold keeps back the start of a run's streams, in order, so that a run which fails at once can be made again unseen.
type hold struct {
	mu       sync.Mutex
	held     []heldWrite
	size     int
	released bool
	err      error // the first from a write that was held
}

type heldWrite struct {
	to   io.Writer
	data []byte
}

// heldStream is one of the caller's streams, behind a hold.
type heldStream struct {
	hold    *hold
	callers io.Writer
}

func (h *hold) stream(callers io.Writer) io.Writer {
	if callers == nil {
		return nil
	}
	return heldStream{h, callers}
}

func (s heldStream) Write(p []byte) (int, error) {
	if s.hold.take(s.callers, p) {
		return len(p), nil
	}
	return s.callers.Write(p)
}

// take reports whether it has held a write back. If not, all before it has been passed on.
func (h *hold) take(to io.Writer, p []byte) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.size+len(p) > maxHeld {
		h.passOn()
	}

	if !h.released {
		h.held, h.size = append(h.held, heldWrite{to, slices.Clone(p)}), h.size+len(p)
	}
	return !h.released
}

func (h *hold) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.passOn()
}

func (h *hold) passOn() {
	for _, w := range h.held {
		_, err := w.to.Write(w.data)
		h.err = cmp.Or(h.err, err)
	}
	h.held, h.released = nil, true
}

// discard drops what is held, and reports whether that was everything.
func (h *hold) discard() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.held = nil
	return !h.released
}

// finish releases the streams, and gives the first error from what was held.
func (h *hold) finish() error {
	h.release()
	return h.err
}
