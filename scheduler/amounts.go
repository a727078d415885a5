package scheduler

import "slices"

// slack absorbs the rounding of sums of shares, such as ten times 0.1.
const slack = 1e-9

// resource is an index into amounts. Named resources follow the fixed ones.
type resource int

const (
	ofRuns resource = iota
	ofCores
	ofMemory
	ofGPUs
	firstNamed
)

// amounts holds so much of each resource. What lies past its end is 0.
type amounts []float64

func (a amounts) of(r resource) float64 {
	if int(r) < len(a) {
		return a[r]
	}
	return 0
}

func (a *amounts) put(r resource, v float64) {
	for len(*a) <= int(r) {
		*a = append(*a, 0)
	}
	(*a)[r] = v
}

// add adds times b.
func (a *amounts) add(b amounts, times float64) {
	for r, v := range b {
		sum := a.of(resource(r)) + times*v
		if sum < slack && times < 0 {
			sum = 0
		}
		a.put(resource(r), sum)
	}
}

// names numbers the named resources as they are met.
type names []string

func (ns *names) resource(name string) resource {
	i := slices.Index(*ns, name)
	if i < 0 {
		i, *ns = len(*ns), append(*ns, name)
	}
	return firstNamed + resource(i)
}

func (ns names) word(r resource) string {
	if r >= firstNamed {
		return ns[r-firstNamed]
	}
	return [...]string{"runs", "cores", "memory", "GPUs"}[r]
}

// needed gives what a run takes on all its nodes.
func (ns *names) needed(n *Need) amounts {
	nodes := float64(max(n.Nodes, 1))
	a := amounts{1, nodes * float64(max(n.Cores, 1)), nodes * float64(n.Memory), nodes * n.GPUs}
	for _, named := range n.Named {
		a.put(ns.resource(named.Name), nodes*named.Count)
	}
	return a
}

// offered gives what a worker has on all its nodes, less its unhealthy devices.
func (ns *names) offered(o *Offer) amounts {
	nodes := float64(max(o.Nodes, 1))
	a := amounts{0, nodes * float64(len(o.Cores)), nodes * float64(o.Memory), 0}
	for _, d := range o.Devices {
		if d.Fault == "" {
			a[ofGPUs] += nodes
		}
	}
	for _, named := range o.Named {
		a.put(ns.resource(named.Name), nodes*named.Count)
	}
	return a
}

// scarcest gives the resource that a run most likely waits for, and how much of it the run takes.
func (ns *names) scarcest(n *Need) (resource, float64) {
	nodes := float64(max(n.Nodes, 1))
	switch {
	case n.GPUs > 0:
		return ofGPUs, nodes * n.GPUs
	case len(n.Named) > 0:
		return ns.resource(n.Named[0].Name), nodes * n.Named[0].Count
	}
	return ofCores, nodes * float64(max(n.Cores, 1))
}
