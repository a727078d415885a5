package hub

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/wire"
)

// maxGroup bounds how many outcomes share one sync of the journal.
const maxGroup = 256

// Stored is an outcome that has been through the learner.
type Stored struct {
	wire.Outcome
	Err error // set if the run is not on disk
}

// Stored gives each outcome once, after it has been synced to the journal.
func (h *Hub) Stored() <-chan Stored { return h.stored }

func (h *Hub) storeFrom(consumer jetstream.Consumer) error {
	arrived := make(chan jetstream.Msg, maxGroup)
	consuming, err := consumer.Consume(func(m jetstream.Msg) {
		select {
		case arrived <- m:
		case <-h.closing:
		}
	})
	if err != nil {
		return err
	}
	h.stop = consuming.Stop
	h.storing.Go(func() {
		seen := map[record.ID]bool{}
		for {
			select {
			case <-h.closing:
				return
			case first := <-arrived:
				// Whatever came in during the last sync shares the next one.
				group := []jetstream.Msg{first}
				for len(arrived) > 0 && len(group) < maxGroup {
					group = append(group, <-arrived)
				}
				h.announce(h.store(group, seen))
			}
		}
	})
	return nil
}

// store journals the outcomes that are new, and only then acknowledges them.
func (h *Hub) store(group []jetstream.Msg, seen map[record.ID]bool) []Stored {
	var news []Stored
	var runs []record.Run
	for _, m := range group {
		var s Stored
		switch err := json.Unmarshal(m.Data(), &s.Outcome); {
		case err != nil:
			s.Err = fmt.Errorf("a worker sent an unreadable outcome: %w", err)
		case seen[s.Run.ID] || slices.ContainsFunc(runs, func(r record.Run) bool { return r.ID == s.Run.ID }):
			continue
		case s.Fault == "":
			runs = append(runs, s.Run)
		}
		news = append(news, s)
	}
	if len(runs) > 0 {
		if err := h.learner.Store(runs); err != nil {
			for i := range news {
				news[i].Err = err
			}
			return news
		}
	}
	for _, s := range news {
		seen[s.Run.ID] = true
	}
	for _, m := range group {
		_ = m.Ack() // if it is lost, the outcome comes again and is passed over
	}
	return news
}

func (h *Hub) announce(news []Stored) {
	for _, s := range news {
		select {
		case h.stored <- s:
		case <-h.closing:
		}
	}
}
