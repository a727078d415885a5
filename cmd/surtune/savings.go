package main

import (
	"math"

	"github.com/surtune/surtune/internal/campaign"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/tuner"
)

// savings sets what surtune has spared the user against what it has cost, in seconds.
type savings struct {
	// TuningSaved is what calls at tuned inputs would have taken more with the default knobs.
	TuningSaved float64 `json:"tuning_saved_seconds"`
	TuningCost  float64 `json:"tuning_cost_seconds"`

	Calls int `json:"calls"`
	// Avoided is what the answered calls would have taken, at the mean time of a real run.
	Avoided float64 `json:"avoided_seconds"`
	// Speedup is the time to run every call, over that of all training runs,
	// real calls, audits, learning and look-ups.
	Speedup float64 `json:"effective_speedup,omitempty"`
	// BreakEven is how many more answers would bring Speedup up to 1.
	BreakEven int `json:"answers_to_break_even,omitempty"`

	counted map[record.ID]bool // calls already credited to a campaign
}

func isCall(run record.Run) bool { return run.Purpose == record.Call && run.Status != record.Lost }

func (v *savings) addTuning(s *spec.Spec, past campaign.Finished, runs []record.Run) {
	v.TuningCost += past.Report.Seconds
	if past.Report.Verdict != tuner.Gain || past.Report.Baseline == nil || len(past.Pinned) < len(s.Inputs) {
		return
	}
	if v.counted == nil {
		v.counted = map[record.ID]bool{}
	}
	inputs, last := spec.Describe(s.Inputs, past.Pinned), past.Trials[len(past.Trials)-1]
	for _, run := range runs {
		after := run.Started.After(last.Started) && run.Machine == last.Machine
		if after && isCall(run) && run.Source == record.FromRun && run.Status == record.OK && !v.counted[run.ID] && spec.Describe(s.Inputs, run.Inputs) == inputs {
			v.counted[run.ID] = true
			v.TuningSaved += past.Report.Baseline.Seconds - run.Elapsed()
		}
	}
}

func (v *savings) addSurrogate(runs []record.Run, learning float64) {
	var valid, answers int
	var validTime float64
	spent := learning
	for _, run := range runs {
		if run.Purpose.Tuning() || run.Seconds == nil {
			continue
		}
		spent += run.Elapsed()
		if isCall(run) {
			v.Calls++
		}
		if run.Source == record.FromSurrogate {
			answers++
		} else if run.Status == record.OK && !run.Short {
			valid, validTime = valid+1, validTime+run.Elapsed()
		}
	}
	if valid > 0 && v.Calls > 0 {
		mean := validTime / float64(valid)
		v.Avoided, v.Speedup = float64(answers)*mean, float64(v.Calls)*mean/spent
		v.BreakEven = max(0, int(math.Ceil(spent/mean))-v.Calls)
	}
}

func (v *savings) print(out sheet) {
	if v.TuningSaved > 0 {
		out.rowf("tuning saved", "%s in %s at the tuned inputs, for %s of trials", progress.Duration(v.TuningSaved), progress.Count(len(v.counted), "call"), progress.Duration(v.TuningCost))
	}
	if v.Avoided > 0 {
		out.rowf("answers saved", "about %s of runs; effective speed-up %.3gx over %s, counting sweeps, audits, learning and look-ups", progress.Duration(v.Avoided), v.Speedup, progress.Count(v.Calls, "call"))
	}
	if v.Avoided > 0 && v.BreakEven > 0 {
		out.rowf("break-even", "after about %d more answers", v.BreakEven)
	}
}
