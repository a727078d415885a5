package surrogate

import (
	"cmp"
	"fmt"
	"slices"
)

// The promise is about the share of all answers. If each of them had to keep within the
// risk by itself, most would lie far below it, and the share would be a fraction of what is allowed.

const (
	// spentShare of the risk is planned for. The rest is for what no model expects.
	spentShare = 0.7
	// maxChance times the risk is the most that one answer may take.
	maxChance = 6
	// minBudgeted times the checks that open a gate are needed to know such chances.
	minBudgeted = 3
)

// weightedCall stands for some calls, whose outputs have these spreads in tolerances.
type weightedCall struct {
	spreads []float64
	weight  float64
}

// callsBehind gives the least number of calls that a run stands for.
func callsBehind(run Observation) float64 {
	if run.Forecast != nil && run.Forecast.Audit {
		return 1 / firstAuditRate
	}
	return 1
}

// affordable gives the chance of a miss below which calls like these can all be answered
// within the planned share of the risk, or 0 if that is no more than the risk itself.
func (c calibration) affordable(p Problem, calls []weightedCall) float64 {
	if len(calls) < minBudgeted*p.checksToOpen() {
		return 0
	}

	type bet struct{ chance, weight float64 }
	var bets []bet
	for _, call := range evenly(calls, minWindow) {
		bets = append(bets, bet{c.missChance(call.spreads), call.weight})
	}
	slices.SortFunc(bets, func(a, b bet) int { return cmp.Compare(a.chance, b.chance) })

	limit := min(maxChance*p.Risk, 0.5)
	var misses, answers float64
	for _, b := range bets {
		misses, answers = misses+b.chance*b.weight, answers+b.weight
		if misses > spentShare*p.Risk*answers {
			limit = min(limit, b.chance)
			break
		}
	}
	if limit <= p.Risk {
		return 0
	}
	return limit
}

// spendRisk vouches for a prediction whose chance of a miss is affordable. Its bounds stay as wide as they are.
func (s *Surrogate) spendRisk(v Verdict, chance float64) Verdict {
	if v.Reason == Vouched {
		return v
	}

	const rounding = 1.01 // of a stored forecast
	for o, e := range v.Forecast.Outputs {
		v.Forecast.Accepted = max(v.Forecast.Accepted, roundTo3(rounding*e.bound(s.state.Problem.Outputs[o])))
	}
	return v.because(Vouched, fmt.Sprintf("%s; about %.2g%% of such answers miss, and surer ones leave room for that%s",
		v.Detail, 100*max(chance, s.state.Problem.Risk), s.meansNote()))
}
