package scheduler

import "container/heap"

// line is a heap of jobs. Entries carry their keys, so that sifting reads no job.
type line []entry

type entry struct {
	key  float64
	turn int64
	job  *job
}

func (e entry) before(other entry) bool {
	return e.key < other.key || e.key == other.key && e.turn < other.turn
}

func (l *line) add(key float64, j *job) {
	j.at = len(*l)
	*l = append(*l, entry{key, j.turn, j})
	heap.Fix(l, j.at)
}

func (l *line) remove(j *job) { heap.Remove(l, j.at) }

func (l line) Len() int           { return len(l) }
func (l line) Less(a, b int) bool { return l[a].before(l[b]) }

func (l line) Swap(a, b int) {
	l[a], l[b] = l[b], l[a]
	l[a].job.at, l[b].job.at = a, b
}

// Push is never called: add spares the boxing of an entry.
func (l *line) Push(any) {}

func (l *line) Pop() any {
	last := len(*l) - 1
	(*l)[last] = entry{}
	*l = (*l)[:last]
	return nil
}
