package clustercmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// listedGarbage is how many objects are printed, unless as JSON.
const listedGarbage = 20

// GCCommand is `surtune gc`, which frees room in a server's object store.
func GCCommand() *cli.Command {
	return &cli.Command{
		Name: "gc", Usage: "show the files on a server that nothing needs, and remove them with --remove",
		Description: "Example:\n  surtune gc\n  surtune gc --quota 0 --remove\n\n" +
			"It never removes the journal, the files of a job in the queue or of an app's latest version, a stored run's\n" +
			"kept files, or anything written within the hour. Spare files, which may save a run or a transfer, stay\n" +
			"up to the quota. The server does the same by itself every ten minutes.",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "remove", Usage: "remove what it would otherwise only show"},
			&cli.Float64Flag{
				Name: "quota", Usage: "keep only so many `GB` of spare files, this once",
				DefaultText: "the server's " + filestore.LimitVariable,
			},
			command.JSONFlag(),
		},
		Action: collectGarbage,
	}
}

func collectGarbage(c *cli.Context) error {
	if c.Args().Present() {
		return spec.BadCall("gc takes no argument; `surtune fetch SPEC --remove` removes a spec's kept files")
	}
	request := protocol.Collection{Remove: c.Bool("remove")}
	if c.IsSet("quota") {
		gigabytes := c.Float64("quota")
		if valid := gigabytes >= 0; !valid {
			return spec.BadCall("--quota %v is no number of gigabytes; write one such as 10 or 0.5", gigabytes)
		}
		request.Quota = new(int64(min(gigabytes*1e9, filestore.Unlimited)))
	}

	conn, err := command.DialServer(c)
	if err != nil {
		return err
	}
	defer conn.Close()
	stores, err := transport.Request(c.Context, conn, protocol.Collect, request) // a large store takes its time
	if err != nil {
		return err
	}

	if c.Bool("json") {
		return render.JSON(c, struct {
			Removed bool                `json:"removed"`
			Stores  []protocol.StoreUse `json:"stores"`
		}{request.Remove, stores})
	}
	return printCollection(c, stores, request.Remove)
}

func printCollection(c *cli.Context, stores []protocol.StoreUse, removed bool) error {
	var all protocol.StoreUse
	out := render.NewSheet(c.App.Writer)
	out.Row("USER", "NEEDED", "UNDER AN HOUR OLD", "SPARE", "QUOTA", "GARBAGE")
	for _, s := range stores {
		out.Row(credentials.Label(s.User), human.Bytes(s.Needed), human.Bytes(s.Recent), human.Bytes(s.Spare),
			human.Bytes(s.Quota), human.Bytes(s.GarbageSize()))
		all.Garbage = append(all.Garbage, s.Garbage...)
	}
	if err := errors.Join(out.Flush(), printGarbage(c, all.Garbage)); err != nil {
		return err
	}

	count, size := human.Count(len(all.Garbage), "object"), human.Bytes(all.GarbageSize())
	switch {
	case len(all.Garbage) == 0:
		render.Notice(c, "there is nothing to remove")
	case removed:
		render.Notice(c, "removed %s of %s", count, size)
	default:
		render.Notice(c, "--remove would remove %s of %s", count, size)
	}
	return nil
}

// printGarbage lists the largest objects.
func printGarbage(c *cli.Context, garbage []protocol.Garbage) error {
	if len(garbage) == 0 {
		return nil
	}
	slices.SortStableFunc(garbage, func(a, b protocol.Garbage) int { return cmp.Compare(b.Size, a.Size) })

	fmt.Fprintln(c.App.Writer)
	out := render.NewSheet(c.App.Writer)
	out.Row("SIZE", "WRITTEN", "WHY", "OBJECT")
	for _, g := range garbage[:min(len(garbage), listedGarbage)] {
		out.Row(human.Bytes(g.Size), g.Written.Local().Format(time.DateTime), g.Reason, human.Plain(g.Name))
	}
	if more := len(garbage) - listedGarbage; more > 0 {
		out.Row("", "", fmt.Sprintf("and %d smaller; --json lists all", more), "")
	}
	return out.Flush()
}
