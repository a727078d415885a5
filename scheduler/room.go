package scheduler

import (
	"math"
	"slices"
)

// room is what is free of an offer.
type room struct {
	offer  *Offer
	cores  int
	memory int64
	gpus   []float64 // the free share of each of offer.Devices
	named  []float64 // as offer.Named
}

func emptyRoom(o *Offer) room {
	r := room{offer: o, cores: len(o.Cores), memory: o.Memory}
	for range o.Devices {
		r.gpus = append(r.gpus, 1)
	}
	for _, a := range o.Named {
		r.named = append(r.named, a.Count)
	}
	return r
}

func (r *room) clone() room {
	c := *r
	c.gpus, c.named = slices.Clone(r.gpus), slices.Clone(r.named)
	return c
}

func (r *room) take(g *Grant) { r.change(g, -1) }
func (r *room) give(g *Grant) { r.change(g, +1) }

func (r *room) change(g *Grant, sign int) {
	r.cores += sign * len(g.Cores)
	r.memory += int64(sign) * g.Memory
	share := g.Share
	if share == 0 {
		share = 1
	}
	for i := range r.gpus {
		if slices.Contains(g.Devices, r.offer.Devices[i].ID) {
			r.gpus[i] += float64(sign) * share
		}
	}
	for _, a := range g.Named {
		if i := indexNamed(r.offer.Named, a.Name); i >= 0 {
			r.named[i] += float64(sign) * a.Count
		}
	}
}

// fits says whether a run could start in the room.
func (r *room) fits(n *Need) bool {
	switch {
	case max(n.Nodes, 1) != max(r.offer.Nodes, 1),
		n.Nodes > 1 && r.cores < len(r.offer.Cores),
		r.cores < max(n.Cores, 1),
		r.offer.Memory > 0 && r.memory < n.Memory:
		return false
	}
	for _, a := range n.Named {
		if r.freeNamed(a.Name) < a.Count-slack {
			return false
		}
	}
	return n.GPUs <= 0 || r.places(n) >= math.Ceil(n.GPUs)
}

func (r *room) freeNamed(name string) float64 {
	if i := indexNamed(r.offer.Named, name); i >= 0 {
		return r.named[i]
	}
	return 0
}

// usable says whether device i is healthy, of the right model and free enough.
func (r *room) usable(i int, n *Need) bool {
	d := &r.offer.Devices[i]
	return d.Fault == "" && r.gpus[i] >= d.takenBy(n)-slack && d.Is(n.GPUModel)
}

// takenBy gives the part of the device that a run keeps from others.
func (d *Device) takenBy(n *Need) float64 {
	if d.Exclusive {
		return 1
	}
	return min(n.GPUs, 1)
}

// places counts the usable devices, each as often as the run's part of it goes into the whole.
func (r *room) places(n *Need) (count float64) {
	for i := range r.gpus {
		if r.usable(i, n) {
			count += math.Floor(1/r.offer.Devices[i].takenBy(n) + slack)
		}
	}
	return count
}

func indexNamed(list []Amount, name string) int {
	return slices.IndexFunc(list, func(a Amount) bool { return a.Name == name })
}

// Holds says whether a worker with this offer could run n when it is idle.
func (o Offer) Holds(n Need) bool { return o.Capacity(n) > 0 }

// Capacity gives how many runs that each need n a worker with this offer holds at once.
func (o Offer) Capacity(n Need) int {
	r := emptyRoom(&o)
	if !r.fits(&n) {
		return 0
	}
	if n.Nodes > 1 {
		return 1
	}
	most := float64(r.cores / max(n.Cores, 1))
	if n.Memory > 0 && o.Memory > 0 {
		most = min(most, float64(o.Memory/n.Memory))
	}
	if n.GPUs > 0 {
		most = min(most, r.places(&n)/math.Ceil(n.GPUs))
	}
	for _, a := range n.Named {
		if a.Count > 0 {
			most = min(most, r.freeNamed(a.Name)/a.Count+slack)
		}
	}
	return max(int(most), 1)
}
