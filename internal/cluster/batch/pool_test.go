package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/scheduler"
)

// fakeSystem holds jobs that do only what a test makes them do.
type fakeSystem struct {
	*Cluster
	jobs               []listed
	sizes              []size // of every job ever submitted
	tries, lists       int
	submitErr, listErr error
	acceptsAnyway      bool
}

func (f *fakeSystem) submit(_ context.Context, j batchJob) (string, error) {
	f.tries++
	if f.submitErr == nil || f.acceptsAnyway {
		f.jobs, f.sizes = append(f.jobs, listed{
			id: fmt.Sprint(f.tries), name: j.name, state: queued,
		}), append(f.sizes, j.size)
	}
	if f.submitErr != nil {
		return "", f.submitErr
	}
	return fmt.Sprint(f.tries), nil
}

func (f *fakeSystem) list(context.Context, string) ([]listed, error) {
	f.lists++
	return slices.Clone(f.jobs), f.listErr
}

func (f *fakeSystem) cancel(_ context.Context, ids []string) error {
	f.jobs = slices.DeleteFunc(f.jobs, func(j listed) bool { return slices.Contains(ids, j.id) })
	return nil
}

// rig is a pool on a simulated clock.
type rig struct {
	t       *testing.T
	config  Config
	site    Site
	pool    *Pool
	systems []*fakeSystem
	now     time.Time
	demands []scheduler.Demand
	present []string
	status  []protocol.ClusterStatus
	log     strings.Builder
}

func newRig(t *testing.T, clusters ...string) *rig {
	source := "version: 1\nclusters:\n"
	for i, keys := range clusters {
		source += fmt.Sprintf("  c%d: {system: slurm, %s}\n", i, keys)
	}
	config, err := parse("clusters.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, config: config, now: time.Unix(1e9, 0)}
	for _, c := range config.Clusters {
		r.systems = append(r.systems, &fakeSystem{Cluster: c})
		c.system = r.systems[len(r.systems)-1]
	}
	dir := t.TempDir()
	r.site = Site{
		Server: "s", Access: filepath.Join(dir, "access"), PilotsFile: filepath.Join(dir, "pilots.json"),
		Demands: func() ([]scheduler.Demand, []string) { return r.demands, slices.Clone(r.present) },
		Report:  func(clusters []protocol.ClusterStatus) { r.status = clusters },
		Log:     func(format string, args ...any) { fmt.Fprintf(&r.log, format+"\n", args...) },
	}
	r.restart()
	return r
}

func (r *rig) restart() {
	var err error
	r.pool, err = Open(r.config, r.site)
	if err != nil {
		r.t.Fatal(err)
	}
	r.pool.now = func() time.Time { return r.now }
}

func (r *rig) wait(runs int, need scheduler.Need, seconds float64) {
	r.demands = append(r.demands, scheduler.Demand{
		Jobs: runs, Options: []scheduler.Option{{Need: need, Seconds: seconds}},
	})
}

// pass lets time pass, and calls each after every second.
func (r *rig) pass(d time.Duration, each ...func()) {
	for range int(d.Seconds()) {
		r.now = r.now.Add(time.Second)
		r.pool.step(r.t.Context())
		for _, f := range each {
			f()
		}
	}
}

// joinAll starts the first cluster's jobs.
func (r *rig) joinAll() {
	r.present = nil
	for i, j := range r.systems[0].jobs {
		r.systems[0].jobs[i].state, r.present = alive, append(r.present, j.name)
	}
}

func (r *rig) has(jobs ...int) {
	r.t.Helper()
	for i, f := range r.systems {
		if len(f.jobs) != jobs[i] {
			r.t.Fatalf("cluster %d has %d jobs, want %d; the log:\n%s", i, len(f.jobs), jobs[i], &r.log)
		}
	}
}

func (r *rig) said(text string) {
	r.t.Helper()
	if !strings.Contains(r.log.String(), text) {
		r.t.Errorf("want %q in the log:\n%s", text, &r.log)
	}
}

func TestPilotsGrowWithTheQueueUpToTheCap(t *testing.T) {
	r := newRig(t, "cores: 4, max_workers: 7, max_pending: 4")
	r.wait(99, scheduler.Need{}, 0)
	r.pass(time.Second)
	r.demands = nil // it waited for a moment only
	r.pass(time.Second)
	r.has(0)
	r.wait(6, scheduler.Need{}, 0)
	r.wait(1, scheduler.Need{Cores: 2}, 3000)
	r.pass(time.Minute)
	r.has(2)
	r.wait(200, scheduler.Need{}, 1) // one worker's work for a minute
	r.pass(time.Minute)
	r.has(3)
	r.wait(1000, scheduler.Need{}, 0)
	r.pass(time.Minute)
	r.has(4)
	r.pass(2*time.Minute, r.joinAll)
	r.has(7)
	if lists := r.systems[0].lists; lists > 10 {
		t.Errorf("%d polls in five minutes", lists)
	}
}

func TestEachRunGetsAClusterThatSuitsIt(t *testing.T) {
	r := newRig(t, "cores: 8, gpus: 2, gpu_model: a100, max_workers: 9",
		"cores: 8, memory: 8G, max_workers: 2, max_nodes: 4", "max_workers: 9, lifetime: 1d")
	r.wait(3, scheduler.Need{GPUs: 0.5, GPUModel: "A100"}, 0)
	r.wait(1, scheduler.Need{Nodes: 3, Cores: 2}, 0)
	r.wait(99, scheduler.Need{Cores: 8}, 0)
	r.wait(2, scheduler.Need{}, 5*3600)
	r.wait(1, scheduler.Need{}, 50*3600)
	r.wait(1, scheduler.Need{GPUs: 1, GPUModel: "h100"}, 0)
	r.pass(5 * time.Second)
	r.has(1, 2, 2)
	if got, want := r.systems[1].sizes[0], (size{Nodes: 3, Cores: 2, Memory: 2 << 30}); got != want {
		t.Errorf("the MPI run got %+v, want %+v", got, want)
	}
	r.said("about 50h0m0s wait for a worker that lives long enough")
}

func TestSlowClusterIsPassedOverAndUnwantedPilotsAreCancelled(t *testing.T) {
	r := newRig(t, "max_workers: 5", "max_workers: 5")
	r.wait(2, scheduler.Need{}, 0)
	r.pass(queueTimeout - time.Minute)
	r.has(2, 0)
	r.pass(5 * time.Minute)
	r.has(2, 2)
	r.demands = nil
	r.pass(2 * time.Minute)
	r.has(0, 0)
	if len(r.pool.pilots) > 0 || strings.Contains(r.log.String(), "next try") {
		t.Errorf("pilots %v, and the log:\n%s", r.pool.pilots, &r.log)
	}
}

func TestFailuresBackOffAndSuccessEndsThat(t *testing.T) {
	for says, fail := range map[string]func(r *rig, f *fakeSystem){
		"invalid account":               func(_ *rig, f *fakeSystem) { f.submitErr = errors.New("invalid account") },
		"before its worker reached the": func(_ *rig, f *fakeSystem) { f.jobs = nil },
		"cannot start: Eqw": func(_ *rig, f *fakeSystem) {
			for i := range f.jobs {
				f.jobs[i].state, f.jobs[i].reason = stuck, "Eqw"
			}
		},
		"left while runs waited": func(r *rig, f *fakeSystem) {
			r.joinAll()
			f.jobs = nil
		},
	} {
		r := newRig(t, "max_workers: 5")
		f := r.systems[0]
		r.wait(100, scheduler.Need{}, 0)
		fail(r, f)
		r.pass(time.Hour, func() { fail(r, f) })
		r.said(says)
		if f.tries < 5 || f.tries > 15 {
			t.Errorf("%s: %d submissions in an hour", says, f.tries)
		}
		f.submitErr = nil
		r.pass(longestPause+5*time.Minute, r.joinAll)
		r.has(5)
	}
}

func TestPilotsAreNotForgottenInDoubt(t *testing.T) {
	r := newRig(t, "max_workers: 5")
	f := r.systems[0]
	r.wait(1, scheduler.Need{}, 0)
	f.submitErr, f.acceptsAnyway = errors.New("socket timed out"), true
	r.pass(3 * time.Second)
	f.submitErr = nil
	r.restart()
	r.pass(time.Minute)
	r.has(1)

	kept := f.jobs
	f.jobs, f.listErr = nil, errors.New("unable to contact the controller")
	r.pass(5 * time.Minute)
	f.jobs, f.listErr = kept, nil
	r.pass(time.Minute)
	if len(r.pool.pilots) != 1 || r.pool.pilots[0].ID != "1" || f.tries != 1 {
		t.Errorf("after %d submissions the pilots are %+v", f.tries, r.pool.pilots)
	}
}

func TestFailedPilotsLogIsQuotedAndOldLogsGo(t *testing.T) {
	r := newRig(t, "max_workers: 1")
	r.wait(1, scheduler.Need{}, 0)
	r.pass(2 * time.Second)
	folder, name := r.config.Clusters[0].logFolder(&r.site), r.systems[0].jobs[0].name
	err := os.Mkdir(folder, 0o755)
	for i := range keptLogs + 5 {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, fmt.Sprint(name, i, ".log")), nil, 0o644))
	}
	if errors.Join(err, os.WriteFile(filepath.Join(folder, name+".log"), []byte("hello\nmodule: not found\n"), 0o644),
		os.WriteFile(filepath.Join(folder, "mine.log"), nil, 0o644)) != nil {
		t.Fatal("cannot write the logs")
	}
	r.systems[0].jobs = nil
	r.pass(time.Minute)
	r.said("ends: module: not found")
	if left, _ := filepath.Glob(folder + "/*"); len(left) != keptLogs+1 ||
		!slices.Contains(left, filepath.Join(folder, "mine.log")) {
		t.Errorf("%d logs are left", len(left))
	}
}

func TestNewerOrDamagedPilotsFileIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		`{"format": 2}`: "newer surtune", `{"format": 1, "pilots": [null]}`: "damaged", `{"for`: "damaged",
	} {
		path := filepath.Join(t.TempDir(), "pilots.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(Config{}, Site{PilotsFile: path}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestStatusFollowsAPilotFromRefusalToWork(t *testing.T) {
	r := newRig(t, "max_workers: 1, poll: 1s")
	f := r.systems[0]
	f.submitErr = errors.New("no allocation left")
	r.wait(1, scheduler.Need{}, 0)
	r.pass(5 * time.Second)
	if s := r.status[0]; !strings.Contains(s.Failure, "no allocation left") || !s.NextTry.After(r.now) || s.Pending != 0 {
		t.Errorf("when refused: %+v", s)
	}

	f.submitErr = nil
	r.pass(firstPause)
	f.jobs[0].reason = "Priority"
	r.pass(2 * time.Second)
	if s := r.status[0]; s.Pending != 1 || s.Reason != "Priority" {
		t.Errorf("when pending: %+v", s)
	}

	r.pass(2*time.Minute, r.joinAll)
	if s := r.status[0]; s != (protocol.ClusterStatus{Name: "c0", Working: 1}) {
		t.Errorf("at work: %+v", s)
	}
}
