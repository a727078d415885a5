package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// Verdict is what tuning has shown.
type Verdict uint8

// The verdicts of a Report.
const (
	NothingValid   Verdict = iota // no setting was valid every time
	Gain                          // fresh runs show that the best setting beats the default
	NoGain                        // nothing was shown to beat the default, which stays
	DefaultInvalid                // the default fails, breaks a limit or is not allowed
	Unconfirmed                   // the best setting looks better, but was not measured again
	NoBaseline                    // there is no default, or it was never measured
)

// String gives the verdict in a few words.
func (v Verdict) String() string {
	words := [...]string{"nothing valid", "gain", "no gain", "default invalid", "unconfirmed", "no baseline"}
	if int(v) >= len(words) {
		return "unknown"
	}
	return words[v]
}

// alpha is the share of intervals that may miss the truth, half on each side.
const alpha = 0.05

// gain is a fall in loss from the default, give or take halfWidth.
type gain struct{ mean, halfWidth float64 }

func (g gain) clear() bool { return g.mean > g.halfWidth }

// decision is the judgement on the evidence at fixed inputs. A report and a
// policy both rest on it, so a call uses the setting that was reported.
type decision struct {
	verdict    Verdict
	best       *tally // nil if nothing is valid
	challenger *tally // the best setting but for the default; may be nil
	trusted    bool   // calls should use best
}

func (e *evidence) judge(space *Space, exact bool) decision {
	candidates := e.candidates()
	r := decision{challenger: least(candidates, e.pessimisticLoss), trusted: true}
	if e.baseValid() {
		// A setting that is sure to beat the default goes before one that may be faster still.
		for _, t := range slices.Backward(lowest(candidates, 4, e.pessimisticLoss)) {
			if e.gain(t).clear() {
				r.challenger = t
			}
		}
	}
	r.challenger = e.orConfirmed(r.challenger)
	r.best = r.challenger
	baseAllowed := false
	if len(e.tallies) > 0 {
		_, baseAllowed = space.defaultAt(e.tallies[0].first.Inputs)
	}
	switch {
	case len(e.clean) == 0:
		return decision{verdict: NothingValid}
	case space.hasDefault() && (!baseAllowed || e.base != nil && e.base.bad > 0):
		r.verdict = DefaultInvalid
	case e.base == nil:
		r.verdict, r.trusted = NoBaseline, exact || e.standsOut(r.challenger)
	case r.challenger == nil || e.gain(r.challenger).mean <= 0:
		r.verdict, r.best = NoGain, e.base
	case exact || (r.challenger.fresh.N > 0 || e.steady()) && e.gain(r.challenger).clear():
		r.verdict = Gain
	case r.challenger.fresh.N > 1, e.base.fresh.N > 1 && !e.gain(r.challenger).clear():
		// Among near ties the lead changes hands to the end, so the last leader may have had one fresh run, or none.
		r.verdict, r.best = NoGain, e.base
	default:
		r.verdict, r.trusted = Unconfirmed, e.gain(r.challenger).clear()
	}
	return r
}

// gain compares a setting with a valid default. A confirmed setting is judged by
// fresh runs alone, because the run that got it picked was likely a lucky one.
// The interval widens with the number of settings that had the same chance.
func (e *evidence) gain(t *tally) gain {
	ours, theirs := t.all, e.base.all
	contenders := len(e.tallies) - 1
	if t.fresh.N > 0 {
		ours, theirs, contenders = t.fresh, e.baseFresh(), 0
		for _, other := range e.clean {
			if other.fresh.N > 0 && other != e.base {
				contenders++
			}
		}
	}
	return gain{theirs.Mean - ours.Mean, e.criticalLoss(contenders) * math.Sqrt(1/ours.N+1/theirs.N)}
}

// baseFresh gives the default's runs to set against confirmations. Its very
// first run often meets cold caches, so it is left out if others can stand in.
func (e *evidence) baseFresh() stats.Moments {
	if e.base.fresh.N > 1 {
		return e.base.fresh
	}
	return e.base.losses()
}

// criticalLoss is how far one run's loss can stray by chance in any of several comparisons.
func (e *evidence) criticalLoss(comparisons int) float64 {
	level := alpha / float64(max(comparisons, 1))
	if e.noise.freedom < 3 {
		return stats.NormalCritical(level) * e.sd()
	}
	return stats.StudentCritical(level, e.noise.freedom) * e.noise.sd()
}

// standsOut reports whether a setting clearly beats the typical one, which
// stands in for a default that was never measured.
func (e *evidence) standsOut(t *tally) bool {
	losses := make([]float64, len(e.clean))
	for i, other := range e.clean {
		losses[i] = other.all.Mean
	}
	return stats.Median(losses)-t.all.Mean > e.criticalLoss(len(losses))/math.Sqrt(t.all.N)
}
