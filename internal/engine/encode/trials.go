package encode

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// Trials encodes the runs that fit today's space, under today's limits and
// objectives. Those of the named campaign are marked as current.
func (t Tuner) Trials(runs []record.Run, campaign string) []tuner.Trial {
	type source struct {
		fingerprint string
		machine     record.Machine
		stdin       string
	}
	stdin := t.stdinOf(runs, campaign)
	sources := map[source]int{{t.Fingerprint, t.Machine, stdin}: 0}
	var trials []tuner.Trial
	for _, r := range t.withoutTransientCrashes(runs, campaign) {
		trial, ok := t.Trial(r)
		// A run that nothing has checked may be fast because it is wrong, and a warm one because of its start.
		if !ok || r.Start.IsWarm() || trial.Outcome == tuner.Valid && !t.checked(r) {
			continue
		}
		from := source{r.Fingerprint, r.Machine, stdin}
		if r.Campaign != "" {
			from.stdin = r.Stdin // that of a single call is not known
		}
		if _, known := sources[from]; !known {
			sources[from] = len(sources)
		}
		trial.Source, trial.Current = sources[from], campaign != "" && r.Campaign == campaign && r.Purpose != record.Reference
		trials = append(trials, trial)
	}
	return trials
}

// stdinOf gives the digest of the file that a campaign's trials read on stdin or, with
// no campaign named, that the latest did. Trials with another file solved another problem.
func (t Tuner) stdinOf(runs []record.Run, campaign string) string {
	for _, r := range slices.Backward(runs) {
		own := r.Purpose.Tuning() && r.Fingerprint == t.Fingerprint && r.Machine == t.Machine
		if own && (campaign == "" || r.Campaign == campaign) {
			return r.Stdin
		}
	}
	return t.Stdin
}

// Trial encodes one run, leaving its source at 0. A run with no status is pending.
func (t Tuner) Trial(r record.Run) (tuner.Trial, bool) {
	x, inputsFit := t.Point(r.Inputs)
	setting, knobsFit := t.Setting(r.Knobs)
	if r.Source != record.FromRun || !inputsFit || !knobsFit || slices.ContainsFunc(x, math.IsNaN) {
		return tuner.Trial{}, false
	}
	trial := tuner.Trial{Inputs: x, Knobs: setting, Role: role(r.Purpose), Seconds: r.Elapsed(), Long: r.Long}
	verdict := t.Spec.Assess(r)
	switch verdict.Status {
	case record.OK:
		trial.Outcome, trial.Objectives = tuner.Valid, verdict.Objectives
	case record.Invalid:
		trial.Outcome, trial.Objectives = tuner.Broke, verdict.Objectives
	case record.Timeout:
		trial.Outcome, trial.Objectives = tuner.Stopped, verdict.Objectives
		if t.Spec.Timed() && len(trial.Objectives) > 0 && r.Progress.AtLeast > r.Elapsed() && r.Elapsed() > 0 {
			trial.Objectives[0] *= r.Progress.AtLeast / r.Elapsed()
		}
	case record.Failed:
		trial.Outcome = tuner.Failed
	case record.Lost:
		trial.Outcome = tuner.Lost
	}
	for i, c := range t.Spec.Require {
		if c.Small != nil && verdict.Limits != nil {
			trial.Limits = append(trial.Limits, limit(c, verdict.Limits[i], t.Spec))
		}
	}
	if verdict.Status == record.OK || verdict.Status == record.Invalid {
		trial.Limits = append(trial.Limits, t.agreementLimits(r, verdict)...)
	}
	compares := r.Long || t.atTrialValues(r)
	if trial.Outcome == tuner.Valid && (verdict.Objectives == nil || !compares) {
		return tuner.Trial{}, false // it has no time that compares with the others
	}
	if !compares {
		trial.Objectives, trial.Seconds = nil, 0
	}
	return trial, true
}

// checked reports whether a run has been held against the reference, if the spec has one.
func (t Tuner) checked(r record.Run) bool {
	standing := t.Spec.StandingOf(r)
	return standing != record.Unchecked && standing != record.Incomparable
}

// agreementLimits gives a limit for each output that must agree, in units of `agree`.
func (t Tuner) agreementLimits(r record.Run, verdict spec.Assessment) []tuner.Limit {
	// The tuner models the log of a limit, which would plunge where errors cancel.
	const least = 0.05

	limits := make([]tuner.Limit, len(t.Spec.Agreeing()))
	for i := range limits {
		limits[i] = tuner.Limit{Value: math.NaN(), Bound: 1}
		if verdict.Differences != nil {
			limits[i].Value = max(verdict.Differences[i].Deviation, least)
		} else if t.Spec.StandingOf(r) == record.IsReference {
			limits[i].Value = least
		}
	}
	return limits
}

// limit puts the measured side of an inequality first, as the tuner expects.
func limit(c spec.Condition, sides spec.Limit, s *spec.Spec) tuner.Limit {
	measured := func(name string) bool { return s.Input(name) == nil && s.Knob(name) == nil }
	if slices.ContainsFunc(c.Small.Names(), measured) {
		return tuner.Limit{Value: sides.Small, Bound: sides.Large}
	}
	return tuner.Limit{Value: -sides.Large, Bound: -sides.Small}
}

// atTrialValues reports whether the run is as short as tuning trials are.
func (t Tuner) atTrialValues(r record.Run) bool {
	return !slices.ContainsFunc(t.Spec.Inputs, func(v spec.Variable) bool {
		return v.Trial != nil && r.Inputs[v.Name].Text != v.Trial.Text && (v.Shape != spec.File || !r.Short)
	})
}

func role(p record.Purpose) tuner.Role {
	switch p {
	case record.Baseline:
		return tuner.Baseline
	case record.Search, record.Imported:
		return tuner.Search
	case record.Confirm:
		return tuner.Confirmation
	case record.Ablation:
		return tuner.Ablation
	case record.Explore, record.Manual:
		return tuner.Exploration
	default:
		return tuner.Call
	}
}

// Purpose is the inverse of role, for the steps of a campaign.
func Purpose(r tuner.Role) record.Purpose {
	switch r {
	case tuner.Baseline:
		return record.Baseline
	case tuner.Confirmation:
		return record.Confirm
	case tuner.Ablation:
		return record.Ablation
	default:
		return record.Search
	}
}
