package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/translate"
	"github.com/surtune/surtune/surrogate"
)

// surrogateReport describes a surrogate and its gate, for `sweep`, `learn` and `status`.
type surrogateReport struct {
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

	Outputs     []outputReport `json:"outputs,omitempty"`
	Refusals    map[string]int `json:"refusals,omitempty"` // real calls, by the gate's reason
	Sensitivity []sensitivity  `json:"sensitivity,omitempty"`

	surrogate *surrogate.Surrogate
	space     *surrogate.Space // nil if some input has no range
	obstacle  surrogate.Reason
	retained  bool
}

// outputReport gives sizes in the output's unit or, if relative, as shares of its value.
type outputReport struct {
	Name       string  `json:"name"`
	Tolerance  float64 `json:"tolerance"`
	Relative   bool    `json:"relative"`
	Error      float64 `json:"error"`
	Noise      float64 `json:"noise"`
	BelowNoise bool    `json:"below_noise"`
}

type sensitivity struct {
	Output string  `json:"output"`
	Input  string  `json:"input"`
	First  float64 `json:"first"`
	Total  float64 `json:"total"`
}

// newSurrogateReport gives nil for a spec with no tolerance.
func newSurrogateReport(s *spec.Spec, snap *snapshot.Snapshot, gate surrogate.Status, pinned record.Values) *surrogateReport {
	tolerated := s.Tolerated()
	if len(tolerated) == 0 {
		return nil
	}
	r := &surrogateReport{
		Open: gate.Gate == surrogate.Vouched, Gate: gate.Gate.String(), Detail: gate.Detail, Model: gate.Model, ModelID: gate.ModelID,
		Runs: gate.Runs, Stale: gate.Stale, Risk: s.Risk, AuditRate: gate.AuditRate, Audits: gate.Audits, Misses: gate.Misses,
		MissRateBound: gate.MissRateBound, surrogate: snap.Surrogate, retained: gate.Retained,
	}
	if r.Audits > 0 {
		r.MissRate = new(float64(r.Misses) / float64(r.Audits))
	}
	for i, o := range gate.Outputs {
		finite := func(x float64) float64 { return min(x, math.MaxFloat32) }
		r.Outputs = append(r.Outputs, outputReport{o.Name, tolerated[i].Tolerance.Amount, tolerated[i].Tolerance.Relative, finite(o.Error), finite(o.Noise), o.BelowNoise})
	}
	t := translate.Surrogate{Spec: s, Layout: snap.Layout}
	if space, err := t.Space(t.Unranged(pinned), 1); err == nil && r.Model != "" {
		coverage := snap.Surrogate.Coverage(space)
		r.space, r.Coverage, r.Accurate, r.obstacle = space, &coverage.Share, coverage.Accurate, coverage.Obstacle
	}
	return r
}

func (r *surrogateReport) addHistory(runs []record.Run) {
	r.Refusals = map[string]int{}
	for _, run := range runs {
		if run.Source == record.FromSurrogate {
			r.Answers++
		}
		if run.Decision.Refusal != "" && run.Purpose != record.Explore {
			r.Refusals[run.Decision.Refusal]++
		}
	}
}

func (r *surrogateReport) addSensitivity() {
	if r.space == nil {
		return
	}
	indices, _ := r.surrogate.Sensitivities(r.space) // with too little to go on there are none
	for _, s := range indices {
		r.Sensitivity = append(r.Sensitivity, sensitivity{s.Output, s.Input, s.First, s.Total})
	}
}

// summary prints what a sweep or learning has achieved. The report may be nil.
func (r *surrogateReport) summary(out sheet) {
	if r == nil {
		return
	}
	gate := "not answering: " + joinParts(": ", r.Gate, r.Detail)
	if r.Open {
		gate = fmt.Sprintf("open; %.3g%% of the calls that it could answer are run as audits", 100*r.AuditRate)
	}
	out.row("gate", gate)
	if r.Model != "" {
		model := fmt.Sprintf("%s (%s)", r.Model, r.ModelID)
		if r.retained {
			model += "; a newer one validated worse"
		}
		out.row("model", model)
	}
	if r.Stale > 0 {
		out.rowf("stale", "%s dropped, since the simulator changed after them; see `surtune runs --suspect`", progress.Count(r.Stale, "run"))
	}
	if r.Coverage != nil {
		covered := fmt.Sprintf("%.0f%% of the inputs' range is within tolerance", 100**r.Coverage)
		if r.obstacle != surrogate.Vouched {
			covered += "; the commonest obstacle: " + r.obstacle.String()
		}
		out.row("coverage", covered)
	}
	for _, o := range r.Outputs {
		size := func(x float64) string {
			if o.Relative {
				return fmt.Sprintf("%.3g%%", 100*x)
			}
			return fmt.Sprintf("%.3g", x)
		}
		line := fmt.Sprintf("%s: tolerance %s, typical error %s", o.Name, size(o.Tolerance), size(o.Error))
		if o.Noise > 0 {
			line += ", the runs' own noise " + size(o.Noise)
		}
		if o.BelowNoise {
			line += "; the tolerance is below the noise, so widen it or make the runs longer"
		}
		if r.Model != "" {
			out.row("output", line)
		}
	}
}

func (r *surrogateReport) details(out sheet) {
	out.rowf("answers", "%d", r.Answers)
	if r.Audits > 0 {
		out.rowf("audits", "%d, of which %d missed: a miss rate of %.3g%%, at most %.3g%% with 95%% confidence; the allowed risk is %.3g%%", r.Audits, r.Misses, 100**r.MissRate, 100*r.MissRateBound, 100*r.Risk)
	} else {
		out.row("audits", "none yet, so the answers' miss rate is not known")
	}
	reasons := slices.SortedFunc(maps.Keys(r.Refusals), func(a, b string) int { return cmp.Or(r.Refusals[b]-r.Refusals[a], strings.Compare(a, b)) })
	for _, reason := range reasons {
		out.rowf("not answered", "%s: %s", progress.Count(r.Refusals[reason], "call"), reason)
	}
	for _, o := range r.Outputs {
		var shares []string
		for _, s := range r.Sensitivity {
			if s.Output == o.Name {
				shares = append(shares, fmt.Sprintf("%s %.2f (%.2f)", s.Input, s.First, s.Total))
			}
		}
		if len(shares) > 1 {
			out.rowf("sensitivity", "%s, as Sobol indices alone (and in all): %s", o.Name, strings.Join(shares, ", "))
		}
	}
}
