package models

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/offload"
)

// offloader is a learner that a device can evaluate. Any other stays on the CPU.
type offloader interface {
	// part describes At, for points of so many columns.
	part(columns int) offload.Part
}

// offloaded stands for a learner whose value a device has put in a column of the point.
type offloaded struct {
	learner
	column int
}

func (o offloaded) At(point []float64) float64 { return point[o.column] }

// offload passes the parts of h to add, which gives the column that will hold a part's
// value, and changes h to read them there. It leaves alone what h shares with its original.
func (h *head) offload(add func(offload.Part) (column int), columns int) {
	h.stacks = slices.Clone(h.stacks)
	for k := range h.stacks {
		h.stacks[k] = slices.Clone(h.stacks[k])
		for i, m := range h.stacks[k] {
			if l, ok := m.learner.(offloader); ok {
				h.stacks[k][i].learner = offloaded{m.learner, add(l.part(columns))}
			}
		}
	}

	if h.spread != nil && h.spread.reference() != nil {
		h.latentColumn = add(h.spread.reference().VariancePart(columns))
		h.nearbyColumn = add(h.spread.nearbyPart(columns))
	}
}

// around gives the reference's latent variance at a point, and the squared z-score of the rows near it.
func (h *head) around(point []float64) (latent, nearby float64) {
	if h.latentColumn > 0 {
		return point[h.latentColumn], point[h.nearbyColumn]
	}
	_, latent = h.spread.reference().Predict(point)
	return latent, h.spread.nearby(point, nil)
}

func (p *process) part(columns int) offload.Part { return p.mean().MeanPart(columns) }

func (f forest) part(int) offload.Part { return f.Part() }

func (e *ensemble) part(int) offload.Part {
	p := offload.Part{Networks: e.layers, At: e.At, Tolerance: 1e-3}
	for _, l := range slices.Concat(e.layers...) {
		p.Work += 2 * float64(len(l.Weights))
	}
	return p
}

// nearbyPart describes nearby, for points of so many columns.
func (m *spreadModel) nearbyPart(columns int) offload.Part {
	nearest := &offload.Nearest{Kernel: m.reference().Offload(columns), Values: m.squaredZ}
	found, total := min(neighbours, len(m.squaredZ)), nearbyPrior
	for j := range found {
		total += nearbyWeight(j)
	}
	nearest.Base = nearbyPrior / total
	for j := range found {
		nearest.Weights = append(nearest.Weights, nearbyWeight(j)/total)
	}

	at := func(point []float64) float64 {
		if hasTies(m.reference().Distances(point), neighbours+1) {
			return math.NaN()
		}
		return m.nearby(point, nil)
	}
	return offload.Part{Nearest: nearest, At: at, Tolerance: 1e-9, Work: 20 * float64(len(nearest.Centres.Data))}
}

// hasTies reports whether rounding could change the order of the n least distances, as on a grid. It sorts them.
func hasTies(distances []float64, n int) bool {
	slices.Sort(distances)
	for i := 1; i < min(n, len(distances)); i++ {
		if distances[i]-distances[i-1] <= 1e-9*distances[i] {
			return true
		}
	}
	return false
}
