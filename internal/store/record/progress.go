package record

import (
	"slices"
)

// Progress is what a trial reported of how far it had come.
type Progress struct {
	Milestones []Milestone `json:"milestones,omitempty"` // rising, and thinned to a few dozen
	// AtLeast is, for a trial that was stopped for lagging, the seconds that it would have needed.
	AtLeast float64 `json:"at_least,omitempty"`
}

// Milestone says how far a run had come after some seconds.
type Milestone struct {
	Seconds float64 `json:"seconds"`
	Reached float64 `json:"reached"`
}

// Note adds a milestone, and reports whether it lies beyond the last.
func (p *Progress) Note(m Milestone) bool {
	const most = 32
	n := len(p.Milestones)
	switch {
	case n > 0 && m.Reached <= p.Milestones[n-1].Reached:
		return false
	case n < most:
		p.Milestones = append(p.Milestones, m)
		return true
	}

	// The one whose neighbours lie closest in time tells least.
	all := append(slices.Clone(p.Milestones), m)
	gap := func(i int) float64 { return all[i+1].Seconds - all[i-1].Seconds }
	least := 1
	for i := 2; i < n; i++ {
		if gap(i) < gap(least) {
			least = i
		}
	}
	p.Milestones = slices.Delete(all, least, least+1)
	return true
}

// Pace is the progress of the leader, which a trial is held against.
type Pace struct {
	Milestones []Milestone `json:"milestones"`
	Seconds    float64     `json:"seconds"` // of the leader's whole run
	// Limit is the seconds beyond which a run is slower than noise explains.
	Limit float64 `json:"limit"`
}

// Project gives the seconds that a trial will take in all, or 0 if it is too soon to say.
// The rest is taken to go as the leader's did, slowed by as much as the trial has been
// since its first milestone or, if that is less, of late. So start-up is counted once.
func (p Pace) Project(trial []Milestone) float64 {
	// A run may gather speed, so it gets most of the leader's time to show that.
	const fewest, grace = 3, 0.7
	if len(trial) < fewest || len(p.Milestones) < fewest || trial[len(trial)-1].Seconds < grace*p.Seconds {
		return 0
	}

	now := trial[len(trial)-1]
	slowness := func(since Milestone) float64 {
		leaders := p.secondsTo(now.Reached) - p.secondsTo(since.Reached)
		if leaders <= 0 {
			return 0
		}
		return (now.Seconds - since.Seconds) / leaders
	}
	factor := min(slowness(trial[0]), slowness(trial[len(trial)*2/3-1]))

	// A stall late in the leader's run must not be multiplied, so the trial's own rate caps the rest.
	end := p.Milestones[len(p.Milestones)-1]
	rate := (now.Seconds - trial[0].Seconds) / (now.Reached - trial[0].Reached)
	rest := min(factor*(end.Seconds-p.secondsTo(now.Reached)), rate*max(end.Reached-now.Reached, 0))

	// What follows the last milestone, such as writing results, is other work.
	return now.Seconds + rest + min(factor, 1)*(p.Seconds-end.Seconds)
}

// secondsTo gives the time at which the leader had come so far.
func (p Pace) secondsTo(reached float64) float64 {
	i := slices.IndexFunc(p.Milestones, func(m Milestone) bool { return m.Reached >= reached })
	switch i {
	case -1:
		return p.Milestones[len(p.Milestones)-1].Seconds
	case 0:
		return p.Milestones[0].Seconds
	}

	a, b := p.Milestones[i-1], p.Milestones[i]
	return a.Seconds + (b.Seconds-a.Seconds)*(reached-a.Reached)/(b.Reached-a.Reached)
}
