//go:build cluster

package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/dev/testcluster"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
)

// host is a machine with a network and a folder of its own.
type host struct {
	*testcluster.Host
	*project
	process *daemon
}

// lab is a server and its workers, each on a host.
type lab struct {
	t       *testing.T
	network *testcluster.Network
	server  *host
	workers []*host
}

var (
	distant = testcluster.Link{Delay: 25 * time.Millisecond, Loss: 0.01}
	lossy   = testcluster.Link{Delay: 5 * time.Millisecond, Loss: 0.1}
	cutOff  = testcluster.Link{Loss: 1}
)

func newLab(t *testing.T, workers int) *lab {
	l := &lab{t: t, network: testcluster.NewNetwork(t)}
	l.server = l.addHost(nil)
	l.serve()

	for i := range workers {
		l.workers = append(l.workers, l.addHost(nil))
		l.workers[i].SetLink(distant)
		l.work(l.workers[i])
		l.workers[i].process.await("works for the server")
	}
	return l
}

// addHost adds a host that has a copy of the access file, once there is one.
func (l *lab) addHost(content files) *host {
	h := &host{Host: l.network.AddHost(), project: newProject(l.t, content)}
	h.env = []string{credentials.Variable + "=" + h.path("access"), "TMPDIR=" + h.dir}
	if l.server == nil {
		return h
	}

	if err := os.WriteFile(h.path("access"), []byte(l.server.read("access")), 0o600); err != nil {
		l.t.Fatal(err)
	}
	return h
}

func (l *lab) serve() {
	s := l.server
	s.Do(func() {
		s.process = s.daemon("serve", "--access", "access", "--listen", s.Address.String()+":4222",
			"--lease", "4s", "--attempts", "20")
	})
	s.process.await("ready at")
}

func (l *lab) work(h *host) {
	h.Do(func() { h.process = h.daemon("worker", "--cores", "3", "--name", h.Address.String()) })
}

// await waits until the server's status has some property.
func (l *lab) await(what string, holds func(protocol.Status) bool) {
	l.t.Helper()
	waitFor(l.t, what, func() (done bool) {
		time.Sleep(200 * time.Millisecond)
		l.server.Do(func() { done = holds(l.server.queue()) })
		return done
	})
}

// partition cuts hosts off until the server has given up on a worker among them, or beyond them.
func (l *lab) partition(worker *host, hosts ...*host) {
	listed := func(s protocol.Status) bool {
		return slices.ContainsFunc(s.Workers, func(w protocol.WorkerStatus) bool { return w.Name == worker.Address.String() })
	}
	l.await("the worker to be there", listed)

	for _, h := range hosts {
		h.SetLink(cutOff)
	}
	l.await("the worker's lease to end", func(s protocol.Status) bool { return !listed(s) })
	for _, h := range hosts {
		h.SetLink(distant)
	}
}

// faults lists the things that befall a lab, given one of its workers and one of its clients.
func (l *lab) faults() []func(worker, client *host) {
	return []func(worker, client *host){
		func(worker, _ *host) {
			worker.process.signal(syscall.SIGKILL)
			l.work(worker)
		},
		func(worker, client *host) { l.partition(worker, worker, client) },
		func(_, _ *host) {
			l.server.process.signal(syscall.SIGKILL)
			l.serve()
		},
		func(worker, client *host) {
			worker.SetLink(lossy)
			client.SetLink(lossy)
		},
		func(worker, _ *host) {
			l.partition(worker, l.server)
			l.server.SetLink(testcluster.Link{})
		},
		func(worker, _ *host) {
			worker.process.signal(syscall.SIGTERM)
			l.work(worker)
		},
	}
}

// inputRows gives a table of the inputs from one number up to another.
func inputRows(from, to int) string {
	var rows strings.Builder
	rows.WriteString("i\n")
	for i := from; i < to; i++ {
		fmt.Fprintln(&rows, i)
	}
	return rows.String()
}

func doubler(rows string) files {
	return files{
		"app.yaml": "run: ./sim {{i}}\ninputs:\n  i: {int: [0, 999999]}\noutputs:\n  twice: 'twice (\\d+)'\n",
		"sim":      "#!/bin/sh\nsleep 0.03\necho twice $(($1 * 2))\n", "rows.csv": rows,
	}
}

// TEST_RUNS sets the number of runs.
func TestHostsStoreEachRunOnceThroughPartitionsDelayLossAndKills(t *testing.T) {
	testcluster.Isolated(t, func() {
		total, err := strconv.Atoi(cmp.Or(os.Getenv("TEST_RUNS"), "10000"))
		if err != nil {
			t.Fatal(err)
		}
		l := newLab(t, 3)
		clients := []*host{l.addHost(doubler(inputRows(0, total/2))), l.addHost(doubler(inputRows(total/2, total)))}
		var submit, sweep func() result
		clients[0].Do(func() {
			submit = clients[0].start(clients[0].command("submit", "app.yaml", "--from", "rows.csv", "--wait"))
		})
		clients[1].Do(func() {
			sweep = clients[1].start(clients[1].command("sweep", "app.yaml", "--from", "rows.csv", "--queue", "sweep"))
		})

		faults, random := l.faults(), rand.New(rand.NewPCG(4, 10_000))
		steps := len(faults) * (1 + total/4000)
		for step := range steps {
			waitFor(t, "more stored runs", func() bool {
				time.Sleep(100 * time.Millisecond)
				return (&site{project: l.server.project}).storedLines() > step*total/(steps+2)
			})
			faults[step%len(faults)](l.workers[random.IntN(len(l.workers))], clients[random.IntN(len(clients))])
		}
		submit().exits(0)
		sweep().exits(0)

		l.await("a record of the losses", func(s protocol.Status) bool {
			return len(s.Jobs) == 0 && len(s.LostWorkers) > 0 && len(s.Repeats) > 0
		})
		l.server.process.signal(syscall.SIGTERM)
		l.checkJournal(total)
	})
}

// checkJournal reads the server's files themselves, since readers of a history drop repeats.
func (l *lab) checkJournal(total int) {
	folders, _ := filepath.Glob(l.server.path(".surtune/journal/*"))
	written, _, err := journal.Journal{Dir: folders[0]}.ReadNew(func(string) bool { return false })
	if err != nil || len(folders) != 1 {
		l.t.Fatal(folders, err)
	}

	times, ahead := make([]int, total), 0
	for _, file := range written {
		for _, run := range file.Runs {
			i := run.Inputs["i"].Number
			if run.Status != record.OK || run.Outputs["twice"][0] != 2*i {
				l.t.Fatalf("got %+v", run)
			}
			times[int(i)]++
			if strings.Contains(run.Decision.Placement, "sent ahead") {
				ahead++
			}
		}
	}

	if i := slices.IndexFunc(times, func(n int) bool { return n != 1 }); i >= 0 {
		l.t.Errorf("i=%d is stored %d times", i, times[i])
	}
	if ahead == 0 {
		l.t.Error("no run was sent ahead, so the test shows nothing of that")
	}
}
