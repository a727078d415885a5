package dashboard

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

func missedAudit() *surrogate.Forecast {
	return &surrogate.Forecast{
		Audit: true, Outputs: []surrogate.Expected{{Name: "y", Mean: []float64{2}, Spread: []float64{0.001}, Scale: 1}},
	}
}

// storeEveryRoute stores a warm run, a replay, an answer, a check that misses, and a field.
func (s site) storeEveryRoute() (field record.ID) {
	runs := []record.Run{s.run(0), s.run(1), s.run(2), s.run(3), s.run(4)}
	runs[0].Start, runs[0].Warm = record.Predicted, record.WarmStart{ColdSeconds: 9, Overhead: 0.5}
	runs[1].Source, runs[1].Cache = record.FromCache, &record.CacheUse{Spared: record.Cost{Seconds: new(21.0)}}
	runs[2].Source, runs[2].User = record.FromSurrogate, markup
	runs[3].Forecast = missedAudit()
	runs[4].SetField("plate", record.Quantity{1, 2, 3, 4, 5, 66}, 3)
	s.store(runs...)
	return runs[4].ID
}

func (s site) storePropagation() {
	y := propagation.Output{
		Mean: 5, SD: 1, Quantiles: map[string]float64{"0.01": 3, "0.5": 5, "0.99": 7},
		Intervals: map[string]propagation.Interval{
			"mean": {Lo: 4.9, Hi: 5.25}, "sd": {}, "0.01": {}, "0.5": {}, "0.99": {},
		},
		Histogram: &propagation.Histogram{Min: 2, Max: 8, Shares: []float64{0.2, 0.6, 0.2}},
	}
	must(s.t, propagation.Save(s.app.State, propagation.Result{
		Names: []string{"y"}, Outputs: map[string]propagation.Output{"y": y}, Fingerprint: "earlier",
		Events:      []propagation.Event{{Event: "y > 7", Probability: 0.9996, Interval: propagation.Interval{Lo: 0.9993, Hi: 0.9998}}},
		Sensitivity: []propagation.Index{{Output: "y", Input: "x", First: 1, Total: 1}},
	}))
}

func TestAReportChartsEveryRoute(t *testing.T) {
	s, tab := newSite(t), openBrowser(t)
	field := s.storeEveryRoute()
	s.storePropagation()
	report, err := Report(s.app, time.Unix(2e9, 0))
	must(t, err)
	path := filepath.Join(t.TempDir(), "app.html")
	must(t, os.WriteFile(path, report, 0o644))

	v := visit(t, tab, "file://"+path)
	v.sees("main > :nth-child(2)", "By replay20 s", "By warm starts7.5 s")
	v.seesChart("Time saved", "in all", "warm starts")
	v.sees(`[aria-label="Use by person"]`, "admin43", markup+"10")

	v.opens("starts")
	v.sees("main", "Typical speed-up6×")
	v.seesChart("Warm against cold", "from a predicted state", "expected from cold")

	v.opens("uncertainty")
	v.sees("main", "Outdated", "Probability of y > 70.9996", "5.00 ± 0.25")
	v.seesChart("Distribution of y", "probability")
	v.seesChart("Sobol indices", "alone")

	v.opens("surrogate")
	v.sees("#suspects", "1 answer may be wrong", "x=2", "the next check missed")

	v.value("location.hash = '#/run?app=app&id=%s'", field)
	v.seesChart("Heat map of plate, value", "column", "66")
}
