package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/store/record"
)

// rod writes a profile on a grid under a header that echoes its input, and prints numbers of very different sizes.
// $SHIFT moves the grid, unseen by the fingerprint.
func rod(produces string) files {
	return files{
		"sim": `#!/bin/sh
awk -v k="$1" -v pid=$$ -v shift="${SHIFT:-0}" 'BEGIN {
	printf "# rod, k = %g, 11 points\n", k > "profile.dat"
	for (i = 0; i <= 10; i++) printf "%3d %6.2f %10.5f\n", i, i/10 + shift, i/10 * (1 - i/10) * k > "profile.dat"
	printf "k = %.3f\nenergy %.6e\nstrain %.4e\nresidual 0.0\nprocess p%d\n", k, -1e7 * (1 + k), 1e-6 * sqrt(k), pid
}'
`,
		"app.yaml":  "run: ./sim {{k}}\ninputs: {k: {range: [1, 2]}}\nrisk: 0.2\naudit: 0\nproduces: " + produces + "\n",
		"flow.yaml": "nodes:\n  a: {app: app.yaml, inputs: {k: 1.6}}\n",
	}
}

const rodFiles = "{profile.dat: {tolerance: 0.003}, stdout: {tolerance: 1%, ignore: '^process'}}"

func sweptRod(t *testing.T, produces string) *project {
	t.Helper()
	t.Parallel()
	p := newProject(t, rod(produces))
	p.ok("sweep", "app.yaml", "-n", "24", "--seed", "1")
	return p
}

// holdsProfile checks the rod's file, in every character but the last digits of the profile.
func (p *project) holdsProfile(k float64) {
	p.t.Helper()
	lines := strings.Split(p.read("profile.dat"), "\n")
	if len(lines) != 13 || lines[0] != fmt.Sprintf("# rod, k = %g, 11 points", k) {
		p.t.Fatalf("profile.dat at k=%g: %q", k, lines)
	}

	for i, line := range lines[1:12] {
		x := float64(i) / 10
		u, _ := strconv.ParseFloat(strings.Fields(line)[2], 64)
		if line != fmt.Sprintf("%3d %6.2f %10.5f", i, x, u) || math.Abs(u-x*(1-x)*k) > 0.003 {
			p.t.Errorf("line %d at k=%g is %q", i+2, k, line)
		}
	}
}

func TestAnswerWritesTheFileAndStdoutInTheProgramsFormats(t *testing.T) {
	p := sweptRod(t, rodFiles)
	r := p.answered("app.yaml", "k=1.2345").says("it wrote profile.dat (within 0.003) and stdout (within 1%)")
	p.holdsProfile(1.2345)

	printed := regexp.MustCompile(`^k = 1\.234\nenergy (-\d\.\d{6}e\+07)\nstrain (\d\.\d{4}e-06)\nresidual 0\.0\n` +
		`process p\d+\n$`).FindStringSubmatch(r.stdout)
	if printed == nil {
		t.Fatal(r)
	}
	for i, want := range []float64{-2.2345e7, 1e-6 * math.Sqrt(1.2345)} {
		if got, _ := strconv.ParseFloat(printed[i+1], 64); math.Abs(got/want-1) > 0.01 {
			t.Errorf("printed %g, want %g", got, want)
		}
	}

	run := decode[record.Run](p.answered("app.yaml", "k=1.5", "--json").says("k = 1.500"))
	if bound := run.Bounds["profile.dat"]; run.Source != record.FromSurrogate || len(run.Outputs) > 0 ||
		len(bound) != 1 || bound[0] > 0.003 {
		t.Errorf("the record of an answer is %+v", run)
	}

	waitFor(t, "a task that is not drawn for an audit", func() bool {
		return strings.Contains(p.ok("flow", "flow.yaml", "--fresh").stderr, "from the surrogate")
	})
	p.holdsProfile(1.6)
}

func TestCallRunsWhenTheStoredLayoutIsDamaged(t *testing.T) {
	p := sweptRod(t, rodFiles)
	p.answered("app.yaml", "k=1.3")
	stored, _ := filepath.Glob(p.path(".surtune/files/v1/content/*/*"))
	for _, path := range stored {
		if err := os.WriteFile(path, []byte("1 2 3\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	p.refuses("the stored layout of profile.dat is missing or damaged", "app.yaml", "k=1.41234")
	p.holdsProfile(1.41234)
	p.answered("app.yaml", "k=1.71234")
	p.holdsProfile(1.71234)
}

func TestAuditComparesEvenTheConstantsOfAFile(t *testing.T) {
	p := sweptRod(t, rodFiles)
	p.answered("app.yaml", "k=1.3")

	p.env = append(p.env, "SHIFT=0.5")
	for _, k := range []string{"k=1.25", "k=1.45", "k=1.65"} {
		p.call("app.yaml", k, "--exact")
	}
	if run := p.call("app.yaml", "k=1.55"); run.Source != record.FromRun {
		t.Errorf("answered on the old grid: %+v", run)
	}
}

func TestTextThatDiffersBetweenRunsIsNamed(t *testing.T) {
	p := sweptRod(t, "{stdout: {tolerance: 1%}}")
	const cause = "the text or the length of stdout differs between runs: line 5 is"
	p.ok("status", "app.yaml").prints(cause)
	p.ok("explain", "app.yaml", "k=1.3").prints(cause)
	p.refuses(cause, "app.yaml", "k=1.3")
}

func TestFileWithNoToleranceMakesTheCallRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, rod("{profile.dat: null, stdout: {tolerance: 1%}}"))
	p.refuses("no surrogate may write profile.dat", "app.yaml", "k=1.3")
	p.holdsProfile(1.3)
}

func TestFileThatNoSurrogateCanWriteIsStillDelivered(t *testing.T) {
	t.Parallel()
	for command, why := range map[string]string{
		"seq 100001":         "has 100001 numbers, and the limit is 100000",
		"head -c9 /dev/zero": "is neither text nor a .npy array",
		"echo done":          "holds no number",
	} {
		p := newProject(t, files{"app.yaml": "script: " + command + " > out\nproduces: {out: {tolerance: 1}}\n"})
		p.ok("run", "app.yaml").says("produces: out "+why, "ran in")
		if !p.exists("out") {
			t.Errorf("%s left no file", command)
		}
	}
}

func TestBadToleranceUnderProducesIsRefused(t *testing.T) {
	t.Parallel()
	for produces, why := range map[string]string{
		"{'*.dat': {tolerance: 1}}":              "a tolerance is for one file",
		"{k: {tolerance: 1}}":                    "write ./k",
		"{stdout: {}}":                           "needs a tolerance",
		"{a: {tolerance: 0}}":                    "must be above 0",
		"{a: {tolerance: 1, ignore: '('}}":       "missing closing )",
		"{../a: {tolerance: 1}}":                 "outside the run's folder",
		"{stdout: {tolerance: 1}}\nanswer: done": "keep one of the two",
	} {
		newProject(t, rod(produces)).surtune("run", "app.yaml", "k=1").exits(125).says("app.yaml:5", why)
	}
}

func TestServersAnswersWriteFilesFromWorkersLayouts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.client(rod(rodFiles))
	s.worker()
	p.ok("sweep", "app.yaml", "-n", "24", "--seed", "1")

	p.answered("app.yaml", "k=1.25").prints("k = 1.250")
	p.holdsProfile(1.25)

	access, err := credentials.Load(s.access)
	if err != nil {
		t.Fatal(err)
	}
	var run record.Run
	waitFor(t, "an answer over HTTP", func() bool {
		run = httpAsk(t, "POST", access.HTTP+"/api/v1/apps/app/calls", access.Token, `{"inputs": {"k": 1.75}}`).is(200).run()
		return run.Source == record.FromSurrogate
	})
	p.ok("fetch", "app.yaml", "--id", string(run.ID))
	p.holdsProfile(1.75)
}

func TestMissingArrayToolIsNamedBeforeAnyRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"sim": "#!/bin/sh\n", "app.yaml": "run: ./sim\noutputs: {u: {file: 'out_*.nc'}}\n"})
	p.env = append(p.env, "PATH="+t.TempDir())
	p.surtune("check", "app.yaml").exits(2).says(`app.yaml:2: output "u": reading NetCDF needs ncdump`)

	p.edit("app.yaml", ".nc", ".h5")
	p.surtune("doctor", "app.yaml").exits(1).prints("needs h5dump")
}

func TestCompressedFieldIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app.yaml": "script: mkdir 10; touch 10/p.gz\noutputs: {p: {file: '[1-9]*/p'}}\n"})
	p.surtune("run", "app.yaml").exits(123).says("but 10/p.gz was", "`file: '[1-9]*/p.gz'`")
}
