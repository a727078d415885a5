package shapes

import (
	"math"
	"math/rand/v2"

	"github.com/surtune/surtune/internal/dag"
)

// between draws evenly on a logarithmic scale.
func between(r *rand.Rand, lo, hi float64) float64 { return lo * math.Pow(hi/lo, r.Float64()) }

// Layered gives n tasks in layers about √n wide. Each has up to three parents
// in the layers just before. It takes 10 to 1,000 on a CPU and is 1 to 30
// times faster on a GPU, and an edge costs 1 to 100.
func Layered(n int, m Machine, r *rand.Rand) dag.Graph {
	g := m.graph()
	layers(&g, n, math.Sqrt(float64(n)), 3, r)
	for t := range g.Tasks {
		cost := between(r, 10, 1000)
		g.Tasks[t].Cost = []float64{cost, cost / between(r, 1, 30)}
	}
	for i := range g.Edges {
		g.Edges[i].Cost = between(r, 1, 100)
	}
	return g
}

// layers adds tasks and edges that have no costs yet.
func layers(g *dag.Graph, n int, width float64, mostParents int, r *rand.Rand) {
	var starts []int
	for len(g.Tasks) < n {
		layer := len(starts)
		starts = append(starts, len(g.Tasks))
		for i := range min(1+int(width*(0.3+1.4*r.Float64())), n-len(g.Tasks)) {
			first := len(g.Edges)
			for range min(layer, 1) * (1 + r.IntN(mostParents)) {
				from := layer - 1
				if len(g.Edges) > first {
					from -= r.IntN(min(layer, 3))
				}
				parent := starts[from] + r.IntN(starts[from+1]-starts[from])
				g.Edges = link(g.Edges, first, dag.Edge{From: parent, To: len(g.Tasks)})
			}
			g.Tasks = append(g.Tasks, dag.Task{ID: taskID("task", layer, i)})
		}
	}
}

// stages adds a campaign's shape, without costs: stages that fan out, follow
// one another task by task, share inputs, or gather. A stage is one kernel.
func stages(g *dag.Graph, n int, r *rand.Rand) {
	wide := 4 + int(between(r, 4, float64(n)/2+4))
	for stage, from, width := 0, 0, 0; len(g.Tasks) < n; stage++ {
		next := [...]int{wide, wide, max(width, 1), 1 + width/(2+r.IntN(6)), 1}[r.IntN(5)]
		extra := r.IntN(2) * r.IntN(3)
		for i := range next {
			first, t := len(g.Edges), len(g.Tasks)
			for j := i * width / next; j < width && j*next < (i+1)*width; j++ {
				g.Edges = append(g.Edges, dag.Edge{From: from + j, To: t})
			}
			for range min(extra, width) {
				g.Edges = link(g.Edges, first, dag.Edge{From: from + r.IntN(width), To: t})
			}
			g.Tasks = append(g.Tasks, dag.Task{ID: taskID("stage", stage, i), Kernel: taskID("stage", stage)})
		}
		from, width = len(g.Tasks)-next, next
	}
}

// Mixed draws a graph and a machine to train on, of about 20 to 1,200 tasks.
// No factorisation has a multiple of 5 tiles a side, or measured times: those
// are kept for the benchmarks.
func Mixed(r *rand.Rand) dag.Graph {
	gpus := int(between(r, 1, 7))
	m := Machine{CPUs: min(int(float64(gpus)*between(r, 2, 14)), 48), GPUs: gpus}
	side := func(most int) int {
		for {
			if n := 4 + r.IntN(most-3); n%5 != 0 {
				return n
			}
		}
	}
	switch r.IntN(10) {
	case 0, 1, 2:
		return Cholesky(side(18), m, randomTimes(r))
	case 3:
		return LU(side(13), m, randomTimes(r))
	case 4:
		return QR(side(13), m, randomTimes(r))
	}
	g, n := m.graph(), int(between(r, 20, 500))
	gain := between(r, 2, 60)
	if r.IntN(2) == 0 {
		g, gain = oddMachine(r), between(r, 1.2, 6)
	}
	if r.IntN(2) == 0 {
		layers(&g, n, math.Sqrt(float64(n))*between(r, 0.5, 4), 1+r.IntN(5), r)
	} else {
		stages(&g, n, r)
	}
	price(&g, gain, r)
	return g
}

func randomTimes(r *rand.Rand) Times {
	gain, transfer, times := between(r, 3, 150), between(r, 0.02, 3), Times{}
	for _, k := range choleskyKernels {
		cpu := math.Pow(k.operations/2, r.Float64()) * between(r, 0.7, 1.5)
		speedUp := gain * math.Pow(k.efficiency, 0.3+0.7*r.Float64()) * between(r, 0.6, 1.2)
		times[k.kernel] = Time{cpu, cpu / speedUp, transfer * between(r, 0.7, 1.5)}
	}
	return times.Complete()
}

// oddMachine has up to five kinds, in one memory, one for each kind or one for each processor.
func oddMachine(r *rand.Rand) (g dag.Graph) {
	memories, kinds := r.IntN(4), 1+r.IntN(5)
	for k := range kinds {
		g.Kinds = append(g.Kinds, taskID("kind", k))
		for range int(between(r, 1, 1+20/float64(kinds))) {
			g.Processors = append(g.Processors, dag.Processor{Kind: k, Memory: [...]int{0, k, len(g.Processors), len(g.Processors)}[memories]})
		}
	}
	return g
}

// price draws costs. A kernel, or a task without one, is up to gain times
// faster on a later kind than on the first, and at times cannot run there.
func price(g *dag.Graph, gain float64, r *rand.Rand) {
	spread, scatter, choosy := between(r, 1.5, 50), between(r, 1.02, 3), r.IntN(6) == 0
	var usual []float64
	mean := 0.0
	for t := range g.Tasks {
		if kernel := g.Tasks[t].Kernel; t == 0 || kernel == "" || kernel != g.Tasks[t-1].Kernel {
			usual = []float64{between(r, 1, spread)}
			for range g.Kinds[1:] {
				cost := usual[0] / between(r, 0.6, gain)
				if choosy && r.IntN(3) == 0 {
					cost = math.Inf(1)
				}
				usual = append(usual, cost)
			}
		}
		size := between(r, 1, scatter)
		for _, cost := range usual {
			g.Tasks[t].Cost = append(g.Tasks[t].Cost, cost*size)
		}
		mean += usual[0] * size / float64(len(g.Tasks))
	}
	transfer := mean / math.Sqrt(gain) * between(r, 0.02, 4) * float64(min(r.IntN(5), 1))
	for i := range g.Edges {
		g.Edges[i].Cost = 2 * transfer * r.Float64()
	}
}
