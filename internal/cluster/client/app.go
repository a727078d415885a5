package client

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/learner"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/runner/reads"
	"github.com/surtune/surtune/internal/store/record"
)

// App is a registered app. With a server, its state is the replica of the server's.
type App struct {
	engine.App
	// Learner reads its history and brings its models up to date, here or on the server.
	Learner *learner.Learner

	client *Client
	id     protocol.AppID
	runner runner.Runner
	own    string // its fingerprint on this machine
	// theirs is the fingerprint of the last run that a server's worker has made, if any.
	theirs atomic.Pointer[string]
}

// Register readies the client for an app's runs. A server is sent the spec's files.
func (c *Client) Register(ctx context.Context, app engine.App, runner runner.Runner) (_ *App, err error) {
	app.Loaded = &snapshot.Cache{}
	a := &App{App: app, client: c, runner: runner}
	if !c.Remote() {
		a.Learner = &learner.Learner{App: app, Warn: c.notice}
		c.local.register(a)
		return a, nil
	}
	a.runner.Remote = transfer.Remote(c.conn)
	a.State, err = c.Server.State(app)
	if err != nil {
		return nil, err
	}
	present, promised, err := c.Offers(ctx)
	if err != nil {
		return nil, err
	}
	a.Spec = a.Spec.Among(nil)
	if len(present)+len(promised) > 0 {
		a.Spec = a.Spec.Among(a.Spec.DevicesOn(nil, slices.Concat(present, promised)...))
	}
	slow := time.AfterFunc(10*time.Second, func() { c.notice("still sending the app's files to the server") })
	e, err := Registration(ctx, c.conn, a.App, runner)
	slow.Stop()
	if err != nil {
		return nil, err
	}
	registered, err := persist(ctx, c, protocol.Register, e)
	if err != nil {
		return nil, err
	}
	a.id, a.own = registered.App, a.Fingerprint
	a.adopt(a.verified(registered.Fingerprint))
	if a.Spec.Learns() {
		err = c.Server.Refresh(ctx, a.App)
	}
	return a, err
}

// adopt makes the app the version that the workers have.
func (a *App) adopt(fingerprint string) {
	a.noteVersion(fingerprint)
	a.Fingerprint = fingerprint
	a.Learner = &learner.Learner{App: a.App, Server: a.client.Server, Warn: a.client.notice}
}

func (a *App) noteVersion(fingerprint string) {
	a.theirs.Store(&fingerprint)
	if reads.Base(fingerprint) != reads.Base(a.own) {
		a.client.notice(fmt.Sprintf("the workers have another version of %s than this machine (a program, library, "+
			"variable or file that does not travel); "+
			"results are those of theirs, and do not answer a `run` here", a.Spec.Name))
	}
}

// current gives the app with the fingerprint of the workers' latest run, so that their audits count against its gate.
func (a *App) current() engine.App {
	app := a.App
	if theirs := a.theirs.Load(); theirs != nil {
		app.Fingerprint = *theirs
	}
	app.Fingerprint = a.verified(app.Fingerprint)
	return app
}

// verified brings a fingerprint up to date with the files that the program was seen to read.
func (a *App) verified(fingerprint string) string {
	switch {
	case !a.runner.WatchesReads():
		return fingerprint
	case a.client.Remote():
		return a.runner.Reads(fingerprint).FingerprintOnWorkers()
	}
	return a.runner.Reads(fingerprint).Fingerprint()
}

// Within gives an app that is registered in the server of this very process, and so has no replica.
func (c *Client) Within(app engine.App, id protocol.AppID) *App {
	a := &App{App: app, client: c, id: id}
	a.runner = runner.Runner{Spec: app.Spec, State: app.State, Hasher: c.hasher}
	a.runner.Remote = transfer.Remote(c.conn)
	return a
}

// Registration describes an app for a server's workers, and sends its files.
func Registration(
	ctx context.Context, conn *transport.Conn, app engine.App, runner runner.Runner,
) (e protocol.Registration, err error) {
	e = protocol.Registration{Entry: catalog.Of(app), Env: runner.Variables()}
	e.Seeded = app.Spec.Cache && runner.UsesSeed()
	if runner.Typed {
		d := app.Spec.Delimiters
		for _, word := range app.Spec.Run.Words {
			e.Command = append(e.Command, word.Fill(func(expression string) string { return d.Open + expression + d.Close }))
		}
		e.Dir = runner.Dir
		return e, nil
	}
	paths, err := runner.StagedFiles()
	if err == nil {
		e.Files, err = send(ctx, conn, paths, runner.Hasher)
	}
	return e, err
}

func send(
	ctx context.Context, conn *transport.Conn, paths []string, hasher *fingerprint.Hasher,
) (protocol.Manifest, error) {
	m, err := transfer.Describe(paths, hasher)
	if err == nil {
		err = transport.Retry(ctx, 0, func(ctx context.Context) error { return transfer.Send(ctx, conn, m) })
	}
	if err != nil {
		return nil, fmt.Errorf("cannot send files to the server: %w", err)
	}
	return m, nil
}

// Workers gives the machines that placement may choose among. It is never nil.
func (a *App) Workers(ctx context.Context) []record.Machine {
	machines := []record.Machine{}
	if !a.client.Remote() || len(a.Spec.Knobs) == 0 {
		return machines
	}
	present, _, _ := a.client.Offers(ctx) // those last seen will do
	for _, offer := range present {
		if m := machine.Key(offer, a.Spec.UsesGPUs()); !slices.Contains(machines, m) {
			machines = append(machines, m)
		}
	}
	return machines
}
