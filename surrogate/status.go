package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/surtune/surtune/internal/models/stats"
)

// Status describes a surrogate and its gate.
type Status struct {
	// Gate is Vouched while the gate is open. Otherwise it is TooFewRuns,
	// BelowNoise, OnProbation or ClosedByAudits.
	Gate   Reason
	Detail string
	// AuditRate is the share of answerable calls that an open gate runs.
	AuditRate float64
	// Audits counts the random audits, and Misses those that were out of
	// tolerance or not valid. With 95% confidence the answers' miss rate is at
	// most MissRateBound.
	Audits, Misses int
	MissRateBound  float64

	// Model describes the model in use and ModelID names it. Both are empty if
	// there is none.
	Model, ModelID string
	// Retained says that a newer model validated worse, and was not promoted.
	Retained bool
	// Runs counts the observations in use, and Stale those that were dropped
	// because the simulator changed after them.
	Runs, Stale int
	// Epoch is the ID of the first run after the latest change of the simulator
	// that was recognised, or "" if there was none.
	Epoch   string
	Outputs []OutputStatus
}

// OutputStatus gives typical sizes for one output, stated as its tolerance is:
// in its unit, or as a share of its value. For a field they are those of its
// worst value. They are 0 while nothing is known.
type OutputStatus struct {
	Name string
	// Error is the root mean square error on held-out runs.
	Error float64
	// Noise is the standard deviation between runs with the same inputs.
	Noise float64
	// BelowNoise says that the tolerance is too tight for that noise, so that
	// more runs will not help. It takes repeats that differ, or many runs that
	// scatter between neighbours everywhere.
	BelowNoise bool
}

// Status describes s, which may be nil, given the runs since it was learned.
func (s *Surrogate) Status(later []Observation) Status {
	if s == nil {
		return Status{Gate: TooFewRuns, Detail: "nothing has been learned yet", MissRateBound: 1}
	}
	st := &s.state
	p := st.Problem
	later = p.usable(later)
	audits := s.auditsAfter(later)
	repeatsOnly := s.model == nil && slices.ContainsFunc(st.Sites, func(t designPoint) bool {
		return t.hasEnoughRepeats(false)
	}) ||
		audits.hitsNeeded(false) > 0 && audits.hitsNeeded(true) == 0
	status := Status{
		AuditRate: audits.auditRate(p, repeatsOnly), Audits: audits.Audits, Misses: audits.Misses,
		MissRateBound: upperBound(audits.Misses, audits.Audits),
		ModelID:       st.ModelID, Retained: st.Retained, Runs: st.Runs, Stale: st.Stale, Epoch: st.Epoch,
		Outputs: slices.Clone(st.Outputs),
	}
	if s.model != nil {
		status.Model = s.model.Describe()
	}
	if st.Student != nil {
		status.Model += st.Student.describe()
	}
	noisy := slices.IndexFunc(st.Outputs, func(o OutputStatus) bool { return o.BelowNoise })
	switch needed := audits.hitsNeeded(repeatsOnly); {
	case s.model == nil && !repeatsOnly:
		status.Gate, status.Detail = TooFewRuns, s.tooFew()
	case needed == 0 && repeatsOnly:
		status.Gate, status.Detail = Vouched, "the gate is open for inputs that have been run before"
	case needed == 0:
		status.Gate, status.Detail = Vouched, "the gate is open"
	case noisy >= 0:
		out := p.Outputs[noisy]
		status.Gate, status.Detail = BelowNoise, s.scatter(out, st.Outputs[noisy].Noise/out.Tolerance)
	default:
		status.Gate, status.Detail = audits.whyClosed(needed)
	}
	return status
}

// upperBound is Clopper and Pearson's one-sided 95% bound on a rate.
func upperBound(misses, trials int) float64 {
	if misses == trials {
		return 1
	}
	return mathext.InvRegIncBeta(float64(misses+1), float64(trials-misses), 0.95)
}

// summarise records each output's validation error and noise.
func (s *Surrogate) summarise(samples []*sample) {
	p := s.state.Problem
	errs, noises := make([][]float64, len(p.Outputs)), make([][]float64, len(p.Outputs))
	for _, m := range samples {
		for o, err := range m.Errs {
			errs[o] = append(errs[o], err)
		}
	}
	for _, m := range evenly(samples, 32) {
		pr := estimate{mean: m.Mean, noise: m.SD}
		if !m.hasEnoughRepeats(s.model != nil) {
			if m.Errs == nil {
				continue
			}
			pr = s.predict(m.X)
		}
		for o, noise := range p.spreadsOf(estimate{mean: pr.mean, spread: pr.noise}) {
			if !math.IsNaN(noise) {
				noises[o] = append(noises[o], noise)
			}
		}
	}
	for o, out := range p.Outputs {
		noise := stats.Quantile(noises[o], 0.5)
		if s.model != nil {
			noise *= min(1, s.state.Calibration.Typical[o])
		}
		noise, known := s.confirmNoise(o, noise, samples)
		if !known {
			s.state.Repeatable = repeatable(samples)
		} else if noise > faintNoise && s.state.Repeatable == nil && !s.NoiseMeasured() {
			s.state.Repeatable = evenly(repeatable(samples), 1)
		}
		s.state.Outputs = append(s.state.Outputs, OutputStatus{
			Name: out.Name, Error: rootMeanSquare(errs[o]) * out.Tolerance, Noise: noise * out.Tolerance,
			BelowNoise: p.tooNoisy(noise),
		})
	}
	if outliers := s.outliersToRepeat(samples); len(outliers) > 0 {
		s.state.Repeatable = outliers
	}
}
