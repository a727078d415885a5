package clustercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/cluster/worker"
	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/scheduler"
)

const (
	// firstContact is how long a new worker tries to reach its server.
	firstContact = 3 * time.Minute
	// healthCheck is the time between looks at the GPUs.
	healthCheck = 30 * time.Second
	maxCores    = 1 << 16
)

// WorkerCommand is `surtune worker`, which makes a server's runs on this machine.
func WorkerCommand() *cli.Command {
	return &cli.Command{
		Name: "worker", Usage: "make a server's runs on this machine",
		Description: "Example:\n  SURTUNE_SERVER=~/surtune.access surtune worker --cores 8 --resource licence=2\n\n" +
			"It offers the cores, memory and GPUs that it may use. Ctrl-C stops its runs, and the server places them again.",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "cores", Base: 10, Usage: "offer `N` cores", DefaultText: "all that it may use"},
			&cli.StringFlag{
				Name: "memory", Usage: "offer this `SIZE` of memory, such as 64G", DefaultText: "all that it may use",
			},
			&cli.StringSliceFlag{Name: "resource", Usage: "also offer a named resource: `fpga=2`"},
			&cli.BoolFlag{Name: "shared", Usage: "make every user's runs, and not only your own; they run under your account"},
			&cli.StringFlag{Name: "idle", Usage: "leave after this `TIME` without work"},
			&cli.StringFlag{Name: "lifetime", Usage: "leave after this `TIME`, and start no run that is expected to outlast it"},
			&cli.StringFlag{Name: "dir", Usage: "keep the runs' folders under `FOLDER`", DefaultText: "TMPDIR"},
			&cli.StringFlag{Name: "name", Usage: "appear under this `NAME`", DefaultText: "the host's name and the process ID"},
			&cli.IntFlag{Name: "nodes", Base: 10, Usage: "offer a whole batch job of `N` nodes, to one run at a time"},
			&cli.StringFlag{Name: "pilot", Usage: "the `NAME` under which the server submitted this worker's batch job"},
		},
		Action: work,
	}
}

func work(c *cli.Context) error {
	shape, shapeErr := offerShape(c)
	idle, idleErr := durationFlag(c, "idle")
	lifetime, lifetimeErr := durationFlag(c, "lifetime")
	server, serverErr := command.NamedServer()
	switch err := cmp.Or(shapeErr, idleErr, lifetimeErr, serverErr); {
	case err != nil:
		return err
	case c.Args().Len() > 0:
		return spec.BadCall("worker takes no arguments; %s names its server", credentials.Variable)
	case server == nil:
		return command.NoServer(c)
	}
	paceCollector()
	log := logger(c.App.ErrWriter)
	w := &worker.Worker{
		Name:   cmp.Or(c.String("name"), fmt.Sprintf("%s:%d", statedir.Host(), os.Getpid())),
		Pilot:  c.String("pilot"),
		Shared: c.Bool("shared"),
		Idle:   idle,
	}
	if lifetime > 0 {
		w.Expires = time.Now().Add(lifetime)
	}
	ctx, ended := command.Interruptible()
	defer func() { _ = ended(nil) }() // a signal is the usual end of a worker
	var err error
	w.Conn, err = reach(ctx, cmp.Or(min(idle, firstContact), firstContact), log)
	if err != nil {
		return err
	}
	defer w.Conn.Close()
	if err := checkRole(w.Conn.User, w.Shared); err != nil {
		return err
	}
	dir, release, err := worker.NewFolder(c.String("dir"))
	if err != nil {
		return err
	}
	defer release()
	w.Offer = watchOffer(ctx, shape, log)
	site := &worker.Site{Conn: w.Conn, Dir: dir, Offer: w.Offer}
	if release, sole := worker.ClaimCores(); sole {
		defer release()
	} else {
		site.Unbound = true
		log("another worker has the same cores, so runs are not bound to theirs; give each its own with taskset")
	}
	sites := &worker.Sites{Own: site}
	w.Execute, w.Joined = sites.Execute, func() {
		log("%s works for the server, with %s", w.Name, describeOffer(w.Offer()))
	}
	err = w.Serve(ctx)
	if unsent := sites.Close(); len(unsent) > 0 {
		return errors.Join(err, fmt.Errorf("some kept files did not reach the server, and stay in %s",
			strings.Join(unsent, ", ")))
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// checkRole refuses a worker to which the server would not give the runs that it expects.
func checkRole(u credentials.User, shared bool) error {
	switch {
	case !u.MayRun():
		return credentials.ErrReadOnly
	case shared && !u.MayShare():
		return spec.BadCall("a shared worker reaches everyone's files, so it needs a host's credentials; " +
			"the administrator issues those with `surtune user add NAME --role host`")
	}
	return nil
}

// reach waits a while for a server that is starting.
func reach(ctx context.Context, timeout time.Duration, log func(string, ...any)) (conn *transport.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, max(timeout, 15*time.Second))
	defer cancel()
	said := false
	err = transport.Retry(ctx, 15*time.Second, func(ctx context.Context) (err error) {
		conn, err = transport.Dial(ctx, credentials.Path())
		if errors.Is(err, transport.ErrUnreachable) && !said {
			said = true
			log("%v; trying on", err)
		}
		return err
	})
	return conn, err
}

// offerShape gives a function that applies the flags to what the machine has.
func offerShape(c *cli.Context) (func(scheduler.Offer) scheduler.Offer, error) {
	memory, ok := spec.ParseBytes(c.String("memory"))
	if c.IsSet("memory") && (!ok || memory < 1<<20 || memory > 1<<60) {
		return nil, spec.BadCall("--memory %s is no size of memory; write it as 512M or 64G", c.String("memory"))
	}
	if c.Int("cores") > maxCores {
		return nil, spec.BadCall("--cores must be %d or fewer", maxCores)
	}
	var named []scheduler.Amount
	for _, word := range c.StringSlice("resource") {
		name, number, _ := strings.Cut(word, "=")
		count, ok := text.Number(number)
		if name == "" || !ok || !(count > 0 && count < 1e15) {
			return nil, spec.BadCall("--resource %s needs a name and a count, as in fpga=2", word)
		}
		named = append(named, scheduler.Amount{Name: name, Count: count})
	}
	return func(o scheduler.Offer) scheduler.Offer {
		o.Named, o.Memory = named, cmp.Or(int64(memory), o.Memory)
		if c.Int("nodes") > 1 {
			o.Nodes = c.Int("nodes")
		}
		// Cores beyond the machine's are only counted, and no run is bound to them.
		cores := cmp.Or(c.Int("cores"), len(o.Cores))
		for id := maxCores; len(o.Cores) < cores; id++ {
			o.Cores = append(o.Cores, id)
		}
		o.Cores = o.Cores[:cores]
		return o
	}, command.AtLeastOne(c, "cores", "nodes")
}

// watchOffer keeps the devices' health fresh.
func watchOffer(
	ctx context.Context, shape func(scheduler.Offer) scheduler.Offer, log func(string, ...any),
) func() scheduler.Offer {
	var current atomic.Pointer[scheduler.Offer]
	offer, err := machine.Offer()
	speeds := measureGPUs(offer.Devices, log)
	current.Store(new(shape(speeds.addTo(offer))))
	if err != nil {
		log("%v", err)
	}
	go func() {
		for len(offer.Devices) > 0 {
			select {
			case <-ctx.Done():
				return
			case <-time.After(healthCheck):
			}
			// A probe that fails once says nothing new about the devices.
			if fresh, err := machine.Offer(); err == nil {
				current.Store(new(shape(speeds.addTo(fresh))))
			}
		}
	}()
	return func() scheduler.Offer { return *current.Load() }
}
