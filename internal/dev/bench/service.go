package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// served is a scratch folder with a server and a worker, each a process of its own.
type served struct {
	*scratch
	server, worker *exec.Cmd
}

// newServer gives one with no worker yet.
func newServer(e env) (s *served, err error) {
	s = &served{}
	s.scratch, err = newScratch(e, "")
	if err != nil {
		return nil, err
	}

	path := filepath.Join(s.dir, "access.json")
	err = errors.Join(os.Setenv(credentials.Variable, path),
		os.WriteFile(filepath.Join(s.dir, "true.yaml"), []byte("run: /bin/true {{seed}}\n"), 0o600))
	if err == nil {
		s.server, err = s.start(func() bool { _, err := os.Stat(path); return err == nil }, "serve", "--access", path)
	}
	if err != nil {
		s.stop()
	}
	return s, err
}

func newServed(e env, cores int) (*served, error) {
	s, err := newServer(e)
	if err != nil {
		return nil, err
	}
	if err := s.addWorker(cores); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (s *served) addWorker(cores int) (err error) {
	s.worker, err = s.start(func() bool {
		standing, _ := ask[protocol.Status](s.scratch, "queue")
		return len(standing.Workers) > 0
	}, "worker", "--cores", strconv.Itoa(cores))
	return err
}

// start starts a daemon and waits until it is ready. It gives one that has started even with an error.
func (s *served) start(ready func() bool, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(s.surtune, args...)
	cmd.Env = append(cmd.Environ(), "SURTUNE_DIR="+filepath.Join(s.dir, "server"), "TMPDIR="+s.dir)
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	for began := time.Now(); !ready(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			return cmd, fmt.Errorf("surtune %s did not get ready", args[0])
		}
	}
	return cmd, nil
}

func (s *served) stop() {
	for _, cmd := range []*exec.Cmd{s.worker, s.server} {
		if cmd != nil {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			_ = cmd.Wait()
		}
	}
	_ = os.Unsetenv(credentials.Variable)
	s.remove()
}

// cpuSeconds sums the CPU time of the server, the worker, and the commands that have ended.
func (s *served) cpuSeconds() float64 {
	return cpuWithChildren().Seconds() + processCPU(s.server) + processCPU(s.worker)
}

// onDisk counts the good runs in the server's journal.
func (s *served) onDisk() (n int, err error) {
	root := statedir.Root(filepath.Join(s.dir, "server"))
	names, err := root.Apps()
	for _, name := range names {
		runs, _, readErr := statedir.App{Root: root, Name: name}.Journal().ReadAll()
		err = errors.Join(err, readErr)
		for _, run := range runs {
			if run.Status == record.OK {
				n++
			}
		}
	}
	return n, err
}

// benchThroughput times runs of /bin/true, each with one argument as xargs gives it, from the start of the command that
// asks for them until it has been told that the last is on disk.
func benchThroughput(e env) error {
	const runs, rounds = 2000, 5
	slots := runtime.NumCPU()
	s, err := newServed(e, slots)
	if err != nil {
		return err
	}
	defer s.stop()
	count := strconv.Itoa(runs)
	cases := []struct {
		name    string
		args    func(round int) []string
		seconds []float64
		cpu     []float64 // of all processes
	}{
		{name: "xargs -P", args: func(int) []string {
			return []string{"sh", "-c", fmt.Sprintf("seq %d | xargs -n 1 -P %d /bin/true", runs, slots)}
		}},
		{
			name: "surtune submit --wait",
			args: func(int) []string { return []string{s.surtune, "submit", "true.yaml", "-n", count, "--wait"} },
		},
		{name: "surtune sweep", args: func(round int) []string {
			name := fmt.Sprintf("sweep%d.yaml", round)
			// the sweep will say
			_ = os.WriteFile(filepath.Join(s.dir, name), []byte("run: /bin/true {{x}}\ninputs:\n  x: {range: [0, 1]}\n"), 0o600)
			return []string{s.surtune, "sweep", name, "-n", count}
		}},
	}
	for round := range rounds {
		for i := range cases {
			args, before, began := cases[i].args(round), s.cpuSeconds(), time.Now()
			if _, err := s.output(args[0], args[1:]...); err != nil {
				return err
			}
			cases[i].seconds = append(cases[i].seconds, time.Since(began).Seconds())
			cases[i].cpu = append(cases[i].cpu, s.cpuSeconds()-before)
		}
	}
	if n, err := s.onDisk(); err != nil || n != 2*rounds*runs {
		return errors.Join(err, fmt.Errorf("%d good runs are on disk, of %d", n, 2*rounds*runs))
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d runs, %d at a time, median of %d\truns/s\tratio\tCPU ms a run\n", runs, slots, rounds)
	for _, c := range cases {
		fmt.Fprintf(w, "%s\t%.0f\t%.2f\t%.2f\n", c.name, runs/stats.Median(c.seconds),
			stats.Median(cases[0].seconds)/stats.Median(c.seconds), 1000*stats.Median(c.cpu)/runs)
	}
	return w.Flush()
}

// benchSoak keeps a server busy for ten minutes, and follows the memory that is
// its own. The pages of its bbolt files are the kernel's to drop.
func benchSoak(e env) error {
	const minutes, batch, pause = 10, 200, time.Second
	s, err := newServed(e, runtime.NumCPU())
	if err != nil {
		return err
	}
	defer s.stop()
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "minute\truns\tserver MB\tworker MB")
	runs, byMinute := 0, []float64{}
	for minute := 1; minute <= minutes; minute++ {
		var server, worker []float64
		for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(pause) {
			if _, err := s.output(s.surtune, "submit", "true.yaml", "-n", strconv.Itoa(batch), "--wait"); err != nil {
				return err
			}
			runs, server, worker = runs+batch, append(server, ownMemory(s.server)), append(worker, ownMemory(s.worker))
		}
		byMinute = append(byMinute, stats.Median(server))
		fmt.Fprintf(w, "%d\t%d\t%.1f\t%.1f\n", minute, runs, stats.Median(server), stats.Median(worker))
	}
	fmt.Fprintf(w, "last three over second to fourth\t\t%.2f\n",
		stats.Median(byMinute[minutes-3:])/stats.Median(byMinute[1:4]))
	return w.Flush()
}

// ownMemory gives a process's anonymous resident memory in MB.
func ownMemory(cmd *exec.Cmd) (megabytes float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	_, _ = fmt.Sscan(rest, &megabytes) // 0 where there is no /proc
	return megabytes / 1024
}

// processCPU gives the CPU seconds of a live process and its ended children, or 0 where there is no /proc.
func processCPU(cmd *exec.Cmd) float64 {
	const userField, ticksPerSecond = 11, 100 // fields count from the one after the name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cmd.Process.Pid))
	_, rest, found := strings.Cut(string(stat), ") ")
	if !found {
		return 0
	}

	ticks := 0
	for _, field := range strings.Fields(rest)[userField:][:4] {
		n, _ := strconv.Atoi(field)
		ticks += n
	}
	return float64(ticks) / ticksPerSecond
}
