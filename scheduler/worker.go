package scheduler

import (
	"cmp"
	"math"
	"slices"
)

// worker is an offer and the jobs that hold parts of it.
type worker struct {
	id    WorkerID
	offer Offer
	group *group // nil while it is known only from a restored job
	slot  int

	whole, free room
	place       map[int]int // from a CPU id to its index in offer.Cores
	users       []int       // of each core
	near        [][]int     // for each device, the indices of the cores near it
	jobs        []*job
	reservation *reservation

	joined, expires float64
	roundTrip       float64 // 0 if it is sent nothing ahead
}

// setOffer takes a new offer and keeps the grants.
func (w *worker) setOffer(o Offer) {
	w.offer = o
	w.whole, w.free = emptyRoom(&w.offer), emptyRoom(&w.offer)
	w.place, w.users = make(map[int]int, len(o.Cores)), make([]int, len(o.Cores))
	for i, core := range o.Cores {
		w.place[core] = i
	}
	w.near = make([][]int, len(o.Devices))
	for d := range o.Devices {
		for _, core := range o.Devices[d].NearCores {
			if i, ok := w.place[core]; ok {
				w.near[d] = append(w.near[d], i)
			}
		}
		slices.Sort(w.near[d])
	}
	w.expires = math.Inf(1)
	if !o.Expires.IsZero() {
		w.expires = instant(o.Expires)
	}
	if w.reservation != nil {
		w.reservation.later = emptyRoom(&w.offer)
	}
	for _, j := range w.jobs {
		w.count(j, -1)
	}
}

// count takes a job's grant from the free room (-1) or gives it back (+1).
func (w *worker) count(j *job, sign int) {
	g := &j.placed.Grant
	w.free.change(g, sign)
	for _, core := range g.Cores {
		if i, ok := w.place[core]; ok {
			w.users[i] -= sign
		}
	}
	if w.reservation != nil && j.stays {
		w.reservation.later.change(g, sign)
	}
}

const (
	// A run must be able to take this much longer than predicted, and this
	// many seconds more, before its worker expires.
	overrun, windDown = 1.25, 1.0
	// A run of unknown length does not start in this last part of a worker's life.
	lastPart = 0.25
)

// lasts says whether the worker will live to see the end of a run that starts now.
func (w *worker) lasts(o *Option, now float64) bool {
	return o.within(w.expires-now, w.expires-w.joined)
}

// Within says whether a worker with so many seconds to live would be given the run as it joins.
func (o Option) Within(life float64) bool { return o.within(life, life) }

func (o *Option) within(left, life float64) bool {
	left -= windDown
	switch {
	case o.Limit > 0 && left >= o.Limit:
		return true
	case o.Seconds > 0:
		return left >= overrun*o.Seconds
	}
	return left > 0 && left >= lastPart*life
}

// grant chooses the devices and cores for a need that fits the free room.
func (w *worker) grant(n *Need) Grant {
	g := Grant{Memory: n.Memory, Named: n.Named}
	want := max(n.Cores, 1)
	if n.Nodes > 1 {
		want = len(w.offer.Cores)
	}
	if n.GPUs > 0 && n.GPUs < 1 {
		g.Share = n.GPUs
	}
	devices := w.chooseDevices(n, want)
	for _, d := range devices {
		g.Devices = append(g.Devices, w.offer.Devices[d].ID)
	}
	g.Cores = w.chooseCores(devices, want)
	return g
}

// chooseDevices packs shares onto the fullest device, which leaves others whole,
// and prefers devices that have free cores near them.
func (w *worker) chooseDevices(n *Need, cores int) []int {
	if n.GPUs <= 0 {
		return nil
	}
	var usable []int
	nearby := make([]int, len(w.near))
	for d := range w.near {
		if !w.free.usable(d, n) {
			continue
		}
		usable = append(usable, d)
		for _, i := range w.near[d] {
			if w.users[i] == 0 && nearby[d] < cores {
				nearby[d]++
			}
		}
	}
	slices.SortStableFunc(usable, func(a, b int) int {
		if diff := w.free.gpus[a] - w.free.gpus[b]; math.Abs(diff) > slack {
			return cmp.Compare(diff, 0)
		}
		return nearby[b] - nearby[a]
	})
	usable = usable[:int(math.Ceil(n.GPUs))]
	slices.Sort(usable)
	return usable
}

// chooseCores takes an equal part near each of the devices, then any near them, then
// those that no idle device has near it, then any.
func (w *worker) chooseCores(devices []int, want int) []int {
	chosen := make([]int, 0, want)
	pick := func(i, upTo int) {
		if len(chosen) < upTo && w.users[i] == 0 {
			chosen = append(chosen, i)
			w.users[i]++
		}
	}
	for k, d := range devices {
		for _, i := range w.near[d] {
			pick(i, want*(k+1)/len(devices))
		}
	}
	for _, d := range devices {
		for _, i := range w.near[d] {
			pick(i, want)
		}
	}
	for i := 0; i < len(w.users) && len(chosen) < want; i++ {
		if w.users[i] == 0 && !w.nearIdleDevice(i) {
			pick(i, want)
		}
	}
	for i := 0; len(chosen) < want; i++ {
		pick(i, want)
	}
	slices.Sort(chosen)
	for k, i := range chosen {
		w.users[i]--
		chosen[k] = w.offer.Cores[i]
	}
	return chosen
}

func (w *worker) nearIdleDevice(core int) bool {
	for d, near := range w.near {
		if _, is := slices.BinarySearch(near, core); is && w.free.gpus[d] > slack && w.offer.Devices[d].Fault == "" {
			return true
		}
	}
	return false
}
