package models

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/internal/models/codec"
	"github.com/surtune/surtune/internal/models/gp"
)

// maxProcessRows bounds the memory of a fit and the size of a model.
const maxProcessRows = 4000

// process is the mean of a Gaussian process on the first len(weights) points.
type process struct {
	kernel  gp.Kernel
	weights []float64
	hidden  float64 // see kernelFit
	mean    func() *gp.Mean
}

func (p *process) attach(points [][]float64) {
	p.mean = sync.OnceValue(func() *gp.Mean { return gp.NewMean(p.kernel, points[:len(p.weights)], p.weights) })
}

func (p *process) At(point []float64) float64 { return p.mean().At(point) }

func (p *process) pointsUsed() int { return len(p.weights) }

func (p *process) code(c *codec.Coder, m *Model) {
	p.kernel.Code(c, m.encoding.columns())
	c.Float(&p.hidden)
	codec.Slice(c, &p.weights, c.Float)
	c.Require(len(p.weights) <= len(m.points), mismatch)
	if c.Reading() {
		p.attach(m.points)
	}
}

// fitProcesses gives a process for each kernel that was tried, and leaves in s what
// the other families build on. The kernels of a previous stack spare the search for them.
func fitProcesses(s *search) ([]candidate, error) {
	fits := s.resume(s.previous)
	if len(fits) == 0 {
		fits = s.explore()
	}
	s.reference = likeliest(fits)
	s.processRows = max(s.reference.rows, s.affordableRows(s.reference.kernel, 0.3, len(fits)*2/3+1, maxProcessRows))

	var candidates []candidate
	for _, fit := range fits {
		c, err := s.processCandidate(fit, s.processRows)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, c)
	}

	_, loss := s.stackWeights(candidates, indices(len(s.x)), 0)
	s.processError = math.Sqrt(loss / float64(len(s.x)))
	return candidates, nil
}

// processCandidate conditions a fitted kernel on the first n rows, and cross-validates it.
func (s *search) processCandidate(t kernelFit, n int) (candidate, error) {
	y := t.warp.applyAll(s.values[:n])
	p, err := condition(t.kernel, s.x[:n], y)
	if err != nil {
		return candidate{}, err
	}

	learner := &process{kernel: p.Kernel, weights: p.Weights, hidden: t.hidden}
	learner.attach(s.x)
	c := candidate{member: member{learner: learner, warp: t.warp}}

	groups := s.groupsIn(n)
	residual, latent := p.HoldOut(groups)
	usual, most := t.errorGrowth(s.x[:n], latent)
	for g := range s.groups {
		var mean, miss float64
		if g < n {
			mean = y[g] - residual[g]
		} else {
			mean = p.At(s.x[g])
		}
		if g < min(n, t.rows) {
			miss = stat.Mean(pick(residual, groups[g]), nil)
		}
		c.heldOut = append(c.heldOut, t.warp.invert(mean-(usual-1)*miss))
		c.cautious = append(c.cautious, t.warp.invert(mean-(most-1)*miss))
	}
	return c, nil
}

// errorGrowth gives the factors by which errors on new runs usually exceed those on held-out rows, and
// may well do. Leaving a row out does not undo its pull on the hyperparameters, so as in generalised
// cross-validation, they grow with the freedom that the fit had. Where errors are mostly noise, they grow less.
func (t kernelFit) errorGrowth(x [][]float64, latent []float64) (usual, most float64) {
	noiseShare := 0.0
	for i, variance := range latent {
		noise := t.kernel.Noise(x[i])
		noiseShare += noise / (noise + variance) / float64(len(x))
	}

	freedom := (t.freedom + t.hidden) / float64(t.rows)
	return 1 / max(1-1.5*freedom, 0.4), 1 / max(1-(2.2-noiseShare)*freedom, 0.3)
}

// condition returns a process on the first n rows. More rows than it was
// fitted on can make its matrix singular, which more noise cures.
func condition(k gp.Kernel, x [][]float64, y []float64) (*gp.Process, error) {
	p, err := gp.Condition(k, x, y)
	for tries := 0; err != nil && tries < 20; tries++ {
		k = k.Clone()
		k.LogNoise.Value += 2
		p, err = gp.Condition(k, x, y)
	}
	return p, err
}
