package clustercmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/cli/command"
)

// FetchCommand is `surtune fetch`, which copies runs' kept files from a server.
func FetchCommand() *cli.Command {
	return &cli.Command{
		Name: "fetch", Usage: "copy the kept files of a server's runs to results/ beside the spec", ArgsUsage: "SPEC",
		Description: "Example:\n  surtune fetch melt.yaml --id 840f03\n\n" +
			"It prints each run's folder. One that is there already is left as it is. Commands that wait for\n" +
			"their runs fetch by themselves. The server keeps its copies until --remove.\n" +
			"The files that the latest call produced, or the one that --id names, are left in this folder.\n" +
			"A user gets only the files of their own runs, and the administrator anyone's with --id.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "id", Usage: "only the run whose ID starts with `PREFIX`"},
			&cli.BoolFlag{Name: "remove", Usage: "then remove the server's copies, for everyone"},
		},
		Action: fetch,
	}
}

func fetch(c *cli.Context) error {
	t, err := command.OpenTarget(c)
	switch {
	case err != nil:
		return err
	case t.Server == nil:
		return command.NoServer(c)
	}
	if err := errors.Join(t.TakesNoValues(c), t.Identify()); err != nil {
		return err
	}
	conn, err := t.Server.Conn(c.Context)
	if err != nil {
		return err
	}
	runs, err := t.Learner(c).Runs(index.Query{IDPrefix: c.String("id"), Accept: func(r record.Run) bool {
		return hasKept(r) || hasProduced(r)
	}})
	if err != nil {
		return err
	} else if len(runs) == 0 {
		return fmt.Errorf("no such run of %s has kept files on the server", t.Spec.Name)
	}

	latest := runs[len(runs)-1]
	runs = slices.DeleteFunc(runs, func(r record.Run) bool {
		// Another user chose the names and contents of their files, so those come only if they are asked for.
		return r.User != conn.User.Name && (!conn.User.Controls(r.User) || !c.IsSet("id"))
	})
	if len(runs) == 0 && conn.User.IsAdmin() {
		return fmt.Errorf("only other users' runs of %s have files on the server; name one with --id", t.Spec.Name)
	} else if len(runs) == 0 {
		return credentials.NotOwner(string(latest.ID), latest.User)
	}
	if c.Bool("remove") && !conn.User.MayRun() {
		return credentials.ErrReadOnly
	}
	return errors.Join(fetchProduced(c, t, conn, runs), fetchKept(c, t, conn, runs))
}

func hasKept(r record.Run) bool { return r.Kept != "" && r.Attempt > 0 }

func hasProduced(r record.Run) bool {
	return r.HasCaller() && len(r.Stored.With(record.ProducedFile)) > 0
}

// fetchProduced leaves the files of the latest of some calls in this folder.
func fetchProduced(c *cli.Context, t *command.Target, conn *transport.Conn, runs []record.Run) error {
	for _, run := range slices.Backward(runs) {
		if !hasProduced(run) {
			continue
		}

		store, err := conn.Visit(c.Context, run.User)
		if err != nil {
			return err
		}
		t.Runner.Remote = transfer.Remote(store)

		files := run.Stored.With(record.ProducedFile)
		if err := t.Runner.Files().Deliver(c.Context, files, "."); err != nil {
			return fmt.Errorf("cannot fetch the files that run %s produced: %w; make the call again", run.ID, err)
		}
		for _, f := range files {
			fmt.Fprintln(c.App.Writer, human.Plain(f.Name))
		}
		break
	}
	return nil
}

func fetchKept(c *cli.Context, t *command.Target, conn *transport.Conn, runs []record.Run) error {
	gone := 0
	for _, run := range runs {
		if !hasKept(run) {
			continue
		}
		store, err := conn.Visit(c.Context, run.User)
		if err != nil {
			return err
		}

		dir := runner.KeptFolder(t.Spec.Dir, record.ID(spec.SafeName(string(run.ID))))
		err = transfer.ReceiveResults(c.Context, store, run, dir)
		if errors.Is(err, transport.ErrNoObject) {
			gone++
			continue
		}
		if err == nil && c.Bool("remove") {
			err = transfer.DropResults(c.Context, store, run)
		}
		if err != nil {
			return fmt.Errorf("run %s: %w", run.ID, err)
		}
		fmt.Fprintln(c.App.Writer, human.Plain(dir))
	}
	if gone > 0 {
		return fmt.Errorf("the files of %s were removed from the server", human.Count(gone, "run"))
	}
	return nil
}
