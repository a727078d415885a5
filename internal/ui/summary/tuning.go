package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// Tuning is the result of `tune`, as --json prints it.
type Tuning struct {
	Verdict  string        `json:"verdict"`
	Inputs   record.Values `json:"inputs,omitempty"` // those held still
	Best     *Setting      `json:"best,omitempty"`
	Baseline *Setting      `json:"baseline,omitempty"`
	Speedup  *float64      `json:"speedup,omitempty"`
	Interval []float64     `json:"speedup_interval,omitempty"` // 95%
	Payback  int           `json:"payback_calls,omitempty"`
	Short    bool          `json:"short,omitempty"` // measured with trial values
	// LongInputs holds the inputs of the long runs, if those decided.
	LongInputs record.Values `json:"long_inputs,omitempty"`
	KnobGains
	// Importance gives each knob's share of the objective's variation as a model sees it,
	// and ImportanceIntervals the 95% interval of that.
	Importance          map[string]float64   `json:"importance,omitempty"`
	ImportanceIntervals map[string][]float64 `json:"importance_intervals,omitempty"`

	Front  []Setting    `json:"front,omitempty"`
	Across []Setting    `json:"across,omitempty"`
	Ending string       `json:"ending,omitempty"`
	Trials []record.Run `json:"trials,omitzero"`

	// References are part of what the campaign cost.
	References References `json:"references,omitzero"`

	// SetupSeconds is the part of the cost that the trials' set-up steps took.
	SetupSeconds float64 `json:"setup_seconds,omitempty"`

	// Machine is where the trials ran. Only `status` gives it.
	Machine record.Machine `json:"machine,omitzero"`

	// UnderWay is set while the campaign runs, when its verdict may yet change. Only `status` gives it.
	UnderWay *Progress `json:"under_way,omitempty"`

	Source     tuner.Report    `json:"-"`
	Variables  []spec.Variable `json:"-"` // the spec's inputs
	Knobs      []spec.Variable `json:"-"`
	Objectives []string        `json:"-"`
	Untimed    bool            `json:"-"` // the objective is not a time
}

// Progress says how far a campaign has come.
type Progress struct {
	Done   int `json:"done"`
	Trials int `json:"trials,omitempty"` // 0 if only time limits it
}

func (p Progress) String() string {
	if p.Trials == 0 {
		return "tuning, " + human.Count(p.Done, "trial") + " so far"
	}
	return fmt.Sprintf("tuning, %d of %d", p.Done, p.Trials)
}

// Setting sums up the runs of one setting of the knobs.
type Setting struct {
	Inputs     record.Values `json:"inputs,omitempty"`
	Knobs      record.Values `json:"knobs"`
	Objective  *float64      `json:"objective,omitempty"`
	Objectives []float64     `json:"objectives,omitempty"`
	Runs       int           `json:"runs,omitempty"`
	Status     record.Status `json:"status,omitempty"` // only if it is not ok
	Reason     string        `json:"reason,omitempty"`
}

// NewTuning puts the tuner's report on a campaign into the spec's terms.
func NewTuning(app engine.App, pinned record.Values, report tuner.Report, trials []record.Run) *Tuning {
	s, t := app.Spec, app.Tuner()
	r := &Tuning{Inputs: pinned, Short: s.HasTrialValues(), Variables: s.Inputs, Knobs: s.Knobs}
	for _, o := range s.Objectives {
		r.Objectives = append(r.Objectives, o.String())
	}
	r.Fill(report, trials, func(result tuner.Result) (inputs, knobs record.Values) {
		inputs = pinned
		if len(result.Inputs) > 0 {
			inputs = t.Inputs(result.Inputs, pinned)
		}
		return inputs, t.ActiveKnobs(inputs, result.Knobs)
	})
	r.chargeSetup()
	if r.Best != nil && len(pinned) == len(s.Inputs) && len(s.Objectives) == 1 {
		r.KnobGains = newKnobGains(s.Knobs, report.Gains)
	}
	if i := slices.IndexFunc(trials, func(run record.Run) bool { return run.Long }); report.Long && i >= 0 {
		r.Short, r.LongInputs = false, trials[i].Inputs
	}
	// Wall time saved by chance repays nothing.
	r.Untimed = !s.Timed()
	if r.Untimed && r.Best != nil && report.Baseline != nil && report.Best.Seconds > 0.8*report.Baseline.Seconds {
		r.Payback = 0
	}
	if r.Baseline == nil {
		// A default that went wrong is still worth showing, with its reason.
		for _, run := range trials {
			if run.Purpose == record.Baseline && run.Status != record.OK {
				r.Baseline = &Setting{Knobs: run.Knobs, Objective: run.Objective, Status: run.Status, Reason: run.Reason}
			}
		}
	}
	return r
}

// Charge adds the campaign's reference runs to its cost.
func (r *Tuning) Charge(references []record.Run) {
	r.References = ReferencesAmong(references)
	r.Source.Seconds += r.References.Seconds
	if r.Payback > 0 {
		r.Payback = int(math.Ceil(r.Source.Seconds / (r.Source.Baseline.Seconds - r.Source.Best.Seconds)))
	}
}

// chargeSetup adds the trials' set-up steps to the campaign's cost.
func (r *Tuning) chargeSetup() {
	for _, run := range r.Trials {
		r.SetupSeconds += run.SetupSeconds
	}
	r.Source.Seconds += r.SetupSeconds
	if r.Payback > 0 && r.SetupSeconds > 0 {
		r.Payback = int(math.Ceil(r.Source.Seconds / (r.Source.Baseline.Seconds - r.Source.Best.Seconds)))
	}
}

// Fill takes over the tuner's report, with name to turn its numbers into values.
func (r *Tuning) Fill(report tuner.Report, trials []record.Run, name func(tuner.Result) (inputs, knobs record.Values)) {
	r.Source, r.Verdict, r.Payback, r.Trials = report, report.Verdict.String(), report.Payback, append([]record.Run{},
		trials...)
	convert := func(result tuner.Result, withInputs bool) Setting {
		var run record.Run
		run.SetObjectives(result.Objectives)
		s := Setting{Objective: run.Objective, Objectives: run.Objectives, Runs: result.Runs}
		s.Inputs, s.Knobs = name(result)
		if !withInputs {
			s.Inputs = nil
		}
		return s
	}
	if report.Best != nil {
		r.Best = new(convert(*report.Best, false))
		if gain := report.Best.Speedup; gain != nil {
			r.Speedup = &gain.Value
			if gain.Low > 0 && gain.High < 1e300 {
				r.Interval = []float64{gain.Low, gain.High}
			}
		}
	}
	if report.Baseline != nil {
		r.Baseline = new(convert(*report.Baseline, false))
	}
	for _, result := range report.Front {
		r.Front = append(r.Front, convert(result, false))
	}
	for _, result := range report.Across {
		r.Across = append(r.Across, convert(result, true))
	}
	if report.Importance != nil {
		r.Importance, r.ImportanceIntervals = map[string]float64{}, map[string][]float64{}
		for i, share := range report.ImportanceIntervals {
			name := r.Knobs[i].Name
			r.Importance[name], r.ImportanceIntervals[name] = share.Value, []float64{share.Low, share.High}
		}
	}
}

// Conclusion words the verdict. It is empty if there was no default to compare with.
func (r *Tuning) Conclusion() string {
	if r.UnderWay != nil {
		return r.UnderWay.String()
	}

	gain := ""
	if r.Speedup != nil {
		gain = fmt.Sprintf("%.3gx speed-up", *r.Speedup)
		if r.Untimed {
			gain = fmt.Sprintf("%.3gx better in %s", *r.Speedup, r.Objectives[0])
		}
		if r.Interval != nil {
			gain += fmt.Sprintf(" (95%% interval %.3g to %.3g)", r.Interval[0], r.Interval[1])
		}
	}
	switch r.Source.Verdict {
	case tuner.Gain:
		gain = cmp.Or(gain, "better than the default")
	case tuner.NoGain:
		return "no gain: nothing was shown to beat the default, so it stays"
	case tuner.DefaultInvalid:
		gain = "the default is invalid"
		if r.Best != nil && !r.Source.Trusted {
			gain += ", and the best is not yet confirmed; raise --trials"
		}
	case tuner.Unconfirmed:
		gain = strings.TrimPrefix(gain+", not confirmed on fresh runs; raise --trials", ", ")
		if !r.Source.Trusted {
			gain += " (until then calls do not use it)"
		}
	case tuner.NoBaseline:
		return ""
	default:
		return r.Verdict
	}
	if len(r.Across) > 0 && r.Speedup != nil && r.Baseline != nil {
		gain += "; measured at " + human.Count(r.Baseline.Runs, "point") +
			", chiefly the ends of the ranges, so other calls may gain less"
	}
	if r.Short {
		gain += "; measured on short runs, with the inputs' trial values"
	}
	if r.LongInputs != nil {
		gain += "; measured at " + spec.Describe(r.Variables, r.LongInputs)
	}
	return gain
}

// Where says at which inputs the campaign ran. It is empty if the app has none.
func (r *Tuning) Where() string {
	var parts []string
	if len(r.Inputs) < len(r.Variables) {
		parts = append(parts, "across the inputs' ranges")
	}
	if len(r.Inputs) > 0 {
		parts = append(parts, "at "+spec.Describe(r.Variables, r.Inputs))
	}
	return strings.Join(parts, ", ")
}
