package tuner

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// Ablation follows Fawcett and Hoos (2016) in putting knobs back to their defaults one
// by one. To save runs, those that a model takes for idle go back together first,
// and are split only if that turns out to cost something. The model sets only
// the order: real runs decide.

// ablationPatience is how many times longer than a trial of the search a run may take that measures a gain.
const ablationPatience = 8

// changed lists the knobs in which a setting differs from the default.
func (s *Space) changed(knobs []float64) []int {
	return slices.DeleteFunc(indices(len(s.Default)), func(i int) bool { return knobs[i] == s.Default[i] })
}

// putBack gives a trial's setting with some knobs at their defaults, and whether that may run.
func (s *Space) putBack(t *Trial, places ...int) ([]float64, bool) {
	knobs := slices.Clone(t.Knobs)
	for _, i := range places {
		knobs[i] = s.Default[i]
	}
	return knobs, s.settle(t.Inputs, knobs)
}

// ablationReserve is how many trials are kept for the ablation of a leader.
func (s *searchState) ablationReserve(leader *tally) int {
	n := len(s.space.changed(leader.knobs()))
	if !s.options.Ablate || s.space.objectives() > 1 || n < 2 {
		return 0
	}
	return min(n+2, 6+n/3)
}

// closingTrials gives the campaign's trials since its search last ran, or a confirmation failed.
func (s *searchState) closingTrials() []*Trial {
	for i, t := range slices.Backward(s.current) {
		if !t.Long && (t.Role == Search || t.Role == Confirmation && t.finished() && !t.valid()) {
			return s.current[i+1:]
		}
	}
	return s.current
}

// ablationRoot gives the run with which the ablation under way began, or nil. It is
// a repeat of the leader, and is passed over if it showed the leader to be flaky.
func (s *searchState) ablationRoot(e *evidence) *Trial {
	for _, t := range s.closingTrials() {
		if t.Role == Ablation && slices.Contains(e.clean, e.byKey[keyOf(t.Knobs)]) {
			return t
		}
	}
	return nil
}

// ablate gives the next step of the ablation and true, or else the setting that is left.
// It leaves the given runs and seconds for confirming that setting.
func (s *searchState) ablate(e *evidence, leader *tally, runs int, seconds float64) (Step, *tally, bool) {
	over := slices.ContainsFunc(s.closingTrials(), func(t *Trial) bool { return t.Long || isConfirmation(t) })
	root := s.ablationRoot(e)
	if root == nil {
		begins := s.ablationReserve(leader) > 0 && s.hasRoom(runs+1, seconds) && !s.explained(e, leader)
		return s.repeatLeader(leader), leader, begins && !over
	}

	a := s.newAblation(root)
	a.walk()
	left := e.byKey[keyOf(a.kept.knobs())]
	switch {
	case over && left.bad > 0:
		return Step{}, leader, false
	case over:
		return Step{}, left, false
	case a.wanted != nil && s.hasRoom(runs, seconds):
		return *a.wanted, left, true
	}
	return Step{Action: Wait, Reason: "the leader's knobs are still being tested"}, left, len(s.pending) > 0
}

func (s *searchState) repeatLeader(leader *tally) Step {
	return Step{
		Action: Run, Inputs: s.options.Inputs, Knobs: leader.knobs(), Role: Ablation,
		Reason: "the leader again, before its knobs are put back",
	}
}

// hasRoom reports whether more than these runs and seconds are left.
func (s *searchState) hasRoom(runs int, seconds float64) bool {
	h := s.horizon()
	return (h == 0 || h-len(s.current) > runs) && s.timeLeft > seconds
}

// explained reports whether a setting is confirmed, and has run with each of its knobs put back.
func (s *searchState) explained(e *evidence, t *tally) bool {
	return t.fresh.N > 0 && !slices.ContainsFunc(s.space.changed(t.knobs()), func(i int) bool {
		knobs, allowed := s.space.putBack(t.first, i)
		return allowed && e.byKey[keyOf(knobs)] == nil
	})
}

// ablation retraces the tests of a leader's knobs, up to the first that lacks a run.
type ablation struct {
	*searchState
	known  *evidence // as it stood after the latest test, so that confirmations revise nothing
	groups [][]int   // the knobs to put back, in turn
	idle   []int     // those that the model takes for idle

	kept      *tally        // the smallest setting that is as good as the leader
	reference stats.Moments // the losses that it is held to
	wanted    *Step
}

func (s *searchState) newAblation(root *Trial) *ablation {
	begin, end := len(s.here), len(s.here)
	for i, t := range s.here {
		if t == root {
			begin = i
		}
		if t.Role == Ablation && i >= begin {
			end = i + 1
		}
	}

	a := &ablation{searchState: s, known: newEvidence(&s.space, s.scale, s.here[:end])}
	a.kept = a.known.byKey[keyOf(root.Knobs)]
	// The run that made it the leader was probably a lucky one.
	for _, t := range s.here[begin:end] {
		if slices.Equal(t.Knobs, root.Knobs) {
			a.reference.Add(s.scale.loss(t))
		}
	}

	if a.reference.N > 0 {
		a.plan(root, s.here[:begin])
	}
	return a
}

// plan orders the knobs by the loss that a model expects from putting each back, least first.
func (a *ablation) plan(root *Trial, earlier []*Trial) {
	const few, idleShare = 3, 0.1
	places := a.space.changed(root.Knobs)
	settings := [][]float64{root.Knobs}
	for _, i := range places {
		knobs, _ := a.space.putBack(root, i)
		settings = append(settings, knobs)
	}

	if k := keyOf(root.Knobs) + key(len(earlier)); a.expected.of != k {
		trials := thin(a.scale, earlier, maxModelled)
		m := fitModel(&a.space, trials, lossesOf(a.scale, trials), nil, &memory{}, len(trials))
		a.expected = expectation{k, m.forecast(root.Inputs, settings, nil).mean}
	}
	losses := a.expected.losses
	cost := func(n int) float64 { return losses[n+1] - losses[0] }

	for _, n := range lowest(indices(len(places)), len(places), cost) {
		// However many the model credits, there are runs to test only some of them singly.
		crowded := len(places)-len(a.idle) > a.ablationReserve(a.kept)
		if len(places) > few && (crowded || cost(n) <= idleShare*(slices.Max(losses)-losses[0])) {
			a.idle = append(a.idle, places[n])
		} else {
			a.groups = append(a.groups, []int{places[n]})
		}
	}
	a.groups = slices.Insert(a.groups, 0, a.idle)
}

// expectation keeps a model's losses for a leader and for each of its knobs put back.
type expectation struct {
	of     key
	losses []float64
}

// walk puts back what does not pay. Since that can change what the other knobs are
// worth, it tests them again until none goes back.
func (a *ablation) walk() {
	const steadyNoise = 1e-3
	if a.reference.N == 0 || a.isPending(a.kept.knobs()) {
		return
	}
	if n := a.known.noise; n.freedom < 2 && n.sd() > steadyNoise {
		a.wanted = new(a.repeatLeader(a.kept))
		return
	}

	var before *tally
	for groups := a.groups; a.kept != before; {
		before = a.kept
		for _, group := range groups {
			if !a.test(group) {
				return
			}
		}
		groups = slices.Collect(slices.Chunk(a.space.changed(a.kept.knobs()), 1))
	}
}

// test puts back as much of a group of knobs as does not pay. It reports false if it must wait for a run.
func (a *ablation) test(group []int) bool {
	knobs, allowed := a.space.putBack(a.kept.first, group...)
	if slices.Equal(knobs, a.kept.knobs()) {
		return true
	}

	verdict, without := pays, a.known.byKey[keyOf(knobs)]
	if allowed && !a.space.isDefault(knobs) {
		verdict = a.weigh(without, len(group))
	}
	switch {
	case verdict == undecided && a.isPending(knobs):
		// A knob that is expected to pay will stay, so the next can be tested beside it.
		return !slices.Contains(a.idle, group[0])
	case verdict == undecided:
		a.wanted = new(a.stepFor(knobs, len(group)))
		return false
	case verdict == pays && len(group) > 1:
		return a.test(group[:len(group)/2]) && a.test(group[len(group)/2:])
	case verdict == idle:
		a.keep(without)
	}
	return true
}

// worth is what runs show about the knobs that they put back.
type worth uint8

const (
	undecided worth = iota
	pays
	idle
)

// weigh judges the runs, if any, of the kept setting with some knobs put back.
func (a *ablation) weigh(without *tally, knobs int) worth {
	const mostRuns = 3
	switch {
	case without == nil:
		return undecided
	case knobs == 1 && without.first.Outcome == Stopped && without.first.Role == Search && without.bad == 1 &&
		without.all.N == 0:
		return undecided // it was cut off too soon to tell the gain
	case without.bad > 0:
		return pays
	}

	cost := without.all.Mean - a.reference.Mean + a.known.risk(without) - a.known.risk(a.kept)
	cost -= a.known.negligible(a.kept)
	switch doubt := a.doubt(without); {
	case cost <= doubt/2, without.all.N >= mostRuns && cost <= doubt:
		return idle
	case cost > 2.5*doubt, without.all.N >= mostRuns:
		return pays
	}
	return undecided
}

// doubt is the standard error of a setting's distance from the reference. Overrating
// it would put back knobs that pay, so it stays close to what repeats have shown.
func (a *ablation) doubt(t *tally) float64 {
	return min(a.known.sd(), 1.5*a.known.noise.sd()) * math.Sqrt(1/t.all.N+1/a.reference.N)
}

// keep moves on to a smaller setting. Unless that is better, the reference remains the
// mean of all that were kept, so that many small losses cannot add up unseen.
func (a *ablation) keep(t *tally) {
	if t.all.Mean < a.reference.Mean-2*a.doubt(t) {
		a.reference = t.all
	} else {
		a.reference.Add(t.all.Mean)
	}
	a.kept = t
}

func (a *ablation) isPending(knobs []float64) bool {
	return slices.ContainsFunc(a.pending, func(t *Trial) bool { return slices.Equal(t.Knobs, knobs) })
}

// stepFor runs a setting that has some knobs put back. With a single one, the run measures its gain.
func (a *ablation) stepFor(setting []float64, knobs int) Step {
	step := Step{Action: Run, Inputs: a.options.Inputs, Knobs: setting, Role: Ablation}
	seconds := a.kept.seconds.Mean
	step.Reason = "the leader with several knobs put back"
	if knobs == 1 {
		step.Reason, seconds = "the leader with one knob put back", ablationPatience*seconds
		if a.known.base != nil {
			seconds = max(seconds, a.known.base.seconds.Mean)
		}
	}
	step.Cutoff = a.cutoff(seconds)
	return step
}

// negligible is a loss that is not worth changing a knob for: 1%, or less if a
// setting gains little over the default in all.
func (e *evidence) negligible(t *tally) float64 {
	const most, shareOfGain = 0.01, 0.02
	if !e.baseValid() {
		return most
	}
	return min(max(shareOfGain*(e.base.all.Mean-t.all.Mean), 0), most)
}

// orConfirmed gives the confirmed setting that an ablation left in place of t, unless
// t is confirmed too or clearly better. Else a rival would win by luck, or by a hair.
func (e *evidence) orConfirmed(t *tally) *tally {
	if !e.ablated || t == nil || t == e.base || t.fresh.N > 0 {
		return t
	}

	unconfirmed := func(c *tally) bool { return c.fresh.N == 0 }
	c := least(slices.DeleteFunc(e.candidates(), unconfirmed), e.pessimisticLoss)
	if c == nil {
		return t
	}

	lead := c.losses().Mean + e.risk(c) - t.all.Mean - e.risk(t)
	if lead > e.negligible(c)+3*e.sd()*math.Sqrt(1/t.all.N+1/c.all.N) {
		return t
	}
	return c
}
