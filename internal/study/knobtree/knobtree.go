// Package knobtree condenses an app's choice of knobs into a decision tree over its
// inputs, and writes that as C, Fortran or Python, so that a library can ship it.
package knobtree

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Tree chooses a setting for any inputs.
type Tree struct {
	app      string
	inputs   []spec.Variable // those that it may ask about
	knobs    []spec.Variable
	settings []record.Values
	root     *node
}

// Fidelity compares a tree with the policy, at random inputs that it was not grown on.
type Fidelity struct {
	Leaves int `json:"leaves"`
	Points int `json:"points"`
	// Agreement is the share of the points at which both choose the same setting.
	Agreement float64 `json:"agreement"`
	// MeanLoss and WorstLoss are the shares by which the policy expects the tree's choice to be worse than its own.
	MeanLoss  float64 `json:"mean_loss"`
	WorstLoss float64 `json:"worst_loss"`
	// Unrated is the share at which they differ and the policy has no expectation.
	Unrated float64 `json:"unrated,omitempty"`
	// Barred is the share at which the constraints bar the tree's choice.
	Barred float64 `json:"barred,omitempty"`
}

// Grow fits a tree to the policy that the runs give. The pinned inputs are held still.
func Grow(app engine.App, runs []record.Run, pinned record.Values) (*Tree, Fidelity, error) {
	const points = 2000
	o, err := newOracle(app, runs, pinned)
	if err != nil {
		return nil, Fidelity{}, err
	}

	rng := rand.New(rand.NewPCG(1, 1))
	examples := slices.Concat(o.tuned(runs, points/100), o.draw(points, rng))
	if len(examples) == 0 {
		return nil, Fidelity{}, app.Spec.Errorf(0, "found no inputs at which `where:` allows a setting of the knobs")
	}
	for _, e := range examples {
		o.price(e)
	}

	t := &Tree{app: app.Spec.Name, inputs: o.inputs, knobs: app.Spec.Knobs, settings: slices.Clone(o.settings)}
	t.root, _ = t.grow(examples, 0)
	return t, t.fidelity(o, o.draw(points, rng)), nil
}

func (t *Tree) fidelity(o *oracle, examples []*example) Fidelity {
	f := Fidelity{Leaves: t.root.leaves(), Points: len(examples)}
	var same, unrated, barred, losses float64
	for _, e := range examples {
		setting := t.root.choose(e.inputs)
		switch loss := o.loss(e, setting); {
		case setting == e.setting:
			same++
		case math.IsInf(loss, 1):
			barred++
		case math.IsNaN(loss):
			unrated++
		default:
			losses, f.WorstLoss = losses+max(loss, 0), max(f.WorstLoss, loss)
		}
	}

	n := max(float64(len(examples)), 1)
	f.Agreement, f.Unrated, f.Barred, f.MeanLoss = same/n, unrated/n, barred/n, losses/max(n-unrated-barred, 1)
	return f
}
