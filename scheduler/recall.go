package scheduler

import "slices"

// Recalls names, once each, the jobs that were sent ahead and should come back unless they have begun:
// those that a newcomer outranks, that could start elsewhere now, or that wait behind a run that is late.
// Call it after Place. Such a job stays in its chain until it is removed or submitted again.
func (b *Board) Recalls() []JobID {
	b.recallForIdle()
	if b.now >= b.reviewed+overdueAfter/2 {
		b.reviewed = b.now
		for _, j := range b.ahead {
			if b.now > j.due {
				b.recall(j)
			}
		}
	}

	recalls := b.recalls
	b.recalls = nil
	return slices.DeleteFunc(recalls, func(id JobID) bool { return !b.IsAhead(id) })
}

func (b *Board) recall(j *job) {
	if !j.recalled {
		j.recalled, b.recalls = true, append(b.recalls, j.ID)
		b.recalling++
	}
}

// recallForIdle recalls at most a job for each idle core, and first those that were sent last.
func (b *Board) recallForIdle() {
	idle := b.total.of(ofCores)
	for _, q := range b.queues {
		idle -= q.held.of(ofCores)
	}

	for _, j := range slices.Backward(b.ahead) {
		if float64(b.recalling) >= idle {
			return
		}
		if !j.recalled && b.hasRoom(j) {
			b.recall(j)
		}
	}
}

// hasRoom reports whether some worker could start a job now.
func (b *Board) hasRoom(j *job) bool {
	for i := range j.Options {
		o := &j.Options[i]
		least := leastFor(o, b.now)
		admits := func(w *worker) bool { return w.free.fits(&o.Need) && w.could(j, o, b.now) && w.admits(j, o, b.now) }
		for _, g := range b.groups {
			if !g.serves(j, i) || g.free.first(1, &least, func(slot int) bool { return admits(g.workers[slot]) }) < 0 {
				continue
			}
			if _, over := b.overCap(j.queue, &o.Need, j.queue.held); !over {
				return true
			}
		}
	}
	return false
}

// recallOutranked recalls the jobs before which a job that has just come would have started.
func (b *Board) recallOutranked(newcomer *job) {
	if newcomer.lane.head() != newcomer {
		return // the head has done so
	}

	for _, j := range b.ahead {
		outranked := newcomer.Priority > j.Priority
		if j.queue != newcomer.queue || j.user != newcomer.user {
			outranked = !newcomer.queue.busy || !newcomer.user.busy
		}
		if outranked && b.optionOn(newcomer, j.worker) >= 0 {
			b.recall(j)
		}
	}
}
