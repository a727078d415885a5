package scheduler

import (
	"cmp"
	"slices"
)

// user is the owner of some jobs. Its tally leaves out the runs on its own workers, which nobody else could use.
type user struct {
	tally
	name string
	all  amounts // held, on any worker
}

func (b *Board) userNamed(name string) *user {
	for _, u := range b.users {
		if u.name == name {
			return u
		}
	}

	u := &user{name: name, tally: tally{weight: 1}}
	b.users, b.userTallies = append(b.users, u), append(b.userTallies, &u.tally)
	return u
}

// charge adds a running job to what its queue and its user hold (+1), or takes it off (-1).
func (j *job) charge(sign float64) {
	j.queue.held.add(j.use, sign)
	j.user.all.add(j.use, sign)
	if j.onShared {
		j.user.held.add(j.use, sign)
	}
}

// turn orders the lanes of one queue: the least served user's first. A priority thus overtakes no other user.
func turn(a, b *lane) int {
	if byUser := cmp.Compare(a.user.served, b.user.served); byUser != 0 {
		return byUser
	}
	return rank(a, b)
}

// orderByUser puts the open lanes in their turns, which change with each job that starts.
func (b *Board) orderByUser() {
	if len(b.users) < 2 {
		return
	}
	for _, q := range b.queues {
		slices.SortFunc(q.open, turn)
	}
}

// goesBefore compares two queues that have open lanes. Where any name makes a
// queue, users are compared first, or one could gain by naming many.
func (b *Board) goesBefore(q, other *queue) bool {
	if mine, theirs := q.open[0].user.served, other.open[0].user.served; mine != theirs && !b.queues[0].declared {
		return mine < theirs
	}
	return q.served < other.served || q.served == other.served && q.Weight > other.Weight
}

// OpenTo reports whether a worker with this offer takes a user's jobs.
func (o Offer) OpenTo(user string) bool { return o.Owner == "" || o.Owner == user }

// anyOpenTo reports whether some present or promised worker takes a user's jobs.
func (b *Board) anyOpenTo(user string, promised []Offer) bool {
	for _, g := range b.groups {
		if slices.ContainsFunc(g.workers, func(w *worker) bool { return w != nil && w.offer.OpenTo(user) }) {
			return true
		}
	}
	return slices.ContainsFunc(promised, func(o Offer) bool { return o.OpenTo(user) })
}

// UserShare is a user's use of the workers.
type UserShare struct {
	User string `json:"name"`
	// Share is the part that the user holds of the resource that they use most, from 0 to 1.
	Share   float64 `json:"share"`
	Waiting int     `json:"waiting"`
	Running int     `json:"running"`
}

// UserShares lists the users who have had jobs.
func (b *Board) UserShares() []UserShare {
	var list []UserShare
	for _, u := range b.users {
		list = append(list, UserShare{
			User: u.name, Share: b.dominantShare(u.all), Waiting: u.waiting + u.ahead, Running: int(u.all.of(ofRuns)),
		})
	}
	return list
}
