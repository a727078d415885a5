package surrogate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/models"
)

// Surrogate is a model of a simulator, with all that is needed to say when it
// can be trusted. It is immutable.
type Surrogate struct {
	state state
	model *models.Model // nil while there are too few runs
}

// state is the stored form of a surrogate. A gob matches fields by name, so those of
// this type and of all that it holds keep theirs, even where the type has another.
type state struct {
	Problem Problem
	// Epoch names the first run of the present simulator, if it has changed.
	Epoch string
	// Runs counts the observations of this epoch, and Stale those before it.
	Runs, Stale int
	// Proven is the length of the history when an earlier surrogate was first learned with an open gate, or 0.
	Proven int

	Model   []byte
	ModelID string
	// Retained says that a newer model validated worse than this one.
	Retained bool
	// Fitted counts the points that the model was fitted to.
	Fitted int

	Sites       designPoints
	Support     support
	Calibration calibration
	Ledger      auditState
	Outputs     []OutputStatus
	// Steps holds the latest steps beyond the data, and Latest the runs that the next may start from.
	Steps  []testedStep
	Latest []pastRun
	// Repeatable holds points to run again, while noise cannot be told from misfit.
	Repeatable [][]float64

	Student *Distilled // nil unless the model was distilled
	Region  region     // the network's
}

// Problem gives the problem that s was learned for. It answers for no other:
// after an edit, learn again from the same history.
func (s *Surrogate) Problem() Problem {
	p := s.state.Problem
	p.Inputs, p.Outputs = slices.Clone(p.Inputs), slices.Clone(p.Outputs)
	return p
}

// Learn builds a surrogate from all the real runs of one simulator, in time
// order. Too few runs are no error: the surrogate then refuses every call.
//
// The previous surrogate may be nil. It speeds up the fit, and its model stays
// in use for a while if the new one validates worse. It must come from the same simulator.
// Learn sets the options' Previous and Negligible itself.
func Learn(p Problem, history []Observation, previous *Surrogate, options models.Options) (*Surrogate, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	p.Inputs, p.Outputs = slices.Clone(p.Inputs), slices.Clone(p.Outputs)
	history = p.usable(history)
	w := p.detectChange(history)
	s := &Surrogate{
		state: state{Problem: p, Epoch: epochAt(history, w.start), Runs: len(history) - w.start, Stale: w.start},
	}
	st := &s.state
	if previous != nil && (!previous.state.Problem.Equal(p) || previous.state.Epoch != st.Epoch || previous.model == nil) {
		previous = nil
	}

	if previous != nil {
		st.Proven = previous.proven()
	}

	trusted := history[w.start:w.suspect]
	samples := p.gather(trusted)
	if err := s.train(samples, previous, options); err != nil {
		return nil, err
	}
	index := make(map[string]int, len(samples))
	for i, m := range samples {
		index[m.key] = i
		st.Sites = append(st.Sites, m.designPoint)
	}
	st.Support = newSupport(p, samples)
	if s.model != nil {
		s.calibrate(trusted, index)
		st.Calibration.Unforeseen = s.unforeseen(samples)
	}
	st.Steps, st.Latest = p.testedSteps(nil, st.Epoch, history[w.start:]), p.latestRuns(history[w.start:])
	s.summarise(samples)
	s.replay(history, w, samples, index)
	if s.proven() == 0 {
		// Misses that were planned for would draw out the first probation.
		st.Calibration.Affordable = 0
	}
	return s, nil
}

// proven gives the Proven of a successor of s.
func (s *Surrogate) proven() int {
	if st := &s.state; st.Proven == 0 && st.Ledger.hitsNeeded(false) == 0 {
		return st.Stale + st.Runs
	}
	return s.state.Proven
}

// minPoints is the least number of points that a model is fitted to.
func (p Problem) minPoints() int { return min(6+2*len(p.Inputs), 30) }

// maxRetainedGrowth is the factor by which the points may grow before a newer model is taken, however it validates.
const maxRetainedGrowth = 1.25

// train gives s a model, and each valid sample a held-out prediction from it.
func (s *Surrogate) train(samples []*sample, previous *Surrogate, options models.Options) error {
	p := s.state.Problem
	valid := slices.DeleteFunc(slices.Clone(samples), func(m *sample) bool { return m.Valid == 0 })
	if len(valid) < p.minPoints() {
		return nil
	}
	options.Previous, options.Negligible = nil, make([]float64, len(p.Outputs))
	for o, out := range p.Outputs {
		if !out.Relative {
			options.Negligible[o] = out.Tolerance / 4
		}
	}
	if previous != nil {
		options.Previous = previous.model
	}
	model, err := models.Fit(p.data(valid), options)
	if err != nil {
		return fmt.Errorf("training the surrogate on %d runs: %w", len(valid), err)
	}
	for i, pr := range model.HeldOut() {
		valid[i].score(p, estimate{pr.Mean, pr.Spread, pr.Noise})
	}
	// An old model is flattered by its own validation, and must not outstay the runs that it lacks.
	if previous != nil && float64(len(valid)) <= maxRetainedGrowth*float64(previous.state.Fitted) {
		if old := previous.rescore(valid); validatesWorse(valid, old) {
			for i, m := range old {
				*valid[i] = *m
			}
			s.model, s.state.Model, s.state.ModelID, s.state.Retained = previous.model, previous.state.Model,
				previous.state.ModelID, true
			s.state.Fitted = previous.state.Fitted
			return nil
		}
	}
	s.state.Model, err = model.MarshalBinary()
	if err != nil {
		return fmt.Errorf("encoding the surrogate's model: %w", err)
	}
	sum := sha256.Sum256(s.state.Model)
	s.model, s.state.ModelID, s.state.Fitted = model, hex.EncodeToString(sum[:4]), len(valid)
	return nil
}

func (p Problem) data(samples []*sample) models.Data {
	var d models.Data
	for _, in := range p.Inputs {
		var levels []string
		for level := range in.Levels {
			levels = append(levels, strconv.Itoa(level))
		}
		d.Inputs = append(d.Inputs, models.Input{Name: in.Name, Levels: levels, Width: in.size()})
	}
	for _, out := range p.Outputs {
		d.Outputs = append(d.Outputs, models.Output{Name: out.Name, Width: out.size()})
	}
	for _, m := range samples {
		d.X, d.Y = append(d.X, m.X), append(d.Y, m.mean)
	}
	return d
}

func (s *Surrogate) predict(w []float64) estimate {
	pr := s.model.Predict(w)
	return estimate{pr.Mean, pr.Spread, pr.Noise}
}

// score records how a prediction made without m fares. It is compared with one
// run and not with the mean, since one run is what an answer stands in for.
func (m *sample) score(p Problem, pr estimate) {
	m.Errs, m.Spreads = make([]float64, len(p.Outputs)), make([]float64, len(p.Outputs))
	if !finite(pr.mean) || !finite(pr.spread) {
		for o := range m.Errs {
			m.Errs[o], m.Spreads[o] = maxTolerances, maxTolerances
		}
		return
	}
	means, actual := p.split(pr.mean), p.split(m.runs[0])
	for o, out := range p.Outputs {
		m.Errs[o] = out.errorOf(means[o], actual[o])
	}
	m.Spreads = p.spreadsOf(pr)
}

// rescore gives copies of the samples, scored by the model of s: as it was
// validated for those that it knew, and by plain prediction for the new ones.
func (s *Surrogate) rescore(samples []*sample) []*sample {
	known := map[string]*designPoint{}
	for i, t := range s.state.Sites {
		if t.Errs != nil {
			known[keyOf(t.X)] = &s.state.Sites[i]
		}
	}
	scored := make([]*sample, len(samples))
	for i, m := range samples {
		c := *m
		if t := known[m.key]; t != nil {
			c.Errs, c.Spreads = t.Errs, t.Spreads
		} else {
			c.score(s.state.Problem, s.predict(m.X))
		}
		scored[i] = &c
	}
	return scored
}

// validatesWorse compares two models' errors on the same samples. The loss is
// the squared error in tolerances, damped so that one run beside a cliff does
// not decide. A difference within two standard errors is a tie: to break ties by
// the score would keep whichever model's validation flatters it most.
func validatesWorse(candidate, current []*sample) bool {
	excess := make([]float64, len(candidate))
	for i, m := range candidate {
		for o, err := range m.Errs {
			excess[i] += math.Log1p(err*err) - math.Log1p(current[i].Errs[o]*current[i].Errs[o])
		}
	}
	mean, sd := stat.MeanStdDev(excess, nil)
	return mean > 2*stat.StdErr(sd, float64(len(excess)))
}
