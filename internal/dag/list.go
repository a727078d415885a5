package dag

// listPolicy takes ready tasks by rank, and puts each where it ends first.
type listPolicy func(*Problem) ranking

func (rank listPolicy) Plan(p *Problem) Schedule {
	slots := make(Schedule, len(p.Tasks))
	newLister(p).plan(slots, rank(p), forward)
	return slots
}

// direction is that of time. A backward plan starts from the last tasks.
type direction bool

const forward, backward direction = true, false

// lister makes list schedules with insertion into idle gaps, reusing its memory.
type lister struct {
	p       *Problem
	lines   []timeline
	missing []int
	ready   bitset
	work    int // steps taken, roughly in proportion to CPU time
}

func newLister(p *Problem) *lister {
	l := &lister{p: p, lines: make([]timeline, len(p.Processors)), missing: make([]int, len(p.Tasks)), ready: newBitset(len(p.Tasks))}
	for k, processors := range p.ofKind {
		shortest := never
		for t := range p.Tasks {
			shortest = min(shortest, p.costs[t*p.kinds+k])
		}
		for _, i := range processors {
			l.lines[i].shortest = shortest
		}
	}
	return l
}

func (l *lister) plan(slots Schedule, r ranking, d direction) {
	before, after := &l.p.parents, &l.p.children
	if d == backward {
		before, after = after, before
	}
	for i := range l.lines {
		l.lines[i].reset()
	}
	for t := range slots {
		if l.missing[t] = len(before.of(t)); l.missing[t] == 0 {
			l.ready.add(r.place[t])
		}
	}
	for range slots {
		place := l.ready.next(0)
		l.ready.remove(place)
		t := r.byRank[place]
		slots[t] = l.place(t, l.p.arrivalFrom(before.of(t), slots), r.after)
		for _, next := range after.of(t) {
			if l.missing[next.task]--; l.missing[next.task] == 0 {
				l.ready.add(r.place[next.task])
			}
		}
	}
}

// place books the processor on which a task ends first; the lowest wins a tie.
func (l *lister) place(task int, inputs arrival, after []float64) Slot {
	p := l.p
	best, bestScore := Slot{}, never
	var chosen opening
	for k, cost := range p.row(p.costs, task) {
		extra := 0.0
		if after != nil {
			extra = after[task*p.kinds+k]
		}
		if cost+extra == never {
			continue
		}
		for _, i := range p.ofKind[k] {
			ready := inputs.at(p.memory[i])
			if bound := ready + cost + extra; bound > bestScore || bound == bestScore && i > best.Processor {
				continue
			}
			l.work++
			o := l.lines[i].fit(ready, cost)
			if score := o.start + cost + extra; score < bestScore || score == bestScore && i < best.Processor {
				best, bestScore, chosen = Slot{i, o.start, o.start + cost}, score, o
			}
		}
	}
	l.lines[best.Processor].take(chosen, best.End)
	return best
}

func (rank listPolicy) Dispatch(s *State) Dispatcher {
	p := s.problem
	d := &listDispatcher{state: s, ranking: rank(p), ready: make([]bitset, p.kinds), free: make([]float64, len(p.Processors))}
	for k := range d.ready {
		d.ready[k] = newBitset(len(p.Tasks))
	}
	return d
}

// listDispatcher is a list policy made live. At each decision it pencils in
// the ready tasks by rank, and starts the first that falls to a free processor.
type listDispatcher struct {
	state *State
	ranking
	seen  cursor
	ready []bitset // for each kind, the places of the ready tasks that can run on it
	free  []float64
}

// lookahead bounds the tasks that one decision pencils in.
const lookahead = 256

func (d *listDispatcher) Next(now float64) (Move, bool) {
	s, p := d.state, d.state.problem
	d.catchUp()
	if s.busy == len(p.Processors) {
		return Move{}, false
	}
	for i := range d.free {
		d.free[i] = s.freeAt(i, now)
	}
	place := d.nextReady(0)
	for n := 0; n < lookahead && place >= 0; n, place = n+1, d.nextReady(place+1) {
		task := d.byRank[place]
		i, end := d.earliest(task)
		if s.running[i] == idle {
			return Move{task, i}, true
		}
		d.free[i] = end
	}
	// So long a queue is no reason to keep a processor idle.
	for i := 0; i < len(p.Processors) && place >= 0; i++ {
		if beyond := d.ready[p.Processors[i].Kind].next(place); beyond >= 0 && s.running[i] == idle {
			return Move{d.byRank[beyond], i}, true
		}
	}
	return Move{}, false
}

func (d *listDispatcher) catchUp() {
	p := d.state.problem
	readied, started := d.seen.advance(d.state)
	for k := range d.ready {
		for _, t := range readied {
			if p.costs[t*p.kinds+k] < never {
				d.ready[k].add(d.place[t])
			}
		}
		for _, t := range started {
			d.ready[k].remove(d.place[t])
		}
	}
}

func (d *listDispatcher) nextReady(from int) int {
	least := -1
	for k := range d.ready {
		if place := d.ready[k].next(from); place >= 0 && (least < 0 || place < least) {
			least = place
		}
	}
	return least
}

// earliest gives the processor on which a task would end first; a free one wins a tie.
func (d *listDispatcher) earliest(task int) (processor int, end float64) {
	s, p := d.state, d.state.problem
	best := never
	for i, free := range d.free {
		at := task*p.kinds + p.Processors[i].Kind
		ends := max(free, s.inputs[task].at(p.memory[i])) + p.costs[at]
		score := ends
		if d.after != nil {
			score += d.after[at]
		}
		if score < best || score == best && s.running[i] == idle && s.running[processor] != idle {
			processor, end, best = i, ends, score
		}
	}
	return processor, end
}
