package scheduler

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Possible says why no worker could ever hold a job: neither those present, nor one with
// a promised offer. A promised offer with no Kind may turn out to be of any. While there is
// no worker and no promise for its user, any sound job within its queue's caps is possible.
func (b *Board) Possible(j Job, promised ...Offer) error {
	q := b.queueNamed(j.Queue)
	if (q == nil || !q.declared && q.Name != DefaultQueue) && b.queues[0].declared {
		return fmt.Errorf("there is no queue %q; the queues are %s", j.Queue, b.declaredQueues())
	}
	if len(j.Options) == 0 {
		return errors.New("the job has no way to run")
	}
	var reasons []string
	for i := range j.Options {
		if err := j.Options[i].Need.check(); err != nil {
			return err
		}
	}
	for i := range j.Options {
		why := b.impossible(&j, i, q, promised)
		if why == "" {
			return nil
		}
		why = "it needs " + j.Options[i].Need.Describe() + ", but " + why
		if !slices.Contains(reasons, why) {
			reasons = append(reasons, why)
		}
	}
	return errors.New(strings.Join(reasons, "; or "))
}

func (b *Board) declaredQueues() string {
	var list []string
	for _, q := range b.queues {
		if q.declared || q.Name == DefaultQueue {
			list = append(list, q.Name)
		}
	}
	return strings.Join(list, ", ")
}

func (n *Need) check() error {
	if n.Cores < 0 || n.Memory < 0 || n.Nodes < 0 || !(n.GPUs >= 0) {
		return errors.New("it asks for a negative amount of cores, memory, GPUs or nodes")
	}
	if n.GPUs > 1 && n.GPUs != math.Floor(n.GPUs) {
		return fmt.Errorf("it asks for %s; give a whole number, or a share below 1", counted(n.GPUs, "GPU"))
	}
	for i, a := range n.Named {
		if !(a.Count >= 0) || indexNamed(n.Named, a.Name) != i {
			return fmt.Errorf("it asks for %q twice, or for a negative amount of it", a.Name)
		}
	}
	return nil
}

// impossible says what rules an option out, or "" if nothing does.
func (b *Board) impossible(j *Job, i int, q *queue, promised []Offer) string {
	n := &j.Options[i].Need
	if q != nil {
		if r, over := b.overCap(q, n); over {
			return fmt.Sprintf("that is above the cap on %s of queue %q", b.names.word(r), q.Name)
		}
	}
	if !b.anyOpenTo(j.User, promised) {
		return ""
	}
	var offers []*Offer
	var avoided []string
	for k := range promised {
		if o := &promised[k]; o.OpenTo(j.User) && (o.Kind == "" || j.suits(i, o.Kind)) {
			if o.Holds(*n) {
				return ""
			}
			offers = append(offers, o)
		}
	}
	for _, g := range b.groups {
		if !j.suits(i, g.kind) {
			continue
		}
		for _, w := range g.workers {
			if w == nil || !w.offer.OpenTo(j.User) {
				continue
			}
			if w.whole.fits(n) {
				if !j.avoids(w) {
					return ""
				}
				avoided = append(avoided, string(w.id))
			}
			offers = append(offers, &w.offer)
		}
	}
	if len(avoided) > 0 {
		return "the only workers that have that could not start it: " + strings.Join(avoided, ", ")
	}
	if len(offers) == 0 {
		return "no worker is of a kind that it can use"
	}
	return lacking(n, offers)
}

// lacking names the first part of a need that none of the offers meets.
func lacking(n *Need, offers []*Offer) string {
	offers = slices.DeleteFunc(offers, func(o *Offer) bool { return max(o.Nodes, 1) != max(n.Nodes, 1) })
	if len(offers) == 0 {
		return "no worker or cluster gives " + counted(float64(max(n.Nodes, 1)), "node") + " to a run"
	}
	most := func(of func(*Offer) float64) float64 {
		peak := 0.0
		for _, o := range offers {
			peak = max(peak, of(o))
		}
		return peak
	}
	if cores := most(func(o *Offer) float64 { return float64(len(o.Cores)) }); cores < float64(max(n.Cores, 1)) {
		return "the largest worker has " + counted(cores, "core")
	}
	if !slices.ContainsFunc(offers, func(o *Offer) bool { return o.Memory == 0 || o.Memory >= n.Memory }) {
		return "the largest worker has " + sized(int64(most(func(o *Offer) float64 { return float64(o.Memory) })))
	}
	if gpus := most(func(o *Offer) float64 {
		r := emptyRoom(o)
		return r.places(n)
	}); gpus < math.Ceil(n.GPUs) {
		return lackingGPUs(n, offers, gpus)
	}
	for _, a := range n.Named {
		if count := most(func(o *Offer) float64 {
			r := emptyRoom(o)
			return r.freeNamed(a.Name)
		}); count == 0 && a.Count > 0 {
			return "no worker has any " + a.Name
		} else if count < a.Count {
			return "no worker has more than " + figure(count) + " " + a.Name
		}
	}
	return "no one worker has all of that"
}

func lackingGPUs(n *Need, offers []*Offer, most float64) string {
	var models []string
	for _, o := range offers {
		for _, d := range o.Devices {
			if d.Fault != "" && d.Is(n.GPUModel) {
				return fmt.Sprintf("too few are healthy (GPU %s: %s)", d.ID, d.Fault)
			}
			if model := fmt.Sprintf("%q", d.Model); !slices.Contains(models, model) {
				models = append(models, model)
			}
		}
	}
	switch {
	case most > 0:
		return "no worker has more than " + counted(most, "such GPU")
	case len(models) > 0:
		return "the workers' GPUs are " + strings.Join(models, ", ")
	}
	return "no worker has a GPU"
}
