package clustercmd

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/ui/dashboard"
	"github.com/surtune/surtune/internal/ui/httpapi"
	"github.com/surtune/surtune/internal/ui/httpauth"
)

// shownJobs is how many waiting jobs the dashboard lists.
const shownJobs = 200

// serveWeb starts the server's HTTP side, and notes its address in the access file.
func serveWeb(c *cli.Context, s *server.Server, file *credentials.File) (stop func(), err error) {
	host, port, err := splitAddress(c, "http")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(cmp.Or(port, s.Identity.HTTPPort))))
	if err != nil && port == 0 {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give another --http", err)
	}
	_, digits, _ := net.SplitHostPort(listener.Addr().String())
	s.Identity.HTTPPort, _ = strconv.Atoi(digits)
	hosts, scheme := append(c.StringSlice("host"), httpauth.HostsOf(net.JoinHostPort(host, digits))...), "http://"
	if !httpauth.IsLoopback(host) {
		config, _ := s.Identity.TLS() // it was checked when it was loaded
		listener, scheme, file.Certificate = tls.NewListener(listener, config), "https://", s.Identity.Certificate
	}
	file.HTTP = scheme + net.JoinHostPort(advertised(c, host), digits)
	file.Dashboard = credentials.DashboardLink(file.HTTP, s.Identity.ViewToken)
	pages := dashboard.New(dashboard.Options{
		Root: s.Root, Token: s.Identity.ViewToken, Others: s.Users.Viewer, Hosts: hosts,
		Status: func() protocol.Status { return s.Dispatcher.Status(protocol.Filter{Most: shownJobs}) },
	})
	server := &http.Server{
		Handler:           httpapi.New(s, hosts, pages),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return func() { _ = server.Close() }, s.SaveIdentity()
}

// showDashboardLink prints the link on a terminal only, since it holds a token and logs are kept.
func showDashboardLink(c *cli.Context, s *server.Server, file credentials.File) {
	if out, isFile := c.App.ErrWriter.(*os.File); isFile && term.IsTerminal(int(out.Fd())) {
		s.Log("dashboard: %s", file.Dashboard)
	} else {
		s.Log("HTTP at %s; the access file holds the dashboard's link", file.HTTP)
	}
}
