package campaign

import (
	"maps"
	"slices"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// Finished is a tuning campaign of the past, judged by today's limits.
type Finished struct {
	Pinned record.Values
	Trials []record.Run
	Report tuner.Report
	// References holds the runs that were made only to compare the trials with.
	References []record.Run
}

// Past reports on the latest campaigns that tuned this build on this machine,
// newest first. Of several at the same inputs it gives only the newest, whose
// report rests on them all.
func Past(app engine.App, runs []record.Run, most int) []Finished {
	runs = app.Rejudge(runs)
	var names []string
	trials := map[string][]record.Run{}
	for _, r := range runs {
		if r.Purpose.Tuning() && r.Status != record.Lost && r.Fingerprint == app.Fingerprint && r.Machine == app.Machine {
			if trials[r.Campaign] == nil {
				names = append(names, r.Campaign)
			}
			trials[r.Campaign] = append(trials[r.Campaign], r)
		}
	}
	var past []Finished
	t, seen := app.Tuner(), map[string]bool{}
	for _, name := range slices.Backward(names) {
		f := Finished{Trials: trials[name], Pinned: maps.Clone(trials[name][0].Inputs)}
		for _, r := range f.Trials {
			maps.DeleteFunc(f.Pinned, func(input string, v record.Value) bool {
				return !r.Long && r.Inputs[input].Key() != v.Key()
			})
		}
		key := valuesKey(app.Spec.Inputs, f.Pinned)
		options, err := t.Options(f.Pinned)
		if seen[key] || len(past) == most || err != nil {
			continue
		}
		if search, err := tuner.NewCampaign(t.Space(f.Pinned), options); err == nil {
			f.Report, seen[key] = search.Report(t.Trials(runs, name)), true
			_, f.References = trialsOf(name, runs)
			past = append(past, f)
		}
	}
	return past
}
