package encode

import (
	"fmt"
	"slices"

	"github.com/surtune/surtune/internal/store/record"
)

// A crash or a timeout may be the fault of a licence server, a full disk or a
// busy node. The tuner and the gate take every bad run at its word, so those
// that later evidence contradicts are left out here. A broken limit never is.

// Crashed reports whether a run gave no result, though nothing cut it off from outside.
func Crashed(r record.Run) bool { return r.Status == record.Failed || r.Status == record.Timeout }

// sameCall is equal for runs of one build and machine with the same inputs and knobs.
func (t Tuner) sameCall(r record.Run) string {
	x, _ := t.Point(r.Inputs)
	setting, _ := t.Setting(r.Knobs)
	return fmt.Sprint(r.Fingerprint, r.Machine, x, setting)
}

// withoutTransientCrashes leaves out mere counts of calls, and the crashes that should not bar a setting:
//   - one that a later valid run of the same call has contradicted;
//   - those of an earlier campaign in which everything crashed;
//   - while a campaign runs, earlier ones of the default and of past winners,
//     which it will measure again.
func (t Tuner) withoutTransientCrashes(runs []record.Run, campaign string) []record.Run {
	runs = record.Without(runs, onlyCounted)
	if !slices.ContainsFunc(runs, Crashed) {
		return runs
	}
	defaults, _ := t.Setting(nil)
	lastValid, confirmed, worked := map[string]int{}, map[string]bool{}, map[string]bool{}
	begins := len(runs)
	for i, r := range runs {
		if r.Status == record.OK && r.Source == record.FromRun {
			key := t.sameCall(r)
			lastValid[key], confirmed[key] = i, confirmed[key] || r.Purpose == record.Confirm
		}
		worked[r.Campaign] = worked[r.Campaign] || r.Status == record.OK || r.Status == record.Invalid
		if r.Campaign == campaign {
			begins = min(begins, i)
		}
	}
	kept := make([]record.Run, 0, len(runs))
	for i, r := range runs {
		if Crashed(r) && (campaign == "" || r.Campaign != campaign) {
			key := t.sameCall(r)
			setting, _ := t.Setting(r.Knobs)
			// Within one campaign, a valid run beside a crash only shows that the setting is flaky.
			contradicted := lastValid[key] > i && (!r.Purpose.Tuning() || runs[lastValid[key]].Campaign != r.Campaign)
			remeasured := campaign != "" && i < begins && (confirmed[key] || slices.Equal(setting, defaults))
			if contradicted || remeasured || r.Purpose.Tuning() && !worked[r.Campaign] {
				continue
			}
		}
		kept = append(kept, r)
	}
	return kept
}

// Spoiled reports whether a tuning campaign is not worth continuing: all its
// trials crashed, or a setting that it confirmed has since gone wrong in a call.
func (t Tuner) Spoiled(runs []record.Run, campaign string) bool {
	crashes, results, confirmed := 0, 0, map[string]bool{}
	for _, r := range runs {
		switch {
		case r.Status == record.Lost:
		case r.Campaign != campaign:
			if r.Purpose == record.Call && r.Status != record.OK && confirmed[t.sameCall(r)] {
				return true
			}
		case Crashed(r):
			crashes++
		default:
			results++
			if r.Purpose == record.Confirm {
				confirmed[t.sameCall(r)] = r.Status == record.OK
			}
		}
	}
	return crashes > 0 && results == 0
}

// Unsuperseded leaves out each crash of a sweep whose point was run again later.
func Unsuperseded(runs []record.Run) []record.Run {
	type place struct {
		campaign, inputs string
		step             int
	}
	if !slices.ContainsFunc(runs, Crashed) {
		return runs
	}
	placeOf := func(r record.Run) place {
		texts := map[string]string{} // which fmt prints in the order of the names
		for name, v := range r.Inputs {
			texts[name] = v.Key()
		}
		return place{r.Campaign, fmt.Sprint(texts), r.Step}
	}
	swept := func(r record.Run) bool { return r.Campaign != "" && !r.Purpose.Tuning() && r.Purpose != record.Explore }
	last := map[place]record.ID{}
	for _, r := range runs {
		if swept(r) && r.Status != record.Lost {
			last[placeOf(r)] = r.ID
		}
	}
	return record.Without(runs, func(r record.Run) bool {
		return Crashed(r) && swept(r) && last[placeOf(r)] != r.ID
	})
}
