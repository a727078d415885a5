package dag

import (
	"math"
	"math/rand/v2"
	"slices"
)

var Heat = 0.05
var Mix = [6]float64{3, 2, 2, 1, 1, 1}

// improve anneals plans until the budget is spent or the goal is reached.
// Each gets a short trial, and the most promising get the rest.
func improve(p *Problem, plans []Schedule, goal float64, budget int, r *rand.Rand) Schedule {
	n := len(p.Tasks)
	a := &annealer{
		p: p, lister: newLister(p), random: r, goal: goal, tried: make(Schedule, n),
		next: ranking{byRank: make([]int, n), place: make([]int, n), pinned: make([]int, n)},
		keys: make([]float64, n), counts: make([]int, n+2),
	}
	plans = slices.Clone(plans)
	for _, round := range []struct{ plans, percent int }{{len(plans), 20}, {2, 20}, {1, 60}} {
		plans = plans[:round.plans]
		for i := range plans {
			plans[i] = a.anneal(plans[i], budget/100*round.percent/round.plans)
		}
		slices.SortStableFunc(plans, func(a, b Schedule) int { return int(math.Copysign(1, a.Makespan()-b.Makespan())) })
	}
	return plans[0]
}

// annealer improves a plan by forward-backward passes (Li and Willis, 1992).
// A pass lists the tasks by their ends, last first, and schedules them in
// reversed time, each in the class that it had. That alone squeezes out idle
// time; a random change before each pass lets it leave a local optimum.
type annealer struct {
	p      *Problem
	lister *lister
	random *rand.Rand
	goal   float64

	current, tried Schedule
	direction      direction // of current
	makespan       float64

	next   ranking   // of the coming pass
	keys   []float64 // by which it is sorted
	counts []int
}

func (a *annealer) anneal(plan Schedule, budget int) Schedule {
	a.current, a.direction, a.makespan = slices.Clone(plan), forward, plan.Makespan()
	record, recordDirection, recordSpan := slices.Clone(plan), forward, a.makespan
	typical := 0.0
	for _, slot := range plan {
		typical += (slot.End - slot.Start) / float64(len(plan))
	}
	for a.lister.work = 0; a.lister.work < budget && recordSpan > a.goal; {
		for t, slot := range a.current {
			a.keys[t], a.next.pinned[t] = a.makespan-slot.End, a.p.classOf[slot.Processor]
		}
		a.change(typical)
		a.sort()
		a.lister.plan(a.tried, a.next, !a.direction)
		heat := Heat * typical * (1 - float64(a.lister.work)/float64(budget))
		if span := a.tried.Makespan(); span <= a.makespan+heat*a.random.ExpFloat64() {
			a.current, a.tried, a.direction, a.makespan = a.tried, a.current, !a.direction, span
		}
		if a.makespan < recordSpan {
			recordDirection, recordSpan = a.direction, a.makespan
			copy(record, a.current)
		}
	}
	if recordDirection == backward {
		for t, slot := range record {
			record[t].Start, record[t].End = recordSpan-slot.End, recordSpan-slot.Start
		}
	}
	return Replay(a.p, record, nil)
}

// change makes one random change to the coming pass.
func (a *annealer) change(typical float64) {
	r, p, pinned := a.random, a.p, a.next.pinned
	t := r.IntN(len(pinned))
	u := 0.0
	for _, m := range Mix {
		u += m
	}
	u *= r.Float64()
	op := 0
	for u > Mix[op] {
		u -= Mix[op]
		op++
	}
	switch op {
	case 0: // A task of the critical chain goes elsewhere, with or without its neighbours.
		t = a.critical()
		a.move(t)
	case 1:
		a.move(t)
	case 2: // The tasks of a short stretch of time go where they end first.
		width := 2 * typical * r.ExpFloat64()
		for other, key := range a.keys {
			if math.Abs(key-a.keys[t]) < width {
				pinned[other] = unpinned
			}
		}
	case 3: // Tasks near each other in time may change their order.
		width := typical * r.Float64()
		for other := range a.keys {
			a.keys[other] += width * (r.Float64() - 0.5)
		}
	case 4: // A critical task trades places with one that runs at about its time.
		t = a.critical()
		other := t
		for range 16 {
			c := r.IntN(len(pinned))
			if pinned[c] != pinned[t] && a.fits(c, pinned[t]) && a.fits(t, pinned[c]) && (other == t || math.Abs(a.keys[c]-a.keys[t]) < math.Abs(a.keys[other]-a.keys[t])) {
				other = c
			}
		}
		pinned[t], pinned[other] = pinned[other], pinned[t]
	case 5: // Some tasks go where they end first.
		for range 1 + r.IntN(len(pinned)/8+1) {
			pinned[r.IntN(len(pinned))] = unpinned
		}
	}
	_ = p
}

func (a *annealer) fits(task, class int) bool {
	return a.p.costs[task*a.p.kinds+a.p.classes[class].kind] < never
}

// move pins a task, and at times a chain of its neighbours, to another class.
// If there is no other, the task changes its place in the order.
func (a *annealer) move(task int) {
	r, p := a.random, a.p
	class := r.IntN(len(p.classes))
	if class == a.next.pinned[task] {
		class = r.IntN(len(p.classes))
	}
	if class == a.next.pinned[task] {
		a.keys[task] += 2 * r.NormFloat64() * (a.current[task].End - a.current[task].Start)
		return
	}
	for a.fits(task, class) {
		a.next.pinned[task] = class
		links := p.parents.of(task)
		if r.IntN(2) == 0 {
			links = p.children.of(task)
		}
		if len(links) == 0 || r.IntN(3) > 0 {
			return
		}
		task = links[r.IntN(len(links))].task
	}
}

// critical draws a task from the chain that sets the current makespan.
func (a *annealer) critical() int {
	before := &a.p.parents
	if a.direction == backward {
		before = &a.p.children
	}
	// The keys order the tasks by their ends, so a task's blocker follows it.
	a.sort()
	order := a.next.byRank
	t, chosen := order[0], order[0]
	for length := 1; ; length++ {
		if a.random.IntN(length) == 0 {
			chosen = t
		}
		slot, blocker := a.current[t], -1
		for _, l := range before.of(t) {
			from := a.current[l.task]
			if from.End == slot.Start || from.End+l.cost == slot.Start {
				blocker = l.task
			}
		}
		for i := a.next.place[t] + 1; blocker < 0 && i < len(order) && a.current[order[i]].End >= slot.Start; i++ {
			if other := a.current[order[i]]; other.End == slot.Start && other.Processor == slot.Processor {
				blocker = order[i]
			}
		}
		if blocker < 0 || length > len(order) {
			return chosen
		}
		t = blocker
	}
}

// sort orders the coming pass by its keys, which are spread over the makespan.
func (a *annealer) sort() {
	n, order := len(a.keys), a.next.byRank
	scale := float64(n-1) / a.makespan
	bucket := a.next.place
	clear(a.counts)
	for t, key := range a.keys {
		bucket[t] = int(sooner(later(key*scale, 0), float64(n-1)))
		a.counts[bucket[t]+1]++
	}
	for b := range n {
		a.counts[b+1] += a.counts[b]
	}
	for t, b := range bucket {
		order[a.counts[b]] = t
		a.counts[b]++
	}
	from := 0
	for _, to := range a.counts[:n] {
		if to-from > 1 {
			slices.SortFunc(order[from:to], func(x, y int) int {
				if a.keys[x] < a.keys[y] {
					return -1
				} else if a.keys[x] > a.keys[y] {
					return 1
				}
				return x - y
			})
		}
		from = to
	}
	for i, t := range order {
		a.next.place[t] = i
	}
	a.lister.work += 3 * n
}
