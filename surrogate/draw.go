package surrogate

import "math"

const (
	// firstAuditRate holds until a record is as clean as that which opens a new gate. The
	// rate then halves each time the record grows by auditHalving of that, so that the answers
	// between two audits stay near the risk's share of all that have been given.
	firstAuditRate = 0.1
	auditHalving   = 0.75
	// edgeAuditRate holds in the margin beyond the data. Calls that advance
	// there can cross a cliff of which no run has given warning.
	edgeAuditRate = 1.0 / 3
	// auditSlack is how many audits the draws may fall behind their rate.
	auditSlack = 2
)

func (a *auditState) auditRate(p Problem, repeat bool) float64 {
	if p.NoAudits {
		return 0
	}
	record := float64(a.cusumOf(repeat).Streak) / float64(p.checksToOpen())
	return max(p.Audit, firstAuditRate*math.Exp2(-max(0, record-1)/auditHalving))
}

// raisedRate gives the audit rate of calls that need at least the given one.
func (p Problem) raisedRate(rate, least float64) float64 {
	if p.NoAudits {
		return 0
	}
	return max(rate, least)
}

// callCounts says how the calls to one surrogate have been served.
type callCounts struct {
	answers int
	checks  int // finished or not
}

// overdue reports whether the checks have fallen so far behind the audit rate
// that the next call must be one, whatever its draw.
func (c callCounts) overdue(rate float64) bool {
	return float64(c.answers)*rate >= float64(c.checks+auditSlack)
}

// auditLot holds what decides whether a call that could be answered is audited.
type auditLot struct {
	draw     float64
	auditing int
	counts   callCounts
	served   *Served // may be nil
}

// draws reports whether the call is an audit, if a share of all calls is to be.
//
// Independent draws leave long gaps, and an unseen change most likely falls into one of
// those. Where the answers since the latest check are known, most gaps are instead
// from a half to one and a half times the mean, which halves the wrong answers after a change.
func (lot auditLot) draws(rate float64) bool {
	const shortest, longest, earlyShare = 0.5, 1.6, 1.0 / 3
	chance := rate
	if lot.served != nil && rate > 0 && rate < edgeAuditRate {
		gap := float64(lot.served.Unaudited + 1)
		chance = earlyShare * rate
		if gap > shortest/rate {
			chance = 1 / max(1, longest/rate-gap)
		}
	}
	return lot.draw < chance || lot.counts.overdue(rate)
}
