package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/summary"
	"github.com/surtune/surtune/surrogate"
)

// surrogateReport prints a surrogate and its gate, for `sweep`, `learn` and `status`.
type surrogateReport summary.Surrogate

// newSurrogateReport gives nil for a spec with no tolerance.
func newSurrogateReport(s *spec.Spec, snap *snapshot.Snapshot, gate surrogate.Status, pinned record.Values) *surrogateReport {
	return (*surrogateReport)(summary.NewSurrogate(s, snap, gate, pinned))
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
		if r.Retained {
			model += "; a newer one validated worse"
		}
		out.row("model", model)
	}
	if r.Stale > 0 {
		out.rowf("stale", "%s dropped, since the simulator changed after them; see `surtune runs --suspect`", progress.Count(r.Stale, "run"))
	}
	if r.Coverage != nil {
		covered := fmt.Sprintf("%.0f%% of the inputs' range is within tolerance", 100**r.Coverage)
		if r.Obstacle != surrogate.Vouched {
			covered += "; the commonest obstacle: " + r.Obstacle.String()
		}
		out.row("coverage", covered)
	}
	for _, o := range r.Outputs {
		line := fmt.Sprintf("%s: tolerance %s, typical error %s", o.Name, o.Size(o.Tolerance), o.Size(o.Error))
		if o.Noise > 0 {
			line += ", the runs' own noise " + o.Size(o.Noise)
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
