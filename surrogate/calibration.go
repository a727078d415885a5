package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/stats"
)

const (
	// localPoints is the number of neighbours whose errors correct a spread, and
	// localPrior the weight, in neighbours, of the errors everywhere else.
	localPoints = 12
	localPrior  = 4
	// localDecay is the weight of a neighbour beside that of the next nearer one.
	localDecay = 0.85
	// oneSigma is the share of normal errors within one standard deviation.
	oneSigma = 0.683
	// youngModel times the fewest points that a model needs is still few.
	youngModel = 5
	// youngInflation is the most that a young model's spreads grow by.
	youngInflation = 3
	// minWindow is the least number of latest scores that calibrate the bounds.
	minWindow = 200
	maxWindow = 20000
	// tinySpread, in tolerances, stands in for spreads that are too small to
	// matter, so that rounding errors do not become huge scores.
	tinySpread = 1e-4
)

// calibration turns a model's spreads into bounds. A score is an error divided
// by the spread that was predicted without sight of that run.
type calibration struct {
	// Typical is each output's score at the oneSigma quantile, before local
	// correction. Unlike a mean, it is deaf to the few runs beside a cliff.
	Typical []float64
	// Scores has a row for each of the latest runs, with each output's score
	// after local correction.
	Scores [][]float64
	// Scales holds the conformal quantile of each output's scores.
	Scales []float64
	// Youth falls from 1 towards 0 as runs accumulate. A young model's form was
	// chosen on the few runs that also validate it, which flatters it.
	Youth float64
	// Floors holds, in tolerances, each output's narrowest bound. A young model
	// knows the size of its errors better than their place, so the floor is the
	// bound that would hold everywhere, up to the tolerance, times Youth.
	Floors []float64
	// Affordable is the chance of a miss below which a call is answered even if its bound is
	// too wide, since other answers leave some of the risk unspent. It is 0 if they leave none.
	Affordable float64
	// Unforeseen is the share of runs that miss with no warning, if that may be above the risk, and else 0.
	Unforeseen float64
	// Scanned says that the latest runs lie along the lines of a scan. Each is then easy
	// to predict from its neighbours, and says little of the errors between the lines.
	Scanned bool
	// Audited holds the conformal quantile of each output's scores in the latest
	// checks of distilled networks. It is nil while there are too few.
	Audited []float64
}

func score(err, spread float64) float64 { return err / max(spread, tinySpread) }

func isScored(t *designPoint) bool { return t.Errs != nil }

func (s *Surrogate) scoredNear(w []float64, skip int) []neighbour {
	return s.state.Support.nearest(s.state.Sites, w, localPoints, skip, isScored)
}

// localFactor says by how much the model's spread understates the errors of one
// output among some neighbours. It follows noise that varies with the inputs
// and widens the bounds around kinks and cliffs.
func (s *Surrogate) localFactor(near []neighbour, o int) float64 {
	typical := s.state.Calibration.Typical[o]
	total := float64(localPrior)
	sum := total * typical * typical
	for rank, n := range near {
		t := &s.state.Sites[n.index]
		z := score(t.Errs[o], t.Spreads[o])
		weight := math.Pow(localDecay, float64(rank))
		sum += weight * z * z
		total += weight
	}
	return math.Sqrt(sum / total)
}

// calibrate scores the latest runs at new points. A call's forecast is the
// honest test, since calls may drift away from the data. Other runs have only
// their held-out predictions.
func (s *Surrogate) calibrate(runs []Observation, index map[string]int) {
	st := &s.state
	p, c := st.Problem, &st.Calibration
	c.Typical = make([]float64, len(p.Outputs))
	for o := range p.Outputs {
		var scores, errs []float64
		for _, t := range st.Sites {
			if t.Errs != nil {
				scores, errs = append(scores, score(t.Errs[o], t.Spreads[o])), append(errs, t.Errs[o])
			}
		}
		c.Typical[o] = stats.Quantile(scores, oneSigma)
		c.Youth = min(1, float64(youngModel*p.minPoints())/float64(len(errs)))
		c.Floors = append(c.Floors, c.Youth*min(1, p.conformal(errs)))
	}
	window := min(max(minWindow, 5*p.checksToOpen()), maxWindow)
	scored := map[int]bool{}
	var calls []weightedCall
	for _, run := range slices.Backward(runs) {
		i, ok := index[keyOf(p.warp(run.X))]
		if len(c.Scores) == window {
			break
		}
		if !run.Valid || !ok || scored[i] || st.Sites[i].Errs == nil {
			continue
		}
		scored[i] = true

		t, spreads := &st.Sites[i], s.heldOutSpreads(i)
		row := s.checkScores(run)
		if row == nil || run.Forecast.byNetwork() {
			row = make([]float64, len(p.Outputs))
			for o := range row {
				row[o] = score(t.Errs[o], spreads[o])
			}
		}
		c.Scores, calls = append(c.Scores, row), append(calls, weightedCall{spreads, callsBehind(run)})
	}
	c.Scales = make([]float64, len(p.Outputs))
	for o := range c.Scales {
		c.Scales[o] = roundTo3(max(p.conformal(network.Column(c.Scores, o)), p.normalScale()/2))
	}
	c.Affordable = c.affordable(p, calls)
	c.Scanned = len(p.columns()) > 1 && scanned(runs[max(0, len(runs)-window):])

	// A distilled network's spreads are on a scale of their own, so its checks calibrate only its successors.
	var audited [][]float64
	for _, run := range slices.Backward(runs) {
		if len(audited) < window && run.Valid && run.Forecast.byNetwork() {
			if row := s.checkScores(run); row != nil {
				audited = append(audited, row)
			}
		}
	}
	for o := 0; o < len(p.Outputs) && len(audited) >= p.checksToOpen(); o++ {
		c.Audited = append(c.Audited, p.conformal(network.Column(audited, o)))
	}
}

// heldOutSpreads gives the spreads at design point i, in tolerances, as they would be without it.
func (s *Surrogate) heldOutSpreads(i int) []float64 {
	t := &s.state.Sites[i]
	near, spreads := s.scoredNear(t.X, i), slices.Clone(t.Spreads)
	for o := range spreads {
		spreads[o] *= s.localFactor(near, o)
	}
	return spreads
}

// checkScores gives the scores of a valid call that checked the gate at a new point, or nil.
func (s *Surrogate) checkScores(run Observation) (row []float64) {
	out, ok := s.state.Problem.compare(run)
	if !ok || !out.check || run.Origin != Call || run.Forecast.Repeat || run.Forecast.Epoch != s.state.Epoch ||
		run.Forecast.Step != nil {
		return nil
	}
	for o, err := range out.errs {
		row = append(row, score(err, out.spreads[o]))
	}
	return row
}

// inflation widens a young model's spread, as far as that spread is ignorance.
// Noise is measured well even from few runs.
func (c calibration) inflation(spread, noise float64) float64 {
	if !(spread > noise) {
		return 1
	}
	ignorance := 1 - noise/spread
	return 1 + youngInflation*c.Youth*c.Youth*math.Pow(ignorance, 4)
}

// conformal gives the value that a new score exceeds with at most the problem's
// risk. With too few scores for that, a normal tail extends the largest.
func (p Problem) conformal(scores []float64) float64 {
	n := float64(len(scores))
	share := (1 - p.Risk) * (n + 1) / n
	q := stats.Quantile(scores, share)
	if share > 1 {
		q *= p.normalScale() / Problem{Risk: 1 / (n + 1)}.normalScale()
	}
	return q
}

// missChance estimates how often any output would miss, given each one's spread
// in tolerances. Whole rows of scores keep the outputs' errors correlated.
func (c calibration) missChance(spreads []float64) float64 {
	misses := 0
	for _, row := range c.Scores {
		for o, z := range row {
			if z*spreads[o] > 1 {
				misses++
				break
			}
		}
	}
	return float64(misses) / float64(len(c.Scores))
}

func rootMeanSquare(values []float64) float64 {
	return math.Sqrt(floats.Dot(values, values) / float64(max(1, len(values))))
}
