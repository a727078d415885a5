package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/campaign"
	"github.com/surtune/surtune/internal/index"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/state"
)

// shownCampaigns is how many of the latest tuning campaigns `status` reports on.
const shownCampaigns = 5

func statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "say what was learned about an app, and what it has saved", ArgsUsage: "[SPEC]",
		Description: "Example:\n  surtune status ions.yaml\n\nWith no SPEC it lists the apps in this folder's state.",
		Flags:       []cli.Flag{jsonFlag()},
		Action:      status,
	}
}

// statusCounts holds how many real runs ended in each way.
type statusCounts map[record.Status]int

func countStatuses(runs []record.Run) statusCounts {
	counts := statusCounts{}
	for _, run := range runs {
		if run.Source == record.FromRun {
			counts[run.Status]++
		}
	}
	return counts
}

func (counts statusCounts) total() (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}

func (counts statusCounts) String() string {
	var parts []string
	for _, status := range record.Statuses() {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if len(parts) == 0 {
		return "0"
	}
	return fmt.Sprintf("%d (%s)", counts.total(), strings.Join(parts, ", "))
}

// statusReport is the result of `status`, as --json prints it.
type statusReport struct {
	App         string       `json:"app"`
	Fingerprint string       `json:"fingerprint,omitempty"`
	Runs        int          `json:"runs"` // real ones
	Statuses    statusCounts `json:"statuses"`
	Answers     int          `json:"answers"`
	// Outdated counts the runs of other fingerprints, which never answer a call.
	Outdated  int              `json:"outdated_runs"`
	Tuning    []*tuneReport    `json:"tuning,omitempty"`
	Surrogate *surrogateReport `json:"surrogate,omitempty"`
	Savings   *savings         `json:"savings,omitempty"`
}

func newStatusReport(app string, runs []record.Run) statusReport {
	r := statusReport{App: app, Statuses: countStatuses(runs)}
	r.Runs = r.Statuses.total()
	r.Answers = len(runs) - r.Runs
	return r
}

func status(c *cli.Context) error {
	t, err := openTarget(c)
	if err != nil {
		if apps, _ := specless(c); apps != nil {
			return listApps(c, apps)
		}
		return err
	}
	if err := t.takesNoValues(c); err != nil {
		return err
	}
	if err := t.identify(); err != nil {
		return err
	}
	r, err := t.status(c)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(c, r)
	}
	return r.print(newSheet(c.App.Writer), t.Spec)
}

func (t *target) status(c *cli.Context) (statusReport, error) {
	l := t.learner(c)
	runs, err := l.Runs(index.Query{})
	if err != nil {
		return statusReport{}, err
	}
	r := newStatusReport(t.Spec.Name, runs)
	r.Fingerprint = t.Fingerprint
	current := slices.DeleteFunc(slices.Clone(runs), func(run record.Run) bool { return run.Fingerprint != t.Fingerprint })
	r.Outdated = r.Runs - countStatuses(current).total()
	r.Savings = &savings{}
	for _, past := range campaign.Past(t.App, runs, shownCampaigns) {
		report := newTuneReport(t.App, past.Pinned, past.Report, past.Trials)
		report.Trials = nil
		r.Tuning = append(r.Tuning, report)
		r.Savings.addTuning(t.Spec, past, current)
	}
	if len(t.Spec.Tolerated()) == 0 {
		return r, nil
	}
	snap, gate := t.Standing()
	if snap == nil {
		// A state folder that cannot be written still gives a snapshot to report on.
		if snap, _, err = l.Learn(); snap == nil {
			return r, err
		}
		gate = snap.Surrogate.Status(nil)
	}
	r.Surrogate = newSurrogateReport(t.Spec, snap, gate, nil)
	r.Surrogate.addHistory(current)
	r.Surrogate.addSensitivity()
	r.Savings.addSurrogate(current, snap.Learning)
	return r, nil
}

func (r statusReport) print(out sheet, s *spec.Spec) error {
	out.row("app", r.App)
	out.row("real runs", r.Statuses.String())
	if r.Outdated > 0 {
		out.rowf("outdated", "%s of another program, deck or command; they guide tuning but never answer", progress.Count(r.Outdated, "run"))
	}
	for _, report := range r.Tuning {
		where := "across the inputs' ranges"
		if len(report.Inputs) == len(s.Inputs) {
			where = ""
		}
		if len(report.Inputs) > 0 {
			where = joinParts(", ", where, "at "+spec.Describe(s.Inputs, report.Inputs))
		}
		out.row("tuned", joinParts(" ", where, "on this machine"))
		report.summary(out)
	}
	if len(s.Knobs) > 0 && len(r.Tuning) == 0 {
		out.row("tuned", "not yet for this program and machine; try `surtune tune`")
	}
	if r.Surrogate == nil {
		out.row("surrogate", "none, since no output has a tolerance")
	} else {
		r.Surrogate.summary(out)
		r.Surrogate.details(out)
	}
	r.Savings.print(out)
	return out.flush()
}

func listApps(c *cli.Context, apps []state.App) error {
	out := newSheet(c.App.Writer)
	if len(apps) == 0 {
		notice(c, "there are no runs here yet; name a spec, or start with `surtune init -- COMMAND`")
	} else if !c.Bool("json") {
		out.row("APP", "REAL RUNS", "ANSWERS")
	}
	for _, app := range apps {
		runs, err := runsOf(c, []state.App{app}, index.Query{})
		if err != nil {
			return err
		}
		r := newStatusReport(app.Name, runs)
		if !c.Bool("json") {
			out.row(r.App, r.Statuses.String(), fmt.Sprint(r.Answers))
		} else if err := printJSON(c, r); err != nil {
			return err
		}
	}
	return out.flush()
}
