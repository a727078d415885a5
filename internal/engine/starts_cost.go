package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/store/record"
)

const (
	// A kind of start is judged by the median cost of so many of its latest runs.
	judgedTrials = 5
	// A start pays if it costs under this share of a cold run; the rest is for the checks.
	payingShare = 0.9
	// timingNoise is the seconds by which equal runs differ, so that a smaller loss proves nothing.
	timingNoise = 0.03
	// Above this share of a cold run, a prediction is poor enough to try the nearest state too.
	poorShare = 0.5
	// maxPause is the most runs before a start that has not paid is tried again.
	maxPause = 50
	// bearableLoss is the share of a series' time that starts and their checks may lose before they must pay at once.
	bearableLoss = 0.05
	// A program that has been on a CPU for this share of some run's time is judged by CPU time, which load hardly changes.
	busyShare = 0.5
	// So is one that computes for so many seconds, if that share varies by such a factor, as on a loaded machine.
	substantialCPU, unsteadyLoad = 0.3, 1.25
)

// A start that has not paid rests until the history has grown by this factor.
// Each new state improves a prediction, and the nearest state only slowly.
const predictedRest, nearestRest = 1.5, 4

// trials is what one kind of start has cost.
type trials struct {
	shares []float64 // of a cold run's time, with all overhead; the latest
	count  int
	last   int // the number of the latest run
	rest   float64
}

// trialsOf gives the trials that a run counts among, or nil.
func (s *starts) trialsOf(w record.WarmStart) *trials {
	switch {
	case w.Repeat:
		return &s.repeated
	case w.Tried == record.Nearest:
		return &s.nearest
	case w.Tried == record.Predicted:
		return &s.predicted
	}
	return nil
}

// charge counts the cost of a run that was to start warm, for its kind of start and for the balance.
func (s *starts) charge(p pastRun) {
	t, w := s.trialsOf(p.Warm), p.Warm
	if t == nil || w.ColdSeconds == 0 || p.Seconds == nil || w.Setback == record.NoState {
		return
	}

	share := s.shareOf(p)
	s.balance += 1 - share
	if checked := p.Start.IsWarm() && p.verified || w.Setback == record.Disagreed; checked && !w.Repeat {
		s.balance--
	}

	if w.Setback != "" {
		share = math.Inf(1)
	}
	t.shares, t.count, t.last = latest(append(t.shares, share), judgedTrials), t.count+1, p.number
}

// shareOf gives what a run cost, with all overhead, as a share of what a cold run was expected to.
func (s *starts) shareOf(p pastRun) float64 {
	w := p.Warm
	byWall := (p.Elapsed() + w.Overhead) / w.ColdSeconds
	if w.ColdCPUSeconds == 0 || p.busy() == 0 {
		return byWall
	}

	// The overhead is a wall time, under the same load as the run.
	cpu := *p.CPUSeconds + w.Overhead*min(p.busy(), 1)
	if s.busiest >= busyShare || w.ColdCPUSeconds >= substantialCPU && s.busiest > unsteadyLoad*s.idlest {
		return cpu / w.ColdCPUSeconds
	}
	// The program seems to wait, so a gain in either measure is believed.
	return min(byWall, (cpu+timingNoise)/w.ColdCPUSeconds)
}

// busy gives the number of CPUs that a run used on average, or 0 if that is unknown or it used a GPU too.
func (p pastRun) busy() float64 {
	if p.CPUSeconds == nil || p.Elapsed() == 0 || p.GPUUse != nil {
		return 0
	}
	return *p.CPUSeconds / p.Elapsed()
}

func (t *trials) share() float64 {
	if len(t.shares) == 0 {
		return math.Inf(1)
	}
	return slices.Sorted(slices.Values(t.shares))[(len(t.shares)-1)/2]
}

// due reports whether a start that is not the best is to be tried: it has rested, or its last run paid.
func (t *trials) due(now int, toBeat float64) bool {
	return t.rested(now) || t.lastShare() < toBeat
}

// rested reports whether a start has never been tried, or not for long. None is given up for good.
func (t *trials) rested(now int) bool {
	return t.count == 0 || float64(now) >= min(t.rest*float64(t.last), float64(t.last+maxPause))
}

func (t *trials) lastShare() float64 { return t.shares[len(t.shares)-1] }

func (t *trials) describe(start record.Start) string {
	switch share := t.share(); {
	case t.count == 0:
		return fmt.Sprintf("no %s start has been timed", start)
	case math.IsInf(share, 1):
		return fmt.Sprintf("%s starts have mostly been given up", start)
	default:
		return fmt.Sprintf("%s starts have taken %.0f%% of a cold run's time", start, 100*share)
	}
}

// choose gives the start that has cost least, or another that is due for a trial, and the reason.
func (s *starts) choose(canPredict bool, coldSeconds float64) (_ record.Start, why string) {
	predicted, nearest := &s.predicted, &s.nearest
	evidence := predicted.describe(record.Predicted) + ", and " + nearest.describe(record.Nearest)
	noise := timingNoise / coldSeconds

	best, toBeat := record.Cold, payingShare+noise
	if canPredict && predicted.share() < toBeat {
		best, toBeat = record.Predicted, payingShare*predicted.share()-noise
	}
	if nearest.share() < toBeat {
		best, toBeat = record.Nearest, nearest.share()
	}

	switch {
	case canPredict && best != record.Predicted && predicted.due(s.count, toBeat):
		return record.Predicted, "to see whether that pays; " + evidence
	case best == record.Predicted && predicted.count < 2*judgedTrials: // it improves fast at first
	case best != record.Nearest && toBeat > poorShare && nearest.due(s.count, toBeat):
		return record.Nearest, "to see whether that pays; " + evidence
	case best == record.Cold:
		return best, "since warm starts do not pay; " + evidence
	}
	return best, "since that pays best; " + evidence
}

// affords reports whether a planned warm run is worth the chance of its check. One that is likely to lose
// may still earn trust for later ones, so it is made unless the series has lost too much already.
func (s *starts) affords(run record.Run) bool {
	t := s.trialsOf(run.Warm)
	if run.Warm.Repeat || t.rested(s.count) || s.balance >= -bearableLoss*float64(s.count) {
		return true
	}
	return min(t.share(), t.lastShare())+s.chanceOfCheck(run) < 1+timingNoise/run.Warm.ColdSeconds
}

// chooseForRepeat is choose for inputs whose own state is stored. What that saves says nothing of other inputs.
func (s *starts) chooseForRepeat(coldSeconds float64) (_ record.Start, why string) {
	toBeat := payingShare + timingNoise/coldSeconds
	if s.repeated.share() < toBeat || s.repeated.due(s.count, toBeat) {
		return record.Nearest, "which had the same inputs"
	}
	return record.Cold, "since warm starts do not pay, even at the same inputs"
}

// coldCost is what a cold run is expected to take, in seconds.
type coldCost struct {
	usual, longest float64
	cpu            float64 // 0 if unknown
}

// coldCostOf goes by the cold runs that are most like a planned run. With none, it gives zeros.
func (s *starts) coldCostOf(run record.Run) (cost coldCost) {
	const neighbours = 3
	knobs := keyOf(s.app.Spec.Knobs, run.Knobs)
	unlikeness := func(p pastRun) float64 {
		d := s.remoteness(run.Inputs, p.Inputs)
		if p.Machine.Kind != run.Machine.Kind || keyOf(s.app.Spec.Knobs, p.Knobs) != knobs {
			d++
		}
		return d
	}

	timed := slices.DeleteFunc(slices.Clone(s.cold), func(p pastRun) bool { return p.Seconds == nil })
	slices.Reverse(timed)
	timed = nearestFirst(timed, unlikeness)

	n := 0
	for n < min(neighbours, len(timed)) && unlikeness(timed[n]) < unlikeness(timed[0])+0.75 {
		n++
	}

	known := !slices.ContainsFunc(timed[:n], func(p pastRun) bool { return p.busy() == 0 })
	for _, p := range timed[:n] {
		cost.usual, cost.longest = cost.usual+p.Elapsed()/float64(n), max(cost.longest, p.Elapsed())
		if known {
			cost.cpu += *p.CPUSeconds / float64(n)
		}
	}
	return cost
}
