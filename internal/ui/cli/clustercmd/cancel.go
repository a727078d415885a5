package clustercmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// CancelCommand is `surtune cancel`, which stops runs on a server.
func CancelCommand() *cli.Command {
	return &cli.Command{
		Name: "cancel", Usage: "stop runs that wait or run on a server", ArgsUsage: "ID...  |  --all [SPEC]",
		Description: "Example:\n  surtune cancel 840f03\n  surtune cancel --all ions.yaml\n\n" +
			"The start of an ID will do. A cancelled run is recorded as lost, and teaches nothing.\n" +
			"A user stops only their own runs, and the administrator anyone's.",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Usage: "stop every run of SPEC or, with none, of the whole server"},
			&cli.StringFlag{Name: "queue", Usage: "with --all, only those of the queue `NAME`"},
			command.JSONFlag(),
		},
		Action: cancelRuns,
	}
}

func isID(word string) bool { return word != "" && strings.Trim(word, "0123456789abcdef") == "" }

func printCancelled(c *cli.Context, ids []protocol.ID) error {
	return render.JSON(c, struct {
		Cancelled []protocol.ID `json:"cancelled"`
	}{append([]protocol.ID{}, ids...)})
}

func cancelRuns(c *cli.Context) (err error) {
	var request protocol.Cancellation
	if c.Bool("all") {
		request.Filter, err = jobFilter(c)
		if err != nil {
			return err
		}
	} else {
		for _, word := range c.Args().Slice() {
			if !isID(word) {
				return spec.BadCall("%q is no run's ID; `surtune queue` lists them, and --all stops every run of a spec", word)
			}
			request.IDs = append(request.IDs, protocol.ID(word))
		}
		if len(request.IDs) == 0 || c.IsSet("queue") {
			return spec.BadCall("which runs? give their IDs, or --all")
		}
	}
	conn, err := command.DialServer(c)
	if err != nil {
		return err
	}
	defer conn.Close()
	found, err := command.AskServer(c, conn, protocol.Cancel, request)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = printCancelled(c, found)
	} else if len(found) > 0 || c.Bool("all") {
		render.Notice(c, "cancelled %s", human.Count(len(found), "run"))
	}
	for _, id := range request.IDs {
		if !slices.ContainsFunc(found, func(whole protocol.ID) bool { return strings.HasPrefix(string(whole), string(id)) }) {
			return fmt.Errorf("no run in the queue starts with %q; it may have ended, see `surtune logs %s`", id, id)
		}
	}
	return err
}
