package clustercmd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/scheduler"
)

// listedJobs is how many waiting jobs `queue` shows unasked.
const listedJobs = 20

// QueueCommand is `surtune queue`, which lists a server's workers, queues and jobs.
func QueueCommand() *cli.Command {
	return &cli.Command{
		Name: "queue", Usage: "show a server's workers, queues and unfinished runs", ArgsUsage: "[SPEC]",
		Description: "Example:\n  surtune queue\n  surtune queue ions.yaml --wait && surtune runs ions.yaml\n\n" +
			"Each run says why it waits, or why it runs where it does. Finished runs are listed by `surtune runs`.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "queue", Usage: "list only the runs of the queue `NAME`"},
			&cli.BoolFlag{
				Name: "all",
				Usage: fmt.Sprintf("list every waiting run, not only the first %d, and all lost workers and repeats on record",
					listedJobs),
			},
			&cli.BoolFlag{Name: "wait", Usage: "first wait until no such run is left"},
			command.JSONFlag(),
		},
		Action: showQueue,
	}
}

// jobFilter reads the optional spec and --queue.
func jobFilter(c *cli.Context) (f protocol.Filter, err error) {
	f.Queue = c.String("queue")
	if c.Args().Len() == 0 {
		return f, nil
	}
	t, err := command.OpenTarget(c)
	if err != nil {
		return f, err
	}
	f.History, err = catalog.Of(t.App).History()
	return f, cmp.Or(err, t.TakesNoValues(c))
}

func showQueue(c *cli.Context) error {
	filter, err := jobFilter(c)
	if err != nil {
		return err
	}
	conn, err := command.DialServer(c)
	if err != nil {
		return err
	}
	defer conn.Close()
	if c.Bool("wait") {
		if err := awaitNone(c, conn, filter); err != nil {
			return err
		}
	}
	filter.Most = listedJobs
	if c.Bool("all") || c.Bool("json") {
		filter.Most = math.MaxInt32
	}
	status, err := command.AskServer(c, conn, protocol.GetStatus, filter)
	if err != nil {
		return err
	} else if c.Bool("json") {
		return render.JSON(c, status)
	}
	return printStatus(c, status)
}

// awaitNone returns once the queue holds no job that passes the filter. It outlasts a restart of the server.
func awaitNone(c *cli.Context, conn *transport.Conn, filter protocol.Filter) error {
	filter.Most = 1
	for pause := 20 * time.Millisecond; ; pause = min(pause+pause/4, time.Second) {
		status, err := command.AskServer(c, conn, protocol.GetStatus, filter)
		if !errors.Is(err, transport.ErrUnreachable) && len(status.Jobs) == 0 {
			return err
		}
		time.Sleep(pause)
	}
}

func printStatus(c *cli.Context, s protocol.Status) error {
	out := render.NewSheet(c.App.Writer)
	switch {
	case len(s.Workers) > 0:
		out.Row("WORKER", "RUNS", "OFFERS", "KIND")
	case len(s.Clusters) > 0:
		out.Row("no worker has joined; the server submits pilots while runs wait")
	default:
		out.Row("no worker has joined; start one with `surtune worker`")
	}
	for _, w := range s.Workers {
		out.Row(w.Name, strconv.Itoa(w.Running), describeOffer(w.Offer)+describeOwner(w.Offer), w.Offer.Kind)
	}
	printClusters(out, s.Clusters)
	out.Row()
	out.Row("QUEUE", "RUNNING", "WAITING", "WEIGHT", "SHARE")
	for _, q := range s.Queues {
		out.Row(q.Name, strconv.Itoa(q.Running), strconv.Itoa(q.Waiting), human.Number(q.Weight),
			fmt.Sprintf("%.0f%%", 100*q.Share))
	}
	printUsers(out, s.Users)
	if len(s.Jobs) > 0 {
		out.Row()
		out.Row("RUN", "APP", "INPUTS", "STATE", "REASON")
	}
	for _, j := range s.Jobs {
		var inputs []string
		for _, name := range slices.Sorted(maps.Keys(j.Inputs)) {
			inputs = append(inputs, name+"="+spec.Quote(j.Inputs[name].Text))
		}
		stage := string(j.State)
		if j.User != "" {
			stage += " for " + j.User
		}
		if j.Worker != "" {
			stage += " on " + j.Worker
		}
		if j.Attempt > 1 {
			stage += fmt.Sprintf(", attempt %d", j.Attempt)
		}
		out.Row(string(j.ID), j.App, strings.Join(inputs, " "), stage, j.Reason)
	}
	printSetbacks(out, s.Setbacks, c.Bool("all"))
	return out.Flush()
}

// printSetbacks lists the latest few of the last day, or all that are on record.
func printSetbacks(out render.Sheet, s protocol.Setbacks, all bool) {
	const latest, day = 5, 24 * time.Hour
	shown := func(place int, when time.Time) bool { return all || place < latest && time.Since(when) < day }

	for i, w := range s.LostWorkers {
		if !shown(i, w.Heard) {
			break
		}
		if i == 0 {
			out.Row()
			out.Row("LOST WORKER", "LAST HEARD", "RUNS CUT OFF")
		}
		out.Row(w.Name, w.Heard.Local().Format(time.DateTime), strconv.Itoa(w.Running))
	}

	for i, r := range s.Repeats {
		if !shown(i, r.Ended) {
			break
		}
		if i == 0 {
			out.Row()
			out.Row("REPEATED RUN", "APP", "ATTEMPT", "ENDED", "REASON")
		}
		out.Row(string(r.ID), r.App, fmt.Sprintf("%d, on %s", r.Attempt, r.Worker), r.Ended.Local().Format(time.DateTime),
			r.Reason)
	}
}

// printUsers lists the users' shares, unless all jobs have been the administrator's.
func printUsers(out render.Sheet, users []scheduler.UserShare) {
	if !slices.ContainsFunc(users, func(u scheduler.UserShare) bool { return u.User != credentials.Label("") }) {
		return
	}

	out.Row()
	out.Row("USER", "RUNNING", "WAITING", "SHARE")
	for _, u := range users {
		out.Row(u.User, strconv.Itoa(u.Running), strconv.Itoa(u.Waiting), fmt.Sprintf("%.0f%%", 100*u.Share))
	}
}

func describeOwner(o scheduler.Offer) string {
	if o.Owner == "" {
		return ", shared"
	}
	return ", for " + o.Owner
}

func printClusters(out render.Sheet, clusters []protocol.ClusterStatus) {
	if len(clusters) == 0 {
		return
	}

	out.Row()
	out.Row("CLUSTER", "WORKING", "PENDING", "REASON")
	for _, c := range clusters {
		reason := render.JoinParts("; ", c.Reason, c.Failure)
		if wait := time.Until(c.NextTry).Round(time.Second); wait > 0 {
			reason += "; the next try is in " + wait.String()
		}
		out.Row(c.Name, strconv.Itoa(c.Working), strconv.Itoa(c.Pending), reason)
	}
}

func describeOffer(o scheduler.Offer) string {
	parts := []string{scheduler.Need{Cores: len(o.Cores), Memory: o.Memory, Named: o.Named, Nodes: o.Nodes}.Describe()}
	for _, d := range o.Devices {
		parts = append(parts, render.JoinParts(" ", "GPU", d.ID, d.Model))
		if d.Fault != "" {
			parts[len(parts)-1] += " (unhealthy: " + d.Fault + ")"
		}
	}
	return strings.Join(parts, ", ")
}
