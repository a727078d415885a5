package command

import (
	"context"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/client"
	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/replica"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/render"
)

// requestLimit is how long a command waits for one answer of the server.
const requestLimit = time.Minute

const withServer = "With a server:"

// QueueFlag is --queue.
func QueueFlag() cli.Flag {
	return &cli.StringFlag{
		Name:     "queue",
		Usage:    "put the runs in the queue `NAME`",
		EnvVars:  []string{"SURTUNE_QUEUE"},
		Category: withServer,
	}
}

// PriorityFlag is --priority.
func PriorityFlag() cli.Flag {
	return &cli.IntFlag{
		Name:     "priority",
		Base:     10,
		Usage:    "start them before those of their queue with a lower `NUMBER`",
		Category: withServer,
	}
}

// ClientOptions says where a command's runs are made. With a server and no -j, the number at a time is 0.
func ClientOptions(c *cli.Context, server *replica.Server, notice func(string)) client.Options {
	o := client.Options{Server: server, Jobs: c.Int("j"), Notice: notice}
	if server != nil {
		o.Queue, o.Priority = c.String("queue"), c.Int("priority")
		if !c.IsSet("j") {
			o.Jobs = 0
		}
	}
	return o
}

// NamedServer gives the server that SURTUNE_SERVER names, or nil.
func NamedServer() (*replica.Server, error) {
	server, err := replica.Named()
	if err != nil {
		return nil, spec.BadCall("%v", err)
	}
	return server, nil
}

// NoServer is the error of a command that needs a server and has none.
func NoServer(c *cli.Context) error {
	return spec.BadCall("%s needs a server: start `surtune serve --access FILE`, and set %s=FILE", c.Command.Name,
		credentials.Variable)
}

// DialServer connects to the server, and sends it what waits in this folder's outbox.
func DialServer(c *cli.Context) (*transport.Conn, error) {
	server, err := NamedServer()
	if err != nil {
		return nil, err
	} else if server == nil {
		return nil, NoServer(c)
	}
	l, err := server.Conn(c.Context)
	if root, rootErr := statedir.For("."); err == nil && rootErr == nil {
		_ = server.Drain(c.Context, root) // the next command tries again
	}
	return l, err
}

// AskServer makes one request, and waits a limited time for its answer.
func AskServer[Q, A any](c *cli.Context, l *transport.Conn, route protocol.Route[Q, A], question Q) (A, error) {
	ctx, cancel := context.WithTimeout(c.Context, requestLimit)
	defer cancel()
	return transport.Request(ctx, l, route, question)
}

// useServer turns the target's state into a replica, if there is a server. A
// call must not fail for a bad access file, so `run` then goes on without.
func (t *Target) useServer(c *cli.Context) (err error) {
	if statedir.SwitchedOff() || t.Listed && !t.State.IsReplica() {
		return nil
	}
	t.Server, err = NamedServer()
	if err == nil && t.Server != nil {
		t.State, err = t.Server.State(t.App)
	}
	if name := c.Command.Name; err != nil && (name == "run" || name == "doctor") {
		render.Notice(c, "%v; this command uses the state folder alone", err)
		t.Server, t.State.Name = nil, t.Spec.Name
		return nil
	}
	return err
}
