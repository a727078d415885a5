package surrogate

import "fmt"

const (
	// maxDebt and maxCredit, in the checks that open a new gate, bound how long the gate remembers a
	// bad or a good record.
	maxDebt   = 4
	maxCredit = 1
	// minOpenAudits may be unfinished before answers wait for them. A clean
	// record raises the number.
	minOpenAudits = 3
)

// cusum is the record of the checks of one kind of answer.
//
// A hit pays off one unit of debt and a miss adds 1/risk - 1, so the debt grows
// exactly when the miss rate is above the risk. The gate is open while there is
// no debt. This is Page's cumulative sum, held between two barriers.
type cusum struct {
	Debt   int
	Streak int // hits since the last miss
}

// auditState is the gate's state: a fold of the checks in time order.
type auditState struct {
	// Fresh vouches for inputs that were never run, and Repeat for the others.
	// Getting a known point right says nothing about a new one, so such a hit
	// pays into Repeat alone. A miss costs both.
	Fresh, Repeat cusum
	// Recheck is the number of hits needed after a miss, whatever the credit.
	// If the simulator has changed, these runs show it and no answer slips out.
	Recheck int
	// Missed says that there has been a miss since the gate was last open.
	Missed bool
	// Alerted says that a refused run has missed its forecast since the latest check. Such
	// runs are no fair test of the gate, but may be the first to show a change.
	Alerted bool

	Checks, Audits, Misses int // Misses counts missed audits
}

func newAuditState(p Problem) auditState {
	start := cusum{Debt: p.checksToOpen()}
	return auditState{Fresh: start, Repeat: start}
}

func (a *auditState) cusumOf(repeat bool) *cusum {
	if repeat {
		return &a.Repeat
	}
	return &a.Fresh
}

// hitsNeeded gives the number of hits that would open the gate.
func (a *auditState) hitsNeeded(repeat bool) int { return max(0, a.cusumOf(repeat).Debt, a.Recheck) }

// mergeStricter makes a the stricter of itself and another record of the same runs.
func (a *auditState) mergeStricter(other auditState) {
	for _, repeat := range []bool{false, true} {
		ours, theirs := a.cusumOf(repeat), other.cusumOf(repeat)
		ours.Debt, ours.Streak = max(ours.Debt, theirs.Debt), min(ours.Streak, theirs.Streak)
	}
	a.Recheck, a.Missed = max(a.Recheck, other.Recheck), a.Missed || other.Missed
	a.Alerted = a.Alerted || other.Alerted
	a.Audits, a.Misses = max(a.Audits, other.Audits), max(a.Misses, other.Misses)
}

// openAudits gives the number of unfinished audits at which answers wait.
func (a *auditState) openAudits(p Problem, repeat bool) int {
	return minOpenAudits + a.cusumOf(repeat).Streak/p.checksToOpen()
}

// whyClosed explains a gate that needs some more hits.
func (a *auditState) whyClosed(needed int) (Reason, string) {
	toGo := fmt.Sprintf("%d more runs must agree with the surrogate before it answers", needed)
	if needed == 1 {
		toGo = "1 more run must agree with the surrogate before it answers"
	}
	if a.Missed {
		return ClosedByAudits, "a check missed; " + toGo
	}
	return OnProbation, toGo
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

func (a *auditState) apply(p Problem, t tally) {
	n := p.checksToOpen()
	pay := func(c *cusum, hits int) {
		c.Debt = min(max(c.Debt-hits+t.misses*(n-1), -maxCredit*n), maxDebt*n)
	}
	pay(&a.Fresh, t.fresh)
	pay(&a.Repeat, t.fresh+t.repeats)
	a.Recheck = max(0, a.Recheck-t.fresh-t.repeats)
}

// credit lets a sweep with few misses count as the clean record of a probation, and no more.
func (a *auditState) credit(p Problem, sweep tally) {
	n := p.checksToOpen()
	clean := min(n, sweep.fresh-2*n*sweep.misses)
	a.Fresh.Streak, a.Repeat.Streak = max(a.Fresh.Streak, clean), max(a.Repeat.Streak, clean)
}

// record records o, if it is a check. A forecast from another epoch counts in
// the audit totals only, since its model knew another simulator.
func (a *auditState) record(p Problem, epoch string, o Observation) {
	c, ok := p.compare(o)
	if !ok {
		return
	}
	f := o.Forecast
	if !c.check {
		a.Alerted = a.Alerted || c.miss && o.Valid && f.Epoch == epoch
		return
	}
	if f.Audit {
		a.Audits++
		if c.miss {
			a.Misses++
		}
	}
	if f.Epoch != epoch {
		return
	}
	a.Checks, a.Alerted = a.Checks+1, false
	var t tally
	t.add(f.Repeat, c.miss)
	a.apply(p, t)
	switch {
	case c.miss && o.Valid && !c.surprise:
		// Its bound allowed for it, so it adds to the debt but is no sign of a change.
		a.Missed = a.hitsNeeded(f.Repeat) > 0
		return
	case c.miss:
		a.Fresh.Streak, a.Repeat.Streak = 0, 0
		a.Recheck, a.Missed = recheck, true
		return
	}
	a.Fresh.Streak += t.fresh
	a.Repeat.Streak++
	a.Missed = a.Missed && a.hitsNeeded(f.Repeat) > 0
}

// recheck is enough hits in a row to tell a stray miss from a change.
const recheck = 4

// Doubted gives s for a history of which a part is missing. That part may have
// held a miss, so the gate starts closed again there, and only the runs that came
// after it count. Any other debt stands. It gives nil if s is nil.
func (s *Surrogate) Doubted(after []Observation) *Surrogate {
	if s == nil {
		return nil
	}
	p := s.state.Problem
	a := newAuditState(p)
	for _, o := range p.usable(after) {
		a.record(p, s.state.Epoch, o)
	}
	next := *s
	next.state.Ledger.mergeStricter(a)
	return &next
}
