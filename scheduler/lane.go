package scheduler

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// A lane holds waiting jobs so alike that its head can stand for them all. Place
// looks at lanes and not at jobs, so its cost does not grow with the queue.
type lane struct {
	laneKey
	jobs     jobHeap
	backlog  *backlog // nil unless it has a route
	work     float64  // of its route's scarcest resource, times seconds
	last     entry    // the lowest in rank that it has held
	reserved []*worker
	blocked  int // the last pass in which its head could not start
}

type laneKey struct {
	queue  *queue
	user   *user
	shape  string
	route  int // the option that its jobs wait for, or one of the two below
	length int // the predicted time, in powers of 4
}

const (
	undecided = -1 // its jobs have several options and have not yet had to choose
	parked    = -2 // no present worker could run its jobs
)

func (l *lane) head() *job { return l.jobs[0].job }

// tail is one of the jobs that come late.
func (l *lane) tail() *job { return l.jobs[len(l.jobs)-1].job }

// yielded gives the part of the caps that a job must leave to its queue's first blocked job. One
// for which a worker is reserved leaves none, or each of the two could wait for the other.
func (l *lane) yielded(j *job) amounts {
	if l.head() == j && (len(l.reserved) > 0 || l == l.queue.stalled) {
		return nil
	}
	return l.queue.spoken
}

// rank orders the lanes of one queue by their heads.
func rank(a, b *lane) int {
	if a.jobs[0].before(b.jobs[0]) {
		return -1
	}
	return 1
}

// shapeOf is equal for jobs whose options agree, memory to within a factor of 2.
func shapeOf(j *Job) string {
	options := j.Options
	key := make([]byte, 0, 128)
	word := func(s string) { key = append(append(key, s...), 0) }
	number := func(v uint64) { key = append(strconv.AppendUint(key, v, 32), 0) }
	for i := range options {
		n := &options[i].Need
		word(options[i].Kind)
		word(n.GPUModel)
		number(uint64(max(n.Cores, 1)))
		number(uint64(bits.Len64(uint64(n.Memory))))
		number(math.Float64bits(n.GPUs))
		number(uint64(max(n.Nodes, 1)))
		number(uint64(len(n.Named)))
		for _, a := range n.Named {
			word(a.Name)
			number(math.Float64bits(a.Count))
		}
	}
	for _, id := range j.Avoid {
		word(string(id))
	}
	return string(key)
}

// enqueue puts a job that is in no lane into the one for a route.
func (b *Board) enqueue(j *job, route int) {
	if route == undecided && len(j.Options) == 1 {
		route = 0
	}
	key := laneKey{queue: j.queue, user: j.user, shape: j.shape, route: route, length: math.MinInt}
	length := j.quickest()
	if route >= 0 {
		length = j.Options[route].span()
	}
	if length > 0 {
		key.length = math.Ilogb(length) >> 1
	}
	l := b.lanes[key]
	if l == nil {
		l = &lane{laneKey: key}
		b.lanes[key] = l
		if route >= 0 {
			b.enlist(l, &j.Options[route])
		}
		j.queue.lanes = append(j.queue.lanes, l)
	}
	j.lane, j.work, j.stuck = l, 0, false
	if route == undecided {
		j.queue.undecided++
	}
	l.jobs.add(-float64(j.Priority), j)
	if j.at == 0 && len(l.jobs) > 1 {
		b.reopenReservations(l)
	}
	if e := l.jobs[j.at]; len(l.jobs) == 1 || l.last.before(e) {
		l.last = entry{key: e.key, sequence: e.sequence}
	}
	j.queue.waiting++
	j.user.waiting++
	b.weigh(j)
}

// weigh brings a job's part of its lane's work up to date.
func (b *Board) weigh(j *job) {
	l := j.lane
	if l.route < 0 {
		return
	}
	o := &j.Options[l.route]
	seconds := o.Seconds
	if seconds == 0 {
		seconds = j.quickest()
	}
	if seconds == 0 {
		seconds = b.typicalRun.typical()
	}
	_, units := b.names.scarcest(&o.Need)
	l.work += units*seconds - j.work
	l.backlog.work += units*seconds - j.work
	j.work = units * seconds
}

// dequeue takes a job out of its lane.
func (b *Board) dequeue(j *job) {
	l := j.lane
	wasHead := j.at == 0
	l.jobs.remove(j)
	if l.route >= 0 {
		l.work -= j.work
		l.backlog.work -= j.work
	}
	j.lane = nil
	j.queue.waiting--
	j.user.waiting--
	if l.route == undecided {
		j.queue.undecided--
	}
	if wasHead {
		b.reopenReservations(l)
	}
	for len(l.reserved) > len(l.jobs) {
		b.release(l.reserved[len(l.reserved)-1])
	}
	if len(l.jobs) == 0 {
		delete(b.lanes, l.laneKey)
		l.delist()
		j.queue.lanes = without(j.queue.lanes, l)
		j.queue.open = without(j.queue.open, l)
	}
}

func (b *Board) move(j *job, route int) {
	b.dequeue(j)
	b.enqueue(j, route)
}

// unpark returns to their lanes the parked jobs that a worker could run.
func (b *Board) unpark(w *worker) {
	var woken []*job
	for _, q := range b.queues {
		for _, l := range q.lanes {
			if l.route != parked {
				continue
			}
			for _, e := range l.jobs {
				for i := range e.job.Options {
					if e.job.suits(i, w.offer.Kind) && !e.job.avoids(w) && w.whole.fits(&e.job.Options[i].Need) {
						woken = append(woken, e.job)
						break
					}
				}
			}
		}
	}
	for _, j := range woken {
		b.move(j, undecided)
	}
}

func without[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
