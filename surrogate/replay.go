package surrogate

// replay folds a history into the gate's state.
//
// A call is a check by the forecast that was made before it ran. A sweep's runs
// are checks by the present model's held-out predictions, since most had no
// forecast, and together they count as one step: their order means nothing. So do
// the calls that came before the first forecast.
//
// Those that have opened the gate count as hits from then on. Each new model
// would else draw their misses afresh, and close the gate by chance in mid-search.
func (s *Surrogate) replay(history []Observation, w changePoint, samples []*sample, index map[string]int) {
	st := &s.state
	p := st.Problem
	st.Ledger = newAuditState(p)
	var sweep tally
	flush := func() {
		st.Ledger.apply(p, sweep)
		st.Ledger.credit(p, sweep)
		sweep = tally{}
	}
	seen := map[int]bool{}
	forecast := false
	for at, o := range history {
		forecast = forecast || o.Forecast != nil && at >= w.start
		if early := o.Origin == Call && !forecast; !o.swept() && !early || at >= w.suspect {
			if o.Forecast != nil {
				flush()
			}
			st.Ledger.record(p, st.Epoch, o)
			continue
		}
		i, ok := index[keyOf(p.warp(o.X))]
		if !ok || at < w.start {
			continue
		}
		if at < st.Proven {
			sweep.add(seen[i], false)
		} else if check, miss := s.heldOutCheck(i, samples[i], o); check {
			sweep.add(seen[i] || samples[i].hasEnoughRepeats(s.model != nil), miss)
		}
		seen[i] = true
	}
	flush()
}

// heldOutCheck says whether the gate would have answered the run o at design point i
// had it not seen that design point, and whether the answer would have been wrong.
func (s *Surrogate) heldOutCheck(i int, m *sample, o Observation) (check, miss bool) {
	p := s.state.Problem
	if m.hasEnoughRepeats(s.model != nil) {
		o.Forecast = s.assessRepeat(&m.designPoint).Forecast
		c, ok := p.compare(o)
		return ok && c.check && !s.failsNear(m.X, -1, nil), c.miss
	}
	if s.model == nil || s.failsNear(m.X, i, nil) {
		return false, false
	}
	spreads := m.Spreads
	if spreads == nil {
		spreads = p.spreadsOf(s.predict(m.X))
	}
	if !s.vouches(s.scoredNear(m.X, i), spreads) {
		return false, false
	}
	for _, err := range m.Errs {
		miss = miss || err > 1
	}
	return true, miss || !o.Valid
}

// vouches is the decision of assessPrediction, for a point of which only the
// model's spreads, in tolerances, and the neighbours are known. It spends no
// spare risk, since a sweep seeks out the hardest points and calls do not.
func (s *Surrogate) vouches(near []neighbour, spreads []float64) bool {
	c := s.state.Calibration
	local := make([]float64, len(spreads))
	for o := range local {
		local[o] = spreads[o] * s.localFactor(near, o)
		if !(local[o]*c.Scales[o] <= 1) {
			return false
		}
	}
	return s.cliffAmong(near) == "" && c.missChance(local) <= s.state.Problem.Risk
}
