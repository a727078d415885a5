package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
)

// The chart shows the latest runs, or those of one of the latest flows.
const (
	shownBars  = 300
	shownFlows = 8
	shownJobs  = 100
)

// Bar is a run on the Gantt chart.
type Bar struct {
	ID       record.ID     `json:"id"`
	App      string        `json:"app"`
	Kind     string        `json:"kind"`
	Status   record.Status `json:"status"`
	Start    Number        `json:"start"` // in seconds since 1970, to the millisecond
	Seconds  Number        `json:"seconds"`
	Worker   string        `json:"worker,omitempty"`
	Devices  []string      `json:"devices,omitempty"`
	Flow     string        `json:"flow,omitempty"`
	Node     string        `json:"node,omitempty"`
	Answered bool          `json:"answered,omitempty"`
}

// Bars selects from one app's runs those that a Gantt chart may need.
func Bars(app string, runs []record.Run) []Bar {
	var bars []Bar
	var latest int
	inFlow := map[string]int{}
	for i := len(runs) - 1; i >= 0; i-- {
		run := &runs[i]
		if run.Seconds == nil || run.Count > 0 || run.Purpose == record.Imported {
			continue
		}
		wanted := run.Source == record.FromRun && latest < shownBars
		if wanted {
			latest++
		}
		if n, known := inFlow[run.Flow]; run.Flow != "" && n < shownBars && (known || len(inFlow) < shownFlows) {
			inFlow[run.Flow], wanted = n+1, true
		}
		if wanted {
			bars = append(bars, Bar{
				ID: run.ID, App: app, Kind: summary.Kind(*run), Status: run.Status, Start: Number(run.Started.UnixMilli()) / 1000,
				Seconds: Number(*run.Seconds),
				Worker:  run.Worker, Devices: run.Devices, Flow: run.Flow, Node: run.Node,
				Answered: run.Source == record.FromSurrogate,
			})
		}
	}
	return bars
}

// Cluster is the page on where and when runs are made.
type Cluster struct {
	Standing *protocol.Status `json:"standing"` // nil without a server
	// Now is the server's time in coarse steps, so that the bars of running jobs grow.
	Now    int64  `json:"now,omitempty"`
	Latest []Bar  `json:"latest"`
	Flows  []Flow `json:"flows"`
}

// Flow is the runs of one workflow.
type Flow struct {
	Name string `json:"name"`
	Bars []Bar  `json:"bars"`
}

// NewCluster joins the bars of all apps, newest first.
func NewCluster(standing *protocol.Status, bars []Bar, now time.Time) Cluster {
	c := Cluster{Latest: []Bar{}, Flows: []Flow{}}
	if standing != nil {
		c.Standing = &protocol.Status{
			Workers:  standing.Workers,
			Queues:   standing.Queues,
			Jobs:     standing.Jobs[:min(len(standing.Jobs), shownJobs)],
			Setbacks: standing.Setbacks,
		}
		if len(standing.Jobs) > 0 {
			c.Now = now.Truncate(5 * time.Second).Unix()
		}
	}
	for _, bar := range slices.SortedStableFunc(slices.Values(bars), func(a, b Bar) int {
		return cmp.Compare(b.Start, a.Start)
	}) {
		if !bar.Answered && len(c.Latest) < shownBars {
			c.Latest = append(c.Latest, bar)
		}
		at := slices.IndexFunc(c.Flows, func(f Flow) bool { return f.Name == bar.Flow })
		if at < 0 && bar.Flow != "" && len(c.Flows) < shownFlows {
			at, c.Flows = len(c.Flows), append(c.Flows, Flow{Name: bar.Flow})
		}
		if at >= 0 && len(c.Flows[at].Bars) < shownBars {
			c.Flows[at].Bars = append(c.Flows[at].Bars, bar)
		}
	}
	return c
}
