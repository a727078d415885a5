package view

import (
	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/tuner"
)

const shownFront = 200

// Outcome is what a campaign found.
type Outcome struct {
	Where      string `json:"where"`
	Machine    string `json:"machine"`
	Conclusion string `json:"conclusion"`
	Confirmed  bool   `json:"confirmed"` // the gain held on fresh runs
	NoGain     bool   `json:"no_gain"`
	Timed      bool   `json:"timed"`

	Best     *Setting `json:"best,omitempty"`
	Default  *Setting `json:"default,omitempty"`
	Speedup  Number   `json:"speedup"`
	Interval []Number `json:"interval,omitempty"`
	Seconds  Number   `json:"seconds"`
	Payback  int      `json:"payback,omitempty"`
	Margin   Number   `json:"margin"`

	// UnderWay says that the campaign still runs, so that Conclusion is its progress and nothing is final.
	UnderWay bool   `json:"under_way"`
	Losses   []Loss `json:"losses,omitempty"`

	// Call uses the tuned knobs through surtune.
	Call   string `json:"call,omitempty"`
	Export Export `json:"export"`

	Gains      []Gain    `json:"gains,omitempty"`
	Importance []Share   `json:"importance,omitempty"`
	Front      []Setting `json:"front,omitempty"`
	Across     []Setting `json:"across,omitempty"`
}

// Setting is a setting of the knobs and how it did.
type Setting struct {
	Inputs     []Pair   `json:"inputs"`
	Knobs      []Pair   `json:"knobs"`
	Objectives []Number `json:"objectives"`
	Runs       int      `json:"runs"`
	Problem    string   `json:"problem,omitempty"`
	Call       string   `json:"call,omitempty"` // only on the front
}

// Loss is what the best setting gives up in another objective than the first.
type Loss struct {
	Name    string `json:"name"`
	Best    Number `json:"best"`
	Default Number `json:"default"`
	Factor  Number `json:"factor"` // absent unless both are positive
}

// Share is a knob's share of the objective's variation.
type Share struct {
	Name     string   `json:"name"`
	Share    Number   `json:"share"`
	Interval []Number `json:"interval"` // 95%
}

func outcomeOf(s *spec.Spec, t *summary.Tuning) *Outcome {
	o := &Outcome{
		Where: t.Where(), Machine: summary.Machine(t.Machine), Conclusion: t.Conclusion(), Timed: !t.Untimed,
		Confirmed: t.Source.Verdict == tuner.Gain, NoGain: t.Source.Verdict == tuner.NoGain,
		Speedup: optional(t.Speedup), Interval: numbers(t.Interval), Seconds: Number(t.Source.Seconds), Payback: t.Payback,
		Margin: Number(t.Source.Margin), Losses: lossesOf(s, t.Best, t.Baseline), Gains: gainsOf(s, t.KnobGains),
	}
	if t.UnderWay != nil {
		o = &Outcome{
			Where: o.Where, Machine: o.Machine, Conclusion: o.Conclusion, Timed: o.Timed, Seconds: o.Seconds, UnderWay: true,
		}
	}
	if t.Best != nil {
		o.Best = new(settingOf(s, *t.Best))
	}
	if t.Baseline != nil {
		o.Default = new(settingOf(s, *t.Baseline))
	}
	for _, k := range s.Knobs {
		if share, ok := t.Importance[k.Name]; ok {
			o.Importance = append(o.Importance, Share{k.Name, Number(share), numbers(t.ImportanceIntervals[k.Name])})
		}
	}
	for _, setting := range thin(t.Front, shownFront) {
		o.Front = append(o.Front, settingOf(s, setting))
	}
	for _, setting := range t.Across {
		o.Across = append(o.Across, settingOf(s, setting))
	}
	return o
}

func settingOf(s *spec.Spec, from summary.Setting) Setting {
	objectives := numbers(from.Objectives)
	if len(objectives) == 0 {
		objectives = []Number{optional(from.Objective)}
	}
	return Setting{
		Inputs: pairs(s.Inputs, from.Inputs), Knobs: pairs(s.Knobs, from.Knobs), Objectives: objectives,
		Runs: from.Runs, Problem: clip(from.Reason),
	}
}

// addCommands says how to use the result of a campaign that has ended.
func (o *Outcome) addCommands(app current.App, t *summary.Tuning) {
	if t.Best == nil || t.UnderWay != nil {
		return
	}

	s, inputs := app.Spec, callInputs(app.Spec, t.Inputs)
	app.Machine = t.Machine
	o.Call, o.Export = commandLine("run", s, inputs, nil), exportOf(app, inputs)
	for i, setting := range thin(t.Front, shownFront) {
		o.Front[i].Call = commandLine("run", s, inputs, setting.Knobs)
	}
}

// lossesOf gives the objectives after the first in which the best setting is worse than the default.
func lossesOf(s *spec.Spec, best, usual *summary.Setting) (losses []Loss) {
	if best == nil || usual == nil {
		return nil
	}

	for i := 1; i < min(len(best.Objectives), len(usual.Objectives)); i++ {
		larger, smaller := best.Objectives[i], usual.Objectives[i]
		if s.Objectives[i].Maximize {
			larger, smaller = smaller, larger
		}
		if larger <= smaller {
			continue
		}

		loss := Loss{s.Objectives[i].String(), Number(best.Objectives[i]), Number(usual.Objectives[i]), none()}
		if smaller > 0 {
			loss.Factor = Number(larger / smaller)
		}
		losses = append(losses, loss)
	}
	return losses
}
