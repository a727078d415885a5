package scheduler

import "math"

// tally is what a queue or a user has had of the workers. Its peers are the other queues, or the other users.
type tally struct {
	weight  float64
	waiting int
	held    amounts

	ahead    int     // its jobs that were sent ahead
	promised amounts // what those will hold, times their seconds

	shares amounts // held, as parts of the whole, when Place last returned
	usage  amounts // shares integrated over the recent past
	busy   bool    // it had jobs when Place last returned
	served float64 // the peer with the least goes next
}

func (b *Board) peerGroups() [2][]*tally { return [2][]*tally{b.queueTallies, b.userTallies} }

// remembered is how far back usage counts, in lengths of a typical run.
const remembered = 100

// typicalRun tracks the length of a typical run. It weighs runs by their length, so it
// is the length of the run that a core is most likely busy with.
type typicalRun struct{ sum, squares float64 }

func (p *typicalRun) add(seconds float64) {
	p.sum += seconds
	p.squares += seconds * seconds
}

func (p *typicalRun) fade(kept float64) {
	p.sum *= kept
	p.squares *= kept
}

func (p *typicalRun) typical() float64 {
	if p.sum <= 0 {
		return 0
	}
	return p.squares / p.sum
}

// accrue charges each queue and user for what it held since Place last returned.
func (b *Board) accrue(elapsed float64) {
	for _, start := range b.ended {
		b.typicalRun.add(max(b.now-start, 0))
	}
	b.ended = b.ended[:0]
	kept := 1.0
	if typical := b.typicalRun.typical(); typical > 0 {
		kept = max(math.Exp(-elapsed/(remembered*typical)), 1e-6)
	}
	b.typicalRun.fade(kept)

	for _, peers := range b.peerGroups() {
		for _, t := range peers {
			for r := range t.usage {
				t.usage[r] *= kept
			}
			t.usage.add(t.shares, elapsed)
		}
		for _, t := range peers {
			if !t.busy && t.waiting > 0 {
				b.level(t, peers)
			}
		}
	}
}

// level raises the usage of one that was idle to that of the least served
// busy peer. Idleness thus earns no claim to all the workers later.
func (b *Board) level(t *tally, peers []*tally) {
	for r := ofCores; int(r) < len(b.total); r++ {
		least := math.Inf(1)
		for _, other := range peers {
			used := other.usage.of(r)
			if r < ofGPUs {
				used = max(other.usage.of(ofCores), other.usage.of(ofMemory))
			}
			if other.busy {
				least = min(least, used/other.weight)
			}
		}
		if !math.IsInf(least, 1) {
			t.usage.put(r, max(t.usage.of(r), least*t.weight))
		}
	}
}

// settle notes what each queue and user holds from now on.
func (b *Board) settle() {
	for _, peers := range b.peerGroups() {
		for _, t := range peers {
			t.busy = t.waiting+t.ahead > 0 || t.held.of(ofRuns) > 0
			for r := ofCores; int(r) < len(b.total); r++ {
				t.shares.put(r, b.share(t.held, r))
			}
		}
	}
}

func (b *Board) share(held amounts, r resource) float64 {
	if total := b.total.of(r); total > 0 {
		return min(held.of(r)/total, 1)
	}
	return 0
}

// rate sets each tally's dominant share over its weight (Ghodsi et al., NSDI 2011), with two
// departures. A share counts the recent past and one typical run ahead, since what is held
// at one moment cannot split one GPU three to one. And devices count only while one is free,
// or a queue could be given every GPU and be kept off the cores for it.
func (b *Board) rate() {
	var freeGPU, freeNamed bool
	for _, g := range b.groups {
		freeGPU, freeNamed = freeGPU || g.free[1].gpus > slack, freeNamed || g.free[1].named > slack
	}
	ahead := b.typicalRun.typical()
	if ahead == 0 {
		ahead = 1
	}

	for _, peers := range b.peerGroups() {
		for _, t := range peers {
			t.served = 0
			for r := ofCores; int(r) < len(b.total); r++ {
				if r < ofGPUs || r == ofGPUs && freeGPU || r >= firstNamed && freeNamed {
					promised := t.promised.of(r) / max(b.total.of(r), 1)
					t.served = max(t.served, (t.usage.of(r)+ahead*b.share(t.held, r)+promised)/t.weight)
				}
			}
		}
	}
	b.orderByUser()
}
