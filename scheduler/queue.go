package scheduler

// DefaultQueue takes the jobs that name no queue.
const DefaultQueue = "default"

// Queue is a claim on the workers. A cap of 0 is no cap.
type Queue struct {
	Name      string   `json:"name"`
	Weight    float64  `json:"weight,omitempty"` // 0 counts as 1
	MaxRuns   int      `json:"max_runs,omitempty"`
	MaxCores  int      `json:"max_cores,omitempty"`
	MaxMemory int64    `json:"max_memory,omitempty"` // bytes
	MaxGPUs   float64  `json:"max_gpus,omitempty"`
	MaxNamed  []Amount `json:"max_named,omitempty"`
}

type queue struct {
	Queue
	tally
	declared  bool
	caps      amounts // nil if it has none
	lanes     []*lane
	backlogs  []*backlog
	undecided int // of those that wait
	reserved  []*worker

	open    []*lane // those not yet found blocked in this pass, in their turns
	spare   []*lane // the memory of open
	stalled *lane   // the first found blocked in this pass
	spoken  amounts // the part of the caps that its first blocked job will need
}

func (b *Board) addQueue(config Queue) *queue {
	if !(config.Weight > 0) {
		config.Weight = 1
	}
	q := &queue{Queue: config, tally: tally{weight: config.Weight}}
	if q.MaxRuns > 0 || q.MaxCores > 0 || q.MaxMemory > 0 || q.MaxGPUs > 0 || len(q.MaxNamed) > 0 {
		q.caps = amounts{float64(q.MaxRuns), float64(q.MaxCores), float64(q.MaxMemory), q.MaxGPUs}
		for _, a := range q.MaxNamed {
			q.caps.put(b.names.resource(a.Name), a.Count)
		}
	}
	b.queues, b.queueTallies = append(b.queues, q), append(b.queueTallies, &q.tally)
	return q
}

// queueNamed gives nil if there is no such queue yet.
func (b *Board) queueNamed(name string) *queue {
	for _, q := range b.queues {
		if q.Name == name || name == "" && q.Name == DefaultQueue {
			return q
		}
	}
	return nil
}

// overCap gives a resource whose cap a run would break on top of the given amounts.
func (b *Board) overCap(q *queue, n *Need, onTopOf ...amounts) (resource, bool) {
	if q.caps == nil {
		return 0, false
	}
	for i, sum := range b.names.needed(n) {
		r := resource(i)
		if sum == 0 || q.caps.of(r) <= 0 {
			continue
		}
		for _, a := range onTopOf {
			sum += a.of(r)
		}
		if sum > q.caps[r]+slack {
			return r, true
		}
	}
	return 0, false
}
