package hub

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/wire"
	"github.com/surtune/surtune/internal/worker"
)

// memory is a learner that keeps what it is given.
type memory struct {
	mu      sync.Mutex
	ids     []record.ID
	failure error
}

func (m *memory) Store(runs []record.Run) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, run := range runs {
		if m.failure == nil {
			m.ids = append(m.ids, run.ID)
		}
	}
	return m.failure
}

func (m *memory) Publish() ([]byte, error) { return []byte("snapshot"), m.failure }

func (m *memory) stored() []record.ID {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.ids)
}

func start(t *testing.T, learner Learner) *Hub {
	t.Helper()
	h, err := Start(t.Context(), learner)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return h
}

// send publishes an outcome with no message ID, so that the server cannot drop a repeat.
func send(t *testing.T, h *Hub, run record.Run) {
	t.Helper()
	data, err := json.Marshal(wire.Outcome{Run: run})
	if err == nil {
		_, err = h.stream.Publish(t.Context(), wire.OutcomeSubject, data)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryAssignmentIsRunOnceAndStoredBeforeItIsAnnounced(t *testing.T) {
	learner := &memory{}
	h := start(t, learner)
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for range 3 {
		conn, err := h.Connect()
		if err != nil {
			t.Fatal(err)
		}
		workers.Go(func() {
			defer conn.Close()
			err := worker.Serve(ctx, conn, func(a record.Assignment) wire.Outcome {
				a.Run.Outputs["field"] = make(record.Quantity, a.Run.Step)
				return wire.Outcome{Run: a.Run}
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	const n = 50
	for i := range n {
		run := record.New("app", record.Call, nil)
		if run.Step = 2; i == 0 {
			run.Step = 1 << 20 // beyond the default limit on a message
		}
		if err := h.Assign(ctx, record.Assignment{Run: run}); err != nil {
			t.Fatal(err)
		}
	}
	for range n {
		s := <-h.Stored()
		if s.Err != nil || !slices.Contains(learner.stored(), s.Run.ID) || len(s.Run.Outputs["field"]) != s.Run.Step {
			t.Fatalf("run %s was announced unstored or cut short: %v", s.Run.ID, s.Err)
		}
	}
	if got := len(slices.Compact(slices.Sorted(slices.Values(learner.stored())))); got != n {
		t.Errorf("%d different runs stored, want %d", got, n)
	}
}

func TestRedeliveredOutcomeIsStoredOnce(t *testing.T) {
	learner := &memory{}
	h := start(t, learner)
	first, second := record.New("app", record.Call, nil), record.New("app", record.Call, nil)
	for _, run := range []record.Run{first, first, first, second} {
		send(t, h, run)
	}
	announced := []record.ID{(<-h.Stored()).Run.ID, (<-h.Stored()).Run.ID}
	if want := []record.ID{first.ID, second.ID}; !slices.Equal(announced, want) || !slices.Equal(learner.stored(), want) {
		t.Errorf("announced %v, stored %v", announced, learner.stored())
	}
}

func TestOutcomeThatIsNotOnDiskIsNotAcknowledged(t *testing.T) {
	full := errors.New("no space left")
	h := start(t, &memory{failure: full})
	send(t, h, record.New("app", record.Call, nil))
	if s := <-h.Stored(); !errors.Is(s.Err, full) {
		t.Errorf("got %v", s.Err)
	}
	stream, err := h.stream.Stream(t.Context(), wire.OutcomeStream)
	if err != nil {
		t.Fatal(err)
	}
	if held := stream.CachedInfo().State.Msgs; held != 1 {
		t.Errorf("the stream holds %d outcomes, want 1", held)
	}
	if _, err := h.Learn(t.Context()); err == nil || err.Error() != full.Error() {
		t.Errorf("Learn gave %v", err)
	}
}

func TestHubOpensNoPort(t *testing.T) {
	h := start(t, &memory{})
	if snapshot, err := h.Learn(t.Context()); err != nil || string(snapshot) != "snapshot" || h.server.Addr() != nil {
		t.Errorf("snapshot %q, error %v, address %v", snapshot, err, h.server.Addr())
	}
}
