package models

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surtune/surtune/internal/models/gp"
	"github.com/surtune/surtune/internal/models/offload"
)

const (
	// maxReferenceRows bounds the matrix that the first prediction of a loaded model factorises.
	maxReferenceRows = 800
	neighbours       = offload.MaxNearest
	// nearbyPrior is the weight of a z-score of one among those of the neighbours.
	nearbyPrior = 1e-3
)

// sources are the variances that an error is expected to follow.
type sources [3]float64

const (
	epistemic      = iota // the reference's latent variance
	noise                 // the reference's noise
	memberVariance        // disagreement within the stack
)

func (a sources) dot(b sources) float64 { return max(a[0]*b[0]+a[1]*b[1]+a[2]*b[2], tiny) }

// spreadModel predicts the size of an output's errors. One process, the reference,
// says how they vary; cross-validated errors set their size, overall and nearby.
type spreadModel struct {
	kernel    gp.Kernel
	warp      warp
	floor     float64 // the least stretch of the warp among the training values
	reference func() *gp.Process

	gains     sources
	squaredZ  []float64 // at each of the reference's rows: squared error over its expected variance
	locality  float64   // how far the neighbours' squared z-score scales the variance, from 0 to 1
	scales    []float64 // of each value of the output
	sizes     []float64 // each value's standard deviation over the runs, its error at a novelty of one
	halfWidth float64   // half the 90% interval, in spreads
}

// attach prepares the reference, which is nil if the kernel is unusable.
func (m *spreadModel) attach(points [][]float64) {
	m.reference = sync.OnceValue(func() *gp.Process {
		p, _ := condition(m.kernel, points[:len(m.squaredZ)], make([]float64, len(m.squaredZ)))
		return p
	})
}

// sourcesAt converts variances of warped values at a point, where the stack gives mean.
func (m *spreadModel) sourcesAt(point []float64, latent, mean, disagreement float64) sources {
	stretch := square(max(m.warp.stretch(mean)/m.unit(), m.floor))
	return sources{latent * stretch, min(m.kernel.Noise(point), 100) * stretch, disagreement / m.unit() / m.unit()}
}

// unit is the size of the reference's values; variances are kept in it so that they stay in range.
func (m *spreadModel) unit() float64 { return m.warp.scale * math.Abs(m.warp.unit) }

// nearby returns the mean squared z-score of the rows nearest to point, leaving out those that skip names.
func (m *spreadModel) nearby(point []float64, skip func(row int) bool) float64 {
	var distances, nearest [neighbours]float64
	found := 0
	for i, d := range m.reference().Distances(point) {
		if found == neighbours && d >= distances[found-1] || skip != nil && skip(i) {
			continue
		}
		found = min(found+1, neighbours)
		j := found - 1
		for ; j > 0 && distances[j-1] > d; j-- {
			distances[j], nearest[j] = distances[j-1], nearest[j-1]
		}
		distances[j], nearest[j] = d, m.squaredZ[i]
	}
	sum, total := nearbyPrior, nearbyPrior
	for j, s := range nearest[:found] {
		sum += s * nearbyWeight(j)
		total += nearbyWeight(j)
	}
	return sum / total
}

// nearbyWeight is the weight of the neighbour that has so many nearer ones.
func nearbyWeight(nearer int) float64 { return 1 / float64(nearer+4) }

func (m *spreadModel) local(nearby float64) float64 { return 1 - m.locality + m.locality*nearby }

// fill completes a prediction whose means are set.
func (m *spreadModel) fill(p Prediction, s sources, nearby, novelty float64) {
	local := m.local(nearby)
	// Quiet neighbours say nothing about a point far from all of them, where the latent variance is large.
	variance := local*m.gains.dot(s) + max(1-local, 0)*m.gains[epistemic]*s[epistemic]*min(s[epistemic], 1)
	spread, own := math.Sqrt(min(variance, 1e200)), math.Sqrt(min(local*m.gains[noise]*s[noise], 1e200))
	for j, scale := range m.scales {
		p.Spread[j], p.Noise[j] = math.Hypot(scale*spread, min(novelty, 1e3)*m.sizes[j]), scale*own
	}
	p.setInterval(m.halfWidth)
}

// newSpreadModel calibrates on the errors of the predictions in heldOut, one for
// each group, and completes them. The reference comes from lead.
func newSpreadModel(s *sample, lead choice, truth [][]float64, heldOut []Prediction) (*spreadModel, error) {
	n := min(len(s.x), maxReferenceRows)
	m := &spreadModel{
		kernel:   lead.reference.kernel,
		warp:     lead.reference.warp,
		floor:    math.Inf(1),
		squaredZ: make([]float64, n),
		sizes:    sizesOf(truth),
	}
	for _, v := range lead.values {
		m.floor = min(m.floor, m.warp.stretch(v)/m.unit())
	}
	m.attach(s.x)
	if m.reference() == nil {
		return nil, gp.ErrSingular
	}

	_, latent := m.reference().HoldOut(s.groupsIn(n))
	if rest := s.groups - n; rest > 0 {
		latent = append(latent, make([]float64, rest)...)
		m.reference().PredictAll(s.x[n:s.groups], make([]float64, rest), latent[n:])
	}
	expected := make([]sources, s.groups)
	for g := range expected {
		expected[g] = m.sourcesAt(s.x[g], latent[g], lead.heldOut[g], lead.memberVariance[g])
	}

	residual := func(i, j int) float64 { return truth[i][j] - heldOut[s.group[i]].Mean[j] }
	squaredErrors := m.fitScales(len(truth[0]), residual, pick(expected, s.group))
	m.fitGains(squaredErrors, pick(expected, s.group))

	for i := range squaredErrors {
		squaredErrors[i] /= m.gains.dot(expected[s.group[i]])
	}
	copy(m.squaredZ, squaredErrors)
	nearby := make([]float64, s.groups)
	for g := range nearby {
		nearby[g] = m.nearby(s.x[g], func(i int) bool { return s.group[i] == g })
	}
	m.fitLocality(squaredErrors, pick(nearby, s.group))

	for g, p := range heldOut {
		m.fill(p, expected[g], nearby[g], 0)
	}

	var ratios []float64
	for i := 0; i < len(truth); i += 1 + len(truth)*len(m.scales)/1e6 {
		for j, spread := range heldOut[s.group[i]].Spread {
			if spread > 0 {
				ratios = append(ratios, math.Abs(residual(i, j))/spread)
			}
		}
	}
	m.halfWidth = halfWidthOf(ratios, s.groups)
	for g, p := range heldOut {
		m.fill(p, expected[g], nearby[g], 0)
	}
	return m, nil
}

// sizesOf gives the standard deviation of each value over the rows.
func sizesOf(rows [][]float64) []float64 {
	sizes := make([]float64, len(rows[0]))
	for j := range sizes {
		sizes[j] = stat.PopStdDev(columnOf(rows, j), nil)
	}
	return sizes
}

// fitScales sets the scale of each value of the output, and returns each row's
// mean squared error in those scales. A single number has the reference's own scale.
func (m *spreadModel) fitScales(width int, residual func(row, value int) float64, expected []sources) []float64 {
	squaredErrors := make([]float64, len(expected))
	m.scales = make([]float64, width)
	varying := 0.0
	for j := range m.scales {
		m.scales[j] = m.unit()
		if width > 1 {
			sum := 0.0
			for i, s := range expected {
				sum += square(residual(i, j)/m.unit()) / s.dot(sources{1, 1, 0})
			}
			m.scales[j] *= math.Sqrt(sum / float64(len(expected)))
		}
		if m.scales[j] > 0 {
			varying++
			for i := range squaredErrors {
				squaredErrors[i] += min(square(residual(i, j)/m.scales[j]), 1e200)
			}
		}
	}
	for i := range squaredErrors {
		squaredErrors[i] /= max(varying, 1)
	}
	return squaredErrors
}

// fitGains maximises the likelihood of the errors by multiplicative updates.
// A few pseudo-observations hold each gain near one, so that no source is ever ignored.
func (m *spreadModel) fitGains(squaredErrors []float64, expected []sources) {
	pseudoRows := 3 + float64(len(squaredErrors))/50
	m.gains = sources{1, 1, 1}
	for range 30 {
		var seen, due sources
		for i, s := range expected {
			variance := m.gains.dot(s)
			for k := range s {
				share := m.gains[k] * s[k] / variance
				// The cap keeps one wild row from widening every interval; its neighbours answer for it.
				seen[k] += share * min(squaredErrors[i]/variance, 25)
				due[k] += share
			}
		}
		for k, gain := range m.gains {
			m.gains[k] *= math.Sqrt((seen[k] + pseudoRows/gain) / (due[k] + pseudoRows))
		}
	}
}

// fitLocality trusts the neighbours as far as that makes the errors more likely.
func (m *spreadModel) fitLocality(squaredZ, nearby []float64) {
	best, bestLoss := 0.0, math.Inf(1)
	for _, m.locality = range []float64{0, 0.2, 0.4, 0.6, 0.8, 0.9} {
		loss := 8 * m.locality
		for i, s := range squaredZ {
			// Student's t with 8 degrees of freedom, so that a few rows do not decide.
			loss += math.Log(m.local(nearby[i])) + 9*math.Log1p(s/m.local(nearby[i])/6)
		}
		if loss < bestLoss {
			best, bestLoss = m.locality, loss
		}
	}
	m.locality = best
}

// halfWidthOf returns the 90% point of the ratios of error to spread. With few
// groups it leans on Student's t, since their own quantile is unsteady.
func halfWidthOf(ratios []float64, groups int) float64 {
	n := float64(groups)
	theory := distuv.StudentsT{Sigma: 1, Nu: max(n-1, 1)}.Quantile(0.95)
	if len(ratios) == 0 {
		return theory
	}
	slices.Sort(ratios)
	seen := ratios[min(int(0.9*(n+1)/n*float64(len(ratios))), len(ratios)-1)]
	return (n*min(seen, 1e6) + 30*theory) / (n + 30)
}
