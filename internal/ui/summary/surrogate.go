package summary

import (
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Surrogate describes a surrogate and its gate.
type Surrogate struct {
	Open    bool   `json:"open"`
	Gate    string `json:"gate"`
	Detail  string `json:"detail,omitempty"`
	Model   string `json:"model,omitempty"`
	ModelID string `json:"model_id,omitempty"`
	Runs    int    `json:"runs"`
	Stale   int    `json:"stale_runs,omitempty"`
	// Coverage is the share of the inputs' range that an open gate would answer.
	Coverage *float64 `json:"coverage,omitempty"`
	Accurate bool     `json:"accurate"`

	Risk          float64  `json:"risk"`
	AuditRate     float64  `json:"audit_rate"`
	Answers       int      `json:"answers,omitempty"` // under this fingerprint
	Audits        int      `json:"audits"`
	Misses        int      `json:"misses"`
	MissRate      *float64 `json:"miss_rate,omitempty"`
	MissRateBound float64  `json:"miss_rate_bound"` // with 95% confidence

	Outputs     []Output       `json:"outputs,omitempty"`
	Refusals    map[string]int `json:"refusals,omitempty"` // real calls, by the gate's reason
	Sensitivity []Sensitivity  `json:"sensitivity,omitempty"`
	// SensitivityWithheld names the outputs of which the model knows too little to give Sobol indices.
	SensitivityWithheld []string `json:"sensitivity_withheld,omitempty"`
	// SensitivityCaveat says why the Sobol indices may mislead, if they may.
	SensitivityCaveat string `json:"sensitivity_caveat,omitempty"`

	// Obstacle is the commonest reason against an answer over the inputs' range, if any.
	Obstacle string `json:"-"`
	// LeftOut says which runs are not learned from for the length of a field or for their knobs, if any.
	LeftOut string `json:"-"`
	// Resampled says which curves an answer gives at other points than a run does, if any.
	Resampled string `json:"resampled,omitempty"`
	// Retained says that a newer model validated worse.
	Retained bool `json:"-"`

	surrogate *surrogate.Surrogate
	space     *surrogate.Space // nil if some input has no range
}

// Output gives sizes in the output's unit or, if relative, as shares of its value.
type Output struct {
	Name       string  `json:"name"`
	Tolerance  float64 `json:"tolerance"`
	Relative   bool    `json:"relative"`
	Error      float64 `json:"error"`
	Noise      float64 `json:"noise"`
	BelowNoise bool    `json:"below_noise"`
	// NoiseMeasured says that some point was run twice. Otherwise Noise may be detail that the model misses.
	NoiseMeasured bool `json:"noise_measured"`
}

// NoiseNote says what is known of the output's noise, or gives "" if it is slight.
func (o Output) NoiseNote() string {
	switch {
	case o.NoiseMeasured && o.Noise > o.Tolerance/1000:
		return "answers are means, about which runs scatter with a standard deviation of " + o.Size(o.Noise)
	case !o.NoiseMeasured && o.Noise > o.Tolerance/10:
		return o.Size(o.Noise) + " of that is noise or detail that the model misses; a point run twice would tell which"
	}
	return ""
}

// Size writes an error or a tolerance of the output.
func (o Output) Size(x float64) string {
	if o.Relative {
		return fmt.Sprintf("%.3g%%", 100*x)
	}
	return fmt.Sprintf("%.3g", x)
}

// Sensitivity holds the Sobol indices of one output to one input.
type Sensitivity struct {
	Output string  `json:"output"`
	Input  string  `json:"input"`
	First  float64 `json:"first"`
	Total  float64 `json:"total"`
}

// NewSurrogate gives nil for a spec with no tolerance.
func NewSurrogate(s *spec.Spec, snap *snapshot.Snapshot, gate surrogate.Status, pinned record.Values) *Surrogate {
	tolerated := s.Tolerated()
	if len(tolerated) == 0 {
		return nil
	}
	r := &Surrogate{
		Open: gate.Gate == surrogate.Vouched, Gate: gate.Gate.String(), Detail: gate.Detail, Model: gate.Model,
		ModelID: gate.ModelID,
		Runs:    gate.Runs, Stale: gate.Stale, Risk: s.Risk, AuditRate: gate.AuditRate, Audits: gate.Audits,
		Misses:        gate.Misses,
		MissRateBound: gate.MissRateBound, surrogate: snap.Surrogate, Retained: gate.Retained,
		LeftOut: snap.Layout.AllLeftOut(), Resampled: snap.Layout.Resampled(),
	}
	if r.Audits > 0 {
		r.MissRate = new(float64(r.Misses) / float64(r.Audits))
	}
	for i, o := range gate.Outputs {
		finite := func(x float64) float64 { return min(x, math.MaxFloat32) }
		r.Outputs = append(r.Outputs, Output{
			o.Name, tolerated[i].Tolerance.Amount, tolerated[i].Tolerance.Relative, finite(o.Error), finite(o.Noise),
			o.BelowNoise, snap.Surrogate.NoiseMeasured(),
		})
	}
	t := encode.Surrogate{Spec: s, Layout: snap.Layout}
	if space, err := t.Space(t.Unranged(pinned), 1); err == nil && r.Model != "" {
		coverage := snap.Surrogate.Coverage(space)
		r.space, r.Coverage, r.Accurate = space, &coverage.Share, coverage.Accurate
		if coverage.Obstacle != surrogate.Vouched {
			r.Obstacle = snap.Layout.Reason(coverage.Obstacle)
		}
	}
	return r
}

func (r *Surrogate) addHistory(runs []record.Run) {
	r.Refusals = map[string]int{}
	for _, run := range runs {
		if run.Source == record.FromSurrogate {
			r.Answers += run.Calls()
		}
		if run.Decision.Refusal != "" && run.Purpose != record.Explore {
			r.Refusals[run.Decision.Refusal] += run.Calls()
		}
	}
}

func (r *Surrogate) addSensitivity(s *spec.Spec) {
	if r.space == nil {
		return
	}
	if c := s.InputConstraint(); c != nil {
		r.SensitivityCaveat = fmt.Sprintf("These indices let each input vary freely over its range, and ignore %s. "+
			"They mislead if that bars much of the ranges, as in a mixture.", c.Formula)
	}

	indices, _ := r.surrogate.Sensitivities(r.space) // with too little to go on there are none
	for _, x := range indices {
		r.Sensitivity = append(r.Sensitivity, Sensitivity{x.Output, x.Input, x.First, x.Total})
	}
	for _, o := range r.Outputs {
		if len(s.Inputs) > 1 && !slices.ContainsFunc(r.Sensitivity, func(x Sensitivity) bool { return x.Output == o.Name }) {
			r.SensitivityWithheld = append(r.SensitivityWithheld, o.Name)
		}
	}
}
