package transport

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// startNATS starts a server with JetStream on loopback.
func startNATS(t *testing.T, o server.Options) *server.Server {
	t.Helper()
	o.Host, o.Port, o.JetStream, o.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, t.TempDir()
	o.NoSigs, o.NoLog = true, true

	node := must(server.NewServer(&o))(t)
	node.Start()
	t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
	if !node.ReadyForConnections(time.Minute) {
		t.Fatal("a NATS server did not start")
	}
	return node
}

// startCluster starts nodes that do not tell their clients of each other.
func startCluster(t *testing.T, size int) (nodes []*server.Server) {
	t.Helper()
	var routes []*url.URL
	var ports []int
	for range size {
		l := must(net.Listen("tcp", "127.0.0.1:0"))(t)
		routes = append(routes, &url.URL{Scheme: "nats", Host: l.Addr().String()})
		ports = append(ports, l.Addr().(*net.TCPAddr).Port)
		must(0, l.Close())(t)
	}

	for i, port := range ports {
		nodes = append(nodes, startNATS(t, server.Options{
			ServerName: fmt.Sprint("node", i), Routes: routes,
			Cluster: server.ClusterOpts{Name: "lab", Host: "127.0.0.1", Port: port, NoAdvertise: true},
		}))
	}

	formed := func(n *server.Server) bool { return len(n.JetStreamClusterPeers()) == size }
	for deadline := time.Now().Add(time.Minute); !slices.ContainsFunc(nodes, formed); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the cluster has not formed")
		}
	}
	return nodes
}

func connectTo(t *testing.T, node *server.Server) *Conn {
	t.Helper()
	conn := must(nats.Connect(node.ClientURL(), nats.Timeout(time.Minute), nats.MaxReconnects(-1),
		nats.ReconnectWait(time.Millisecond), nats.ReconnectJitter(0, 0), nats.ReconnectBufSize(-1)))(t)
	t.Cleanup(conn.Close)
	return must(Over(conn, "test"))(t)
}

// withStores gives a connection to a server that has the object stores.
func withStores(t *testing.T, o server.Options) *Conn {
	t.Helper()
	c := connectTo(t, startNATS(t, o))
	must(c.MakeStores(t.Context()))(t)
	return c
}
