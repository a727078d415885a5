package main

import (
	"bufio"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/surtune/surtune/internal/dev/browser"
	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// benchDashboard times each page in Chromium over a short history and a long
// one. Both are real runs of the quickstart, copied to nearby inputs until there are enough.
func benchDashboard(e env) error {
	path, found := browser.Find()
	if !found {
		return fmt.Errorf("%w: it needs chromium", errUnavailable)
	}
	s, err := newScratch(e, "quickstart", "go")
	if err != nil {
		return err
	}
	defer s.remove()
	if err := quickstartHistory(s); err != nil {
		return err
	}
	var boards []*board
	for _, size := range []int{1000, 100_000} {
		b, err := newBoard(s, size)
		if err != nil {
			return err
		}
		defer b.stop()
		boards = append(boards, b)
		fmt.Fprintf(e.out, "%d runs: link printed after %.1f s and %.1f s of CPU, with a peak of %s; report of %.1f MB\n",
			size, b.startup, b.startupCPU, b.memory, b.reportSize/1e6)
	}
	tab, err := browser.Open(path)
	if err != nil {
		return err
	}
	defer tab.Close()
	out := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "page\thistory\tms at 1,000\tms at 100,000\tratio\tslowest at 100,000")
	for _, growing := range []bool{false, true} {
		for _, page := range []string{
			"overview", "tuning", "tuning?study=all", "surrogate", "runs", "runs?sort=output.peak&q=solver%3Dcg", "cluster",
		} {
			var times [2][]float64
			for range 5 {
				for i, b := range boards {
					ms, err := b.load(tab, page, growing)
					if err != nil {
						return err
					}
					times[i] = append(times[i], ms)
				}
			}
			short, long := stats.Median(times[0]), stats.Median(times[1])
			fmt.Fprintf(out, "%s\t%s\t%.0f\t%.0f\t%.2f\t%.0f\n", page,
				map[bool]string{false: "still", true: "growing"}[growing], short, long, long/short, slices.Max(times[1]))
		}
	}
	fmt.Fprintf(out, "peak after all pages at 100,000: %s\n", peakMemoryOf(boards[1].pid))
	return out.Flush()
}

func quickstartHistory(s *scratch) error {
	if out, err := exec.Command("go", "build", "-o", filepath.Join(s.dir, "heat"),
		"./examples/quickstart").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	lines := []string{"tune quickstart.yaml --trials 25 --seed 1", "sweep quickstart.yaml -n 50 --seed 1"}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 100 {
		// Half the calls are real, since those cost the pages more than answers do.
		lines = append(lines, fmt.Sprintf("run quickstart.yaml spot=%.4f cooling=%.2f --exact=%t",
			0.05+0.15*random.Float64(), 20*random.Float64(), i%2 == 0))
	}
	for _, line := range append(lines, "learn quickstart.yaml") {
		if _, err := s.output(s.surtune, append(strings.Fields(line), "--json")...); err != nil {
			return err
		}
	}
	return nil
}

// board is a running dashboard over a history of its own.
type board struct {
	journal journal.Journal
	calls   []record.Run // to copy
	random  *rand.Rand
	pid     int
	stop    func()

	link, memory                    string
	startup, startupCPU, reportSize float64
}

func newBoard(s *scratch, size int) (*board, error) {
	runs, _, err := statedir.App{
		Root: statedir.Root(filepath.Join(s.dir, statedir.FolderName)), Name: "quickstart",
	}.Journal().ReadAll()
	if err != nil {
		return nil, err
	}
	root := filepath.Join(s.dir, fmt.Sprint("state-", size))
	b := &board{
		journal: statedir.App{Root: statedir.Root(root), Name: "quickstart"}.Journal(), random: rand.New(rand.NewPCG(2, 2)),
	}
	b.calls = slices.DeleteFunc(slices.Clone(runs), func(r record.Run) bool { return r.Purpose != record.Call })
	for len(runs) < size {
		runs = append(runs, b.copyOfCall(len(runs)))
	}
	for part := range slices.Chunk(runs, 10_000) {
		if _, err := b.journal.Append(part...); err != nil {
			return nil, err
		}
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(s.surtune, args...)
		cmd.Dir = s.dir
		cmd.Env = append(cmd.Environ(), "SURTUNE_DIR="+root)
		return cmd
	}
	report, err := command("report", "quickstart.yaml", "-o", "-").Output()
	if err != nil {
		return nil, fmt.Errorf("report: %w", err)
	}
	b.reportSize = float64(len(report))
	return b, b.start(command("dashboard", "--listen", "0"))
}

// copyOfCall moves the inputs too little for the outputs to be wrong, and enough that no two runs are equal.
func (b *board) copyOfCall(i int) record.Run {
	run := b.calls[i%len(b.calls)]
	run.ID, run.Started, run.Inputs = record.NewID(), time.Now(), maps.Clone(run.Inputs)
	for _, name := range slices.Sorted(maps.Keys(run.Inputs)) {
		run.Inputs[name] = record.Number(run.Inputs[name].Number * (1 - 1e-7*b.random.Float64()))
	}
	return run
}

func (b *board) start(cmd *exec.Cmd) error {
	stdout, err := cmd.StdoutPipe()
	began := time.Now()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	b.stop = func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }
	link, err := bufio.NewReader(stdout).ReadString('\n')
	b.link, b.startup = strings.TrimSpace(link), time.Since(began).Seconds()
	b.pid, b.startupCPU, b.memory = cmd.Process.Pid, processCPU(cmd), peakMemoryOf(cmd.Process.Pid)
	return err
}

// load gives the milliseconds from the request to the last chart. A growing history gains a run first.
func (b *board) load(tab *browser.Tab, page string, growing bool) (float64, error) {
	if growing {
		if _, err := b.journal.Append(b.copyOfCall(0)); err != nil {
			return 0, err
		}
	}
	name, _, _ := strings.Cut(page, "?")
	if err := tab.Load(b.link + "#/" + page); err != nil {
		return 0, err
	}
	if err := tab.Await(browser.Drawn(name) + " && !document.querySelector('.callout.bad')"); err != nil {
		return 0, err
	}
	return browser.Eval[float64](tab, "performance.now()")
}
