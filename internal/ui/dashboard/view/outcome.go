package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/tuner"
)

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

	// Call uses the tuned knobs through surtune, and Command without it.
	Call    string `json:"call,omitempty"`
	Command string `json:"command,omitempty"`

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
		Margin: Number(t.Source.Margin),
	}
	if t.Best != nil {
		o.Best, o.Call, o.Command = new(settingOf(s, *t.Best)), callOf(s, t.Inputs), commandOf(s, t)
	}
	if t.Baseline != nil {
		o.Default = new(settingOf(s, *t.Baseline))
	}
	for _, k := range s.Knobs {
		if share, ok := t.Importance[k.Name]; ok {
			o.Importance = append(o.Importance, Share{k.Name, Number(share), numbers(t.ImportanceIntervals[k.Name])})
		}
	}
	for _, setting := range thin(t.Front, 200) {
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
	return Setting{pairs(s.Inputs, from.Inputs), pairs(s.Knobs, from.Knobs), objectives, from.Runs, clip(from.Reason)}
}

// callOf writes the call at a campaign's inputs, with a blank for each that the user must give.
func callOf(s *spec.Spec, pinned record.Values) string {
	if Handle(s) == "" {
		return ""
	}
	words := []string{"surtune run", Handle(s)}
	for _, v := range s.Inputs {
		if value, held := pinned[v.Name]; held && v.Trial == nil {
			words = append(words, v.Name+"="+spec.Quote(relative(s, value.Text)))
		} else if !v.Stated {
			words = append(words, v.Name+"=VALUE")
		}
	}
	return strings.Join(words, " ")
}

// commandOf gives the words of the winner's last trial, if those hold for every call at its inputs.
func commandOf(s *spec.Spec, t *summary.Tuning) string {
	if t.Short || t.LongInputs != nil || len(t.Inputs) < len(s.Inputs) {
		return ""
	}
	winner := func(run record.Run) bool {
		return run.Status == record.OK && maps.EqualFunc(run.Knobs, t.Best.Knobs, func(a, b record.Value) bool {
			return a.Key() == b.Key()
		})
	}
	for _, run := range slices.Backward(t.Trials) {
		if winner(run) {
			words := slices.Clone(run.Command)
			for i := range words {
				words[i] = relative(s, words[i])
			}
			return spec.Join(words)
		}
	}
	return ""
}

// relative writes a path within the spec's folder as seen from there.
func relative(s *spec.Spec, word string) string {
	if rest, within := strings.CutPrefix(word, s.Dir+"/"); within && s.Dir != "" {
		return "./" + rest
	}
	return word
}
