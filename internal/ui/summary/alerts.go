package summary

import (
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// AlertKind is a fixed phrase for a kind of trouble.
type AlertKind string

// The kinds of alert.
const (
	Drift          AlertKind = "drift"
	RisingFailures AlertKind = "rising failure rate"
	CacheOff       AlertKind = "cache off"
	GateClosed     AlertKind = "gate closed"
	BelowNoise     AlertKind = "tolerance below noise"
)

// Alert is something that the user should look at.
type Alert struct {
	Kind   AlertKind `json:"kind"`
	Detail string    `json:"detail"`
}

func alerts(s *Surrogate, gate surrogate.Status, runs []record.Run) []Alert {
	var all []Alert
	if detail := risingFailures(runs); detail != "" {
		all = append(all, Alert{RisingFailures, detail})
	}
	for _, run := range runs {
		if run.Cache != nil && run.Cache.Mismatch != "" {
			all = append(all, Alert{CacheOff, "the program does not repeat itself: " + run.Cache.Mismatch})
			break
		}
	}
	if s == nil {
		return all
	}
	if s.Stale > 0 {
		all = append(all, Alert{
			Drift, "the simulator's results changed under one fingerprint, so " + human.Count(s.Stale,
				"earlier run") + " no longer teach the surrogate",
		})
	}
	if gate.Gate == surrogate.ClosedByAudits {
		all = append(all, Alert{GateClosed, gate.Detail})
	}
	for _, o := range s.Outputs {
		if o.BelowNoise && o.NoiseMeasured {
			all = append(all, Alert{
				BelowNoise, fmt.Sprintf("%s has a tolerance of %s and scatters by %s between runs; "+
					"widen it or make the runs longer", o.Name, o.Size(o.Tolerance), o.Size(o.Noise)),
			})
		}
	}
	return all
}

// risingFailures compares the users' latest real calls with those before them,
// and describes a rise that chance would hardly give. Trials and sweeps are
// left out, since they seek out the settings that fail.
func risingFailures(runs []record.Run) string {
	const window, least, sigmas = 20, 3, 3
	var calls, bad [2]float64 // latest, earlier
	records := 0
	for _, run := range slices.Backward(runs) {
		if !isCall(run) || run.Source != record.FromRun {
			continue
		}
		part := min(records/window, 1)
		calls[part] += float64(run.Calls())
		if run.Status != record.OK {
			bad[part] += float64(run.Calls())
		}
		records++
	}
	if calls[1] == 0 || bad[0] < least {
		return ""
	}
	pooled := (bad[0] + bad[1]) / (calls[0] + calls[1])
	if bad[0]/calls[0]-bad[1]/calls[1] <= sigmas*math.Sqrt(pooled*(1-pooled)*(1/calls[0]+1/calls[1])) {
		return ""
	}
	return fmt.Sprintf("%.0f of the latest %.0f real calls went wrong, against %.2g%% before", bad[0], calls[0],
		100*bad[1]/calls[1])
}
