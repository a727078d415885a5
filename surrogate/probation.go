package surrogate

// Doubted gives s for a history of which a part is missing. That part may have
// held a miss, so probation starts again there, and only the runs that came
// after it count. Any other debt stands. It gives nil if s is nil.
func (s *Surrogate) Doubted(after []Observation) *Surrogate {
	if s == nil {
		return nil
	}
	p := s.state.Problem
	l := newLedger(p)
	for _, o := range p.usable(after) {
		l.enter(p, s.state.Epoch, o)
	}
	next := *s
	next.state.Ledger.tighten(l)
	return &next
}
