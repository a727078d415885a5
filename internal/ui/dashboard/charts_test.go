package dashboard

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/surtune/surtune/internal/dev/browser"
	"github.com/surtune/surtune/internal/store/calibration"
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
		Events: []propagation.Event{
			{Event: "y > 7", Probability: 0.9996, Interval: propagation.Interval{Lo: 0.9993, Hi: 0.9998}},
		},
		Sensitivity: []propagation.Index{{Output: "y", Input: "x", First: 1, Total: 1}},
	}))
}

// storeCalibration stores the fit of a measured curve, and of a dozen other outputs.
func (s site) storeCalibration() {
	r := calibration.Result{Verdict: calibration.Fits, Names: []string{}, Fingerprint: s.app.Fingerprint}
	for i := range 12 {
		r.Fit = append(r.Fit, calibration.Fitted{Output: fmt.Sprintf("u[%d]", i), Observed: float64(i)},
			calibration.Fitted{Output: fmt.Sprint("y", i)})
	}
	must(s.t, calibration.Save(s.app.State, r))
}

func reportChartsEveryRoute(t *testing.T, tab *browser.Tab) {
	s := newSite(t)
	field := s.storeEveryRoute()
	s.storePropagation()
	s.storeCalibration()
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

	v.opens("calibration")
	v.seesChart("Fit of u", "index in the field")
	v.presses("#fits", kb.End)
	v.sees("#fits > :checked", "13 to 13 of 13")
	v.seesChart("Fit of y11", "measured")

	v.opens("surrogate")
	v.sees("#suspects", "1 answer may be wrong", "x=2", "the next check missed")

	v.value("location.hash = '#/run?app=app&id=%s'", field)
	v.seesChart("Heat map of plate, value", "column", "66")
}

func livePagesOfALongHistory(t *testing.T, tab *browser.Tab) {
	s := newSite(t)
	s.storeLongHistory()
	var revoked atomic.Bool
	server := httptest.NewServer(New(Options{
		Root: s.app.State.Root, Token: "other", Others: func(token string) bool { return token == "t" && !revoked.Load() },
	}))
	t.Cleanup(server.Close)

	t.Run("a tip outlasts an update, and suspects wait to be asked for", func(t *testing.T) {
		v := visit(t, tab, server.URL+"/?token=t")
		v.pointsAt("Time saved")
		v.seesChart("Time saved", "answers: ")
		s.store(s.run(3000))
		v.sees("main", "Real runs: 2 ok")
		v.seesChart("Time saved", "answers: ")

		v.opens("surrogate")
		v.sees("#suspects", "Not checked yet")
		v.presses("#check", "\r")
		v.sees("#suspects", "2,100 answers may be wrong")
	})

	t.Run("the header owns to a token that no longer works", func(t *testing.T) {
		must(t, tab.Load(server.URL+"/?token=t#/runs"))
		v := visitor{t, tab}
		v.sees("#link", "Live")
		revoked.Store(true)
		v.opens("cluster")
		v.sees("#link", "No access")
		must(t, tab.Do(chromedp.Navigate("about:blank")))
		tab.Record() // the console has the refusals
	})
}
