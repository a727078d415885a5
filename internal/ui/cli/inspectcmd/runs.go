package inspectcmd

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/replica"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/learner"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/internal/ui/summary"
)

// RunsCommand is `surtune runs`.
func RunsCommand() *cli.Command {
	return &cli.Command{
		Name: "runs", Usage: "list an app's runs, oldest first", ArgsUsage: "[SPEC]",
		Description: "Example:\n  surtune runs melt.yaml --status failed --last 5\n\n" +
			"With no SPEC it lists the runs of every app in this folder's state.",
		Flags: []cli.Flag{
			command.JSONFlag(),
			&cli.IntFlag{Name: "last", Base: 10, Usage: "only the newest `N`", DefaultText: "all"},
			&cli.StringFlag{Name: "status", Usage: "only runs that ended in `STATUS`: ok, invalid, failed, timeout or lost"},
			&cli.StringFlag{Name: "id", Usage: "only the run whose ID starts with `PREFIX`, in full"},
			&cli.BoolFlag{Name: "suspect", Usage: "only the surrogate's answers that later evidence contradicts"},
		},
		Action: listRuns,
	}
}

func listRuns(c *cli.Context) error {
	q, err := runsQuery(c)
	if err != nil {
		return err
	}
	if c.Bool("suspect") {
		return listSuspects(c, q.Last)
	}

	var runs []record.Run
	var s *spec.Spec
	words, _ := command.Arguments(c)
	if apps, appsErr := specless(c); appsErr != nil {
		return appsErr
	} else if apps != nil {
		runs, err = runsOf(c, apps, q)
	} else {
		var t *command.Target
		t, err = command.OpenTarget(c)
		if err != nil {
			return err
		}
		s = t.Spec
		runs, err = selectRuns(c, t, q)
	}
	switch {
	case err != nil:
		return err
	case len(runs) == 0 && q.IDPrefix != "":
		return fmt.Errorf("no run's ID starts with %q", q.IDPrefix)
	case len(runs) == 0 && c.NumFlags() == 0:
		render.Notice(c, "no runs yet; make one with `surtune run %s`", strings.Join(append(words, "..."), " "))
	}
	return printRuns(c, s, runs)
}

func runsQuery(c *cli.Context) (index.Query, error) {
	q := index.Query{Last: c.Int("last"), IDPrefix: c.String("id")}
	if status := record.Status(c.String("status")); status != "" {
		var known []string
		for _, s := range record.Statuses() {
			known = append(known, string(s))
		}
		if !slices.Contains(record.Statuses(), status) {
			return q, spec.BadCall("no status %q; %s", status, text.Suggest(string(status), known))
		}
		q.Accept = func(r record.Run) bool { return r.Status == status }
	}
	return q, command.AtLeastOne(c, "last")
}

// specless gives the apps that are meant if the command line names no spec:
// all in the state folder, or the one that it names. Otherwise it gives nil.
func specless(c *cli.Context) ([]statedir.App, error) {
	words, argv := command.Arguments(c)
	if argv != nil || len(words) > 1 {
		return nil, nil
	}
	root, err := statedir.For(".")
	if err != nil {
		return nil, err
	}
	names, err := root.Apps()
	if server, _ := replica.Named(); server != nil {
		// An app's replica holds its local runs too.
		for _, app := range server.Replicates(root) {
			names = slices.DeleteFunc(names, func(name string) bool { return name == catalog.Plain(app.Name) })
		}
	}
	if len(words) == 1 {
		if info, statErr := os.Stat(words[0]); statErr == nil && isSpecFile(info) || !slices.Contains(names, words[0]) {
			return nil, nil
		}
		names = words
	}
	apps := []statedir.App{}
	for _, name := range names {
		apps = append(apps, statedir.App{Root: root, Name: name})
	}
	return apps, err
}

// isSpecFile tells a spec from the program or folder that an app is named after.
func isSpecFile(info os.FileInfo) bool { return info.Mode().IsRegular() && info.Mode()&0o111 == 0 }

func runsOf(c *cli.Context, apps []statedir.App, q index.Query) ([]record.Run, error) {
	server, err := replica.Named()
	if err != nil {
		return nil, err
	} else if server != nil {
		defer server.Close()
	}
	var all []record.Run
	for _, app := range apps {
		l := &learner.Learner{App: engine.App{State: app}, Warn: func(message string) { render.Notice(c, "%s", message) }}
		if server != nil && slices.Contains(server.Replicates(app.Root), app) {
			if listed, err := catalog.Load(app); err == nil {
				l.App, l.Server = listed, server
			}
		}
		runs, err := l.Runs(q)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	return newest(record.InOrder(all), q.Last), nil
}

func newest[Run any](runs []Run, n int) []Run {
	if n == 0 || n > len(runs) {
		return runs
	}
	return runs[len(runs)-n:]
}

func selectRuns(c *cli.Context, t *command.Target, q index.Query) ([]record.Run, error) {
	if err := t.TakesNoValues(c); err != nil {
		return nil, err
	}
	return t.Learner(c).Runs(q)
}

// printRuns prints a line for each run. The spec gives the order of names, and may be nil.
func printRuns(c *cli.Context, s *spec.Spec, runs []record.Run) error {
	if c.Bool("json") {
		for _, run := range runs {
			if err := render.JSON(c, run); err != nil {
				return err
			}
		}
		return nil
	}
	out := render.NewSheet(c.App.Writer)
	if c.IsSet("id") {
		for _, run := range runs {
			printRun(out, s, run)
		}
		return out.Flush()
	}
	metered := slices.ContainsFunc(runs, func(r record.Run) bool { return r.Joules != nil })
	placed := slices.ContainsFunc(runs, func(r record.Run) bool { return r.Worker != "" })
	row := func(cells []string, energy, worker, call, result string) {
		if metered {
			cells = append(cells, energy)
		}
		if placed {
			cells = append(cells, worker)
		}
		out.Row(append(cells, call, result)...)
	}
	if len(runs) > 0 {
		row([]string{"ID", "STARTED", "KIND", "STATUS", "TIME"}, "ENERGY", "WORKER", "CALL", "RESULT")
	}
	for _, run := range runs {
		kind, result, energy := summary.Kind(run), spec.DescribeOutputs(s, run), ""
		if run.Calls() > 1 {
			kind += fmt.Sprintf(" x%d", run.Calls())
		}
		if run.Joules != nil {
			energy = human.Energy(*run.Joules)
		}
		if run.Status != record.OK {
			result = run.Reason
		}
		call := render.JoinParts(" ", summary.Values(s, run.Inputs), summary.Values(s, run.Knobs))
		if s == nil {
			call = render.JoinParts(" ", run.App, call)
		}
		started, took := run.Started.Local().Format(time.DateTime), summary.Cost(record.Cost{Seconds: run.Seconds})
		row([]string{string(run.ID), started, kind, string(run.Status), took}, energy, run.Worker, call, result)
	}
	return out.Flush()
}

func printRun(out render.Sheet, s *spec.Spec, run record.Run) {
	for _, fact := range summary.Facts(s, run) {
		for line := range strings.SplitSeq(fact.Text, "\n") {
			out.Row(fact.Label, line)
		}
	}
}
