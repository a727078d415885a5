package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/surrogate"
)

// Surrogate prints a surrogate and its gate, for `sweep`, `learn` and `status`.
type Surrogate summary.Surrogate

// NewSurrogate gives nil for a spec with no tolerance.
func NewSurrogate(s *spec.Spec, snap *snapshot.Snapshot, gate surrogate.Status, pinned record.Values) *Surrogate {
	return (*Surrogate)(summary.NewSurrogate(s, snap, gate, pinned))
}

// Summary prints what a sweep or learning has achieved. The report may be nil.
func (r *Surrogate) Summary(out Sheet) {
	if r == nil {
		return
	}
	gate := "not answering: " + JoinParts(": ", r.Gate, r.Detail)
	if r.Open {
		gate = fmt.Sprintf("open; %.3g%% of the calls that it could answer are run as audits", 100*r.AuditRate)
	}
	out.Row("gate", gate)
	if r.Model != "" {
		model := fmt.Sprintf("%s (%s)", r.Model, r.ModelID)
		if r.Retained {
			model += "; a newer one validated worse"
		}
		out.Row("model", model)
	}
	if r.Stale > 0 {
		out.Rowf("stale", "%s dropped, since the simulator changed after them; see `surtune runs --suspect`",
			human.Count(r.Stale, "run"))
	}
	if r.LeftOut != "" {
		out.Row("left out", r.LeftOut)
	}
	if r.Resampled != "" {
		out.Row("resampled", r.Resampled)
	}
	if r.Coverage != nil {
		covered := fmt.Sprintf("%.0f%% of the inputs' range is within tolerance", 100**r.Coverage)
		if r.Obstacle != "" && *r.Coverage < 0.995 { // which is shown as 100%
			covered += "; the commonest obstacle: " + r.Obstacle
		}
		out.Row("coverage", covered)
	}
	for _, o := range r.Outputs {
		line := fmt.Sprintf("%s: tolerance %s, typical error %s", o.Name, o.Size(o.Tolerance), o.Size(o.Error))
		line = JoinParts("; ", line, o.NoiseNote())
		if o.BelowNoise && o.NoiseMeasured {
			line += "; the tolerance is below the noise, so widen it or make the runs longer"
		}
		if r.Model != "" {
			out.Row("output", line)
		}
	}
}

// Details prints what only `status` shows: answers, audits, refusals and sensitivity.
func (r *Surrogate) Details(out Sheet) {
	out.Rowf("answers", "%d", r.Answers)
	if r.Audits > 0 {
		out.Rowf("audits", "%d, of which %d missed: a miss rate of %.3g%%, at most %.3g%% with 95%% confidence; "+
			"the allowed risk is %.3g%%", r.Audits, r.Misses, 100**r.MissRate, 100*r.MissRateBound, 100*r.Risk)
	} else {
		out.Row("audits", "none yet, so the answers' miss rate is not known")
	}
	reasons := slices.SortedFunc(maps.Keys(r.Refusals), func(a, b string) int {
		return cmp.Or(r.Refusals[b]-r.Refusals[a], strings.Compare(a, b))
	})
	for _, reason := range reasons {
		out.Rowf("not answered", "%s: %s", human.Count(r.Refusals[reason], "call"), reason)
	}
	if len(r.SensitivityWithheld) > 0 {
		out.Rowf("sensitivity", "none for %s, until the model is good across the inputs' ranges; sweep them with more runs",
			strings.Join(r.SensitivityWithheld, ", "))
	}
	if r.SensitivityCaveat != "" && len(r.Sensitivity) > len(r.Outputs) {
		out.Row("caveat", r.SensitivityCaveat)
	}
	for _, o := range r.Outputs {
		var shares []string
		for _, s := range r.Sensitivity {
			if s.Output == o.Name {
				shares = append(shares, fmt.Sprintf("%s %.2f (%.2f)", s.Input, s.First, s.Total))
			}
		}
		if len(shares) > 1 {
			out.Rowf("sensitivity", "%s, as Sobol indices alone (and in all): %s", o.Name, strings.Join(shares, ", "))
		}
	}
}
