package e2e

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/internal/ui/summary"
)

// solver is an app that reports its own cost, so that no test depends on a
// clock. Its cheapest method is wrong, and one crashes.
func solver() files {
	return files{
		"sim": `#!/bin/sh
if [ -n "$HOLD_AFTER" ] && [ "$(cat "$COUNT" 2>/dev/null | wc -l)" -ge "$HOLD_AFTER" ]; then
	echo $$ > "$COUNT.held"
	exec tail -f /dev/null
fi
echo >> "${COUNT:-/dev/null}"
[ "$1" = broken ] && { echo "ERROR: no such method" >&2; exit 3; }
awk -v m="$1" -v b="$2" -v n="$3" 'BEGIN {
	print "cost", (m == "plain" ? 100 : m == "smart" ? 20 : 1) * (1 + log(b / n) ^ 2)
	print "error", m == "sloppy" ? 0.5 : 1e-6
}'
`,
		"app.yaml": `run: ./sim {{method}} {{block}} {{n}}
inputs:
  n: {int: [8, 64], default: 32, log: true}
knobs:
  method: [plain, smart, sloppy, broken]
  block: [8, 16, 32, 64]
outputs:
  cost: 'cost (\S+)'
  error: 'error (\S+)'
require: [error <= 1e-3]
minimize: cost
`,
	}
}

func (p *project) tune(args ...string) render.Tuning {
	p.t.Helper()
	return decode[render.Tuning](p.ok(append([]string{"tune", "--json"}, args...)...))
}

func knobsOf(values record.Values) string { return summary.Values(nil, values) }

func TestTuningFindsTheBestValidSettingAndCallsUseIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	r := p.tune("app.yaml", "--trials", "24", "--seed", "1")
	if got := knobsOf(r.Best.Knobs); got != "block=32 method=smart" || *r.Speedup < 14 || *r.Speedup > 15 {
		t.Fatalf("best %s, speed-up %v", got, *r.Speedup)
	}
	if !slices.ContainsFunc(r.Trials, func(run record.Run) bool {
		return run.Status == record.Invalid && *run.Objective < *r.Best.Objective
	}) {
		t.Error("the fast wrong method was never tried, so its defeat shows nothing")
	}
	if stored := p.runs("app.yaml"); len(r.Trials) > 24 || len(stored) != len(r.Trials) ||
		r.Trials[0].Purpose != record.Baseline {
		t.Errorf("%d trials, %d stored runs, the first a %s", len(r.Trials), len(stored), r.Trials[0].Purpose)
	}
	if run := p.call("app.yaml"); knobsOf(run.Knobs) != knobsOf(r.Best.Knobs) {
		t.Errorf("the next call used %s", knobsOf(run.Knobs))
	}
	p.ok("status", "app.yaml").prints("method=smart block=32", "x better in cost")
	p.ok("explain", "app.yaml").prints("./sim smart 32 32")

	p.edit("sim", "#!/bin/sh\n", "#!/bin/sh\n# rebuilt\n")
	if run := p.call("app.yaml"); run.Knobs["method"].Text != "smart" || run.Fingerprint == r.Trials[0].Fingerprint {
		t.Errorf("after a rebuild the call used %s under fingerprint %s", knobsOf(run.Knobs), run.Fingerprint)
	}
}

func TestEditingALimitJudgesTheHistoryAnew(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.edit("app.yaml", "error <= 1e-3", "error <= 1")
	if r := p.tune("app.yaml", "--trials", "24", "--seed", "1"); r.Best.Knobs["method"].Text != "sloppy" {
		t.Fatalf("under the loose limit the best is %s", knobsOf(r.Best.Knobs))
	}
	p.edit("app.yaml", "error <= 1", "error <= 1e-3")
	if run := p.call("app.yaml"); run.Knobs["method"].Text == "sloppy" {
		t.Errorf("the old winner is still used: %s", run.Reason)
	}
}

func TestOneSeedGivesOneCourse(t *testing.T) {
	t.Parallel()
	course := func() (steps []string, ids []record.ID) {
		for _, run := range newProject(t, solver()).tune("app.yaml", "--trials", "10", "--seed", "7").Trials {
			steps, ids = append(steps, fmt.Sprint(knobsOf(run.Knobs), run.Seed)), append(ids, run.ID)
		}
		return steps, ids
	}
	a, aIDs := course()
	b, bIDs := course()
	if !reflect.DeepEqual(a, b) || aIDs[0] == bIDs[0] {
		t.Errorf("courses %v and %v, first IDs %s and %s", a, b, aIDs[0], bIDs[0])
	}
}

// interrupt runs a command of the solver app until so many runs are done and
// the next is under way, and then sends Ctrl-C.
func (p *project) interrupt(done int, args ...string) result {
	p.t.Helper()
	cmd := p.command(args...)
	cmd.Env = append(cmd.Env, "COUNT="+p.path("count"), fmt.Sprint("HOLD_AFTER=", done))
	wait := p.start(cmd)
	waitFor(p.t, "a run to hang", func() bool {
		return p.exists("count.held") && strings.HasSuffix(p.read("count.held"), "\n")
	})
	if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
		p.t.Fatal(err)
	}
	r := wait().exits(130).says("same command continues")
	if pid, _ := strconv.Atoi(strings.TrimSpace(p.read("count.held"))); syscall.Kill(pid, 0) == nil {
		p.t.Errorf("the program, process %d, outlived Ctrl-C", pid)
	}
	return r
}

func TestCtrlCKeepsTrialsAndTheSameCommandContinues(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	command := []string{"tune", "app.yaml", "--trials", "12", "--json"}
	before := decode[render.Tuning](p.interrupt(5, command...)).Trials
	after := decode[render.Tuning](p.ok(command...).says("continuing from 5", "[6/12]", "left", "best ")).Trials
	if len(before) != 5 || len(after) != 12 || after[4].ID != before[4].ID {
		t.Fatalf("%d trials, then %d", len(before), len(after))
	}
	p.ok(command...).says("were made before")
	if counts := summary.Count(p.runs("app.yaml")); counts.Total() != 13 || counts[record.Lost] != 1 {
		t.Errorf("stored: %s", counts)
	}
}

func TestInvalidDefaultIsSaidAndNothingValidFails(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.edit("app.yaml", "[plain, smart, sloppy, broken]", "[sloppy, smart]")
	p.ok("tune", "app.yaml", "--trials", "14", "--seed", "1").prints("the default is invalid", "method=smart")
	p.edit("app.yaml", "[sloppy, smart]", "[broken]")
	p.surtune("tune", "app.yaml", "--trials", "4").exits(1).says("no valid setting", "ERROR: no such method")
}

func TestParallelTrialsKeepConstraintsAndNeverRepeatASearch(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.edit("app.yaml", "minimize:", "where: [block < n || method == \"plain\"]\nminimize:")
	r := p.tune("app.yaml", "--trials", "16", "-j", "3", "--seed", "2")
	seen := map[string]bool{}
	for _, run := range r.Trials {
		knobs := knobsOf(run.Knobs)
		if run.Knobs["block"].Number >= 32 && run.Knobs["method"].Text != "plain" ||
			seen[knobs] && run.Purpose == record.Search {
			t.Errorf("tried %s (%s)", knobs, run.Reason)
		}
		seen[knobs] = true
	}
	if got := knobsOf(r.Best.Knobs); got != "block=16 method=smart" {
		t.Errorf("best %s", got)
	}
}

func TestTuningAcrossAnInputServesSizesItNeverSaw(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	r := p.tune("app.yaml", "--across", "n", "--trials", "50", "--seed", "1")
	p.ok("status", "app.yaml").prints("points, chiefly the ends of the ranges")
	for _, sizes := range [][]int{{8, 9, 10, 11}, {63, 62, 61, 60, 59, 58}} {
		i := slices.IndexFunc(sizes, func(n int) bool {
			return !slices.ContainsFunc(r.Trials, func(run record.Run) bool { return run.Inputs["n"].Number == float64(n) })
		})
		// The best cost is about 20, and that of the default at least 100.
		if run := p.call("app.yaml", fmt.Sprint("n=", sizes[max(i, 0)])); *run.Objective > 32 {
			t.Errorf("at n=%d: %s costs %v", sizes[max(i, 0)], knobsOf(run.Knobs), *run.Objective)
		}
	}
}

func TestTrialValuesShortenOnlyTheTuning(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.edit("app.yaml", "default: 32,", "default: 32, trial: 16,")
	p.ok("tune", "app.yaml", "n=16", "--trials", "22", "--seed", "1").prints("measured on short runs")
	for _, run := range p.runs("app.yaml") {
		if run.Inputs["n"].Number != 16 || !run.Short {
			t.Fatalf("a trial ran at n=%s", run.Inputs["n"].Text)
		}
	}
	if run := p.call("app.yaml"); run.Inputs["n"].Number != 32 || run.Knobs["method"].Text != "smart" {
		t.Errorf("the call ran at n=%s with %s", run.Inputs["n"].Text, knobsOf(run.Knobs))
	}
}

func TestExploringCallsImproveAndHideFailedAttempts(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.edit("app.yaml", "minimize:", "explore: 50%\nminimize:")
	for i := range 50 {
		r := p.ok("run", "app.yaml", "--quiet", "--seed", fmt.Sprint(i))
		if strings.Count(r.stdout, "cost") != 1 || !strings.Contains(r.stdout, "error 1e-06") ||
			strings.Contains(r.stderr, "ERROR") {
			t.Fatalf("a failed attempt showed in %s", r)
		}
		p.settle()
	}
	if counts := summary.Count(p.runs("app.yaml")); counts[record.OK] != 50 || counts.Total() == 50 {
		t.Errorf("want 50 good runs and some failed attempts, got %s", counts)
	}
	p.ok("explain", "app.yaml").prints("method=smart")

	// What comes through a pipe cannot be read twice.
	before := len(p.runs("app.yaml"))
	for i := range 8 {
		cmd := p.command("run", "app.yaml", "n=9", "--seed", fmt.Sprint(i))
		cmd.Stdin = strings.NewReader("data")
		p.start(cmd)().exits(0)
	}
	for _, run := range p.runs("app.yaml")[before:] {
		if run.Purpose != record.Call {
			t.Errorf("a call with piped stdin was a %s", run.Purpose)
		}
	}
}

func TestCallsFallBackWhenTheWinnerStartsFailing(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.edit("sim", `[ "$1" = broken ]`, `[ "$1" = "${BROKEN:-broken}" ]`)
	p.tune("app.yaml", "--trials", "24", "--seed", "1")
	p.env = []string{"BROKEN=smart"}
	for failures := 0; ; failures++ {
		if r := p.surtune("run", "app.yaml"); r.code == 0 {
			r.says("method=plain", "fail")
			break
		} else if failures == 4 {
			t.Fatalf("still failing: %s", r)
		}
	}
}

func TestSeveralObjectivesGiveAFront(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.edit("app.yaml", "require: [error <= 1e-3]\nminimize: cost", "minimize: [cost, error]")
	var front []string
	for _, s := range p.tune("app.yaml", "--trials", "30", "--seed", "1").Front {
		front = append(front, knobsOf(s.Knobs))
	}
	slices.Sort(front)
	if !slices.Equal(front, []string{"block=32 method=sloppy", "block=32 method=smart"}) {
		t.Errorf("front %v", front)
	}
}

func TestBadTuningCallsAreRefusedBeforeAnyRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.surtune("tune", "app.yaml", "--trials", "0").exits(2).says("--trials must be 1 or more")
	p.surtune("tune", "app.yaml", "--budget", "soon").exits(2).says("10m")
	p.surtune("tune", "app.yaml", "--across", "m").exits(2).says(`no input "m"`)
	p.edit("app.yaml", "minimize: cost", "")
	p.edit("app.yaml", "./sim", "./absent")
	p.surtune("tune", "app.yaml").exits(1).says("absent")
	if runs := p.runs("app.yaml"); len(runs) > 0 {
		t.Errorf("%d runs were stored", len(runs))
	}
}

func TestReplayTriesRowsOnceAndStoresNothing(t *testing.T) {
	t.Parallel()
	table := "x,kind,ms\n"
	for x := range 30 {
		table += fmt.Sprintf("%d,a,%d\n%d,b,\n", x, 5+(x-21)*(x-21), x)
	}
	p := newProject(t, files{"t.csv": table})
	r := p.tune("--replay", "t.csv", "--trials", "25", "--seed", "1")
	seen := map[string]bool{}
	for _, run := range r.Trials {
		seen[knobsOf(run.Knobs)] = true
		if failed := run.Knobs["kind"].Text == "b"; failed != (run.Status == record.Failed) ||
			failed != (run.Objective == nil) {
			t.Errorf("%s: %s", knobsOf(run.Knobs), run.Status)
		}
	}
	if len(r.Trials) != 25 || len(seen) != 25 || *r.Best.Objective != 5 || knobsOf(r.Best.Knobs) != "kind=a x=21" ||
		p.exists(".surtune") {
		t.Errorf("%d trials of %d settings, best %s", len(r.Trials), len(seen), knobsOf(r.Best.Knobs))
	}
	if all := p.tune("--replay", "t.csv", "--trials", "500"); len(all.Trials) != 60 {
		t.Errorf("%d trials of a table of 60", len(all.Trials))
	}
	if warm := p.tune("--replay", "t.csv", "--prior", "t.csv", "--trials", "2"); *warm.Best.Objective != 5 {
		t.Errorf("with a perfect prior, two trials found %v", *warm.Best.Objective)
	}
	p.write(files{"t.csv": "x,ms\n1,2\n2,fast\n"})
	p.surtune("tune", "--replay", "t.csv").exits(2).says("t.csv:3", "fast")
}

// unlicensed makes every run of the project's program fail while DOWN is set.
func (p *project) unlicensed() {
	p.edit("sim", "#!/bin/sh\n", "#!/bin/sh\n[ -n \"$DOWN\" ] && { echo 'ERROR: no licence' >&2; exit 1; }\n")
	p.env = []string{"DOWN=1"}
}

func TestCrashesFromOutsideDoNotBarASettingForEver(t *testing.T) {
	t.Parallel()
	p := newProject(t, solver())
	p.unlicensed()
	command := []string{"tune", "app.yaml", "--trials", "24", "--seed", "1"}
	p.surtune(command...).exits(1).says("no licence")
	for range 2 {
		p.env = nil
		p.ok(command...).says("starting afresh").prints("method=smart block=32", "x better")
		if run := p.call("app.yaml"); knobsOf(run.Knobs) != "block=32 method=smart" {
			t.Fatalf("the call used %s: %s", knobsOf(run.Knobs), run.Reason)
		}
		p.ok(command...)
		p.env = []string{"DOWN=1"}
		p.surtune("run", "app.yaml").exits(1)
	}
}

func TestHangingExperimentIsGivenUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"sim":      "#!/bin/sh\n[ $1 = hang ] && exec tail -f /dev/null\necho y 1\n",
		"app.yaml": "run: ./sim {{k}}\nknobs:\n  k: [fine, hang]\noutputs:\n  y: 'y (\\S+)'\nminimize: y\nexplore: 100%\n",
	})
	for i := 0; summary.Count(p.runs("app.yaml"))[record.Timeout] == 0; i++ {
		p.ok("run", "app.yaml").prints("y 1")
		p.ok("learn", "app.yaml")
		if i == 10 {
			t.Fatal("no call tried the other value")
		}
	}
}
