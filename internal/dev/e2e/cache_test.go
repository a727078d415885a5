package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
)

const cached = "cache: true\nproduces: [out.dat, steps]\n"

func (p *project) servesFrom(want record.Source, args ...string) record.Run {
	p.t.Helper()
	run := p.call(append([]string{"app.yaml"}, args...)...)
	if run.Source != want {
		p.t.Fatalf("%v is served from %s: %s", args, run.Source, run.Reason)
	}
	return run
}

func TestSecondEqualCallIsReplayedWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, writer(cached+"keep: [scratch]\n"))
	ran := p.tallied()
	p.servesFrom(record.FromRun, "x=1")
	p.write(files{"out.dat": "edited"})
	p.sh("rm -r steps")

	p.ok("explain", "app.yaml", "x=1").prints("replay from the cache")
	p.ok("run", "app.yaml", "x=1.0").prints("y = 1\n").says("working\n", "replayed")
	p.holds("out.dat", "at 1\n")
	p.holds("steps/last", "1\n")

	replay := p.servesFrom(record.FromCache, "x=1")
	p.holds("results/"+string(replay.ID)+"/scratch", "junk\n")
	if replay.Outputs["y"][0] != 1 || *replay.ExitCode != 0 || ran() != 1 {
		t.Errorf("after %d runs: %+v", ran(), replay)
	}

	status := decode[summary.App](p.ok("status", "app.yaml", "--json"))
	route := status.Savings.Routes.Replay
	if status.Runs != 1 || status.Replays != 2 || route.Calls != 2 || route.Overhead <= 0 || route.Spared <= 0 {
		t.Errorf("%d runs, %d replays, %+v", status.Runs, status.Replays, route)
	}
	p.ok("status", "app.yaml").prints("saved by replay")

	p.ok("export", "app.yaml", "-o", "runs.csv")
	p.sh("rm -r .surtune")
	p.ok("import", "app.yaml", "runs.csv")
	if runs := p.runs("app.yaml"); len(runs) != 1 {
		t.Errorf("%d runs were imported", len(runs))
	}
}

func TestCallsThatAreNotEqualOrCannotBeSuppliedRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, writer(cached+"knobs: {k: [1, 2]}\nenv: {K: '{{k}}'}\naudit: 0\n"))
	ran := p.tallied()
	p.servesFrom(record.FromRun, "x=1")
	for _, more := range [][]string{{"--exact"}, {"--dir", "here"}, {"k=2"}, {"seed=4"}} {
		p.servesFrom(record.FromRun, append([]string{"x=1"}, more...)...)
	}

	before := ran()
	p.withStdin("data", "run", "app.yaml", "x=1").exits(0)
	p.surtune("run", "app.yaml", "x=9").exits(1)
	p.surtune("run", "app.yaml", "x=9").exits(1)
	if ran() < before+3 { // one that fails when traced runs twice
		t.Errorf("%d of 3 calls ran", ran()-before)
	}

	for _, harm := range []string{
		"for f in .surtune/files/v1/content/*/*; do tr 1 2 < $f > harmed; mv harmed $f; done",
		"rm -r .surtune/files/v1/content", "echo >> sim",
	} {
		p.sh(harm)
		p.servesFrom(record.FromRun, "x=1")
		p.servesFrom(record.FromCache, "x=1")
		p.holds("out.dat", "at 1\n")
	}

	p.edit("app.yaml", "audit: 0", "require: [y > 2]")
	p.surtune("run", "app.yaml", "x=1").exits(123)
}

func TestDrawnSeedAndNamedResultKeepCallsApart(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app.yaml": "run: sh -c 'echo {{seed}} > {{to}}'\ninputs: {to: log}\ncache: true\n"})
	p.servesFrom(record.FromRun)
	p.servesFrom(record.FromRun)
	p.servesFrom(record.FromRun, "--seed", "3")
	p.servesFrom(record.FromCache, "--seed", "3")

	for range 2 {
		p.servesFrom(record.FromRun, "seed=1", "to="+p.path("result"))
		p.sh("rm result")
	}
}

func TestInputWithNoRangeCountsAsItIsSpelt(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"app.yaml":  "run: awk -v v={{v}} 'BEGIN {print length(v)}'\ninputs: {v: 1}\noutputs: {y: '(.+)'}\ncache: true\n",
		"flow.yaml": "inputs: {v: 1}\nnodes:\n  a: {app: app.yaml, inputs: {v: '{{v}}'}}\noutputs: {y: 100 + a.y}\n",
	})
	p.servesFrom(record.FromRun, "v=1.1")
	p.servesFrom(record.FromRun, "v=1.10")
	p.servesFrom(record.FromCache, "v=1.10")
	p.ok("flow", "flow.yaml", "v=1.1").prints("103")
	p.ok("flow", "flow.yaml", "v=1.10").prints("104")
}

func TestAuditTurnsOffTheCacheOfAProgramThatDoesNotRepeatItself(t *testing.T) {
	t.Parallel()
	for change, repeats := range map[string]bool{
		`echo "took $$ ms" | tee -a out.dat`: true, `echo "y = $$"`: false, `echo $$ >> out.dat`: false,
	} {
		p := newProject(t, writer(cached+"audit: 0.5\n"))
		p.tallied()
		p.edit("sim", "echo working", change+"; echo working")
		p.servesFrom(record.FromRun, "x=1")
		p.servesFrom(record.FromCache, "x=1")

		audit := p.ok("run", "app.yaml", "x=1")
		next, status := p.call("app.yaml", "x=1"), p.ok("status", "app.yaml")
		if strings.Contains(audit.stderr, "cache of app is now off") == repeats ||
			strings.Contains(status.stdout, "cache off") == repeats || (next.Source == record.FromCache) != repeats {
			t.Errorf("%s: the next call is from %s, after %s", change, next.Source, audit)
		}
	}
}

func TestEqualCallsAtOneTimeMakeOneRunThoughTheFirstCallerDies(t *testing.T) {
	t.Parallel()
	p := newProject(t, writer(cached))
	ran := p.tallied()
	p.edit("sim", "mkdir", "until [ -e \"$GATE\" ]; do sleep 0.02; done; mkdir")
	p.env = append(p.env, "GATE="+p.path("gate"))

	first := p.command("run", "app.yaml", "x=1")
	died := p.start(first)
	waitFor(t, "the first run", func() bool { return ran() == 1 })
	other := p.start(p.command("run", "app.yaml", "x=1"))
	p.send(first.Process.Pid, syscall.SIGKILL)
	died()
	waitFor(t, "a second run", func() bool { return ran() == 2 })

	waits := []func() result{other}
	for range 3 {
		waits = append(waits, p.start(p.command("run", "app.yaml", "x=1")))
	}
	p.write(files{"gate": ""})
	for _, wait := range waits {
		wait().exits(0).prints("y = 1")
	}
	if ran() != 2 {
		t.Errorf("the program ran %d times", ran())
	}
}

func TestTwoCopiesOfASweepAndAFlowShareTheirRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, writer(cached+"audit: 0\n"))
	ran := p.tallied()
	p.write(files{"rows.csv": "x\n3\n4\n5\n"})
	sweep := []string{"sweep", "app.yaml", "--from", "rows.csv"}
	one, two := p.start(p.command(sweep...)), p.start(p.command(sweep...))
	one().exits(0)
	two().exits(0)
	if p.exists("out.dat") {
		t.Error("a sweep left its file")
	}

	p.ok("flow", "flow.yaml")
	p.holds("out.dat", "at 5\n")
	if ran() != 3 {
		t.Errorf("the program ran %d times", ran())
	}
}

func TestAServersGroupSharesTheCache(t *testing.T) {
	t.Parallel()
	s, app := newSite(t), writer(cached+"audit: 0\n")
	app["sim"] = strings.Replace(app["sim"], "$TALLY", "/dev/null", 1)
	ann, bob := s.client(app), s.client(app)
	s.worker()

	ann.servesFrom(record.FromRun, "x=1")
	bob.ok("run", "app.yaml", "x=1").prints("y = 1").says("replayed")
	bob.holds("out.dat", "at 1\n")

	ann.ok("submit", "app.yaml", "x=2", "--wait")
	bob.ok("run", "app.yaml", "x=2").prints("y = 2").says("replayed")
	bob.ok("submit", "app.yaml", "x=1").says("replayed")
	bob.holds("out.dat", "at 1\n")

	file, err := credentials.Load(s.access)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []record.Source{record.FromRun, record.FromCache} {
		body := fmt.Sprintf(`{"inputs": {"x": 2}, "exact": %t}`, want == record.FromRun)
		run := httpAsk(t, "POST", file.HTTP+"/api/v1/apps/app/calls", file.Token, body).is(200).run()
		if run.Source != want {
			t.Errorf("%s is served from %s", body, run.Source)
		}
		ann.sh("rm out.dat")
		ann.ok("fetch", "app.yaml", "--id", string(run.ID))
		ann.holds("out.dat", "at 2\n")
	}
}

func TestEqualJobsInAQueueShareARun(t *testing.T) {
	t.Parallel()
	s, app := newSite(t), writer(cached+"depends: [$TALLY]\n")
	p := s.client(app)
	p.env = append(p.env, "TALLY=/dev/null")
	for range 3 {
		p.ok("submit", "app.yaml", "x=2")
	}
	s.worker()
	s.worker()

	waitFor(t, "the jobs", func() bool { return len(p.runs("app.yaml")) == 3 })
	status := decode[summary.App](p.ok("status", "app.yaml", "--json"))
	if status.Replays == 0 || status.Runs+status.Replays != 3 {
		t.Errorf("%d runs and %d replays", status.Runs, status.Replays)
	}
	p.ok("fetch", "app.yaml")
	p.holds("out.dat", "at 2\n")
}
