package transport

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

// layouts starts all that a server needs, and gives each stream's layout.
func layouts(t *testing.T, c *Conn) (all []Layout) {
	t.Helper()
	told := must(c.MakeStores(t.Context()))(t)
	must(c.outcomeStream(t.Context(), true))(t)

	for _, name := range []string{c.streamOf(files), c.streamOf(bulk), c.name("outcomes")} {
		config := must(c.stream.Stream(t.Context(), name))(t).CachedInfo().Config
		all = append(all, Layout{Replicas: config.Replicas, Size: config.MaxBytes})
	}
	if told != all[0] {
		t.Errorf("the layout was given as %v, but is %v", told, all[0])
	}
	return all
}

func TestReplicasOutlastARestartWhileANodeIsDown(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t, 3)
	want := slices.Repeat([]Layout{{Replicas: 3, Size: -1}}, 3)
	if got := layouts(t, connectTo(t, nodes[0])); !slices.Equal(got, want) {
		t.Fatalf("through one of three nodes, the streams begin as %v", got)
	}

	nodes[2].Shutdown()
	if got := layouts(t, connectTo(t, nodes[0])); !slices.Equal(got, want) {
		t.Errorf("with a node down, the streams become %v", got)
	}
}

func TestTwoNodesKeepOneReplica(t *testing.T) {
	t.Parallel()
	c := connectTo(t, startCluster(t, 2)[0])
	for range 2 {
		if got := layouts(t, c); !slices.Equal(got, slices.Repeat([]Layout{{Replicas: 1, Size: -1}}, 3)) {
			t.Errorf("the streams are %v", got)
		}
	}
}

func TestAccountThatRequiresSizesGetsStreamsWithinItsRoom(t *testing.T) {
	t.Parallel()
	const room = 8 << 20
	node := startNATS(t, server.Options{})
	must(0, node.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{
		"": {MaxStore: room, MaxStreams: -1, MaxConsumers: -1, MaxBytesRequired: true},
	}))(t)
	c := connectTo(t, node)

	want := []Layout{{1, room / 2}, {1, room / 4}, {1, room / 8}}
	for range 2 {
		if got := layouts(t, c); !slices.Equal(got, want) {
			t.Fatalf("the streams are %v", got)
		}
	}
	must(c.Intake(t.Context(), true, func(protocol.Outcome, func()) {}))(t)()

	err := c.Put(t.Context(), "too much", bytes.NewReader(make([]byte, 5<<20)))
	if err == nil || errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), "surtune gc") {
		t.Errorf("a full store gives %v", err)
	}
}
