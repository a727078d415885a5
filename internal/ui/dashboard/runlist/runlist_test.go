package runlist

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/surrogate"
)

// maker makes up the history of an app whose knob k=1 is ten times as fast as the default.
type maker struct {
	app    engine.App
	random *rand.Rand
	runs   []record.Run
}

func newMaker(t *testing.T, output string) *maker {
	s, err := spec.Parse("app.yaml", t.TempDir(), []byte("run: sim {{x}} {{k}}\ninputs:\n  x: {range: [0, 9]}\n"+
		"knobs:\n  k: [0, 1]\noutputs:\n  y: {match: '(.+)', "+output+"}\n"))
	if err != nil {
		t.Fatal(err)
	}
	state := statedir.App{Root: statedir.Root(t.TempDir()), Name: s.Name}
	return &maker{app: engine.App{Spec: s, State: state, Fingerprint: "f"}, random: rand.New(rand.NewPCG(1, 2))}
}

func (m *maker) add(purpose record.Purpose, x, k float64) *record.Run {
	run := m.app.NewRun(purpose, record.Values{"x": record.Number(x)})
	run.Started, run.Status = time.Unix(int64(1e9+len(m.runs)), 0).UTC(), record.OK
	run.Knobs["k"], run.Outputs["y"] = record.Number(k), record.Quantity{1 + x}
	run.Seconds = new((10 - 9*k) * (1 + 0.05*m.random.Float64()))
	m.runs = append(m.runs, run)
	return &m.runs[len(m.runs)-1]
}

// tune makes a campaign at x=1 or, with a step, across the range.
func (m *maker) tune(step float64) {
	for i := range 12 {
		purpose := []record.Purpose{record.Baseline, record.Search, record.Confirm}[min(i, 2)]
		trial := m.add(purpose, 1+step*float64(i/2), float64(i%2))
		trial.Campaign, trial.Step = "tune", i+1
	}
}

// use adds calls of every sort that `status` tells apart.
func (m *maker) use(n int) {
	answer := func(r *record.Run) { r.Source, r.Knobs, r.Seconds = record.FromSurrogate, nil, new(0.01) }
	common := []func(*record.Run){
		answer, answer, func(*record.Run) {},
		func(r *record.Run) { r.Purpose, r.Campaign, r.SetupSeconds = record.Fill, "sweep", m.random.Float64() },
		func(r *record.Run) { r.Worker, r.Joules, r.CPUSeconds = "node", new(m.random.Float64()), new(2.0) },
		func(r *record.Run) { r.Decision.Refusal, r.Cache = "out of range", &record.CacheUse{Storing: 0.1} },
	}
	rare := []func(*record.Run){
		func(r *record.Run) { r.Inputs["x"], r.Outputs["y"] = record.Number(1), record.Quantity{2} },
		func(r *record.Run) { r.Source, r.Cache = record.FromCache, &record.CacheUse{Spared: r.Cost} },
		func(r *record.Run) {
			r.Start, r.Warm = record.Predicted, record.WarmStart{ColdSeconds: 5, Overhead: 0.1}
		},
		func(r *record.Run) { r.Decision.Refusal = surrogate.Audited.String() },
		func(r *record.Run) { r.Cache = &record.CacheUse{Audit: true, Mismatch: "stdout"} },
		func(r *record.Run) { r.Status = record.Failed },
		func(r *record.Run) { r.Fingerprint = "earlier" },
		func(r *record.Run) { r.Purpose, r.Seconds = record.Imported, nil },
		func(r *record.Run) { r.Short = true },
		func(r *record.Run) { r.Count, r.Inputs, r.Knobs = 7, nil, nil },
	}
	for i := range n {
		sorts := common
		if i%4 == 0 {
			sorts = rare
		}
		sorts[m.random.IntN(len(sorts))](m.add(record.Call, 9*m.random.Float64(), 1))
	}
}

// store gives the list once some more runs are in the journal, each in a file of its own or all in one.
func (m *maker) store(t *testing.T, l *List, parts ...[]record.Run) *List {
	t.Helper()
	if l == nil {
		l = New(m.app.State.Journal(), m.app.Spec)
		l.sizes = sizes{ends: 30, stretch: 100}
	}
	for _, part := range parts {
		if _, err := l.journal.Append(part...); err != nil {
			t.Fatal(err)
		}
	}

	l, err := l.CatchUp()
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// status gives the lines of `status --json`, to as many digits as the order of a sum leaves alone.
func (m *maker) status(t *testing.T, runs []record.Run) []string {
	data, err := json.MarshalIndent(summary.Of(m.app, runs, nil, surrogate.Status{}), "", " ")
	if err != nil {
		t.Fatal(err)
	}
	rounded := regexp.MustCompile(`\d+\.\d+`).ReplaceAllStringFunc(string(data), func(text string) string {
		x, _ := strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(x, 'g', 9, 64)
	})
	return strings.Split(rounded, "\n")
}

func TestADigestGivesTheSameStatusAsAllTheRuns(t *testing.T) {
	for name, c := range map[string]struct {
		output string
		step   float64
	}{
		"tuned at one point": {"tolerance: 1%", 0}, "tuned across the range": {"tolerance: 1%", 1},
		"checked against references": {"tolerance: 1%, agree: 1%", 0},
	} {
		m := newMaker(t, c.output)
		m.use(300)
		l := m.store(t, nil, m.runs)

		// The campaign needs runs that were summed before it.
		m.tune(c.step)
		m.use(300)
		l = m.store(t, l, m.runs[300:])

		if len(l.Digest) > len(m.runs)-50 || !l.Abridged() {
			t.Errorf("%s: the digest has %d records for %d runs", name, len(l.Digest), len(m.runs))
		}
		got := m.status(t, l.Digest)
		for i, want := range m.status(t, m.runs) {
			if got[i] != want {
				t.Fatalf("%s: got %s, want %s", name, got[i], want)
			}
		}
	}
}

func TestSummedRunsAreFoundAfterCompactionAndLeaveWithTheirFile(t *testing.T) {
	m := newMaker(t, "tolerance: 1%")
	for range 102 {
		m.add(record.Call, 2, 1)
	}
	l := m.store(t, nil, slices.Collect(slices.Chunk(m.runs[:99], 3))...)
	holds := func(want []record.Run) {
		t.Helper()
		got, err := l.All()
		same := func(a, b record.Run) bool { return a.ID == b.ID && a.Outputs["y"][0] == b.Outputs["y"][0] }
		if err != nil || !l.Abridged() || !slices.EqualFunc(got, want, same) {
			t.Fatalf("got %d runs, want %d; %v", len(got), len(want), err)
		}
	}
	holds(m.runs[:99])
	if m.store(t, l) != l {
		t.Error("nothing was new, and yet the list changed")
	}

	if merged, err := l.journal.Compact(l.journal.PlanMerge(l.files)); err != nil || len(merged.Parts) == 0 {
		t.Fatal(merged, err)
	}
	l = m.store(t, l)
	holds(m.runs[:99])

	name, err := l.journal.Append(m.runs[99:]...)
	l = m.store(t, l)
	holds(m.runs)
	if err != nil || os.Remove(filepath.Join(l.journal.Dir, name)) != nil {
		t.Fatal(name, err)
	}
	l = m.store(t, l)
	holds(m.runs[:99])
}
