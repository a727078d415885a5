package accelerator

import (
	"runtime"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
)

// Work is counted, not timed, so that a command takes the same way each time.
const (
	// coreFlops is the work that a core does in a second.
	coreFlops = 4e10
	// startSeconds is about how long the driver takes to open a GPU.
	startSeconds = 1.0
	// numberSeconds is what it costs to send a number to the program, or back.
	numberSeconds = 1e-8
	// stepSeconds is what it costs to launch the kernels of one step of training.
	stepSeconds = 6e-5
	// efficiency is the share of a GPU's measured rate that the kernels reach.
	efficiency = 0.1
)

func trainingWork(t network.Task) float64 { return float64(t.Steps) * network.StepWork(t, t.X.Cols) }

func evaluationWork(parts []offload.Part, points offload.Rows) (work float64) {
	for _, p := range parts {
		work += p.Work * float64(points.Len())
	}
	return work
}

// cost says how long some work takes.
type cost struct {
	cpuSeconds float64
	overhead   float64 // seconds on any GPU
	work       float64
	double     bool // the work is mostly in double precision
}

// trainingCost counts one core, since a network is trained on one.
func trainingCost(t network.Task) cost {
	work := trainingWork(t)
	return cost{cpuSeconds: work / coreFlops, overhead: float64(t.Steps) * stepSeconds, work: work}
}

func evaluationCost(parts []offload.Part, points offload.Rows) cost {
	work := evaluationWork(parts, points)
	return cost{
		cpuSeconds: work / coreFlops / float64(runtime.GOMAXPROCS(0)),
		overhead:   float64(points.Len()*(points.Width+len(parts))) * numberSeconds,
		work:       work,
		double:     true,
	}
}

// mostSaved gives the seconds that the fastest of GPUs would save, once it is open.
func (c cost) mostSaved() float64 { return c.cpuSeconds - c.overhead }

// fasterOn reports whether an open GPU beats the CPU.
func (c cost) fasterOn(s Speed) bool {
	flops := s.SingleFlops
	if c.double {
		flops = s.DoubleFlops
	}
	return c.work/(efficiency*flops) < c.mostSaved()
}
