package clustercmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastHeadroom spares a small heap a collection every few hundred messages.
const leastHeadroom = 16 << 20

// paceCollector lets the heap grow between collections by as much as a collection must scan, which is
// what one costs. A long queue is then seldom scanned, while the copies of a large message, which
// hold no pointers, do not pile up. A GOGC of the user's stands.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}

	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(gcPercent(heap[0].Value.Uint64(), heap[1].Value.Uint64()))

	// The next collection finds this object dead.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func gcPercent(live, scanned uint64) int {
	const leastLive = 4 << 20 // the runtime's own floor
	return max(int(100*max(min(scanned, live), leastHeadroom)/max(live, leastLive)), 10)
}
