package tuner

import (
	"math"

	"github.com/surtune/surtune/internal/models/stats"
)

const (
	// typicalNoise and typicalLimitNoise stand in for the scatter of the log
	// objective and of a limited output until repeats have measured it.
	typicalNoise, typicalLimitNoise = 0.15, 0.2
	// riskPrice is the loss charged per unit of -log(chance of a valid run): a 5%
	// risk must buy a speed-up of about 1.3.
	riskPrice = 5
)

// tally sums up the runs of one setting at fixed inputs.
type tally struct {
	first   *Trial          // its first run; a valid one, if any was
	all     stats.Moments   // losses of its valid runs
	trials  stats.Moments   // the same without ordinary calls, whose load is unknown
	fresh   stats.Moments   // losses of its confirmations in the latest campaign that made any
	seconds stats.Moments   // wall times of its valid runs
	excess  []stats.Moments // per graded limit, over its valid runs
	bad     int             // runs that were not valid
	lastBad *Trial          // the latest of those
	deposed bool            // it was confirmed, and then failed in an ordinary call
}

func (t *tally) knobs() []float64 { return t.first.Knobs }

// losses gives the runs by which the setting is ranked. Once it is confirmed,
// ordinary calls are left out, since nothing ran beside them.
func (t *tally) losses() stats.Moments {
	if t.fresh.N > 0 {
		return t.trials
	}
	return t.all
}

// evidence is what the finished trials of one source at fixed inputs show,
// without any model.
type evidence struct {
	scale      scale
	tallies    []*tally
	byKey      map[key]*tally
	clean      []*tally // those that may win: always valid, and allowed
	base       *tally   // the default's; nil if it has not run
	noise      noise
	limitNoise []noise
	ablated    bool // some leader has had its knobs put back
}

func newEvidence(space *Space, sc scale, trials []*Trial) *evidence {
	e := &evidence{scale: sc, byKey: make(map[key]*tally, len(trials))}
	start, since := 0, 0
	for i, t := range trials {
		if t.Role == Baseline {
			start = i
		} else if t.Role == Confirmation && t.finished() {
			since = start
		}
	}

	store := make([]tally, 0, len(trials))
	for i, t := range trials {
		if !t.finished() {
			continue
		}
		k := keyOf(t.Knobs)
		ta := e.byKey[k]
		if ta == nil {
			store = append(store, tally{first: t})
			ta = &store[len(store)-1]
			e.byKey[k], e.tallies = ta, append(e.tallies, ta)
		}
		ta.add(t, sc.loss(t), i >= since)
		e.ablated = e.ablated || t.Role == Ablation
	}

	for _, ta := range e.tallies {
		e.noise.pool(ta.losses())
		for i, m := range ta.excess {
			if i == len(e.limitNoise) {
				e.limitNoise = append(e.limitNoise, noise{})
			}
			e.limitNoise[i].pool(m)
		}
		t := ta.first
		if ta.bad == 0 && space.contains(t.Knobs) && (space.Allowed == nil || space.Allowed(t.Inputs, t.Knobs)) {
			e.clean = append(e.clean, ta)
		}
	}
	if space.hasDefault() {
		e.base = e.byKey[keyOf(space.Default)]
	}
	return e
}

func (t *tally) add(trial *Trial, loss float64, latest bool) {
	if !trial.valid() {
		t.deposed = t.deposed || t.bad == 0 && t.fresh.N > 0 && trial.Role == Call
		t.bad, t.lastBad = t.bad+1, trial
		return
	}
	if t.all.N == 0 {
		t.first = trial
	}
	t.all.Add(loss)
	if trial.Role != Call {
		t.trials.Add(loss)
	}
	if trial.Role == Confirmation && latest {
		t.fresh.Add(loss)
	}
	if trial.Seconds > 0 {
		t.seconds.Add(trial.Seconds)
	}
	for i, l := range trial.Limits {
		if i == len(t.excess) {
			t.excess = append(t.excess, stats.Moments{})
		}
		if x := l.excess(); l.graded() && !math.IsNaN(x) {
			t.excess[i].Add(x)
		}
	}
}

// sd is the best guess at the scatter of one run's loss.
func (e *evidence) sd() float64 { return e.noise.guess(typicalNoise) }

// steady reports whether repeats have shown the objective to be all but free of noise.
func (e *evidence) steady() bool { return e.noise.freedom >= 2 && e.sd() < 1e-3 }

// limitSD is the best guess at the scatter of the excess over the i-th limit.
func (e *evidence) limitSD(i int) float64 {
	if i >= len(e.limitNoise) {
		return typicalLimitNoise
	}
	return e.limitNoise[i].guess(typicalLimitNoise)
}

// chance estimates how often new runs of a setting keep their graded limits.
func (e *evidence) chance(t *tally) float64 {
	p := 1.0
	for i, m := range t.excess {
		if sd := e.limitSD(i); m.N > 0 && sd > 0 {
			p *= stats.NormalCDF(-m.Mean / (sd * math.Sqrt(1+1/m.N)))
		}
	}
	return p
}

// risk is the loss charged for lying close to a noisy limit.
func (e *evidence) risk(t *tally) float64 { return -riskPrice * math.Log(e.chance(t)) }

// pessimisticLoss is a setting's loss with allowances for risk and for luck, which is
// larger for a setting that was picked from many and never confirmed.
func (e *evidence) pessimisticLoss(t *tally) float64 {
	luck := 3.0
	if t.fresh.N > 0 || t == e.base {
		luck = 1
	}
	m := t.losses()
	return m.Mean + luck*e.sd()/math.Sqrt(m.N) + e.risk(t)
}

// candidates gives the settings other than the default that may win.
func (e *evidence) candidates() []*tally {
	candidates := make([]*tally, 0, len(e.clean))
	for _, t := range e.clean {
		if t != e.base {
			candidates = append(candidates, t)
		}
	}
	return candidates
}

// baseValid reports whether the default has run and was always valid.
func (e *evidence) baseValid() bool { return e.base != nil && e.base.bad == 0 }
