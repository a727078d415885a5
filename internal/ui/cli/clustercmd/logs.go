package clustercmd

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/dispatcher"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// LogsCommand is `surtune logs`, which shows what a server's run has printed.
func LogsCommand() *cli.Command {
	return &cli.Command{
		Name: "logs", Usage: "show what a run on a server has printed, while it runs or after", ArgsUsage: "ID",
		Description: "Example:\n  surtune logs 840f03\n\n" +
			"It gives the last 64 KB of stdout and stderr together. The server keeps those of an app's newest 200\n" +
			"good runs and 200 bad ones; what must last belongs in an output, or in a file under `keep:`.",
		Action: showLogs,
	}
}

func showLogs(c *cli.Context) error {
	if c.Args().Len() != 1 || !isID(c.Args().First()) {
		return spec.BadCall("which run? give its ID, or the start of it, from `surtune queue` or `surtune runs`")
	}
	conn, err := command.DialServer(c)
	if err != nil {
		return err
	}
	defer conn.Close()
	log, status, err := logOf(c, conn, protocol.ID(c.Args().First()))
	if err != nil {
		return err
	}
	render.Notice(c, "%s", status)
	_, err = c.App.Writer.Write(log)
	return err
}

// logOf gives the end of a run's streams, and says how far the run has come.
func logOf(c *cli.Context, conn *transport.Conn, prefix protocol.ID) (log []byte, status string, err error) {
	s, err := command.AskServer(c, conn, protocol.GetStatus, protocol.Filter{ID: prefix, Most: 2})
	if err != nil {
		return nil, "", err
	}
	if len(s.Jobs) == 1 && s.Jobs[0].WorkerID == "" && s.Jobs[0].State == protocol.Running {
		// It is being stored.
		if err := awaitNone(c, conn, protocol.Filter{ID: s.Jobs[0].ID}); err != nil {
			return nil, "", err
		}
	}
	found, err := command.AskServer(c, conn, protocol.Find, protocol.Search{IDs: []protocol.ID{prefix}, Logs: true})
	switch {
	case err != nil:
		return nil, "", err
	case len(found) > 1 || len(s.Jobs) > 1 || len(found)+len(s.Jobs) == 2 && found[0].Run.ID != s.Jobs[0].ID:
		return nil, "", fmt.Errorf("several runs start with %q; give more of the ID", prefix)
	case len(found) == 1:
		run := found[0].Run
		status = render.JoinParts(": ",
			fmt.Sprintf("run %s ended %s after %s", run.ID, run.Status, spec.DescribeTime(run)), run.Reason)
		if len(found[0].Log) == 0 {
			status += "; it printed nothing, or its log is no longer kept"
		}
		return found[0].Log, status, nil
	case len(s.Jobs) == 0:
		return nil, "", fmt.Errorf("the server has no run that starts with %q", prefix)
	}
	j := s.Jobs[0]
	if j.WorkerID == "" {
		return nil, fmt.Sprintf("run %s has not started: %s", j.ID, j.Reason), nil
	}
	log, err = tailOf(c, conn, j)
	return log, fmt.Sprintf("run %s is running on %s", j.ID, j.Worker), err
}

// tailOf asks the worker itself if it is the user's own, and the server otherwise.
func tailOf(c *cli.Context, conn *transport.Conn, j protocol.JobStatus) ([]byte, error) {
	if !conn.User.Controls(j.User) {
		return nil, credentials.NotOwner(string(j.ID), j.User)
	}
	owner, worker := dispatcher.Unqualify(j.WorkerID)
	if owner != conn.User.Name {
		return command.AskServer(c, conn, protocol.Tail, j.ID)
	}

	log, err := command.AskServer(c, conn, protocol.TailOf(worker), j.ID)
	if err != nil {
		return nil, fmt.Errorf("run %s is with %s, which does not answer", j.ID, j.Worker)
	}
	return log, nil
}
