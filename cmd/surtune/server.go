package main

import (
	"context"
	"runtime"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/access"
	"github.com/surtune/surtune/internal/fleet"
	"github.com/surtune/surtune/internal/link"
	"github.com/surtune/surtune/internal/mirror"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/state"
	"github.com/surtune/surtune/internal/wire"
)

// requestLimit is how long a command waits for one answer of the server.
const requestLimit = time.Minute

const withServer = "With a server:"

func queueFlag() cli.Flag {
	return &cli.StringFlag{Name: "queue", Usage: "put the runs in the queue `NAME`", EnvVars: []string{"SURTUNE_QUEUE"}, Category: withServer}
}

func priorityFlag() cli.Flag {
	return &cli.IntFlag{Name: "priority", Base: 10, Usage: "start them before those of their queue with a lower `NUMBER`", Category: withServer}
}

// fleetOptions says where a command's runs are made. With a server and no -j, the number at a time is 0.
func fleetOptions(c *cli.Context, server *mirror.Server, notice func(string)) fleet.Options {
	o := fleet.Options{Server: server, Jobs: c.Int("j"), Notice: notice}
	if server != nil {
		if o.Queue, o.Priority = c.String("queue"), c.Int("priority"); !c.IsSet("j") {
			o.Jobs = 0
		}
	}
	return o
}

// namedServer gives the server that SURTUNE_SERVER names, or nil.
func namedServer() (*mirror.Server, error) {
	server, err := mirror.Named()
	if err != nil {
		return nil, spec.BadCall("%v", err)
	}
	return server, nil
}

func noServer(c *cli.Context) error {
	return spec.BadCall("%s needs a server: start `surtune serve --access FILE`, and set %s=FILE", c.Command.Name, access.Variable)
}

// dialServer connects to the server, and sends it what waits in this folder's outbox.
func dialServer(c *cli.Context) (*link.Link, error) {
	server, err := namedServer()
	if err != nil {
		return nil, err
	} else if server == nil {
		return nil, noServer(c)
	}
	l, err := server.Link(c.Context)
	if root, rootErr := state.For("."); err == nil && rootErr == nil {
		_ = server.Drain(c.Context, root) // the next command tries again
	}
	return l, err
}

func askServer[Q, A any](c *cli.Context, l *link.Link, route wire.Route[Q, A], question Q) (A, error) {
	ctx, cancel := context.WithTimeout(c.Context, requestLimit)
	defer cancel()
	return link.Ask(ctx, l, route, question)
}

// useServer turns the target's state into a mirror, if there is a server. A
// call must not fail for a bad access file, so `run` then goes on without.
func (t *target) useServer(c *cli.Context) (err error) {
	if state.SwitchedOff() || t.listed && !t.State.IsMirror() {
		return nil
	}
	if t.server, err = namedServer(); err == nil && t.server != nil {
		t.State, err = t.server.State(t.App)
	}
	if name := c.Command.Name; err != nil && (name == "run" || name == "doctor") {
		notice(c, "%v; this command uses the state folder alone", err)
		t.server, t.State.Name = nil, t.Spec.Name
		return nil
	}
	return err
}

// collectRarely spares a process with a small heap and many messages most
// garbage collections, until release is called. The pages that it reserves are
// never touched, and unlike a higher GOGC it costs a large heap nothing.
func collectRarely() (release func()) {
	ballast := make([]byte, 16<<20)
	return func() { runtime.KeepAlive(ballast) }
}
