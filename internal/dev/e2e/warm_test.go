package e2e

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
)

// relaxing moves 20 values halfway to their solution in each step. The hook runs first if there is a start.
func relaxing(hook, more string) files {
	return files{
		"sim": "#!/bin/sh\n[ -f start.dat ] && { :; " + hook + "; }\n" + `awk -v x="$1" 'BEGIN {
	getline < "start.dat"
	for (i = 1; i <= 20; i++) { u[i] = 0; getline u[i] < "start.dat" }
	do {
		change = 0; steps++
		for (i = 1; i <= 20; i++) { d = (2 + sin(x * i / 10) - u[i]) / 2; u[i] += d; change += d < 0 ? -d : d }
	} while (change > 1e-6)
	print "steps", steps > "final.dat"
	for (i = 1; i <= 20; i++) printf "%.10e\n", u[i] > "final.dat"
	printf "steps %d\ny %.6f\n", steps, u[20]
}'
[ -f start.dat ] || sleep 0.1
`,
		"a.yaml": `run: ./sim {{x}}
inputs: {x: {range: [0, 1]}}
warm: {from: final.dat, to: start.dat}
outputs: {steps: 'steps (\d+)', y: {match: 'y (\S+)', agree: 0.1%}}
` + more,
	}
}

// coldAt makes cold runs, whose states later ones can start from.
func (p *project) coldAt(xs ...float64) {
	for _, x := range xs {
		p.call("a.yaml", fmt.Sprint("x=", x), "--cold")
	}
}

func TestPredictedStartSavesStepsAndKeepsTheResult(t *testing.T) {
	t.Parallel()
	p := newProject(t, relaxing("true", ""))
	p.ok("explain", "a.yaml", "x=0.5").prints("from cold, since no state")
	p.coldAt(0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1)
	p.ok("explain", "a.yaml", "x=0.5").prints("from the state predicted from 8 runs")

	warm, cold := p.call("a.yaml", "x=0.5"), p.call("a.yaml", "x=0.5", "--cold")
	if warm.Start != record.Predicted || cold.Start != record.Cold ||
		2*warm.Outputs["steps"][0] > cold.Outputs["steps"][0] ||
		math.Abs(warm.Outputs["y"][0]-cold.Outputs["y"][0]) > 1e-5 || warm.Warm.Plan != nil {
		t.Errorf("warm: %+v\ncold: %+v", warm, cold)
	}
	route := decode[summary.App](p.ok("status", "a.yaml", "--json")).Savings.Routes.WarmStart
	if route.Calls != 1 || route.Overhead < 0.1 { // a cold run checked the call
		t.Errorf("status counts %+v", route)
	}
	if own := p.call("a.yaml", "x=0.51", "--dir", "here"); own.Start != record.Cold {
		t.Errorf("a run in the user's folder started %s", own.Start)
	}
}

func TestWarmRunThatGoesWrongIsMadeAgainFromCold(t *testing.T) {
	t.Parallel()
	for hook, want := range map[string]record.Setback{
		"echo spoilt; echo spoilt >&2; exit 3": record.WentWrong,
		"echo spoilt; sleep 600":               record.TooSlow,
	} {
		p := newProject(t, relaxing(hook, ""))
		p.coldAt(0, 1)
		r := p.ok("run", "a.yaml", "x=0.5").prints("y 2.84147")
		last := slices.MaxFunc(p.runs("a.yaml"), func(a, b record.Run) int { return a.Started.Compare(b.Started) })
		if strings.Contains(r.String(), "spoilt") || last.Start != record.Cold || last.Warm.Setback != want {
			t.Errorf("%s\n%+v", r, last)
		}
	}
}

func TestStartsThatDoNotPayAreGivenUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, relaxing("exit 3", ""))
	for i := range 8 {
		p.call("a.yaml", fmt.Sprint("x=0.", i+1))
	}
	p.ok("explain", "a.yaml", "x=0.55").prints("from cold, since warm starts do not pay")
}

func TestSecondSolutionTurnsWarmStartsOffNearby(t *testing.T) {
	t.Parallel()
	p := newProject(t, relaxing(`cp start.dat final.dat; echo "steps 1"; echo "y -7"; exit 0`, ""))
	p.coldAt(0, 1)
	r := p.ok("run", "a.yaml", "x=0.5").prints("y 2.84147").says("such warm starts are now off near these inputs")
	if strings.Contains(r.String(), "y -7") {
		t.Error(r)
	}

	p.ok("explain", "a.yaml", "x=0.55").prints("from cold, since a warm start did not agree")
	if far := p.call("a.yaml", "x=0.95"); far.Outputs["y"][0] < 0 {
		t.Errorf("a call away from the miss went unchecked: %+v", far)
	}
}

func TestDamagedOrMissingStatesMeanAColdRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, relaxing("true", ""))
	p.coldAt(0, 0.5, 1)
	for _, run := range p.runs("a.yaml") {
		sum := run.Stored.With(record.StateFile)[0].SHA256
		path := p.path(".surtune/files/v1/content/" + sum[:2] + "/" + sum)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		if run.Inputs["x"].Number > 0 {
			p.write(files{strings.TrimPrefix(path, p.dir): "damaged"})
		}
	}

	if run := p.call("a.yaml", "x=0.4"); run.Start != record.Cold || run.Warm.Setback != record.NoState {
		t.Errorf("%+v", run)
	}
}

func TestSweepsStartWarmAndTrialsCold(t *testing.T) {
	t.Parallel()
	app := relaxing("true", "knobs: {k: [1, 2]}\nenv: {K: '{{k}}'}\n")
	p := newProject(t, app)
	p.ok("sweep", "a.yaml", "-n", "10", "-j", "2")
	p.ok("tune", "a.yaml", "x=0.5", "--trials", "4")

	predicted := 0
	for _, run := range p.runs("a.yaml") {
		if run.Purpose.Tuning() && run.Start != record.Cold {
			t.Errorf("a trial started %q", run.Start)
		}
		if run.Start == record.Predicted {
			predicted++
		}
	}
	if predicted < 2 {
		t.Errorf("%d runs of the sweep had a predicted start", predicted)
	}
}

func TestWorkersStartFromOneAnothersStates(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.client(relaxing("true", ""))
	first := s.worker()
	p.ok("sweep", "a.yaml", "-n", "5", "--cold")
	first.signal(syscall.SIGTERM)

	s.worker()
	p.write(files{"rows.csv": "x\n0.51\n"})
	p.ok("sweep", "a.yaml", "--from", "rows.csv")
	if !slices.ContainsFunc(p.runs("a.yaml"), func(run record.Run) bool { return run.Start == record.Predicted }) {
		t.Errorf("no run had a predicted start: %+v", p.runs("a.yaml"))
	}
}

func TestStartGoesIntoAFolderBeforeTheEdits(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"0/u": "inlet 0\nvalue 0\n",
		"sim": `#!/bin/sh
cat 0/u; x=$(sed -n 's/inlet //p' 0/u)
mkdir 9 10; echo "inlet 7" > 9/u; printf 'inlet %s\nvalue %s5\n' $x $x > 10/u; printf '\0%s' $x > 10/binary
[ -f 0/binary ] && echo "from $(tr -d '\0' < 0/binary)"; echo y 1
`,
		"a.yaml": `run: ./sim
files: ['0']
inputs: {x: {range: [0, 1]}}
edit: {0/u: {'inlet (\S+)': '{{x}}'}}
warm: {from: '[1-9]*/*', to: 0/}
outputs: {y: {match: 'y (\S+)', agree: 1%}}
`,
	})
	p.coldAt(0.1, 0.2, 0.9)
	p.call("a.yaml", "x=0.9") // settles the check that a first warm run gets
	p.ok("run", "a.yaml", "x=0.7").prints("inlet 0.7\nvalue 0.75\nfrom 0.")
}

func TestWarmSpecsThatWouldGiveWrongResultsAreRefused(t *testing.T) {
	t.Parallel()
	const app = "run: cat 0/u\nfiles: ['0']\ninputs: {x: 1}\n"
	const agree = "outputs: {y: {match: '(\\d)', agree: 1%}}\n"
	for more, want := range map[string]string{
		"warm: {from: a, to: b}\n":                     "a.yaml:4: warm needs an output with `agree`",
		"warm: {from: ['[1-9]*/*'], to: 0/}\n" + agree: "a.yaml:4: warm: the start would replace 0/u",
		"warm: {from: last, to: 0/u}\n" + agree:        "filled in from a template",
		"warm: {from: a}\n" + agree:                    "warm needs `from:`",
		"warm: {from: a, to: ../b}\n" + agree:          "outside the run's folder",
	} {
		newProject(t, files{"a.yaml": app + more, "0/u.tmpl": "{{x}}\n"}).surtune("run", "a.yaml").exits(125).says(want)
	}
}
