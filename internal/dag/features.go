package dag

// The features of a move. Each is a ratio of times or of counts, so none
// depends on the unit of time, and none grows with the graph or the machine.
// A change of their meaning needs a new weightsVersion.
const (
	// Known before the start.
	slowness    = iota // the task's cost here, against its least
	dearness           // the same at the prices that balance the load
	power              // this processor's price, against the mean
	size               // the task's least cost, against the mean
	criticality        // the longest path through it, against the longest of all
	fanOut             // its children
	handover           // the edge to its heir, against its cost

	// Of the moment.
	urgency  // its rank, against the highest that is ready or running
	lag      // the difference of the two, in steps
	stall    // the share of its stay that it would wait for inputs
	lead     // how much sooner it would end here than anywhere else
	overrun  // how far the path through it would pass the horizon, against its stay
	reach    // that path, against the horizon
	gain     // lead, counting the tail from each kind
	leisure  // the work to be done before its heir is needed, against its stay
	backlog  // the ready work, against its stay
	crowding // the work left, against the horizon
	vacancy  // the share of this kind that is free
	unlocks  // how nearly its end would make its heir ready
	company  // whether its heir's other inputs are in this memory or elsewhere
	atHome   // whether its own last input is in this memory
	lull     // the time until some task ends, against its stay

	featureCount
)

type (
	traits   [urgency]float64
	features [featureCount]float64
)

// mostSiblings bounds the parents of an heir that are looked at.
const mostSiblings = 4

// describe gives the features of a move. A task's stay is the time from now to its end.
func (d *learnedDispatcher) describe(x *features, m Move) {
	s, p, g, v := d.state, d.state.problem, d.guide, &d.view
	t, kind, memory := m.Task, p.Processors[m.Processor].Kind, p.memory[m.Processor]
	at, inputs := t*p.kinds+kind, s.inputs[t]
	wait := later(inputs.at(memory), v.now) - v.now
	stay := wait + p.costs[at]
	through := stay + g.tail[at]

	*(*traits)(x[:]) = g.traits[at]
	x[urgency] = 2*share(g.rank[t], v.topRank) - 1
	x[lag] = squash(v.topRank-g.rank[t], 2*g.step)
	x[stall] = share(wait, stay)
	x[lead], x[gain] = 1, 1
	if otherStay, otherThrough := d.elsewhere(m); otherStay < never {
		x[lead], x[gain] = share(otherStay-stay, otherStay+stay), squash(otherThrough-through, g.step)
	}
	x[overrun] = squash(through-v.horizon, stay)
	x[reach] = sooner(share(through, v.horizon), 2) - 1
	x[leisure] = squash(g.due[t]-d.begun, stay)
	x[backlog] = 2*squash(d.waiting, stay) - 1
	x[crowding] = 2*share(g.area-d.begun, v.horizon) - 1
	x[vacancy] = float64(v.kinds[kind].free) / float64(len(p.ofKind[kind]))
	x[unlocks], x[company], x[atHome] = 0, 0, 0
	if heir := g.heir[t].task; heir >= 0 {
		x[unlocks] = 1 / float64(s.missing[heir])
		x[company] = d.company(heir, memory, v.now+stay) * x[handover]
	}
	if memory == inputs.home && len(p.inMemory) > 1 {
		x[atHome] = 1
	}
	x[lull] = squash(v.nextEnd-v.now, stay)
}

// elsewhere gives the least stay, and the least stay and tail, of a move's
// task on processors unlike the move's.
func (d *learnedDispatcher) elsewhere(m Move) (stay, through float64) {
	p, v, inputs := d.state.problem, &d.view, d.state.inputs[m.Task]
	costs, tails := p.row(p.costs, m.Task), p.row(d.guide.tail, m.Task)
	stay, through = never, never
	for k, cost := range costs {
		if k != p.Processors[m.Processor].Kind {
			there := later(v.kinds[k].freeAt, inputs.far) - v.now + cost
			stay, through = sooner(stay, there), sooner(through, there+tails[k])
		}
	}
	if inputs.far <= v.now {
		return stay, through
	}
	for _, c := range p.inMemory[inputs.home] {
		if k := p.classes[c].kind; c != p.classOf[m.Processor] {
			there := later(v.classes[c].freeAt, inputs.near) - v.now + costs[k]
			stay, through = sooner(stay, there), sooner(through, there+tails[k])
		}
	}
	return stay, through
}

// company is 1 if the last input of an heir that would still be travelling at
// the given time is in this memory, -1 if it is in another, and else 0.
func (d *learnedDispatcher) company(heir, memory int, last float64) float64 {
	s, sign := d.state, 0.0
	siblings := s.problem.parents.of(heir)
	for _, l := range siblings[:min(len(siblings), mostSiblings)] {
		if slot := &s.slots[l.task]; slot.End > 0 && slot.End+l.cost > last {
			if last, sign = slot.End+l.cost, -1; s.problem.memory[slot.Processor] == memory {
				sign = 1
			}
		}
	}
	return sign
}

// sooner and later are min and max without their costly care for NaN.
func sooner(a, b float64) float64 {
	if b < a {
		return b
	}
	return a
}

func later(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}
