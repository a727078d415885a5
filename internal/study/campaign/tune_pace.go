package campaign

import (
	"cmp"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// holdToLeader tightens the tuner's cut-off of a trial, which allows for any machine, by
// what the runs show of this one. If the program tells its progress, it also sets a pace.
func (t *tuning) holdToLeader(a *record.Assignment) {
	// A short run can be held up by more than any factor tells.
	const stall, blindMargin, blindStall, silentMargin = 0.05, 1.4, 0.4, 1.3
	if a.Cutoff == 0 || a.Run.Purpose != record.Search || !t.onePlace() {
		return
	}

	valid := slices.DeleteFunc(slices.Clone(t.Tuned.Trials), func(r record.Run) bool {
		return r.Status != record.OK || r.Long != a.Run.Long || r.Elapsed() <= 0 || r.Objective == nil
	})
	leader, found := t.leadingRun(valid)
	if !found {
		return
	}

	limit := leader.Elapsed()*allowance(t.App.Spec, leader, valid) + stall
	if !sameEnd(leader, valid) {
		a.Cutoff = min(a.Cutoff, blindMargin*limit+blindStall)
		return
	}
	a.Cutoff = min(a.Cutoff, silentMargin*limit)
	a.Pace = &record.Pace{Milestones: leader.Progress.Milestones, Seconds: leader.Elapsed(), Limit: limit}
}

// leadingRun gives the slowest of the best setting's runs, since the fastest may have been lucky.
func (t *tuning) leadingRun(valid []record.Run) (record.Run, bool) {
	best := t.search.Best(t.history)
	own := slices.DeleteFunc(slices.Clone(valid), func(r record.Run) bool {
		setting, _ := t.translator.Setting(r.Knobs)
		return best == nil || !slices.Equal(setting, best.Knobs)
	})
	if len(own) == 0 {
		return record.Run{}, false
	}
	return slices.MaxFunc(own, func(a, b record.Run) int { return cmp.Compare(a.Elapsed(), b.Elapsed()) }), true
}

// allowance is the factor by which a trial may outlast the leader and still be the better
// setting. It covers the noise that repeats have shown, and at least that of a usual machine.
func allowance(s *spec.Spec, leader record.Run, valid []record.Run) float64 {
	noise := 1.4
	first := map[string]float64{}
	// If CPU time is the objective, a trial may wait for its cores, or use fewer than the leader.
	wallPerObjective := 1.0
	for _, r := range valid {
		setting := valuesKey(s.Knobs, r.Knobs)
		first[setting] = cmp.Or(first[setting], r.Elapsed())
		noise = max(noise, math.Exp(math.Abs(math.Log(r.Elapsed()/first[setting]))))

		if *r.Objective > 0 && r.Elapsed() >= leader.Elapsed() {
			wallPerObjective = max(wallPerObjective, r.Elapsed() / *r.Objective)
		}
	}
	return noise * max(wallPerObjective**leader.Objective/leader.Elapsed(), 1)
}

// sameEnd reports whether the runs count their progress to about the same number. If they
// do not, as with the iterations of different solvers, it says nothing of the work left.
func sameEnd(leader record.Run, valid []record.Run) bool {
	const within = 0.1
	ours := leader.Progress.Milestones
	if len(ours) < 2 || len(valid) < 2 {
		return false
	}

	start, end := ours[0].Reached, ours[len(ours)-1].Reached
	return !slices.ContainsFunc(valid, func(r record.Run) bool {
		theirs := r.Progress.Milestones
		return len(theirs) == 0 || math.Abs(theirs[len(theirs)-1].Reached-end) > within*(end-start)
	})
}
