package jobstore

import (
	"sync"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

// remembered is how many of the latest stored runs a Memory is sure to know.
const remembered = 4096

// Memory stands in for a File where no later process takes the jobs up. It keeps only the IDs
// of the latest stored runs, so an endless stream of jobs does not make it grow. The zero
// value is ready, and is safe for concurrent use.
type Memory struct {
	mu           sync.Mutex
	newer, older map[protocol.ID]bool
}

// Jobs gives none.
func (*Memory) Jobs() (entries []Entry, damaged []protocol.ID, err error) { return nil, nil, nil }

// Commit notes the stored runs.
func (m *Memory) Commit(_ []Entry, stored []Stored) error {
	m.mu.Lock()
	defer m.mu.Unlock()

	for _, s := range stored {
		if m.newer == nil || len(m.newer) == remembered {
			m.newer, m.older = map[protocol.ID]bool{}, m.newer
		}
		m.newer[s.ID] = true
	}
	return nil
}

// Has reports whether a run was lately stored.
func (m *Memory) Has(id protocol.ID) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.newer[id] || m.older[id]
}

// Setbacks gives none.
func (*Memory) Setbacks() protocol.Setbacks { return protocol.Setbacks{} }

// SetSetbacks keeps nothing.
func (*Memory) SetSetbacks(protocol.Setbacks) error { return nil }
