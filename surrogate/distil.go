package surrogate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/models/vec"
)

const (
	// A problem with more places in a point, or more values in a result, is not distilled.
	maxDistilledPlaces = 64
	maxDistilledValues = 256
	// pilotProbes are the probes that tell whether the model vouches for enough to be worth distilling.
	pilotProbes = 240
	// A network that gives goodShare of the model's answers is not bettered, and
	// one below minShare is dropped.
	goodShare = 0.9
	minShare  = 0.25
	// widestLearned, in tolerances, caps the bounds that a network learns: beyond
	// it, all that matters is the refusal.
	widestLearned = 2
)

// Distil gives a copy of s with a distilled network. It gives s itself if the model is
// missing, vouches for too little, or cannot be followed by a small network.
//
// The network learns from the model's predictions, never from its own. Its
// bounds are then calibrated on the real runs, by the model's held-out errors
// plus the network's distance from the model.
func (s *Surrogate) Distil(trainer network.Trainer) (*Surrogate, error) {
	if s == nil || s.model == nil {
		return s, nil
	}
	p := s.state.Problem
	places := len(p.columns())
	if places == 0 || places > maxDistilledPlaces || p.values() > maxDistilledValues {
		return s, nil
	}
	r := rand.New(rand.NewPCG(uint64(s.state.Runs), 0))
	probes := s.probes(pilotProbes, r)
	if countVouched(probes) < pilotProbes/20 {
		return s, nil
	}
	probes = append(probes, s.probes(min(1500*(places+1), 12000), r)...)
	d := distillation{Surrogate: s, heldOut: probes[:len(probes)/8], probes: probes[len(probes)/8:]}
	// A run that went wrong must be refused, however small the trouble around it.
	for _, t := range s.state.Sites {
		if t.failedOrMissed() {
			d.probes = append(d.probes, s.probeAt(t.X))
		}
	}
	var best *Distilled
	for _, size := range []struct{ width, steps int }{{64, 5000}, {128, 8000}} {
		net, err := d.train(trainer, size.width, size.steps)
		if err != nil {
			return s, fmt.Errorf("distilling the surrogate: %w", err)
		}
		// The wider network is three times slower, so it has to be clearly better.
		if best == nil || net.Share > 1.1*best.Share {
			best = net
		}
		if best.Share >= goodShare {
			break
		}
	}
	if best.Share < minShare {
		return s, nil
	}
	next := *s
	next.state.Student, next.state.Region = best, best.region
	return &next, nil
}

func countVouched(probes []*probe) (n int) {
	for _, pr := range probes {
		if pr.vouched() {
			n++
		}
	}
	return n
}

// distillation is what a network is next from, and examined on.
type distillation struct {
	*Surrogate
	probes, heldOut []*probe
}

// train gives a calibrated network with two hidden layers of some width.
func (d distillation) train(trainer network.Trainer, width, steps int) (*Distilled, error) {
	p := d.state.Problem
	rows := slices.DeleteFunc(slices.Clone(d.probes), func(pr *probe) bool { return pr.mean == nil })
	net := &Distilled{
		ID:     fmt.Sprint(d.state.ModelID, distilledMark, d.state.Runs),
		Widths: make([]Width, len(p.Outputs)),
	}
	x, y := net.standardise(p, rows)

	head, err := network.Distil(trainer, network.Task{X: x, Y: y, Hidden: []int{width, width}, Steps: steps, Batch: 64})
	if err != nil {
		return nil, err
	}

	// The first fit settles the means. Their errors are then known, and the second learns those.
	if err := net.adopt(head.Fit(y)); err != nil {
		return nil, err
	}
	d.setBoundTargets(net, rows, y)
	if err := net.adopt(head.Fit(y)); err != nil {
		return nil, err
	}

	if err := d.quantise(net, x); err != nil {
		return nil, err
	}
	d.calibrate(net, false)
	if net.Quantised != nil {
		d.calibrate(net, true)
	}
	d.restrict(net)
	return net, nil
}

// standardise chooses the network's features and values, and gives the rows as its inputs and targets.
func (net *Distilled) standardise(p Problem, rows []*probe) (x, y vec.Matrix[float32]) {
	points, means := make([][]float64, len(rows)), make([][]float64, len(rows))
	for i, pr := range rows {
		points[i], means[i] = pr.w, pr.mean
	}
	net.Features = p.features(points)
	scalers := p.scalers(means)
	for _, s := range scalers {
		net.Values = append(net.Values, Value(s))
	}

	// The bounds only shape the hidden layers here, and must not cost the means their accuracy.
	const boundWeight = 0.1
	x = vec.NewMatrix[float32](len(rows), len(net.Features))
	y = vec.NewMatrix[float32](len(rows), len(scalers)+len(p.Outputs))
	for i, pr := range rows {
		net.encode(x.Row(i), pr.w)
		network.EncodeRow(y.Row(i), scalers, pr.mean)
		for o, bound := range pr.widths {
			y.Row(i)[len(scalers)+o] = float32(boundWeight * math.Sqrt(min(bound, widestLearned)))
		}
	}
	return x, y
}

// setBoundTargets writes to y the square roots of bounds that cover the model's
// error and the network's own, and gives the network their floors.
func (d distillation) setBoundTargets(net *Distilled, rows []*probe, y vec.Matrix[float32]) {
	at, roots := NewPrediction(d.state.Problem), make([][]float64, len(net.Widths))
	for i, pr := range rows {
		for o, deviation := range d.deviations(at, net, pr.w, pr.mean) {
			root := math.Sqrt(min(pr.widths[o]+deviationMargin*deviation, widestLearned))
			y.Row(i)[len(net.Values)+o], roots[o] = float32(root), append(roots[o], root)
		}
	}

	for o := range net.Widths {
		net.Widths[o] = Width{Floor: max(stats.Quantile(roots[o], 0.25), math.Sqrt(tinySpread)), Scale: 1}
	}
}

// deviationMargin turns a network's typical distance from its model into a bound.
const deviationMargin = 2

func (net *Distilled) adopt(layers []network.Layer) (err error) {
	net.Layers = layers
	net.network, err = network.New(layers)
	if err == nil && net.Quantised != nil && vec.BytesAccelerated() {
		net.eightBit, err = net.network.EightBit(net.Quantised)
	}
	return err
}

// deviations evaluates net at w, and gives each output's distance from the model's mean, in tolerances.
func (d distillation) deviations(at *Prediction, net *Distilled, w, mean []float64) []float64 {
	p := d.state.Problem
	copy(at.warped, w)
	at.answer(net, p.Outputs)
	ours, theirs, deviations := p.split(at.Mean), p.split(mean), make([]float64, len(p.Outputs))
	for o, out := range p.Outputs {
		deviations[o] = out.errorOf(ours[o], theirs[o])
	}
	return deviations
}

// calibrate widens the network's bounds until they hold at the real runs, would
// have held in the audits of earlier networks, and cover its distance from the
// model at the probes that it has not seen. It does so for its rough answers, or for the others.
func (d distillation) calibrate(net *Distilled, rough bool) {
	p := d.state.Problem
	at := NewPrediction(p)
	at.Rough = rough
	atRuns, atProbes := make([][]float64, len(p.Outputs)), make([][]float64, len(p.Outputs))
	for _, t := range evenly(d.state.Sites, 2*minWindow) {
		if pr := d.probeAt(t.X); t.Errs != nil && pr.vouched() {
			for o, deviation := range d.deviations(at, net, t.X, pr.mean) {
				atRuns[o] = append(atRuns[o], score(t.Errs[o]+deviation, at.spreads[o]))
			}
		}
	}
	for _, pr := range d.heldOut {
		if pr.vouched() {
			for o, deviation := range d.deviations(at, net, pr.w, pr.mean) {
				atProbes[o] = append(atProbes[o], score(deviation, at.spreads[o]))
			}
		}
	}
	for o := range net.Widths {
		scale := max(net.Widths[o].Scale, stats.Quantile(atProbes[o], 1-p.Risk/4))
		if len(atRuns[o]) > 0 {
			scale = max(scale, p.conformal(atRuns[o]))
		}
		if audited := d.state.Calibration.Audited; audited != nil {
			scale = max(scale, audited[o])
		}
		net.Widths[o].Scale = roundTo3(scale)
	}
}

// restrict gives the network the region where the gate vouches for the model, and
// the network is close enough to it.
func (d distillation) restrict(net *Distilled) {
	at := NewPrediction(d.state.Problem)
	marked := make([]*probe, len(d.probes))
	for i, pr := range d.probes {
		marked[i] = pr
		if !pr.vouched() {
			continue
		}
		for o, deviation := range d.deviations(at, net, pr.w, pr.mean) {
			// Errors from two sources seldom point the same way.
			if math.Hypot(pr.widths[o], deviationMargin*deviation) > 1 {
				marked[i] = &probe{w: pr.w, reason: BoundTooWide}
			}
		}
	}
	net.region = newRegion(marked, d.state.Support)
	for _, pr := range d.heldOut {
		copy(at.warped, pr.w)
		if pr.vouched() && net.region.at(pr.w) == Vouched && at.predict(net, d.state.Problem.Outputs) {
			net.Share += 1 / float64(countVouched(d.heldOut))
		}
	}
}

// features standardises each number among the warped points, and gives each level a feature.
func (p Problem) features(points [][]float64) []Feature {
	var features []Feature
	add := func(place, level int, log bool, s network.Scaler) {
		features = append(features, Feature{Place: place, Level: level, Log: log, Center: s.Center, Scale: s.InverseScale()})
	}
	for j, in := range p.columns() {
		for level := range in.Levels {
			add(j, level, false, network.Indicator)
		}
		if in.Levels == 0 {
			add(j, -1, in.isNumber() && in.Log, network.FitScaler(network.Column(points, j), false))
		}
	}
	return features
}

// scalers standardises each value of the results. One with a relative tolerance
// and a wide range is learned as its logarithm, where it can be.
func (p Problem) scalers(results [][]float64) []network.Scaler {
	const wideRange = 20
	var scalers []network.Scaler
	for _, out := range p.Outputs {
		for range out.size() {
			values := network.Column(results, len(scalers))
			lo, hi := slices.Min(values), slices.Max(values)
			scalers = append(scalers, network.FitScaler(values, out.Relative && lo > 0 && hi > wideRange*lo))
		}
	}
	return scalers
}
