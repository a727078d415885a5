// Package summary works out what an app's history shows: the best knobs, the
// state of the surrogate, what was saved and what needs attention. The commands
// and the dashboard both present its values, whose JSON is that of `--json`.
package summary

import (
	"slices"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/campaign"
	"github.com/surtune/surtune/surrogate"
)

// The latest campaigns of the latest machines are reported on.
const (
	maxCampaigns = 5
	maxMachines  = 4
)

// App is the result of `status`. Its counts are of calls, of which one record may stand for many.
type App struct {
	Name        string `json:"app"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Runs        int    `json:"runs"` // real ones
	Statuses    Counts `json:"statuses"`
	Answers     int    `json:"answers"`
	Replays     int    `json:"replays,omitempty"`
	// Outdated counts the runs of other fingerprints, which never answer a call.
	Outdated int `json:"outdated_runs"`
	// Joules is the energy of the runs that have a measure of it.
	Joules  float64  `json:"joules,omitempty"`
	Workers []Worker `json:"workers,omitempty"`

	// Tuning holds this machine's campaigns and Elsewhere those of others, newest first.
	Tuning    []*Tuning  `json:"tuning,omitempty"`
	Elsewhere []*Tuning  `json:"tuning_elsewhere,omitempty"`
	Surrogate *Surrogate `json:"surrogate,omitempty"`
	Agreement *Agreement `json:"agreement,omitempty"`
	Savings   *Savings   `json:"savings,omitempty"`
	Alerts    []Alert    `json:"alerts,omitempty"`
}

// Worker says how many of an app's runs one worker made.
type Worker struct {
	Name string `json:"name"`
	Runs int    `json:"runs"`
}

// Tally gives the part of a summary that needs no spec.
func Tally(name string, runs []record.Run) App {
	a := App{Name: name, Statuses: Count(runs)}
	a.Runs = a.Statuses.Total()
	place := map[string]int{}
	for _, run := range runs {
		if run.Source == record.FromSurrogate {
			a.Answers += run.Calls()
			continue
		}
		if run.Source == record.FromCache {
			a.Replays++
			continue
		}
		a.Joules += effortOf(run).Joules * float64(run.Calls())
		if run.Worker != "" {
			if _, seen := place[run.Worker]; !seen {
				place[run.Worker], a.Workers = len(a.Workers), append(a.Workers, Worker{Name: run.Worker})
			}
			a.Workers[place[run.Worker]].Runs += run.Calls()
		}
	}
	slices.SortStableFunc(a.Workers, func(a, b Worker) int { return b.Runs - a.Runs })
	return a
}

// Of sums up an app from all its runs, oldest first. The snapshot, which the
// gate's status goes with, is nil if nothing has been learned.
func Of(app engine.App, runs []record.Run, snap *snapshot.Snapshot, gate surrogate.Status) App {
	a := Tally(app.Spec.Name, runs)
	current := Current(app, runs)
	a.Fingerprint, a.Outdated, a.Savings = app.Fingerprint, a.Runs-Count(current).Total(), &Savings{}
	underWay := app.State.Tuning()
	for i, machine := range tunedMachines(app.Machine, current) {
		there := app
		there.Machine = machine
		for _, past := range campaign.Past(there, runs, maxCampaigns) {
			t := NewTuning(there, past.Pinned, past.Report, past.Trials)
			t.Charge(past.References)
			a.Savings.addTuning(app.Spec, t, current)
			t.Machine = machine
			if trials, found := underWay[past.Trials[0].Campaign]; found {
				t.UnderWay = &Progress{Done: len(past.Trials), Trials: trials}
			}
			if i == 0 {
				a.Tuning = append(a.Tuning, t)
			} else {
				a.Elsewhere = append(a.Elsewhere, t)
			}
		}
	}
	if len(app.Spec.Tolerated()) > 0 {
		if snap == nil {
			snap = &snapshot.Snapshot{}
			gate = snap.Surrogate.Status(nil)
		}
		a.Surrogate = NewSurrogate(app.Spec, snap, gate, nil)
		a.Surrogate.addHistory(current)
		a.Surrogate.addSensitivity(app.Spec)
		a.Savings.addSurrogate(current, snap.Learning)
	}
	a.Agreement = newAgreement(app.Spec, app.Rejudge(current))
	a.Savings.addInvestment(current, snap)
	a.Savings.addRoutes(current, a.Surrogate != nil, snap)
	a.Alerts = alerts(a.Surrogate, gate, current)
	return a
}

// Current selects the runs of the app's present fingerprint. It may give runs itself.
func Current(app engine.App, runs []record.Run) []record.Run {
	return record.Without(runs, func(run record.Run) bool { return run.Fingerprint != app.Fingerprint })
}

// tunedMachines lists this machine, and then those on which trials ran last.
func tunedMachines(here record.Machine, runs []record.Run) []record.Machine {
	machines := []record.Machine{here}
	for _, run := range slices.Backward(runs) {
		if run.Purpose.Tuning() && len(machines) < maxMachines && !slices.Contains(machines, run.Machine) {
			machines = append(machines, run.Machine)
		}
	}
	return machines
}
