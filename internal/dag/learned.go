package dag

// Plan runs the learned policy once through the simulator.
func (w *Weights) Plan(p *Problem) Schedule { return Simulate(p, w, nil) }

// Dispatch starts the learned policy.
func (w *Weights) Dispatch(s *State) Dispatcher { return w.dispatch(s, newGuide(s.problem)) }

// run is Simulate with a guide at hand. It also gives the work done.
func (w *Weights) run(p *Problem, g *guide, noise Noise) (Schedule, int) {
	s := NewState(p)
	d := w.dispatch(s, g)
	return simulate(s, d, noise), d.work + 2*len(p.Edges)
}

func (w *Weights) dispatch(s *State, g *guide) *learnedDispatcher {
	p := s.problem
	d := &learnedDispatcher{state: s, guide: g, weights: w, ready: make([]bitset, p.kinds*bands), count: make([]int, p.kinds*bands)}
	for i := range d.ready {
		d.ready[i] = newBitset(len(p.Tasks))
	}
	d.view.kinds, d.view.classes = make([]vacancies, p.kinds), make([]vacancies, len(p.classes))
	d.idleSince = make([]float64, len(p.Processors))
	return d
}

// learnedDispatcher scores a few ready tasks for each kind that has a free
// processor, and makes the best move if its score is above zero.
type learnedDispatcher struct {
	state   *State
	guide   *guide
	weights *Weights
	seen    cursor

	ready          []bitset // by kind and band: the places of the ready tasks
	count          []int    // of each of those
	begun, waiting float64  // the worth of the started tasks, and of the ready ones
	idleSince      []float64
	view           view
	work           int

	best      Move
	bestScore float64
}

// view sums up one moment.
type view struct {
	now, nextEnd   float64
	horizon        float64 // a lower bound on the time left
	topRank        float64
	kinds, classes []vacancies
}

// vacancies describes a set of processors.
type vacancies struct {
	free   int
	idlest int     // the processor that has been free longest, if any is
	freeAt float64 // when the first is
}

const (
	stepsPerScore = 14 // the work of scoring a move, in the steps of a lister
	mostSkipped   = 12 // ready tasks passed over in search of one whose inputs are here
)

func (d *learnedDispatcher) Next(now float64) (Move, bool) {
	s, p := d.state, d.state.problem
	if s.busy == len(p.Processors) || len(s.readied) == len(s.started) {
		return Move{}, false
	}
	d.catchUp()
	d.look(now)
	d.bestScore = -never
	for i, count := range d.count {
		if kind := i / bands; count > 0 && d.view.kinds[kind].free > 0 {
			d.weigh(&d.ready[i], kind)
		}
	}
	// Where all processors are alike, there is no better one to wait for.
	must := s.busy == 0 || len(p.classes) == 1
	return d.best, d.bestScore > 0 || must && d.bestScore > -never
}

func (d *learnedDispatcher) catchUp() {
	g, kinds := d.guide, d.state.problem.kinds
	readied, started := d.seen.advance(d.state)
	for _, t := range readied {
		d.waiting += g.worth[t]
		for k, band := range g.band[t*kinds : (t+1)*kinds] {
			if i := k*bands + int(band); band >= 0 {
				d.ready[i].add(g.place[t])
				d.count[i]++
			}
		}
	}
	for _, t := range started {
		d.waiting, d.begun = d.waiting-g.worth[t], d.begun+g.worth[t]
		d.idleSince[d.state.slots[t].Processor] = d.state.slots[t].End
		for k, band := range g.band[t*kinds : (t+1)*kinds] {
			if i := k*bands + int(band); band >= 0 {
				d.ready[i].remove(g.place[t])
				d.count[i]--
			}
		}
	}
}

func (d *learnedDispatcher) look(now float64) {
	s, p, g, v := d.state, d.state.problem, d.guide, &d.view
	nextEnd, horizon, topRank := never, g.area-d.begun, 0.0
	for k := range v.kinds {
		v.kinds[k] = vacancies{freeAt: never}
	}
	for c := range p.classes {
		kind, here := p.classes[c].kind, vacancies{freeAt: never}
		for _, i := range p.classes[c].processors {
			t := s.running[i]
			if t == idle {
				d.join(&here, vacancies{1, i, now})
				continue
			}
			end := s.freeAt(i, now)
			here.freeAt, nextEnd = sooner(here.freeAt, end), sooner(nextEnd, end)
			horizon, topRank = later(horizon, end-now+g.tail[t*p.kinds+kind]), later(topRank, g.rank[t])
		}
		v.classes[c] = here
		d.join(&v.kinds[kind], here)
	}
	for i, count := range d.count {
		if count > 0 {
			t := g.byRank[d.ready[i].next(0)]
			horizon, topRank = later(horizon, g.path[t]), later(topRank, g.rank[t])
		}
	}
	if s.busy == 0 {
		nextEnd = now
	}
	v.now, v.nextEnd, v.horizon, v.topRank = now, nextEnd, horizon, topRank
	d.work += stepsPerScore + len(p.Processors)/2
}

func (d *learnedDispatcher) join(v *vacancies, more vacancies) {
	if more.free > 0 && (v.free == 0 || d.idleSince[more.idlest] < d.idleSince[v.idlest]) {
		v.idlest = more.idlest
	}
	v.free, v.freeAt = v.free+more.free, sooner(v.freeAt, more.freeAt)
}

// weigh scores up to three tasks of a band: the most urgent, the most urgent
// that need not wait for its inputs, and the least urgent.
func (d *learnedDispatcher) weigh(ready *bitset, kind int) {
	place, last := ready.next(0), ready.last()
	m, waits := d.moveFor(place, kind)
	d.score(m)
	for skipped := 0; waits && place < last && skipped < mostSkipped; skipped++ {
		place = ready.next(place + 1)
		if m, waits = d.moveFor(place, kind); !waits || place == last {
			d.score(m)
		}
		d.work++
	}
	if place < last {
		m, _ = d.moveFor(last, kind)
		d.score(m)
	}
}

// moveFor picks a free processor of a kind: one beside the task's last input, or else the idlest.
func (d *learnedDispatcher) moveFor(place, kind int) (m Move, waits bool) {
	p, v, t := d.state.problem, &d.view, d.guide.byRank[place]
	inputs := &d.state.inputs[t]
	if inputs.home >= 0 {
		for _, c := range p.inMemory[inputs.home] {
			if p.classes[c].kind == kind && v.classes[c].free > 0 {
				return Move{t, v.classes[c].idlest}, inputs.near > v.now
			}
		}
	}
	return Move{t, v.kinds[kind].idlest}, inputs.far > v.now
}

func (d *learnedDispatcher) score(m Move) {
	var x features
	d.describe(&x, m)
	if score := d.weights.score(&x); score > d.bestScore {
		d.best, d.bestScore = m, score
	}
	d.work += stepsPerScore
}
