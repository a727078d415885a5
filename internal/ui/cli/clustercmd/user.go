package clustercmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// UserCommand is `surtune user`, which issues, revokes and lists the credentials of a running server.
func UserCommand() *cli.Command {
	return &cli.Command{
		Name: "user", Usage: "give people credentials for a server, revoke them, or show each one's use",
		ArgsUsage: "add NAME  |  revoke NAME  |  list",
		Description: "Example:\n  surtune user add ada\n  surtune user add visitor --role reader\n" +
			"  surtune user revoke ada\n  surtune user list\n\n" +
			"It needs the administrator's access file, which is the one that `serve` writes. A reader can run nothing.\n" +
			"A member submits runs, and starts workers for them. A host may also start shared workers, and so can\n" +
			"reach everyone's files. Revoking a user ends their connections and cancels their runs.",
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name: "role", Value: string(credentials.Member), Usage: "add the user as a `reader`, member or host",
			},
			&cli.StringFlag{Name: "access", Usage: "write the new credentials to `FILE`", DefaultText: "NAME.access"},
			command.JSONFlag(),
		},
		Action: manageUsers,
	}
}

func manageUsers(c *cli.Context) error {
	var act func(*cli.Context, *transport.Conn, string) error
	switch verb, words := c.Args().First(), c.Args().Len(); {
	case verb == "add" && words == 2:
		act = addUser
	case c.IsSet("role") || c.IsSet("access"):
		return spec.BadCall("--role and --access go with `surtune user add NAME`")
	case verb == "revoke" && words == 2:
		act = revokeUser
	case verb == "list" && words == 1, words == 0:
		act = listUsers
	default:
		return spec.BadCall("write `surtune user add NAME`, `surtune user revoke NAME` or `surtune user list`")
	}

	conn, err := command.DialServer(c)
	if err != nil {
		return err
	}
	defer conn.Close()
	return act(c, conn, c.Args().Get(1))
}

// addUser writes the file first, so the server never admits a token that nobody has.
func addUser(c *cli.Context, conn *transport.Conn, name string) error {
	user := credentials.User{Name: name, Role: credentials.Role(c.String("role"))}
	if err := user.Check(); err != nil {
		return spec.BadCall("%v", err)
	}
	path := cmp.Or(c.String("access"), name+".access")
	if _, err := os.Lstat(path); err == nil {
		return spec.BadCall("%s exists; remove it, or name another file with --access", path)
	}

	own, err := credentials.Load(credentials.Path())
	if err != nil {
		return err
	}
	file, grant := own.Issue(user)
	if err := file.Save(path); err != nil {
		return fmt.Errorf("cannot write the access file: %w", err)
	}
	if _, err := command.AskServer(c, conn, protocol.AddUser, grant); err != nil {
		return errors.Join(err, os.Remove(path))
	}

	if c.Bool("json") {
		return render.JSON(c, struct {
			credentials.User
			Access string `json:"access"`
		}{user, path})
	}
	render.Notice(c, "%s is a %s now; hand over %s, for %s to name", name, user.Role, path, credentials.Variable)
	return nil
}

func revokeUser(c *cli.Context, conn *transport.Conn, name string) error {
	cancelled, err := command.AskServer(c, conn, protocol.RevokeUser, name)
	if err != nil {
		return err
	}

	if c.Bool("json") {
		return printCancelled(c, cancelled)
	}
	render.Notice(c, "revoked %s, and cancelled %s", name, human.Count(len(cancelled), "run"))
	return nil
}

func listUsers(c *cli.Context, conn *transport.Conn, _ string) error {
	users, err := command.AskServer(c, conn, protocol.ListUsers, protocol.Nothing{})
	if err != nil {
		return err
	}
	for i := range users {
		users[i].Name = credentials.Label(users[i].Name)
	}

	if c.Bool("json") {
		return render.JSON(c, struct {
			Users []protocol.Usage `json:"users"`
		}{users})
	}
	out := render.NewSheet(c.App.Writer)
	out.Row("USER", "ROLE", "CALLS", "RUNS", "TIME", "CPU TIME", "GPU TIME")
	for _, u := range users {
		out.Row(u.Name, string(u.Role), strconv.Itoa(u.Calls), strconv.Itoa(u.Runs),
			human.Duration(u.Seconds), human.Duration(u.CPUSeconds), human.Duration(u.GPUSeconds))
	}
	return out.Flush()
}
