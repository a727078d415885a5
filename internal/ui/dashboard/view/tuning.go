package view

import (
	"cmp"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
)

// All studies together draw at most plottedValues numbers, and each at most plottedTrials runs.
const (
	plottedValues = 100_000
	plottedTrials = 600
)

// Tuning is the page on an app's knobs.
type Tuning struct {
	Handle string `json:"handle"`
	// Studies holds the campaigns, newest first, and then all real runs as one.
	Studies []Study `json:"studies"`
	Tunable bool    `json:"tunable"`
}

// Study is a set of runs that are plotted together.
type Study struct {
	ID       string   `json:"id"`
	Outcome  *Outcome `json:"outcome,omitempty"`
	Total    int      `json:"total"` // of which Trials may be a sample
	Axes     []Axis   `json:"axes"`
	Trials   []Trial  `json:"trials"`
	Failures []Cause  `json:"failures"`
}

// Axis is something that each run has a value of.
type Axis struct {
	Name     string `json:"name"`
	Role     string `json:"role"` // objective, knob, input or output
	Unit     string `json:"unit,omitempty"`
	Log      bool   `json:"log,omitempty"`
	Maximize bool   `json:"maximize,omitempty"`
	// Range is the declared one, if there is any.
	Range []Number `json:"range,omitempty"`
	// Levels names the values of an axis that has no numbers; a run gives a place among them.
	Levels []string `json:"levels,omitempty"`

	value func(record.Run, spec.Assessment) Number
}

// Trial is a run as the charts draw it, judged by today's limits.
type Trial struct {
	ID      record.ID      `json:"id"`
	Number  int            `json:"number"` // from 1
	Status  record.Status  `json:"status"`
	Purpose record.Purpose `json:"purpose"`
	Values  []Number       `json:"values"` // by axis
	// Best is the best objective of the valid runs up to this one, sampled or not.
	Best Number `json:"best"`
}

// NewTuning gives the tuning page from all of an app's runs.
func NewTuning(app current.App, runs []record.Run, sum summary.App) Tuning {
	s := app.Spec
	page := Tuning{Handle: Handle(s), Tunable: len(s.Knobs) > 0, Studies: []Study{}}
	campaigns, axes := campaignsOf(sum), axesOf(s)
	most := min(plottedTrials, plottedValues/((len(campaigns)+1)*(len(axes)+8)))
	for _, t := range campaigns {
		trials := slices.SortedStableFunc(slices.Values(t.Trials), func(a, b record.Run) int {
			return cmp.Compare(a.Step, b.Step)
		})
		study := newStudy(s, axes, trials, most)
		study.ID, study.Outcome = trials[0].Campaign, outcomeOf(s, t)
		study.Outcome.addCommands(app, t)
		page.Studies = append(page.Studies, study)
	}
	made := record.Without(runs, func(r record.Run) bool {
		return r.Source != record.FromRun || r.Status == record.Lost
	})
	if slices.ContainsFunc(made, hasValues) {
		study := newStudy(s, axes, made, most)
		study.ID = "all"
		page.Studies = append(page.Studies, study)
	}
	return page
}

// hasValues reports whether a record says more than that some calls were made.
func hasValues(run record.Run) bool { return run.Count == 0 || len(run.Inputs)+len(run.Knobs) > 0 }

func newStudy(s *spec.Spec, axes []Axis, runs []record.Run, most int) Study {
	study := Study{Axes: axes}
	var failed causes
	best, stride := none(), (len(runs)+most-1)/max(most, 1)
	for i, run := range runs {
		study.Total += run.Calls()
		if !hasValues(run) {
			continue
		}

		judged := s.Assess(run)
		improves := false
		if judged.Status != record.OK {
			failed.add(run, judged)
		} else if len(judged.Objectives) > 0 {
			x := Number(judged.Objectives[0])
			improves = math.IsNaN(float64(best)) || x != best && x > best == s.Objectives[0].Maximize
			if improves {
				best = x
			}
		}
		if i%stride != 0 && i != len(runs)-1 && (!improves || len(study.Trials) > 2*most) {
			continue
		}
		trial := Trial{ID: run.ID, Number: study.Total, Status: judged.Status, Purpose: run.Purpose, Best: best}
		for _, axis := range axes {
			trial.Values = append(trial.Values, axis.value(run, judged))
		}
		study.Trials = append(study.Trials, trial)
	}
	study.Failures = failed.list(s)
	return study
}

func axesOf(s *spec.Spec) []Axis {
	var axes []Axis
	for i, o := range s.Objectives {
		axes = append(axes, Axis{
			Name: o.String(), Role: "objective", Unit: unitOf(o.String()), Maximize: o.Maximize,
			value: func(_ record.Run, a spec.Assessment) Number {
				if i >= len(a.Objectives) || a.Status == record.Failed {
					return none()
				}
				return Number(a.Objectives[i])
			},
		})
	}
	for _, v := range s.Knobs {
		axes = append(axes, variableAxis(v, "knob", func(r record.Run) record.Values { return r.Knobs }))
	}
	for _, v := range s.Inputs {
		if v.Shape != spec.File {
			axes = append(axes, variableAxis(v, "input", func(r record.Run) record.Values { return r.Inputs }))
		}
	}
	taken := func(name string) bool { return slices.ContainsFunc(axes, func(a Axis) bool { return a.Name == name }) }
	for _, o := range s.Outputs {
		if !taken(o.Name) {
			axes = append(axes, Axis{Name: o.Name, Role: "output", value: func(r record.Run, _ spec.Assessment) Number {
				if q := r.Outputs[o.Name]; len(q) == 1 {
					return Number(q[0])
				}
				return none()
			}})
		}
	}
	if !taken(spec.Seconds) {
		axes = append(axes, Axis{
			Name: spec.Seconds, Role: "output", Unit: "s", value: func(r record.Run, _ spec.Assessment) Number {
				return optional(r.Seconds)
			},
		})
	}
	return axes
}

func variableAxis(v spec.Variable, role string, values func(record.Run) record.Values) Axis {
	axis := Axis{Name: v.Name, Role: role, Log: v.Log}
	if smooth(v) {
		axis.Range = []Number{Number(v.Min), Number(v.Max)}
	}
	named := v.Shape == spec.List && !v.Numeric()
	if named {
		for _, choice := range v.Choices {
			axis.Levels = append(axis.Levels, cmp.Or(choice.Text, `""`))
		}
	}
	axis.value = func(r record.Run, _ spec.Assessment) Number {
		switch value, given := values(r)[v.Name]; {
		case given && named && v.Choice(value) >= 0:
			return Number(v.Choice(value))
		case given && !named && value.Kind == record.KindNumber:
			return Number(value.Number)
		}
		return none()
	}
	return axis
}
