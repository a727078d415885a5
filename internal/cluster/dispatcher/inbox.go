package dispatcher

import (
	"sync"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
)

// inbox holds each worker's latest report until the dispatcher has time for it. Reports
// thus never queue up behind its lock, where a busy dispatcher would take them for silence.
type inbox struct {
	filled chan struct{}

	mu     sync.Mutex
	latest map[protocol.WorkerID]received
}

type received struct {
	from   credentials.User
	report protocol.Report
}

// put replaces the worker's earlier report, since each states all that it holds.
func (in *inbox) put(from credentials.User, r protocol.Report) {
	in.mu.Lock()
	defer in.mu.Unlock()

	if in.latest == nil {
		in.latest = map[protocol.WorkerID]received{}
	}
	in.latest[qualify(from.Name, r.Worker)] = received{from, r}
	signal(in.filled)
}

// readReports deals with all that the inbox holds.
func (d *Dispatcher) readReports() {
	d.inbox.mu.Lock()
	latest := d.inbox.latest
	d.inbox.latest = nil
	d.inbox.mu.Unlock()

	for _, r := range latest {
		d.reportAs(r.from, r.report)
	}
}
