package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

// line is a program that prints y = x + offset.
func line(offset string) string {
	return "#!/bin/sh\nawk \"BEGIN { print \\\"y\\\", $1 + " + offset + " }\"\n"
}

const lineSpec = "run: line {{x}}\ninputs:\n  x: {range: [0, 1]}\noutputs:\n  y: {match: 'y (\\S+)', tolerance: 2%}\n"

// withPath puts a folder of the project in front of its PATH.
func (p *project) withPath(folder string) {
	p.env = append(p.env, "PATH="+p.path(folder)+":"+os.Getenv("PATH"))
}

func TestOnceTheWorkersProgramIsSeenToDifferTheOldOneAnswersNoMore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write(files{"bin/line": line("10")})
	s.withPath("bin")
	s.worker()
	p := s.client(files{"app.yaml": lineSpec, "bin/line": line("10")})
	p.withPath("bin")
	p.ok("sweep", "app.yaml", "-n", "50", "--seed", "1")
	s.write(files{"bin/line": line("20")})
	// The worker takes a fingerprint at most every 0.1 s.
	waitFor(t, "a run of the new version", func() bool {
		return strings.Contains(p.ok("submit", "app.yaml", "x=0.5", "--exact", "--wait").stderr, "another version")
	})
	s.server.signal(syscall.SIGTERM)
	s.serve()
	file, _ := credentials.Load(s.access)
	for range 4 {
		submitted := decode[record.Run](p.ok("submit", "app.yaml", "x=0.5", "--wait", "--json"))
		posted := httpAsk(t, "POST", file.HTTP+"/api/v1/apps/app/calls", file.Token, `{"inputs": {"x": 0.5}}`).is(200).run()
		if submitted.Outputs["y"][0] != 20.5 || posted.Outputs["y"][0] != 20.5 {
			t.Fatalf("submit gave %v and HTTP %v, want 20.5", submitted.Outputs, posted.Outputs)
		}
	}
}

func TestReplicaKeepsAFailedAuditThroughAnEditThatIsUndone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.worker()
	// The program only lists a folder, which no trace takes in.
	hidden := newProject(t, files{"10": ""})
	p := s.client(files{
		"app.yaml": strings.Replace(lineSpec, "line", "./line", 1),
		"line":     line("$(ls $(printf %s " + hidden.dir + ") | tail -n 1)"),
	})
	p.ok("sweep", "app.yaml", "-n", "50", "--seed", "1")
	p.answered("app.yaml", "x=0.4")
	s.server.signal(syscall.SIGTERM)
	hidden.write(files{"20": ""})
	waitFor(t, "an audit", func() bool { return p.call("app.yaml", "x=0.4").Source == record.FromRun })
	s.serve()
	p.edit("line", "BEGIN", " BEGIN")
	p.call("app.yaml", "x=0.4")
	s.server.signal(syscall.SIGTERM)
	p.edit("line", " BEGIN", "BEGIN")
	for range 4 {
		if run := p.call("app.yaml", "x=0.4"); run.Source != record.FromRun {
			t.Fatalf("answered %v after a failed audit", run.Outputs)
		}
	}
}

func TestScriptsSiblingsAndShellVariablesTravel(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.worker()
	p := s.client(files{
		"case/app.yaml": "run: sh -c '../bin/run.sh $STEPS'\noutputs:\n  y: 'y (\\d+)'\n",
		"bin/run.sh":    "#!/bin/sh\nK=1\n. \"$(dirname \"$0\")/params.sh\"\necho y $((K + ${1:-0}))\n",
		"bin/params.sh": "K=7\n",
	})
	p.env = append(p.env, "STEPS=500")
	there := decode[record.Run](p.ok("submit", "case/app.yaml", "--wait", "--json"))
	if here := p.call("case/app.yaml"); there.Outputs["y"][0] != 507 || there.Fingerprint != here.Fingerprint {
		t.Errorf("the worker gave %v, and this machine %v", there.Outputs, here.Outputs)
	}
}

func TestWorkersThatLackTheProgramLoseNoRun(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--attempts", "1")
	s.worker("--cores", "1")
	s.worker("--cores", "1")
	s.write(files{"bin/line": line("10")})
	s.withPath("bin")
	good := s.worker("--cores", "1")
	p := s.client(files{"app.yaml": lineSpec})
	p.ok("submit", "app.yaml", "x=1", "-n", "4", "--wait")
	good.signal(syscall.SIGTERM)
	p.ok("submit", "app.yaml", "x=1", "-n", "4")
	waitFor(t, "both bad workers to pass on every run", func() bool {
		jobs := p.queue().Jobs
		return !slices.ContainsFunc(jobs, func(j protocol.JobStatus) bool {
			return j.Attempt < 2 || j.State != protocol.Waiting
		})
	})
	s.worker("--cores", "1")
	p.ok("queue", "--wait")
	if n := len(p.runs("app.yaml", "--status", "ok")); n != 8 {
		t.Errorf("%d runs are ok, want 8", n)
	}
}

func TestTuningFromBeforeTheServerStillChoosesTheKnobs(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"app.yaml": "run: echo cost {{k}}\nknobs:\n  k: [9, 5, 1]\noutputs:\n  cost: 'cost (\\S+)'\nminimize: cost\n",
	})
	p.ok("tune", "app.yaml", "--trials", "10")
	p.env = []string{credentials.Variable + "=" + newSite(t).access}
	if run := p.call("app.yaml"); run.Knobs["k"].Number != 1 {
		t.Errorf("got %v: %s", run.Knobs, run.Decision.Knobs)
	}
}

func TestInterruptedSubmitPrintsOnlyWhatIsQueued(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.client(files{"app.yaml": "run: 'true'\n"})
	cmd := p.command("submit", "app.yaml", "-n", "30000")
	wait := p.start(cmd)
	waiting := func() (n int) {
		_, rest, _ := strings.Cut(p.ok("queue", "--queue", "none").stdout, "default")
		_, _ = fmt.Sscan(rest, new(int), &n)
		return n
	}
	waitFor(t, "the first jobs", func() bool { return waiting() > 0 })
	_ = cmd.Process.Signal(syscall.SIGINT)
	if r := wait(); len(strings.Fields(r.stdout)) != waiting() {
		t.Errorf("%d IDs were printed, and %d runs wait; it said %s", len(strings.Fields(r.stdout)), waiting(), r.stderr)
	}
}
