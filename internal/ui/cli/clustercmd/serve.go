package clustercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/batch"
	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/httpauth"
)

const loopback = "127.0.0.1"

// ServeCommand is `surtune serve`, which runs a server.
func ServeCommand() *cli.Command {
	const external = "With an existing NATS cluster:"
	return &cli.Command{
		Name: "serve", Usage: "run the queue, the histories and the learning of a whole group", ArgsUsage: "[SPEC]...",
		Description: "Example:\n  surtune serve --access ~/surtune.access &\n  export SURTUNE_SERVER=~/surtune.access\n" +
			"  surtune worker &\n  surtune sweep ions.yaml -n 80\n\n" +
			"The access file appears once the server is ready. It is the administrator's, and runs code on the workers;\n" +
			"`surtune user add` gives other people their own.\n" +
			"The server keeps its state in ./.surtune, or in SURTUNE_DIR. " +
			"Specs that are named here can be called over HTTP at once, and calls follow edits to them.",
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name:        "access",
				Usage:       "write the credentials for clients and workers to `FILE`",
				DefaultText: "server/access.json in the state folder",
			},
			&cli.StringFlag{
				Name:        "listen",
				Usage:       "take clients and workers on this `ADDRESS`, such as 0.0.0.0:4222",
				DefaultText: "loopback, and the port of last time",
			},
			&cli.StringFlag{
				Name:        "http",
				Usage:       "serve the dashboard, JSON API and UM-Bridge on this `ADDRESS`; beyond loopback, over TLS",
				DefaultText: "loopback, and the port of last time",
			},
			&cli.StringSliceFlag{
				Name: "host", Usage: "the `NAME` by which others reach this machine", DefaultText: "its host name",
			},
			&cli.StringFlag{
				Name:  "clusters",
				Usage: "read queues' weights and caps, and the batch systems to get workers from, in this YAML `FILE`",
			},
			&cli.StringFlag{
				Name:  "lease",
				Value: "15s",
				Usage: "place a worker's runs again after it has been silent for this `TIME`",
			},
			&cli.IntFlag{
				Name: "attempts", Value: 5, Base: 10, Usage: "record a run as lost after `N` attempts that were cut off",
			},
			&cli.StringFlag{
				Name:     "nats",
				Usage:    "use the NATS servers at these comma-separated `URLS`, over TLS",
				Category: external,
			},
			&cli.StringFlag{
				Name:     "nats-auth",
				Usage:    "`FILE` with their credentials: a .creds file, user:password, or a token",
				Category: external,
			},
			&cli.StringFlag{Name: "nats-ca", Usage: "trust only the certificates in this PEM `FILE`", Category: external},
		},
		Action: serve,
	}
}

func serve(c *cli.Context) error {
	config, err := serverConfig(c)
	if err != nil {
		return err
	}
	clusters, err := namedClusters(c)
	if err != nil {
		return err
	}
	config.Queues, config.Promised = clusters.Queues, clusters.Offers()
	path, err := filepath.Abs(cmp.Or(c.String("access"), filepath.Join(config.Root.Server(), "access.json")))
	if err != nil || !credentials.Replaceable(path) {
		return spec.BadCall("%s exists, and is no access file; remove it or choose another name", path)
	}
	targets, err := servedTargets(c)
	if err != nil {
		return err
	}
	ctx, ended := command.Interruptible()
	defer func() { _ = ended(nil) }() // a signal is the usual end of a server
	paceCollector()
	// Once it has run, a full disk only pauses it.
	for ran, said := false, ""; ctx.Err() == nil; {
		err := serveOnce(ctx, c, config, clusters, path, targets)
		ran = ran || errors.Is(err, errStoreFailed)
		if err == nil || !ran {
			return err
		}
		if err.Error() != said {
			config.Log("%v; trying again every few seconds, while workers hold their outcomes", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
		said = err.Error()
	}
	return nil
}

var errStoreFailed = errors.New("the object store cannot be written")

// serveOnce serves until ctx ends, or the object store fails.
func serveOnce(
	ctx context.Context, c *cli.Context, config server.Config, clusters batch.Config, path string,
	targets []*command.Target,
) error {
	s, err := server.Start(ctx, config)
	if err != nil {
		return err
	}
	defer s.Close()
	for _, t := range targets {
		if err := s.Serve(ctx, opener(c, t)); err != nil {
			return err
		}
	}
	file := credentials.File{Server: s.Identity.Server, NATS: s.NATS, Token: s.Identity.Token}
	stopWeb, err := serveWeb(c, s, &file)
	if err != nil {
		return err
	}
	defer stopWeb()
	pilots, err := openPilots(s, clusters, path)
	if err != nil {
		return err
	}
	if err := file.Save(path); err != nil {
		return fmt.Errorf("cannot write the access file: %w", err)
	}
	s.Log("ready at %s; clients and workers need %s=%s", s.NATS.URL, credentials.Variable, spec.Quote(path))
	showDashboardLink(c, s, file)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case err := <-s.Broken:
			stop(fmt.Errorf("%w: %w", errStoreFailed, err))
		case <-ctx.Done():
		}
	}()
	pilots.Run(ctx)
	if errors.Is(context.Cause(ctx), errStoreFailed) {
		return context.Cause(ctx)
	}
	s.Log("stopping; runs under way go on, and are stored when the server is back")
	return nil
}

func serverConfig(c *cli.Context) (config server.Config, err error) {
	config = server.Config{Attempts: c.Int("attempts"), Log: logger(c.App.ErrWriter)}
	config.Root, err = statedir.For(".")
	if err != nil {
		return config, err
	}
	config.Lease, err = durationFlag(c, "lease")
	if err != nil {
		return config, err
	} else if config.Lease < time.Second {
		return config, spec.BadCall("--lease must be 1s or more")
	}
	config.Host, config.Port, err = splitAddress(c, "listen")
	if err != nil {
		return config, err
	}
	config.Advertise = advertised(c, config.Host)
	config.External, err = externalNATS(c)
	if err != nil {
		return config, err
	}
	return config, command.AtLeastOne(c, "attempts")
}

// logger stamps lines with the time, for a process that runs for days.
func logger(out io.Writer) func(string, ...any) {
	var mu sync.Mutex
	return func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(out, time.Now().Format(time.DateTime), "surtune:", human.Plain(fmt.Sprintf(format, args...)))
	}
}

// durationFlag reads a time such as 90s or 2h. A flag with no value gives 0.
func durationFlag(c *cli.Context, name string) (time.Duration, error) {
	seconds, ok := spec.ParseSeconds(c.String(name))
	if c.String(name) != "" && (!ok || seconds <= 0 || seconds > 1e9) {
		return 0, spec.BadCall("--%s %s is no time; write it as 90s, 10m or 2h", name, c.String(name))
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// splitAddress reads HOST:PORT, a host, or a port of loopback.
func splitAddress(c *cli.Context, flag string) (host string, port int, err error) {
	address := c.String(flag)
	host, digits, err := net.SplitHostPort(address)
	switch _, notIP := netip.ParseAddr(address); {
	case err == nil:
		host = cmp.Or(host, "0.0.0.0")
	case strings.Trim(address, "0123456789") == "":
		host, digits = loopback, address
	case notIP == nil || !strings.Contains(address, ":"):
		host = address
	default:
		digits = address
	}
	number, err := strconv.ParseUint(cmp.Or(digits, "0"), 10, 16)
	if err != nil {
		return "", 0, spec.BadCall("--%s %s is not an address; write it as 4222, 0.0.0.0 or 0.0.0.0:4222", flag, address)
	}
	return host, int(number), nil
}

// advertised gives the name under which others find what listens on host.
func advertised(c *cli.Context, host string) string {
	if names := c.StringSlice("host"); len(names) > 0 && !httpauth.IsLoopback(host) {
		return names[0]
	}
	if ip, err := netip.ParseAddr(host); err == nil && ip.IsUnspecified() {
		return statedir.Host()
	}
	return host
}

func externalNATS(c *cli.Context) (*credentials.NATS, error) {
	switch url := c.String("nats"); {
	case url == "" && (c.IsSet("nats-auth") || c.IsSet("nats-ca")):
		return nil, spec.BadCall("--nats-auth and --nats-ca go with --nats URL")
	case url == "":
		return nil, nil
	case c.IsSet("listen"):
		return nil, spec.BadCall("--listen is for the embedded NATS server, so it does not go with --nats")
	case strings.Contains(url, "@") || !c.IsSet("nats-auth"):
		return nil, spec.BadCall("give the credentials for --nats in a file, with --nats-auth FILE: " +
			"every user of this machine can read a command line")
	}
	to, err := credentials.External(c.String("nats"), c.String("nats-auth"), c.String("nats-ca"))
	if err != nil {
		return nil, spec.BadCall("%v", err)
	}
	return &to, nil
}

// servedTargets opens the specs on the command line.
func servedTargets(c *cli.Context) (targets []*command.Target, err error) {
	paths, argv := command.Arguments(c)
	if argv != nil {
		return nil, spec.BadCall("serve takes specs, and no command")
	}
	// The server is no client, not even of itself.
	if err := os.Unsetenv(credentials.Variable); err != nil {
		return nil, err
	}
	for _, path := range paths {
		t, err := openServed(c, path)
		if err != nil {
			return nil, err
		}
		targets = append(targets, t)
	}
	return targets, nil
}

func openServed(c *cli.Context, path string) (*command.Target, error) {
	t, err := command.OpenWords(c, []string{path}, nil)
	if err == nil {
		err = t.Identify()
	}
	if err != nil {
		return nil, err
	}
	t.Spec = t.Spec.Among(nil)
	return t, nil
}

// opener gives a target that has been checked, and from then on reads its spec anew.
func opener(c *cli.Context, t *command.Target) server.Opener {
	given := false
	return func() (engine.App, runner.Runner, error) {
		if !given {
			given = true
			return t.App, t.Runner, nil
		}

		now, err := openServed(c, t.Spec.Path)
		if err != nil {
			return engine.App{}, runner.Runner{}, err
		}
		return now.App, now.Runner, nil
	}
}
