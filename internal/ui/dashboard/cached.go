package dashboard

import (
	"sync"
	"time"
)

const (
	// quick is the longest that a request waits for a value to be renewed.
	quick = 100 * time.Millisecond
	// rest is how many times as long as a slow renewal took the next one is put off.
	rest = 2
	// idle is the pause in requests after which the next one waits for a renewal, however slow.
	idle = 5 * time.Second
)

// cached holds a value that grows dearer with the history. It is renewed only
// while someone asks for it, and a slow renewal goes on in the background: the
// request gets the last value, and a later poll the new one. A page that is
// opened after a pause waits, since the last value may then be of any age.
type cached[T any] struct {
	mu    sync.Mutex
	value *T
	busy  chan struct{} // closed when the renewal in progress ends
	took  time.Duration // of the last renewal that changed the value
	ended time.Time
	// checked is when the last renewal ended, even if it changed nothing.
	checked time.Time
}

// get gives the value. renew gets the old one, nil at first, and gives it back if nothing has changed.
func (c *cached[T]) get(renew func(old *T) *T) *T {
	c.mu.Lock()
	resting := c.took > quick && time.Since(c.ended) <= rest*c.took
	abandoned := c.value == nil || time.Since(c.checked) > idle+rest*c.took
	c.mu.Unlock()

	switch {
	case abandoned:
		return c.fresh(renew)
	case !resting:
		select {
		case <-c.begin(renew):
		case <-time.After(quick):
		}
	}
	return c.last()
}

// fresh is get, and waits however long the renewal takes.
func (c *cached[T]) fresh(renew func(old *T) *T) *T {
	<-c.begin(renew)
	return c.last()
}

func (c *cached[T]) last() *T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}

// begin starts a renewal unless one is in progress, and gives the channel that its end closes.
func (c *cached[T]) begin(renew func(old *T) *T) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy == nil {
		c.busy = make(chan struct{})
		go c.renew(c.value, renew)
	}
	return c.busy
}

func (c *cached[T]) renew(old *T, renew func(old *T) *T) {
	began := time.Now()
	value := renew(old)
	c.mu.Lock()
	defer c.mu.Unlock()
	if value != old {
		c.value, c.took, c.ended = value, time.Since(began), time.Now()
	}
	close(c.busy)
	c.busy, c.checked = nil, time.Now()
}
