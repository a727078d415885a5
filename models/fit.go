package models

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/surtune/surtune/internal/models/network"
)

// Effort bounds the work of a fit. Work is counted, not timed, so a busy
// machine gives the same model as an idle one.
type Effort int

const (
	// Thorough takes a few seconds for each output of a thousand runs.
	Thorough Effort = iota
	// Quick takes under a second for a few hundred runs, and trains no networks.
	Quick
)

// Options steer Fit. The zero value is a thorough fit without networks.
type Options struct {
	Seed    uint64
	Network network.Trainer // nil means no networks
	Effort  Effort
	// Previous is an earlier model of the same app. A quick fit starts from its
	// choices, several times faster, until the runs have grown by a third since
	// those choices were made.
	Previous *Model
	// Negligible holds, for each output, a size below which its values and errors
	// do not matter. It is nil, or 0, where they may matter at any size.
	Negligible []float64
}

// work returns the floating-point operations that each output may spend.
func (e Effort) work(outputs, rows int) float64 {
	each, total := 3e11, 1.3e12
	if e == Quick {
		each, total = 2e10, 6e10
	}
	return min(each, total/float64(outputs)) * min(max(float64(rows)/5000, 1), 10)
}

// Fit learns the outputs from the inputs. The same data and options give the
// same model on the same kind of processor. It keeps no reference to d.
func Fit(d Data, o Options) (*Model, error) {
	if err := d.check(); err != nil {
		return nil, err
	}

	r := rand.New(rand.NewPCG(o.Seed, 0))
	m := &Model{encoding: newEncoding(d, r), outputs: slices.Clone(d.Outputs), runs: len(d.X), searched: len(d.X)}
	s := newSample(d, &m.encoding, r)
	base := search{sample: s, encoding: &m.encoding, effort: o.Effort, work: o.Effort.work(len(d.Outputs), len(s.x))}
	if o.Effort == Thorough {
		base.trainer = o.Network
	}
	resuming := o.Effort == Quick && m.canResume(o.Previous)
	if resuming {
		m.searched = o.Previous.searched
	}

	heldOut := newPredictions(s.groups, totalSize(d.Outputs))
	m.heads = make([]head, len(d.Outputs))
	var fits errgroup.Group
	fits.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	first := 0
	for j, out := range d.Outputs {
		f := headFit{base: base, truth: columnsOf(s.y, first, out.size())}
		for _, p := range heldOut {
			f.heldOut = append(f.heldOut, p.part(first, out.size()))
		}
		if o.Negligible != nil && out.size() == 1 {
			f.base.negligible = o.Negligible[j]
		}
		f.base.random = rand.New(rand.NewPCG(o.Seed, uint64(j+1)))
		var previous *head
		if resuming {
			previous = &o.Previous.heads[j]
		}
		first += out.size()
		fits.Go(func() (err error) {
			m.heads[j], err = f.run(previous)
			if err != nil {
				return fmt.Errorf("output %q: %w", out.Name, err)
			}
			return nil
		})
	}
	if err := fits.Wait(); err != nil {
		return nil, err
	}

	m.points, m.heldOut = s.x[:m.pointsUsed()], pick(heldOut, s.source)
	return m, nil
}

// canResume reports whether the kernels of previous mean the same in m, and are recent.
func (m *Model) canResume(previous *Model) bool {
	if previous == nil || !slices.Equal(m.outputs, previous.outputs) || m.runs < previous.searched*3/4 ||
		m.runs > previous.searched*4/3 {
		return false
	}
	return slices.EqualFunc(m.encoding.encoders, previous.encoding.encoders, func(a, b encoder) bool {
		return a.columns() == b.columns() && slices.Equal(a.levels, b.levels) &&
			slices.EqualFunc(a.warps, b.warps, func(v, w warp) bool { return v.curve == w.curve })
	})
}

// pointsUsed returns how many of the training points prediction needs.
func (m *Model) pointsUsed() int {
	n := 0
	for _, h := range m.heads {
		if h.spread != nil {
			n = max(n, len(h.spread.squaredZ))
		}
		for _, member := range slices.Concat(h.stacks...) {
			n = max(n, member.learner.pointsUsed())
		}
	}
	return n
}
