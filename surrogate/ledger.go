package surrogate

const (
	// firstAuditRate holds until a record has been clean for cleanRecord
	// probations. It then falls as the record grows.
	firstAuditRate = 0.1
	cleanRecord    = 5
	// maxDebt and maxCredit, in probations, bound how long the gate remembers a
	// bad or a good record.
	maxDebt   = 4
	maxCredit = 1
)

// account is the record of the checks of one kind of answer.
//
// A hit pays off one unit of debt and a miss adds 1/risk - 1, so the debt grows
// exactly when the miss rate is above the risk. The gate is open while there is
// no debt. This is Page's cumulative sum, held between two barriers.
type account struct {
	Debt   int
	Streak int // hits since the last miss
}

// ledger is the gate's state: a fold of the checks in time order.
type ledger struct {
	// Fresh vouches for inputs that were never run, and Repeat for the others.
	// Getting a known point right says nothing about a new one, so such a hit
	// pays into Repeat alone. A miss costs both.
	Fresh, Repeat account
	// Recheck is the number of hits needed after a miss, whatever the credit.
	// If the simulator has changed, these runs show it and no answer slips out.
	Recheck int
	// Missed says that there has been a miss since the gate was last open.
	Missed bool

	Checks, Audits, Misses int // Misses counts missed audits
}

func newLedger(p Problem) ledger {
	start := account{Debt: p.probation()}
	return ledger{Fresh: start, Repeat: start}
}

func (l *ledger) account(repeat bool) *account {
	if repeat {
		return &l.Repeat
	}
	return &l.Fresh
}

// owed gives the number of hits that would open the gate.
func (l *ledger) owed(repeat bool) int { return max(0, l.account(repeat).Debt, l.Recheck) }

func (l *ledger) auditRate(p Problem, repeat bool) float64 {
	record := float64(l.account(repeat).Streak) / float64(cleanRecord*p.probation())
	return max(p.Audit, firstAuditRate/max(1, record))
}

// tighten makes l the stricter of itself and another record of the same runs.
func (l *ledger) tighten(other ledger) {
	for _, repeat := range []bool{false, true} {
		a, b := l.account(repeat), other.account(repeat)
		a.Debt, a.Streak = max(a.Debt, b.Debt), min(a.Streak, b.Streak)
	}
	l.Recheck, l.Missed = max(l.Recheck, other.Recheck), l.Missed || other.Missed
	l.Audits, l.Misses = max(l.Audits, other.Audits), max(l.Misses, other.Misses)
}

// tally counts checks that have no order among themselves.
type tally struct{ fresh, repeats, misses int }

func (t *tally) add(repeat, miss bool) {
	switch {
	case miss:
		t.misses++
	case repeat:
		t.repeats++
	default:
		t.fresh++
	}
}

func (l *ledger) settle(p Problem, t tally) {
	n := p.probation()
	pay := func(a *account, hits int) {
		a.Debt = min(max(a.Debt-hits+t.misses*(n-1), -maxCredit*n), maxDebt*n)
	}
	pay(&l.Fresh, t.fresh)
	pay(&l.Repeat, t.fresh+t.repeats)
	l.Recheck = max(0, l.Recheck-t.fresh-t.repeats)
}

// enter records o, if it is a check. A forecast from another epoch counts in
// the audit totals only, since its model knew another simulator.
func (l *ledger) enter(p Problem, epoch string, o Observation) {
	c, ok := p.compare(o)
	if !ok || !c.check {
		return
	}
	f := o.Forecast
	if f.Audit {
		l.Audits++
		if c.miss {
			l.Misses++
		}
	}
	if f.Epoch != epoch {
		return
	}
	l.Checks++
	var t tally
	t.add(f.Repeat, c.miss)
	l.settle(p, t)
	if c.miss {
		l.Fresh.Streak, l.Repeat.Streak = 0, 0
		l.Recheck, l.Missed = recheck, true
		return
	}
	l.Fresh.Streak += t.fresh
	l.Repeat.Streak++
	l.Missed = l.Missed && l.owed(f.Repeat) > 0
}

// recheck is enough hits in a row to tell a stray miss from a change.
const recheck = 4
