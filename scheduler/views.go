package scheduler

import (
	"cmp"
	"math"
	"slices"
)

// Share is a queue's use of the workers.
type Share struct {
	Queue  string
	Weight float64
	// Share is the part that it holds of the resource that it uses most, from 0 to 1.
	Share            float64
	Waiting, Running int
}

// Unplaced counts the jobs that neither run nor were sent ahead.
func (b *Board) Unplaced() (n int) {
	for _, q := range b.queues {
		n += q.waiting
	}
	return n
}

// Shares lists the queues. A job that was sent ahead counts as waiting.
func (b *Board) Shares() []Share {
	var list []Share
	for _, q := range b.queues {
		list = append(list, Share{
			Queue: q.Name, Weight: q.Weight, Share: b.dominantShare(q.held),
			Waiting: q.waiting + q.ahead, Running: int(q.held.of(ofRuns)),
		})
	}
	return list
}

func (b *Board) dominantShare(held amounts) (most float64) {
	for r := ofCores; int(r) < len(b.total); r++ {
		most = max(most, b.share(held, r))
	}
	return most
}

// Demand stands for waiting jobs that are alike.
type Demand struct {
	// Options are those of the first of the jobs, quickest first.
	Options []Option
	Jobs    int
	User    string
}

// Demands lists what more workers could start. It leaves out the jobs that their
// queues' caps would keep waiting anyway.
func (b *Board) Demands() []Demand {
	var list []Demand
	for _, q := range b.queues {
		taken := slices.Clone(q.held)
		for _, l := range slices.SortedFunc(slices.Values(q.lanes), rank) {
			l.head().refresh()
			b.weigh(l.head())
			options := slices.DeleteFunc(slices.Clone(l.head().Options), func(o Option) bool {
				_, over := b.overCap(q, &o.Need, taken)
				return over
			})
			if len(options) == 0 {
				continue
			}
			slices.SortStableFunc(options, func(a, b Option) int { return cmp.Compare(a.Seconds, b.Seconds) })
			count, each := float64(len(l.jobs)), b.names.needed(&options[0].Need)
			for r, limit := range q.caps {
				if one := each.of(resource(r)); limit > 0 && one > 0 {
					count = min(count, math.Floor((limit-taken.of(resource(r)))/one+slack))
				}
			}
			taken.add(each, count)
			list = append(list, Demand{Options: options, Jobs: int(count), User: l.user.name})
		}
	}
	return list
}

// Kinds lists the kinds of the present workers.
func (b *Board) Kinds() []string {
	var kinds []string
	for _, g := range b.groups {
		if !slices.Contains(kinds, g.kind) {
			kinds = append(kinds, g.kind)
		}
	}
	return kinds
}
